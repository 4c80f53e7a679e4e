/* rebase_unit on made-up programs. */
#include "profile/model/layout.h"
#include "testsuite/unit/made_program.h"
#include "testsuite/unit/unit.h"

#include <string.h>

static struct rebase_result match(const struct profile *profile, const struct program *program,
                                  enum matcher matcher) {
  g_autoptr(profile_t) today = describe(program);
  return rebase_unit(profile, unit_of(today), &(struct match_options){.matcher = matcher});
}

/* Functions call only those after them, or ones in other units. */
static struct made_block random_block(GRand *random, int function, int index, int block_count) {
  const int other = g_rand_int_range(random, MAX(1, index - 2), block_count + 1) % block_count;
  return (struct made_block){
      .hash = g_rand_int_range(random, 1, UINT16_MAX),
      .callee = g_rand_int_range(random, 0, 4) ? 0 : g_rand_int_range(random, function + 2, 10),
      .other = g_rand_boolean(random) && other != index + 1 ? other : 0,
      .percent_other = 20 * g_rand_int_range(random, 0, 3),
  };
}

static struct program random_program(GRand *random) {
  struct program program = {.function_count = FUNCTIONS};
  for (int i = 0; i < FUNCTIONS; i++) {
    struct made_function *function = &program.functions[i];
    function->name = i + 1;
    function->block_count = g_rand_int_range(random, 2, MAX_BLOCKS);
    for (int block = 0; block < function->block_count; block++)
      function->blocks[block] = random_block(random, i, block, function->block_count);
  }
  return program;
}

START_TEST(unchanged_code_maps_to_itself) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 40; round++) {
    const struct program program = random_program(random);
    g_autoptr(profile_t) profile = run(&program, 20);
    g_autoptr(profile_t) nested = profile_nest(profile, false);
    struct rebase_result result = match(round % 3 ? profile : nested, &program, round % 4);
    check_same_counts(result.rebased, profile);
    ck_assert_uint_eq(statistic(&result, STAT_MISMATCHED_FUNCTIONS), 0);
    ck_assert_uint_eq(statistic(&result, STAT_CALLSITES_FOR_MATCHING), 0);
    ck_assert_uint_eq(statistic(&result, STAT_LOST_SAMPLES), 0);
    rebase_result_clear(&result);
  }
}
END_TEST

START_TEST(a_merged_base_is_counted_once) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < 10; round++) {
    const struct program program = random_program(random);
    g_autoptr(profile_t) profile = run(&program, 20);
    g_autoptr(profile_t) nested = profile_nest(profile, true);
    struct rebase_result result = match(nested, &program, MATCHER_SHAPE);
    g_autoptr(profile_t) ours = profile_flatten(result.rebased);
    g_autoptr(profile_t) theirs = profile_flatten(profile);
    check_same_counts(ours, theirs);
    rebase_result_clear(&result);
  }
}
END_TEST

/* Straight code draws no random number, so a fresh run takes the same branches. */
START_TEST(straight_insertions_and_renames_give_a_fresh_profile) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int round = 0; round < 60; round++) {
    struct program program = random_program(random);
    g_autoptr(profile_t) old = run(&program, 20);
    for (int i = 0; i < FUNCTIONS; i++) {
      struct made_function *function = &program.functions[i];
      insert_block(function, g_rand_int_range(random, 1, function->block_count),
                   (struct made_block){.hash = 1 + i, .callee = 99});
    }
    if (program.functions[2].block_count > 8)
      rename_function(&program, 2, 33);
    g_autoptr(profile_t) fresh = run(&program, 20);
    struct rebase_result result = match(old, &program, MATCHER_SHAPE);
    check_same_counts(result.rebased, fresh);
    ck_assert_uint_eq(statistic(&result, STAT_STILL_MISMATCHED_CALLSITES), 0);
    ck_assert_uint_eq(statistic(&result, STAT_LOST_SAMPLES), 0);
    rebase_result_clear(&result);
  }
}
END_TEST

static void check_conserved(struct context *context, void *data) {
  const struct shape *shape = context->function->shape;
  uint64_t in[2 * MAX_BLOCKS] = {context->head}, out[2 * MAX_BLOCKS] = {0};
  for (uint32_t block = 0; block < shape->block_count; block++)
    for (uint32_t i = 0; i < shape->blocks[block].edge_count; i++) {
      const uint32_t edge = shape->blocks[block].first_edge + i;
      out[block] += context_branch_count(context, block, edge);
      in[shape->edges[edge].target] += context_branch_count(context, block, edge);
    }
  for (uint32_t block = 0; block < shape->block_count; block++) {
    const uint64_t count = context_count(context, probe_location(shape_block_probe(shape, block)));
    *(bool *)data &= in[block] == count && (shape->blocks[block].returns || out[block] == count);
  }
}

