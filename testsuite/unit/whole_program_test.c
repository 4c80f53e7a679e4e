/* rebase_unit on a unit that is all of a program, whose functions lie in many files. */
#include "profile/model/layout.h"
#include "testsuite/unit/made_program.h"
#include "testsuite/unit/unit.h"

static struct rebase_result match_as(const struct profile *old, struct profile *today,
                                     bool is_whole_program) {
  const struct match_options options = {.matcher = MATCHER_SHAPE,
                                        .is_whole_program = is_whole_program};
  return rebase_unit(old, unit_of(today), &options);
}

static uint64_t entries_in(const struct rebase_result *result, int number) {
  g_autoptr(profile_t) flat = profile_flatten(result->rebased);
  const struct function *function = find(flat, number);
  return function && function->root ? function->root->head : 0;
}

static uint64_t entries_after_edit(const struct program *before, const struct program *after,
                                   int number) {
  g_autoptr(profile_t) old = run(before, 100);
  g_autoptr(profile_t) today = describe(after);
  struct rebase_result result = match_as(old, today, true);
  const uint64_t entries = entries_in(&result, number);
  rebase_result_clear(&result);
  return entries;
}

/* With each function in a file of its own, and none where it was. */
static void check_as_fresh(const struct program *before, const struct program *after) {
  g_autoptr(profile_t) old = run(before, 100);
  g_autoptr(profile_t) fresh = run(after, 100);
  FOR_EACH_KEY (struct function, function, fresh->functions)
    function->shape->file = function->name;
  struct rebase_result result = match_as(old, fresh, true);
  check_same_counts(result.rebased, fresh);
  rebase_result_clear(&result);
}

/* f1 calls f2 and f3, and f2 calls f3 too, which calls f4.  Nothing calls f5. */
static const struct program LAYERS = {
    5,
    {{1, 4, {{10, 2, 0, 0}, {11, 0, 0, 0}, {12, 3, 0, 0}, {13, 0, 0, 0}}},
     {2, 4, {{20, 0, 2, 100}, {21, 0, 0, 0}, {22, 3, 0, 0}, {23, 0, 0, 0}}},
     {3, 2, {{30, 4, 0, 0}, {31, 0, 0, 0}}},
     {4, 1, {{40, 0, 0, 0}}},
     {5, 2, {{50, 4, 0, 0}, {51, 0, 0, 0}}}}};

START_TEST(functions_that_moved_and_were_renamed_keep_their_contexts) {
  struct program program = LAYERS;
  for (int i = 1; i < 4; i++)
    rename_function(&program, i, 70 + i);
  check_as_fresh(&LAYERS, &program);
}
END_TEST

START_TEST(a_helper_that_was_pulled_out_takes_its_contexts_along) {
  struct program program = LAYERS;
  program.functions[program.function_count++] =
      (struct made_function){6, 4, {{20, 0, 2, 100}, {21, 0, 0, 0}, {22, 3, 0, 0}, {60, 0, 0, 0}}};
  program.functions[1] = (struct made_function){2, 2, {{61, 6, 0, 0}, {23, 0, 0, 0}}};
  check_as_fresh(&LAYERS, &program);
}
END_TEST

START_TEST(a_function_that_never_ran_gets_the_calls_of_its_new_caller) {
  struct program program = LAYERS;
  insert_block(&program.functions[0], 1, (struct made_block){.hash = 14, .callee = 5});
  ck_assert_uint_eq(entries_after_edit(&LAYERS, &program, 5), 100);
}
END_TEST

START_TEST(a_removed_call_takes_its_whole_tree_with_it) {
  struct program program = LAYERS;
  program.functions[0].blocks[0].callee = 0;
  check_as_fresh(&LAYERS, &program);
  program.functions[1] = program.functions[--program.function_count];
  check_as_fresh(&LAYERS, &program);
}
END_TEST

START_TEST(one_of_two_calls_is_removed) {
  struct program before = LAYERS;
  before.functions[0].blocks[1].callee = 3;
  check_as_fresh(&before, &LAYERS);
}
END_TEST

START_TEST(dropped_counts_are_reported_as_lost) {
  struct program program = LAYERS;
  program.functions[0].blocks[2].callee = 0;
  g_autoptr(profile_t) old = run(&LAYERS, 100);
  g_autoptr(profile_t) today = describe(&program);
  struct rebase_result whole = match_as(old, today, true), alone = match_as(old, today, false);
  const uint64_t probes_of_callees = 3 + 1;
  ck_assert_uint_eq(statistic(&whole, STAT_LOST_SAMPLES),
                    statistic(&alone, STAT_LOST_SAMPLES) + 100 * probes_of_callees);
  rebase_result_clear(&whole);
  rebase_result_clear(&alone);
}
END_TEST

START_TEST(one_unit_drops_only_the_counts_of_a_static_callee) {
  struct program program = LAYERS;
  program.functions[0].blocks[2].callee = 0;
  g_autoptr(profile_t) old = run(&LAYERS, 100);
  g_autoptr(profile_t) today = describe(&program);
  find(old, 3)->is_static = find(today, 3)->is_static = _i;
  struct rebase_result result = match_as(old, today, false);
  ck_assert_uint_eq(entries_in(&result, 3), _i ? 100 : 200);
  ck_assert_uint_eq(entries_in(&result, 4), 200);
  rebase_result_clear(&result);
}
END_TEST

