/* The planner, mostly on a unit of three functions: a and b each call f once, whose one branch goes
   one way for a and the other for b. */
#include "profile/inline/planner.h"
#include "profile/model/layout.h"
#include "testsuite/unit/unit.h"

enum { A, B, F, NODE_COUNT };
enum { CALL_PROBE = 2, LEFT_EDGE = 0, RIGHT_EDGE = 1, A_CALLS = 90000, B_CALLS = 60000 };

struct fixture {
  GStringChunk *names;
  struct profile *profile, *flat;
  GHashTable *aliases;
  struct function *functions[NODE_COUNT];
  struct inline_frame frames[NODE_COUNT][2];
  struct call_site sites[NODE_COUNT][2];
  struct graph_node nodes[NODE_COUNT];
  struct inline_params params;
  uint64_t other_probes, other_total; /* Of the rest of the program. */
  uint64_t unexecuted_size;
  bool is_reversed; /* The nodes are given in the other order. */
  struct call_graph graph;
  struct inline_plan *plan;
};

static const struct branch_probe own_branch = {0, 0};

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

static void start_unit(struct fixture *unit) {
  *unit = (struct fixture){.names = g_string_chunk_new(64),
                           .aliases = g_hash_table_new(NULL, NULL),
                           .params = default_inline_params()};
  unit->params.large_unit_size = 0;
  unit->profile = profile_new_collected(unit->names, SOURCE_COUNTERS);
}

static void set_up(struct fixture *unit, uint32_t callee_size, bool indirect) {
  start_unit(unit);
  struct profile *profile = unit->profile;
  unit->functions[F] = add_function(profile, "f", fork_shape());
  const char *callee = unit->functions[F]->name;
  unit->functions[A] = add_function(profile, "a", caller_shape(indirect ? NULL : callee));
  unit->functions[B] = add_function(profile, "b", caller_shape(indirect ? NULL : callee));
  count_calls(unit, A, LEFT_EDGE, A_CALLS);
  count_calls(unit, B, RIGHT_EDGE, B_CALLS);

  for (int i = 0; i < NODE_COUNT; i++) {
    unit->frames[i][0] = frame_inlined_at(unit->functions[i], NO_INDEX, 0);
    unit->sites[i][0] = (struct call_site){.probe = CALL_PROBE,
                                           .callee_id = function_id(unit->functions[F]),
                                           .target = indirect ? callee : NULL,
                                           .may_specialize = true};
    unit->sites[i][1] = (struct call_site){.probe = CALL_PROBE};
    unit->nodes[i] = (struct graph_node){.id = function_id(unit->functions[i]),
                                         .frames = unit->frames[i],
                                         .frame_count = 1,
                                         .sites = unit->sites[i],
                                         .site_count = i == F ? 0 : 1 + indirect,
                                         .branches = &own_branch,
                                         .branch_count = i == F,
                                         .size = i == F ? callee_size : 10};
  }
}

static void plan_nodes(struct fixture *unit, struct graph_node *nodes, uint32_t count) {
  g_autoptr(GPtrArray) pointers = g_ptr_array_new();
  for (uint32_t i = 0; i < count; i++) {
    nodes[i].size_limit = nodes[i].size_limit ? nodes[i].size_limit : UINT64_MAX;
    g_ptr_array_add(pointers, &nodes[unit->is_reversed ? count - 1 - i : i]);
  }
  unit->flat = profile_flatten(unit->profile);
  unit->graph = call_graph_new((struct graph_node **)pointers->pdata, count);
  unit->graph.unexecuted_size = unit->unexecuted_size;
  unit->plan = inline_plan_new(&unit->graph, unit->profile, unit->flat, unit->aliases);
  struct summary summary = profile_summary(unit->profile);
  summary.blocks += unit->other_probes;
  summary.total_count += unit->other_total;
  plan_inlining(unit->plan, &summary, &unit->params, true);
}

