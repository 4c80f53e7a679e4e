/* Contexts, shapes, profiles and their summaries. */
#include "profile/model/summary.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

enum { SEEDS = 50, PROBES = 24 };

static GStringChunk *names;
static struct profile *profile;

static void set_up(void) {
  names = g_string_chunk_new(1024);
  profile = profile_new_collected(names, SOURCE_COUNTERS);
}

static void tear_down(void) {
  profile_free(profile);
  g_string_chunk_free(names);
}

static struct function *function_named(const char *name) {
  return profile_function(profile, profile_intern(profile, name), NULL, 1);
}

/* 0 branches to 1 and 2, and 1 falls into 2.  Block 0 has two calls and block 2 one. */
static struct shape *triangle(void) {
  struct shape *shape = shape_new(3, 3, 3);
  shape->blocks[0] = (struct shape_block){.edge_count = 2, .call_count = 2};
  shape->blocks[1].edge_count = 1;
  shape->blocks[2].call_count = 1;
  shape->edges[0].target = 1;
  shape->edges[1].target = shape->edges[2].target = 2;
  ck_assert(shape_finish(shape));
  return shape;
}

START_TEST(counts_saturate_and_scale) {
  ck_assert_uint_eq(count_add(UINT64_MAX - 1, 2), UINT64_MAX);
  ck_assert_uint_eq(count_multiply(UINT64_C(1) << 32, UINT64_C(1) << 32), UINT64_MAX);
  ck_assert_uint_eq(count_subtract(1, 2), 0);
  ck_assert_uint_eq(count_scale(UINT64_MAX, 2, 6), UINT64_MAX / 3);
  ck_assert_uint_eq(count_scale(5, 1, 3), 2);
  ck_assert_uint_eq(count_scale(5, 1, 0), 0);
}
END_TEST

START_TEST(records_add_up_like_arrays) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < SEEDS; round++) {
    struct context *both[] = {context_new(NULL), context_new(NULL)};
    uint64_t expected[PROBES] = {0};
    for (int i = g_rand_int_range(random, 0, PROBES); i > 0; i--) {
      const int side = g_rand_boolean(random), probe = g_rand_int_range(random, 0, PROBES);
      context_add_count(both[side], probe_location(probe), i);
      context_add_edge(both[side], probe, i);
      expected[probe] += side ? 3 * i : i;
    }
    context_add_record(both[0], both[1], 3);
    for (uint32_t probe = 0; probe < PROBES; probe++) {
      ck_assert_uint_eq(context_count(both[0], probe_location(probe)), expected[probe]);
      ck_assert_uint_eq(context_edge_count(both[0], probe), expected[probe]);
      ck_assert(!context_find_count(both[0], probe_location(probe)) == !expected[probe]);
    }
    context_free(both[0]);
    context_free(both[1]);
  }
}
END_TEST

START_TEST(targets_and_children_are_found_by_call_site) {
  struct context *root = function_root(function_named("main"));
  const char *const callees[] = {"z", "a", "m", "a"};
  for (uint32_t i = 0; i < 8; i++) {
    struct function *callee = function_named(callees[i % 4]);
    context_add_target(root, probe_location(5 - i / 4), callee->name, 1);
    context_child(root, probe_location(5 - i / 4), callee);
  }
  uint32_t count, first;
  const struct call_target *targets = context_targets_at(root, probe_location(5), &count);
  ck_assert_uint_eq(count, 3);
  ck_assert_str_eq(targets[0].callee, "a");
  ck_assert_uint_eq(targets[0].count, 2);
  ck_assert_uint_eq(context_children_at(root, probe_location(5), &first), 3);
  ck_assert_uint_eq(first, 3);
  ck_assert_uint_eq(context_children_at(root, probe_location(6), &first), 0);
  const struct function *m = function_named("m");
  ck_assert_ptr_eq(context_find_child(root, probe_location(5), m), root->children->pdata[4]);
  ck_assert_ptr_null(context_find_child(root, probe_location(5), function_named("b")));
  ck_assert_uint_eq(context_target_count(root, probe_location(5), m->name), 1);
  ck_assert_ptr_null(context_find_target(root, probe_location(6), m->name));
}
END_TEST

START_TEST(probes_follow_their_blocks) {
  struct function *function = function_named("f");
  const struct shape *shape = function->shape = triangle();
  const struct probe_place places[] = {
      {NO_INDEX, NO_INDEX}, {0, NO_INDEX}, {0, 0}, {0, 1},
      {1, NO_INDEX},        {2, NO_INDEX}, {2, 2}, {NO_INDEX, NO_INDEX}};
  for (uint32_t probe = 0; probe < G_N_ELEMENTS(places); probe++) {
    ck_assert_uint_eq(shape_find_probe(shape, probe).block, places[probe].block);
    ck_assert_uint_eq(shape_find_probe(shape, probe).call, places[probe].call);
  }
  struct context *root = function_root(function);
  context_add_count(root, probe_location(shape_block_probe(shape, 1)), 3);
  context_add_count(root, probe_location(shape_block_probe(shape, 2)), 10);
  context_add_edge(root, 1, 7);
  ck_assert_uint_eq(context_branch_count(root, 0, 0), 3);
  ck_assert_uint_eq(context_branch_count(root, 0, 1), 7);
  ck_assert_uint_eq(context_branch_count(root, 1, 2), 3);
}
END_TEST