static void edit_at_random(struct program *program, GRand *random) {
  const int index = g_rand_int_range(random, 0, FUNCTIONS);
  struct made_function *function = &program->functions[index];
  const int at = g_rand_int_range(random, 1, function->block_count);
  const struct made_block block = random_block(random, index, at, function->block_count);
  if (index && !g_rand_int_range(random, 0, 6))
    rename_function(program, index, 20 + index);
  else if (g_rand_boolean(random))
    insert_block(function, at, block);
  else
    function->blocks[at] = block;
}

static void lose_some_lines(struct context *context, void *random) {
  for (uint32_t i = context->counts->len; i--;) {
    struct location_count *line = &g_array_index(context->counts, struct location_count, i);
    uint32_t targets;
    line->count = line->count * g_rand_int_range(random, 70, 130) / 100;
    if (!context_targets_at(context, line->location, &targets) && !g_rand_int_range(random, 0, 4))
      g_array_remove_index(context->counts, i);
  }
}

START_TEST(any_edit_gives_conserved_counts_and_consistent_figures) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (int round = 0; round < 150; round++) {
    struct program program = random_program(random);
    g_autoptr(profile_t) old = run(&program, 20);
    if (round % 5 == 0) {
      old->source = SOURCE_SAMPLES;
      profile_walk(old, lose_some_lines, random);
    }
    for (int edits = round % 20; edits--;)
      edit_at_random(&program, random);
    struct rebase_result result = match(old, &program, MATCHER_OFFSET + round % 3);
    bool conserved = true;
    profile_walk(result.rebased, check_conserved, &conserved);
    ck_assert_msg(conserved, "round %d", round);
    ck_assert_uint_eq(statistic(&result, STAT_STILL_MISMATCHED_CALLSITES),
                      statistic(&result, STAT_MISMATCHED_CALLSITES) -
                          statistic(&result, STAT_RECOVERED_CALLSITES) +
                          statistic(&result, STAT_NEWLY_MISMATCHED_CALLSITES));
    ck_assert_uint_le(statistic(&result, STAT_LOST_SAMPLES), statistic(&result, STAT_SAMPLES));
    rebase_result_clear(&result);
  }
}
END_TEST

/* Two branches between two calls, and the same with new blocks in the middle of them. */
START_TEST(blocks_get_their_counts_from_both_halves) {
  const enum matcher matcher = _i;
  struct program program = {1,
                            {{1,
                              8,
                              {{10, 7, 0, 0},
                               {11, 0, 3, 80},
                               {12, 0, 0, 0},
                               {13, 0, 0, 0},
                               {14, 0, 6, 30},
                               {15, 0, 0, 0},
                               {16, 8, 0, 0},
                               {17, 0, 0, 0}}}}};
  g_autoptr(profile_t) old = run(&program, 1000);
  for (uint16_t hash = 20; hash < 23; hash++)
    insert_block(&program.functions[0], 3, (struct made_block){.hash = hash});
  g_autoptr(profile_t) fresh = run(&program, 1000);
  struct rebase_result result = match(old, &program, matcher);
  check_same_counts(result.rebased, fresh);
  ck_assert_uint_eq(statistic(&result, STAT_MISMATCHED_FUNCTIONS), 1);
  ck_assert_uint_eq(statistic(&result, STAT_MISMATCHED_CALLSITES), 1);
  ck_assert_uint_eq(statistic(&result, STAT_MISMATCHED_CALLSITE_SAMPLES), 1000);
  ck_assert_uint_eq(statistic(&result, STAT_CALLSITES_FOR_MATCHING), 2);
  ck_assert_uint_eq(statistic(&result, STAT_RECOVERED_CALLSITES), 1);
  rebase_result_clear(&result);
}
END_TEST

static const struct program CHAIN = {3,
                                     {{1, 2, {{10, 2, 0, 0}, {11, 3, 0, 0}}},
                                      {2, 3, {{20, 0, 2, 100}, {21, 0, 0, 0}, {22, 3, 0, 0}}},
                                      {3, 1, {{30, 0, 0, 0}}}}};