static void plan(struct fixture *unit) {
  plan_nodes(unit, unit->nodes, NODE_COUNT);
}

static void tear_down(struct fixture *unit) {
  inline_plan_free(unit->plan);
  call_graph_clear(&unit->graph);
  profile_free(unit->flat);
  profile_free(unit->profile);
  g_hash_table_unref(unit->aliases);
  g_string_chunk_free(unit->names);
}

static const struct clone *base_of(const struct fixture *unit, int function) {
  return unit->plan->bases[unit->nodes[function].uid];
}

static const struct clone_call *call_in(const struct fixture *unit, int caller) {
  return &base_of(unit, caller)->calls[0];
}

static void expect_branches(const struct frame_share *share, double left, double right) {
  ck_assert_double_eq_tol(share_branch_count(share, 0, LEFT_EDGE), left, 0.01);
  ck_assert_double_eq_tol(share_branch_count(share, 0, RIGHT_EDGE), right, 0.01);
}

START_TEST(inline_clones_take_their_counts_from_the_base) {
  struct fixture unit;
  set_up(&unit, 20, _i);
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice, CHOICE_INLINE);
  ck_assert_int_eq(call_in(&unit, A)->is_promoted, _i);
  expect_branches(call_in(&unit, A)->callee->frames, A_CALLS, 0);
  expect_branches(call_in(&unit, B)->callee->frames, 0, B_CALLS);
  ck_assert_double_eq(base_of(&unit, F)->entries, 0);
  tear_down(&unit);
}
END_TEST

START_TEST(the_base_keeps_calls_from_other_units) {
  struct fixture unit;
  set_up(&unit, 20, _i);
  count_run(function_root(unit.functions[F]), 2 + RIGHT_EDGE, 7);
  plan(&unit);
  ck_assert_double_eq(base_of(&unit, F)->entries, 7);
  expect_branches(base_of(&unit, F)->frames, 0, 7);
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
  expect_branches(base_of(&unit, F)->frames, 0, B_CALLS);
  tear_down(&unit);
}
END_TEST

START_TEST(an_early_inlined_frame_gets_its_context) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.frames[A][1] = frame_inlined_at(unit.functions[F], 0, CALL_PROBE);
  unit.nodes[A].frame_count = 2;
  unit.nodes[A].site_count = 0;
  unit.sites[B][0].inline_obstacle = "no";
  plan(&unit);
  expect_branches(&base_of(&unit, A)->frames[1], A_CALLS, 0);
  expect_branches(base_of(&unit, F)->frames, 0, B_CALLS);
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

START_TEST(guessed_calls_do_not_multiply_a_callees_counts) {
  struct fixture unit;
  set_up(&unit, 20, false);
  count_run(function_root(unit.functions[A]), CALL_PROBE, UINT64_C(100) * A_CALLS);
  plan(&unit);
  ck_assert_double_eq(call_in(&unit, A)->callee->entries, 2 * (A_CALLS + B_CALLS));
  tear_down(&unit);
}
END_TEST

START_TEST(without_contexts_each_clone_gets_the_average) {
  struct fixture unit;
  set_up(&unit, 20, false);
  plan(&unit);
  plan_distribute(unit.plan, false);
  expect_branches(call_in(&unit, A)->callee->frames, A_CALLS * 0.6, A_CALLS * 0.4);
  tear_down(&unit);
}
END_TEST

START_TEST(a_stack_frame_grows_up_to_both_its_limits) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.nodes[A].stack_size = 16;
  unit.nodes[F].stack_size = 100;
  unit.nodes[A].stack_limit = 116 - (_i == 1);
  unit.nodes[A].host_stack_limit = 116 - (_i == 2);
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, _i == 0);
  ck_assert_pstr_eq(call_in(&unit, A)->refusal, _i ? "the stack frame would grow too much" : NULL);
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

enum { LENGTH = 40, LINK_SIZE = 10 };