START_TEST(a_shared_shape_changes_for_one_owner_alone) {
  struct function *f = function_named("f"), *g = function_named("g");
  f->shape = triangle();
  g->shape = shape_share(f->shape);
  shape_rename_callee(&g->shape, 0, NULL);
  ck_assert_ptr_eq(g->shape, f->shape);
  shape_rename_callee(&g->shape, 0, f->name);
  ck_assert_ptr_eq(g->shape->calls[0].callee, f->name);
  ck_assert_ptr_null(f->shape->calls[0].callee);
}
END_TEST

START_TEST(edges_stay_within_the_function_and_off_its_entry) {
  struct shape *shape = function_named("f")->shape = triangle();
  shape->edges[2].target = 0;
  ck_assert(!shape_finish(shape));
  shape->edges[2].target = 3;
  ck_assert(!shape_finish(shape));
}
END_TEST

static struct shape *with_constant(const char *name, uint32_t line, uint64_t value) {
  struct shape *shape = function_named(name)->shape = triangle();
  shape->line_constant_count = 1;
  shape->line_constants =
      g_memdup2(&(struct line_constant){0, line, value}, sizeof(struct line_constant));
  return shape;
}

START_TEST(moved_code_is_the_same_code) {
  const struct shape *old = with_constant("old", 10, 11);
  const struct shape *far_from_its_line = function_named("far")->shape = triangle();
  ck_assert(shape_same_code(old, 5, with_constant("follows its line", 20, 21), 5));
  ck_assert(shape_same_code(old, 5, with_constant("stays", 12, 11), 5));
  ck_assert(!shape_same_code(old, 5, with_constant("edited", 10, 12), 5));
  ck_assert(shape_same_code(old, 5, far_from_its_line, 5 + checksum_constant_term(0, 11)));
  ck_assert(!shape_same_code(old, 5, far_from_its_line, 5));
}
END_TEST

START_TEST(identity_is_name_unit_and_checksum) {
  const char *a = profile_intern(profile, "a"), *b = profile_intern(profile, "b");
  struct unit *unit = profile_unit(profile, a, (const char *[]){a, b}, 2);
  ck_assert_ptr_eq(profile_unit(profile, a, (const char *[]){b, a}, 2), unit);
  struct unit *namesake = profile_unit(profile, a, &a, 1);
  const struct function *function = profile_function(profile, b, unit, 1);
  ck_assert_ptr_eq(profile_function(profile, b, unit, 1), function);
  ck_assert_uint_ne(function_id(profile_function(profile, b, namesake, 1)), function_id(function));
  ck_assert_uint_ne(function_id(profile_function(profile, b, unit, 2)), function_id(function));
}
END_TEST

START_TEST(adding_is_associative_and_commutative) {
  for (uint32_t seed = 0; seed < SEEDS; seed += 3) {
    g_autoptr(profile_t) a = random_profile(seed, SOURCE_COUNTERS, names);
    g_autoptr(profile_t) b = random_profile(seed + 1, SOURCE_COUNTERS, names);
    g_autoptr(profile_t) c = random_profile(seed + 2, SOURCE_COUNTERS, names);
    g_autoptr(profile_t) left = profile_new_like(a);
    const struct profile *order[] = {a, b, a, c};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
      profile_add(left, order[i], 1);
    profile_add(b, a, 2);
    profile_absorb(c, b);
    assert_same_profile(left, c);
  }
}
END_TEST

START_TEST(the_summary_merges_contexts_and_saturates) {
  struct context *root = function_root(function_named("main"));
  context_add_count(root, probe_location(1), 1);
  context_add_count(root, probe_location(2), 0);
  context_sum_total(root);
  for (uint32_t site = 1; site <= 2; site++) {
    struct context *callee = context_child(root, probe_location(site), function_named("f"));
    callee->head = 4;
    context_add_count(callee, probe_location(1), 450);
    context_add_count(callee, probe_location(2), 49 + site % 2);
    context_sum_total(callee);
  }
  const struct summary summary = profile_summary(profile);
  ck_assert(summary.functions == 2 && summary.blocks == 4 && summary.total_count == 1000);
  ck_assert(summary.max_function_count == 8 && summary.max_block_count == 900);
  ck_assert_uint_eq(summary_min_count(&summary, 900000), 900);
  ck_assert_uint_eq(summary_min_count(&summary, 900001), 99);
  context_add_count(root, probe_location(3), UINT64_MAX);
  ck_assert_uint_eq(profile_summary(profile).total_count, UINT64_MAX);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, counts_saturate_and_scale);
  tcase_add_test(tests, records_add_up_like_arrays);
  tcase_add_test(tests, targets_and_children_are_found_by_call_site);
  tcase_add_test(tests, probes_follow_their_blocks);
  tcase_add_test(tests, edges_stay_within_the_function_and_off_its_entry);
  tcase_add_test(tests, a_shared_shape_changes_for_one_owner_alone);
  tcase_add_test(tests, moved_code_is_the_same_code);
  tcase_add_test(tests, identity_is_name_unit_and_checksum);
  tcase_add_test(tests, adding_is_associative_and_commutative);
  tcase_add_test(tests, the_summary_merges_contexts_and_saturates);
}