/* f2 no longer calls f3, but something new may. */
START_TEST(a_call_that_may_be_made_another_way_keeps_its_counts) {
  struct program before = LAYERS, after;
  before.functions[0].blocks[2].callee = 0;
  before.functions[4].blocks[0].callee = _i == 3 ? 3 : 0;
  after = before;
  after.functions[1].blocks[2].callee = (const int[]){0, THROUGH_POINTER, 99, 5}[_i];
  if (_i == 0)
    after.functions[0].blocks[3].callee = 3;
  g_autoptr(profile_t) old = run(&before, 100);
  g_autoptr(profile_t) today = describe(&after);
  struct rebase_result result = match_as(old, today, true);
  ck_assert_uint_eq(entries_in(&result, 3), 100);
  FOR_EACH_ELEMENT (const struct record_staleness, row, result.records)
    if (row->name == name_of(3))
      ck_assert_uint_eq(row->stats[STAT_LOST_SAMPLES], 0);
  rebase_result_clear(&result);
}
END_TEST

START_TEST(a_call_that_left_its_arm_keeps_the_counts_of_the_other_calls) {
  const struct program before = {
      2,
      {{1, 5, {{10, 0, 2, 30}, {11, 2, 3, 100}, {12, 2, 0, 0}, {13, 0, 0, 0}, {14, 0, 0, 0}}},
       {2, 1, {{20, 0, 0, 0}}}}};
  struct program after = before;
  after.functions[0].blocks[1].callee = after.functions[0].blocks[2].callee = 0;
  after.functions[0].blocks[3].callee = 2;
  ck_assert_uint_eq(entries_after_edit(&before, &after, 2), 100);
}
END_TEST

static struct function *add_function(struct profile *profile, const struct made_function *made,
                                     int file, uint64_t entries) {
  uint64_t checksum = 1;
  struct shape *shape = make_shape(made, &checksum);
  shape->file = name_of(file);
  struct function *function =
      profile_function(profile, name_of(made->name), unit_of(profile), checksum);
  function->shape = shape;
  if (!entries)
    return function;
  struct context *root = function_root(function);
  root->head = entries;
  for (uint32_t probe = 1; probe <= shape_probe_count(shape); probe++)
    context_add_count(root, probe_location(probe), entries);
  context_sum_total(root);
  return function;
}

START_TEST(a_small_function_is_not_taken_for_its_like_in_another_file) {
  g_autoptr(profile_t) old = describe(&(struct program){0});
  g_autoptr(profile_t) today = describe(&(struct program){0});
  add_function(old, &(struct made_function){1, 1, {{10, 0, 0, 0}}}, 1, 100);
  add_function(today, &(struct made_function){2, 1, {{10, 0, 0, 0}}}, _i ? 2 : 1, 0);
  struct rebase_result result = match_as(old, today, true);
  ck_assert_uint_eq(entries_in(&result, 2), _i ? 0 : 100);
  rebase_result_clear(&result);
}
END_TEST

/* Nothing calls them, and they are too many to compare each with each. */
START_TEST(a_crowd_of_moved_renamed_and_edited_functions_is_told_apart) {
  enum { CROWD = 1000, BLOCKS = 10 };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(profile_t) old = describe(&(struct program){0});
  g_autoptr(profile_t) today = describe(&(struct program){0});
  for (int i = 1; i <= CROWD; i++) {
    struct made_function made = {.name = i, .block_count = BLOCKS};
    for (int block = 0; block < BLOCKS; block++)
      made.blocks[block].hash = g_rand_int_range(random, 1, block % 2 ? 20 : UINT16_MAX);
    add_function(old, &made, 1, i);
    made.name = 3 * CROWD - i;
    insert_block(&made, 3, (struct made_block){.hash = 1, .callee = 9 * CROWD});
    add_function(today, &made, 2, 0);
  }
  struct rebase_result result = match_as(old, today, true);
  ck_assert_uint_eq(statistic(&result, STAT_RENAMED_FUNCTIONS), CROWD);
  FOR_EACH_KEY (const struct function, function, result.rebased->functions)
    ck_assert_str_eq(function->name, name_of(3 * CROWD - (int)function->root->head));
  rebase_result_clear(&result);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, functions_that_moved_and_were_renamed_keep_their_contexts);
  tcase_add_test(tests, a_helper_that_was_pulled_out_takes_its_contexts_along);
  tcase_add_test(tests, a_function_that_never_ran_gets_the_calls_of_its_new_caller);
  tcase_add_test(tests, a_removed_call_takes_its_whole_tree_with_it);
  tcase_add_test(tests, one_of_two_calls_is_removed);
  tcase_add_test(tests, dropped_counts_are_reported_as_lost);
  tcase_add_loop_test(tests, one_unit_drops_only_the_counts_of_a_static_callee, 0, 2);
  tcase_add_loop_test(tests, a_call_that_may_be_made_another_way_keeps_its_counts, 0, 4);
  tcase_add_test(tests, a_call_that_left_its_arm_keeps_the_counts_of_the_other_calls);
  tcase_add_loop_test(tests, a_small_function_is_not_taken_for_its_like_in_another_file, 0, 2);
  tcase_add_test(tests, a_crowd_of_moved_renamed_and_edited_functions_is_told_apart);
}