/* Each function calls the next, and only the first is called from outside. */
struct chain {
  struct fixture unit;
  struct inline_frame frames[LENGTH];
  struct call_site sites[LENGTH];
  struct graph_node nodes[LENGTH];
};

static void set_up_chain(struct chain *chain) {
  start_unit(&chain->unit);
  struct function *functions[LENGTH];
  for (uint32_t i = LENGTH; i--;) {
    g_autofree char *name = g_strdup_printf("f%u", i);
    const struct function *callee = i + 1 < LENGTH ? functions[i + 1] : NULL;
    functions[i] =
        add_function(chain->unit.profile, name, caller_shape(callee ? callee->name : NULL));
    chain->frames[i] = frame_inlined_at(functions[i], NO_INDEX, 0);
    chain->sites[i] =
        (struct call_site){.probe = CALL_PROBE, .callee_id = callee ? function_id(callee) : 0};
    chain->nodes[i] = (struct graph_node){.id = function_id(functions[i]),
                                          .frames = &chain->frames[i],
                                          .frame_count = 1,
                                          .sites = &chain->sites[i],
                                          .site_count = 1,
                                          .size = LINK_SIZE,
                                          .is_removable = i > 0};
  }
  struct context *context = NULL;
  for (uint32_t i = 0; i < LENGTH; i++) {
    context = context ? context_child(context, probe_location(CALL_PROBE), functions[i])
                      : function_root(functions[i]);
    count_run(context, CALL_PROBE, A_CALLS);
  }
}

/* How many functions end up in the first one. */
static uint32_t plan_chain(struct chain *chain) {
  plan_nodes(&chain->unit, chain->nodes, LENGTH);
  uint32_t depth = 0;
  for (const struct clone *clone = chain->unit.plan->bases[chain->nodes[0].uid]; clone;
       clone = clone->calls[0].callee)
    depth++;
  tear_down(&chain->unit);
  return depth;
}

START_TEST(a_long_chain_of_hot_calls_is_inlined_to_its_end) {
  struct chain chain;
  set_up_chain(&chain);
  chain.unit.is_reversed = _i;
  ck_assert_uint_eq(plan_chain(&chain), LENGTH);
}
END_TEST

/* The last of _I functions calls the first, which is entered once from outside.  Each could take in
   all the others. */
START_TEST(a_cycle_of_hot_calls_ends_up_in_one_function) {
  struct chain chain;
  start_unit(&chain.unit);
  struct profile *profile = chain.unit.profile;
  for (int i = 0; i < _i; i++) {
    g_autofree char *name = g_strdup_printf("f%d", i), *next = g_strdup_printf("f%d", (i + 1) % _i);
    struct function *function =
        add_function(profile, name, caller_shape(profile_intern(profile, next)));
    count_run(function_root(function), CALL_PROBE, A_CALLS);
    function->root->head += i == 0;
    chain.frames[i] = frame_inlined_at(function, NO_INDEX, 0);
    chain.nodes[i] = (struct graph_node){.id = function_id(function),
                                         .frames = &chain.frames[i],
                                         .frame_count = 1,
                                         .sites = &chain.sites[i],
                                         .site_count = 1,
                                         .size = LINK_SIZE};
  }
  for (int i = 0; i < _i; i++)
    chain.sites[i] =
        (struct call_site){.probe = CALL_PROBE, .callee_id = chain.nodes[(i + 1) % _i].id};
  plan_nodes(&chain.unit, chain.nodes, _i);
  int deepest = 0;
  for (int i = 0; i < _i; i++) {
    const struct clone *clone = chain.unit.plan->bases[i];
    int depth = 0;
    for (; clone && clone->entries > A_CALLS / 2.0; clone = clone->calls[0].callee)
      depth++;
    deepest = MAX(deepest, depth);
  }
  ck_assert_int_eq(deepest, _i);
  tear_down(&chain.unit);
}
END_TEST