START_TEST(a_context_whose_parent_is_dropped_joins_the_root) {
  g_autoptr(profile_t) old = run(&CHAIN, 100);
  struct program program = CHAIN;
  program.functions[1].blocks[1].hash++;
  struct rebase_result result = match(old, &program, MATCHER_NONE);
  ck_assert_ptr_null(find(result.rebased, 2));
  ck_assert_uint_eq(find(result.rebased, 3)->root->head, 100);
  const struct context *top = find(result.rebased, 1)->root;
  ck_assert_uint_eq(top->children->len, 1);
  ck_assert_uint_eq(top->targets->len, 2);
  ck_assert_uint_eq(statistic(&result, STAT_LOST_SAMPLES), 300);
  rebase_result_clear(&result);
}
END_TEST

static void forget_counts(struct context *context, void *unused G_GNUC_UNUSED) {
  context->head = context->total = 0;
  g_array_set_size(context->targets, 0);
  g_array_set_size(context->edges, 0);
  FOR_EACH_ELEMENT (struct location_count, line, context->counts)
    line->count = 0;
}

START_TEST(a_context_without_counts_is_matched_too) {
  g_autoptr(profile_t) old = run(&CHAIN, 100);
  context_walk(find(old, 1)->root->children->pdata[0], forget_counts, NULL);
  struct program program = CHAIN;
  program.functions[1] = (struct made_function){2, 1, {{22, 3, 0, 0}}};
  struct rebase_result result = match(old, &program, MATCHER_SHAPE);
  const struct context *shrunk = find(result.rebased, 1)->root->children->pdata[0];
  ck_assert_ptr_null(context_find_count(shrunk, probe_location(4)));
  ck_assert_uint_eq(((const struct context *)shrunk->children->pdata[0])->callsite.offset, 2);
  rebase_result_clear(&result);
}
END_TEST

START_TEST(what_was_never_sampled_is_not_zero) {
  struct program program = CHAIN;
  program.functions[program.function_count++] = (struct made_function){4, 1, {{40, 0, 0, 0}}};
  g_autoptr(profile_t) profile = run(&program, 100);
  profile->source = SOURCE_SAMPLES;
  struct rebase_result result = match(profile, &program, MATCHER_SHAPE);
  const struct context *callee = find(result.rebased, 1)->root->children->pdata[0];
  ck_assert_uint_ge(context_count(callee, probe_location(2)), 1);
  ck_assert_uint_le(context_count(callee, probe_location(2)), 10);
  ck_assert_uint_eq(find(result.rebased, 4)->root->head, 1);
  rebase_result_clear(&result);
}
END_TEST

/* f1 calls f2, which is a loop of two blocks between its entry and its return. */
static const struct program LOOP = {
    2,
    {{1, 2, {{10, 2, 0, 0}, {11, 0, 0, 0}}},
     {2, 4, {{20, 0, 0, 0}, {21, 0, 0, 0}, {22, 0, 1, 90}, {23, 0, 0, 0}}}}};

/* Counts for the probes of CONTEXT from 1 on; a negative one is a probe that was lost. */
static void sample(struct context *context, const int *counts, uint32_t size) {
  for (uint32_t i = 0; i < size; i++)
    if (counts[i] >= 0)
      context_add_count(context, probe_location(i + 1), counts[i]);
  context->head = MAX(context_count(context, probe_location(1)), 1);
  context_sum_total(context);
}

static struct profile *sampled_loop(const int caller[3], const int callee[4], bool by_context) {
  struct profile *profile = describe(&LOOP);
  profile->source = SOURCE_SAMPLES;
  struct context *top = function_root(find(profile, 1));
  sample(top, caller, 3);
  sample(by_context ? context_child(top, probe_location(2), find(profile, 2))
                    : function_root(find(profile, 2)),
         callee, 4);
  return profile;
}

static uint64_t rebased_count(const struct profile *profile, const struct program *program,
                              int function, uint32_t probe) {
  struct rebase_result result = match(profile, program, MATCHER_SHAPE);
  g_autoptr(profile_t) flat = profile_flatten(result.rebased);
  const uint64_t count = context_count(find(flat, function)->root, probe_location(probe));
  rebase_result_clear(&result);
  return count;
}

START_TEST(a_callee_that_lost_its_entry_probe_is_entered_as_often_as_it_is_called) {
  g_autoptr(profile_t) profile =
      sampled_loop((int[]){4000, -1, 4000}, (int[]){-1, 9000, 9000, -1}, true);
  ck_assert_uint_eq(rebased_count(profile, &LOOP, 2, 1), 4000);
  ck_assert_uint_eq(rebased_count(profile, &LOOP, 2, 2), 9000);
}
END_TEST

