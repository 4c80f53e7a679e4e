/* The planner, mostly on a unit of three functions: a and b each call f once, whose one branch goes
   one way for a and the other for b. */
#include "profile/inline/planner.h"
#include "profile/model/layout.h"
#include "testsuite/unit/unit.h"

enum { A, B, F, BODY_COUNT };
enum { CALL_PROBE = 2, LEFT_EDGE = 0, RIGHT_EDGE = 1, A_CALLS = 90000, B_CALLS = 60000 };

struct fixture {
  GStringChunk *names;
  struct profile *profile, *flat;
  GHashTable *aliases;
  struct function *functions[BODY_COUNT];
  struct body_frame frames[BODY_COUNT][2];
  struct body_site sites[BODY_COUNT][2];
  struct body bodies[BODY_COUNT];
  struct copies *copies;
};

static const struct body_branch own_branch = {0, 0};

static struct function *add_function(struct profile *profile, const char *name,
                                     struct shape *shape) {
  struct function *function = profile_function(profile, profile_intern(profile, name), NULL, 1);
  ck_assert(shape_finish(shape));
  function->shape = shape;
  return function;
}

static struct shape *caller_shape(const char *callee) {
  struct shape *shape = shape_new(1, 0, 1);
  shape->blocks[0].call_count = 1;
  shape->calls[0].callee = callee;
  return shape;
}

static struct shape *fork_shape(void) {
  struct shape *shape = shape_new(3, 2, 0);
  shape->blocks[0].edge_count = 2;
  shape->edges[LEFT_EDGE].target = 1;
  shape->edges[RIGHT_EDGE].target = 2;
  return shape;
}

static void count_run(struct context *context, uint32_t last_probe, uint64_t times) {
  context->head += times;
  context_add_count(context, probe_location(1), times);
  context_add_count(context, probe_location(last_probe), times);
  context_sum_total(context);
}

static void count_calls(struct fixture *unit, int caller, uint32_t edge, uint64_t times) {
  struct context *root = function_root(unit->functions[caller]);
  struct function *callee = unit->functions[F];
  count_run(root, CALL_PROBE, times);
  context_add_target(root, probe_location(CALL_PROBE), callee->name, times);
  count_run(context_child(root, probe_location(CALL_PROBE), callee), 2 + edge, times);
}

static void set_up(struct fixture *unit, uint32_t callee_size, bool indirect) {
  *unit =
      (struct fixture){.names = g_string_chunk_new(64), .aliases = g_hash_table_new(NULL, NULL)};
  struct profile *profile = unit->profile = profile_new_collected(unit->names, SOURCE_COUNTERS);
  unit->functions[F] = add_function(profile, "f", fork_shape());
  const char *callee = unit->functions[F]->name;
  unit->functions[A] = add_function(profile, "a", caller_shape(indirect ? NULL : callee));
  unit->functions[B] = add_function(profile, "b", caller_shape(indirect ? NULL : callee));
  count_calls(unit, A, LEFT_EDGE, A_CALLS);
  count_calls(unit, B, RIGHT_EDGE, B_CALLS);

  for (int i = 0; i < BODY_COUNT; i++) {
    unit->frames[i][0] = (struct body_frame){unit->functions[i], NO_INDEX, 0};
    unit->sites[i][0] = (struct body_site){.probe = CALL_PROBE,
                                           .callee = F,
                                           .target = indirect ? callee : NULL,
                                           .may_specialize = true};
    unit->sites[i][1] = (struct body_site){.probe = CALL_PROBE, .callee = NO_INDEX};
    unit->bodies[i] = (struct body){.frames = unit->frames[i],
                                    .frame_count = 1,
                                    .sites = unit->sites[i],
                                    .site_count = i == F ? 0 : 1 + indirect,
                                    .branches = &own_branch,
                                    .branch_count = i == F,
                                    .size = i == F ? callee_size : 10};
  }
}

static void plan_bodies(struct fixture *unit, const struct body *bodies, uint32_t count) {
  unit->flat = profile_flatten(unit->profile);
  unit->copies = copies_new(unit->profile, unit->flat, unit->aliases, bodies, count);
  const struct summary summary = profile_summary(unit->profile);
  plan_copies(unit->copies, &summary, true);
}

static void plan(struct fixture *unit) {
  plan_bodies(unit, unit->bodies, BODY_COUNT);
}

static void tear_down(struct fixture *unit) {
  copies_free(unit->copies);
  profile_free(unit->flat);
  profile_free(unit->profile);
  g_hash_table_unref(unit->aliases);
  g_string_chunk_free(unit->names);
}

static const struct copy_call *call_in(const struct fixture *unit, int caller) {
  return &unit->copies->bases[caller]->calls[0];
}

static void expect_branches(const struct frame_share *share, double left, double right) {
  ck_assert_double_eq_tol(share_branch_count(share, 0, LEFT_EDGE), left, 0.01);
  ck_assert_double_eq_tol(share_branch_count(share, 0, RIGHT_EDGE), right, 0.01);
}

START_TEST(inlined_copies_take_their_counts_from_the_base) {
  struct fixture unit;
  set_up(&unit, 20, _i);
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice, CHOICE_INLINE);
  ck_assert_int_eq(call_in(&unit, A)->is_promoted, _i);
  expect_branches(call_in(&unit, A)->callee->frames, A_CALLS, 0);
  expect_branches(call_in(&unit, B)->callee->frames, 0, B_CALLS);
  ck_assert_double_eq(unit.copies->bases[F]->entries, 0);
  tear_down(&unit);
}
END_TEST