START_TEST(no_function_grows_past_its_limit) {
  struct chain chain;
  set_up_chain(&chain);
  if (_i)
    chain.nodes[0].size_limit = UINT64_C(6) * LINK_SIZE;
  else
    chain.unit.params.max_function_growth = 5 * LINK_SIZE;
  ck_assert_uint_le(plan_chain(&chain), 1 + 5);
}
END_TEST

START_TEST(each_round_inlines_one_level) {
  struct chain chain;
  set_up_chain(&chain);
  chain.unit.params.max_rounds = 3;
  ck_assert_uint_eq(plan_chain(&chain), 1 + 3);
}
END_TEST

/* The graph has 120 instructions, and each call that is inlined adds 100. */
START_TEST(the_budget_goes_to_the_hotter_call) {
  static const struct {
    uint32_t growth_percent, min_growth, large_unit_size;
    bool inlines_a, inlines_b;
  } cases[] = {{0, 99, 0, false, false},   {0, 100, 0, true, false},  {0, 200, 0, true, true},
               {80, 0, 0, false, false},   {84, 0, 0, true, false},   {167, 0, 0, true, true},
               {10, 0, 990, false, false}, {10, 0, 1010, true, false}};
  struct fixture unit;
  set_up(&unit, 100, false);
  unit.sites[A][0].may_specialize = unit.sites[B][0].may_specialize = false;
  count_calls(&unit, A, LEFT_EDGE, UINT64_C(10) * A_CALLS);
  unit.params.growth_percent = cases[_i].growth_percent;
  unit.params.min_growth = cases[_i].min_growth;
  unit.params.large_unit_size = cases[_i].large_unit_size;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, cases[_i].inlines_a);
  ck_assert_int_eq(call_in(&unit, B)->choice == CHOICE_INLINE, cases[_i].inlines_b);
  tear_down(&unit);
}
END_TEST

START_TEST(of_two_equal_calls_the_budget_takes_one) {
  struct fixture unit;
  set_up(&unit, 100, false);
  unit.is_reversed = _i;
  unit.sites[A][0].may_specialize = unit.sites[B][0].may_specialize = false;
  count_calls(&unit, B, RIGHT_EDGE, A_CALLS - B_CALLS);
  unit.params.growth_percent = 0;
  unit.params.min_growth = 150;
  plan(&unit);
  const int first = unit.nodes[A].id < unit.nodes[B].id ? A : B;
  ck_assert_int_eq(call_in(&unit, first)->choice, CHOICE_INLINE);
  ck_assert_int_eq(call_in(&unit, A + B - first)->choice, CHOICE_CALL);
  tear_down(&unit);
}
END_TEST

/* The unit alone has room for 36 instructions.  The rest of the program has 100 probes that ran. */
START_TEST(a_unit_gets_as_much_of_the_programs_budget_as_it_has_of_its_heat) {
  struct fixture unit;
  set_up(&unit, 100, false);
  unit.params.min_growth = 0;
  unit.other_probes = 100;
  unit.other_total = _i ? UINT64_C(100) * A_CALLS : 100;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, !_i);
  tear_down(&unit);
}
END_TEST

START_TEST(code_that_was_left_out_adds_to_the_budget) {
  struct fixture unit;
  set_up(&unit, 100, false);
  unit.params.min_growth = 0;
  unit.unexecuted_size = _i ? 1000 : 0;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, _i);
  tear_down(&unit);
}
END_TEST

START_TEST(a_call_that_was_left_out_keeps_a_base_alive) {
  struct fixture unit;
  set_up(&unit, 20, false);
  unit.nodes[F].is_removable = true;
  unit.nodes[F].unexecuted_calls = _i;
  plan(&unit);
  ck_assert_int_eq(base_of(&unit, F)->is_dead, !_i);
  tear_down(&unit);
}
END_TEST