START_TEST(entries_that_samples_missed_do_not_multiply_a_loop) {
  g_autoptr(profile_t) profile =
      sampled_loop((int[]){9000, 9000, 9000}, (int[]){1000, 50000, 50000, 1000}, false);
  ck_assert_uint_le(rebased_count(profile, &LOOP, 2, 2), 50000 + 9000);
}
END_TEST

START_TEST(a_shared_return_does_not_outvote_the_entry) {
  const struct program guard = {1, {{1, 3, {{10, 0, 2, 50}, {11, 0, 0, 0}, {12, 0, 0, 0}}}}};
  g_autoptr(profile_t) profile = describe(&guard);
  profile->source = SOURCE_SAMPLES;
  sample(function_root(find(profile, 1)), (int[]){3000, 3000, 900000}, 3);
  ck_assert_uint_eq(rebased_count(profile, &guard, 1, 1), 3000);
}
END_TEST

START_TEST(what_later_probes_lack_does_not_go_to_abort) {
  const struct program checked = {
      1, {{1, 5, {{10, 0, 2, 100}, {11, 0, 0, 0}, {12, 0, 0, 0}, {13, 0, 0, 0}, {14, 0, 0, 0}}}}};
  g_autoptr(profile_t) profile = describe(&checked);
  g_autoptr(profile_t) today = describe(&checked);
  for (int i = 0; i < 2; i++) {
    struct shape *shape = find(i ? today : profile, 1)->shape;
    const uint32_t edge = shape->blocks[1].first_edge;
    memmove(&shape->edges[edge], &shape->edges[edge + 1],
            (--shape->edge_count - edge) * sizeof *shape->edges);
    shape->blocks[1].edge_count = 0;
    ck_assert(shape_finish(shape));
  }
  profile->source = SOURCE_SAMPLES;
  sample(function_root(find(profile, 1)), (int[]){9000, -1, 1000, -1, -1}, 5);
  struct rebase_result result =
      rebase_unit(profile, unit_of(today), &(struct match_options){.matcher = MATCHER_SHAPE});
  ck_assert_uint_eq(context_count(find(result.rebased, 1)->root, probe_location(2)), 1);
  rebase_result_clear(&result);
}
END_TEST

START_TEST(one_record_goes_to_one_function) {
  g_autoptr(profile_t) old = run(&CHAIN, 100);
  struct program program = CHAIN;
  rename_function(&program, 1, 8);
  program.functions[program.function_count] = program.functions[1];
  program.functions[program.function_count++].name = 7;
  struct rebase_result result = match(old, &program, MATCHER_SHAPE);
  ck_assert_ptr_nonnull(find(result.rebased, 8));
  ck_assert_ptr_null(find(result.rebased, 7));
  ck_assert_uint_eq(statistic(&result, STAT_RENAMED_FUNCTIONS), 1);
  rebase_result_clear(&result);
}
END_TEST

START_TEST(a_callee_in_another_unit_is_renamed_by_its_place) {
  struct program program = CHAIN;
  program.function_count = 1;
  g_autoptr(profile_t) old = run(&program, 100);
  program.functions[0].blocks[1].callee = 9;
  g_autoptr(profile_t) fresh = run(&program, 100);
  struct rebase_result result = match(old, &program, MATCHER_SHAPE);
  check_same_counts(result.rebased, fresh);
  ck_assert_uint_eq(statistic(&result, STAT_RECOVERED_CALLSITES), 1);
  rebase_result_clear(&result);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, unchanged_code_maps_to_itself);
  tcase_add_test(tests, a_merged_base_is_counted_once);
  tcase_add_test(tests, straight_insertions_and_renames_give_a_fresh_profile);
  tcase_add_test(tests, any_edit_gives_conserved_counts_and_consistent_figures);
  tcase_add_loop_test(tests, blocks_get_their_counts_from_both_halves, MATCHER_OFFSET,
                      MATCHER_SHAPE + 1);
  tcase_add_test(tests, a_context_whose_parent_is_dropped_joins_the_root);
  tcase_add_test(tests, a_context_without_counts_is_matched_too);
  tcase_add_test(tests, what_was_never_sampled_is_not_zero);
  tcase_add_test(tests, a_callee_that_lost_its_entry_probe_is_entered_as_often_as_it_is_called);
  tcase_add_test(tests, entries_that_samples_missed_do_not_multiply_a_loop);
  tcase_add_test(tests, a_shared_return_does_not_outvote_the_entry);
  tcase_add_test(tests, what_later_probes_lack_does_not_go_to_abort);
  tcase_add_test(tests, one_record_goes_to_one_function);
  tcase_add_test(tests, a_callee_in_another_unit_is_renamed_by_its_place);
}