START_TEST(the_base_keeps_calls_from_other_units) {
  struct fixture unit;
  set_up(&unit, 20, _i);
  count_run(function_root(unit.functions[F]), 2 + RIGHT_EDGE, 7);
  plan(&unit);
  ck_assert_double_eq(unit.copies->bases[F]->entries, 7);
  expect_branches(unit.copies->bases[F]->frames, 0, 7);
  tear_down(&unit);
}
END_TEST

START_TEST(an_obstacle_leaves_the_context_to_the_base) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.sites[B][0].inline_obstacle = "no";
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, B)->choice, CHOICE_CALL);
  ck_assert_str_eq(call_in(&unit, B)->refusal, "no");
  expect_branches(unit.copies->bases[F]->frames, 0, B_CALLS);
  tear_down(&unit);
}
END_TEST

START_TEST(an_early_inlined_frame_gets_its_context) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.frames[A][1] = (struct body_frame){unit.functions[F], 0, CALL_PROBE};
  unit.bodies[A].frame_count = 2;
  unit.bodies[A].site_count = 0;
  unit.sites[B][0].inline_obstacle = "no";
  plan(&unit);
  expect_branches(&unit.copies->bases[A]->frames[1], A_CALLS, 0);
  expect_branches(unit.copies->bases[F]->frames, 0, B_CALLS);
  tear_down(&unit);
}
END_TEST

START_TEST(calls_without_a_context_get_the_average) {
  struct fixture unit;
  set_up(&unit, 20, false);
  count_run(function_root(unit.functions[A]), CALL_PROBE, 50000);
  count_run(function_root(unit.functions[F]), 2 + RIGHT_EDGE, 50000);
  plan(&unit);
  expect_branches(call_in(&unit, A)->callee->frames, A_CALLS + 22500, 27500);
  tear_down(&unit);
}
END_TEST

START_TEST(without_contexts_each_copy_gets_the_average) {
  struct fixture unit;
  set_up(&unit, 20, false);
  plan(&unit);
  copies_distribute(unit.copies, false);
  expect_branches(call_in(&unit, A)->callee->frames, A_CALLS * 0.6, A_CALLS * 0.4);
  tear_down(&unit);
}
END_TEST

START_TEST(a_large_stack_frame_is_not_inlined) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.bodies[F].stack_size = 100000;
  plan(&unit);
  ck_assert_int_ne(call_in(&unit, A)->choice, CHOICE_INLINE);
  ck_assert_str_eq(call_in(&unit, A)->refusal, "the stack frame would grow too much");
  tear_down(&unit);
}
END_TEST

START_TEST(two_callers_that_differ_need_one_clone) {
  struct fixture unit;
  set_up(&unit, 3, false);
  unit.sites[A][0].inline_obstacle = unit.sites[B][0].inline_obstacle = "no";
  plan(&unit);
  ck_assert_int_eq((call_in(&unit, A)->choice == CHOICE_SPECIALIZE) +
                       (call_in(&unit, B)->choice == CHOICE_SPECIALIZE),
                   1);
  tear_down(&unit);
}
END_TEST

START_TEST(a_long_chain_of_hot_calls_is_inlined_to_its_end) {
  enum { LENGTH = 40 };
  struct fixture unit = {.names = g_string_chunk_new(64), .aliases = g_hash_table_new(NULL, NULL)};
  struct profile *profile = unit.profile = profile_new_collected(unit.names, SOURCE_COUNTERS);
  struct function *functions[LENGTH];
  struct body_frame frames[LENGTH];
  struct body_site sites[LENGTH];
  struct body bodies[LENGTH];
  for (uint32_t i = LENGTH; i--;) {
    g_autofree char *name = g_strdup_printf("f%u", i);
    const bool is_last = i + 1 == LENGTH;
    functions[i] =
        add_function(profile, name, caller_shape(is_last ? NULL : functions[i + 1]->name));
    frames[i] = (struct body_frame){functions[i], NO_INDEX, 0};
    sites[i] = (struct body_site){.probe = CALL_PROBE, .callee = is_last ? NO_INDEX : i + 1};
    bodies[i] = (struct body){
        .frames = &frames[i], .frame_count = 1, .sites = &sites[i], .site_count = 1, .size = 10};
  }
  struct context *context = NULL;
  for (uint32_t i = 0; i < LENGTH; i++) {
    context = context ? context_child(context, probe_location(CALL_PROBE), functions[i])
                      : function_root(functions[i]);
    count_run(context, CALL_PROBE, A_CALLS);
  }
  plan_bodies(&unit, bodies, LENGTH);

  uint32_t depth = 0;
  for (const struct copy *copy = unit.copies->bases[0]; copy; copy = copy->calls[0].callee)
    depth++;
  ck_assert_uint_eq(depth, LENGTH);
  tear_down(&unit);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, inlined_copies_take_their_counts_from_the_base, 0, 2);
  tcase_add_loop_test(tests, the_base_keeps_calls_from_other_units, 0, 2);
  tcase_add_test(tests, an_obstacle_leaves_the_context_to_the_base);
  tcase_add_test(tests, an_early_inlined_frame_gets_its_context);
  tcase_add_test(tests, calls_without_a_context_get_the_average);
  tcase_add_test(tests, without_contexts_each_copy_gets_the_average);
  tcase_add_test(tests, a_large_stack_frame_is_not_inlined);
  tcase_add_test(tests, two_callers_that_differ_need_one_clone);
  tcase_add_test(tests, a_long_chain_of_hot_calls_is_inlined_to_its_end);
}