/* Only one call fits the budget, and b's is the rarer. */
START_TEST(a_call_is_weighed_by_what_its_constants_save) {
  struct fixture unit;
  set_up(&unit, 100, false);
  unit.sites[A][0].may_specialize = unit.sites[B][0].may_specialize = false;
  unit.sites[B][0].time_saved = _i == 1 ? 20 : 0;
  unit.sites[B][0].size_saved = _i == 2 ? 60 : 0;
  unit.params.growth_percent = 0;
  unit.params.min_growth = 150;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, _i ? B : A)->choice, CHOICE_INLINE);
  ck_assert_int_eq(call_in(&unit, _i ? A : B)->choice, CHOICE_CALL);
  tear_down(&unit);
}
END_TEST

START_TEST(code_that_rarely_runs_counts_for_less) {
  struct fixture unit;
  set_up(&unit, 200, false);
  unit.nodes[F].rare_size = _i ? 190 : 0;
  unit.params.threshold_percent = 100000;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, _i);
  tear_down(&unit);
}
END_TEST

START_TEST(a_callee_may_be_as_large_as_its_limit) {
  struct fixture unit;
  set_up(&unit, 20 + _i, false);
  unit.params.max_callee_size = 20;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->choice == CHOICE_INLINE, !_i);
  tear_down(&unit);
}
END_TEST

START_TEST(a_target_is_promoted_only_within_the_limits) {
  struct fixture unit;
  set_up(&unit, 20, true);
  count_run(function_root(unit.functions[A]), CALL_PROBE, A_CALLS);
  unit.params.min_target_percent = _i == 1 ? 51 : 50;
  unit.params.max_promoted_targets = _i != 2;
  plan(&unit);
  ck_assert_int_eq(call_in(&unit, A)->is_promoted, _i == 0);
  tear_down(&unit);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, code_that_was_left_out_adds_to_the_budget, 0, 2);
  tcase_add_loop_test(tests, a_call_that_was_left_out_keeps_a_base_alive, 0, 2);
  tcase_add_loop_test(tests, inline_clones_take_their_counts_from_the_base, 0, 2);
  tcase_add_loop_test(tests, the_base_keeps_calls_from_other_units, 0, 2);
  tcase_add_test(tests, an_obstacle_leaves_the_context_to_the_base);
  tcase_add_test(tests, an_early_inlined_frame_gets_its_context);
  tcase_add_test(tests, calls_without_a_context_get_the_average);
  tcase_add_test(tests, guessed_calls_do_not_multiply_a_callees_counts);
  tcase_add_test(tests, without_contexts_each_clone_gets_the_average);
  tcase_add_loop_test(tests, a_stack_frame_grows_up_to_both_its_limits, 0, 3);
  tcase_add_test(tests, two_callers_that_differ_need_one_clone);
  tcase_add_loop_test(tests, a_long_chain_of_hot_calls_is_inlined_to_its_end, 0, 2);
  tcase_add_loop_test(tests, a_cycle_of_hot_calls_ends_up_in_one_function, 2, 10);
  tcase_add_loop_test(tests, no_function_grows_past_its_limit, 0, 2);
  tcase_add_test(tests, each_round_inlines_one_level);
  tcase_add_loop_test(tests, the_budget_goes_to_the_hotter_call, 0, 8);
  tcase_add_loop_test(tests, of_two_equal_calls_the_budget_takes_one, 0, 2);
  tcase_add_loop_test(tests, a_unit_gets_as_much_of_the_programs_budget_as_it_has_of_its_heat, 0,
                      2);
  tcase_add_loop_test(tests, a_call_is_weighed_by_what_its_constants_save, 0, 3);
  tcase_add_loop_test(tests, code_that_rarely_runs_counts_for_less, 0, 2);
  tcase_add_loop_test(tests, a_callee_may_be_as_large_as_its_limit, 0, 2);
  tcase_add_loop_test(tests, a_target_is_promoted_only_within_the_limits, 0, 3);
}
