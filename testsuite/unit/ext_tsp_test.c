#include "profile/layout/ext_tsp.h"
#include "testsuite/unit/unit.h"

enum { BLOCK_SIZE = 16 };

/* The order of BLOCK_COUNT blocks of one size, which must be a permutation that starts with 0. */
static uint32_t *order_of(uint32_t block_count, const struct layout_jump *jumps,
                          uint32_t jump_count, double *score) {
  g_autofree struct layout_block *blocks = g_new0(struct layout_block, block_count);
  for (uint32_t i = 0; i < block_count; i++)
    blocks[i].size = BLOCK_SIZE;
  for (uint32_t i = 0; i < jump_count; i++)
    blocks[jumps[i].target].count += jumps[i].count;
  const struct layout_graph graph = {block_count, jump_count, blocks, jumps};
  uint32_t *order = g_new(uint32_t, block_count);
  ext_tsp_order(&graph, order);

  g_autofree bool *seen = g_new0(bool, block_count);
  uint32_t distinct = 0;
  for (uint32_t i = 0; i < block_count && order[i] < block_count; i++) {
    distinct += !seen[order[i]];
    seen[order[i]] = true;
  }
  ck_assert_uint_eq(distinct, block_count);
  ck_assert_uint_eq(order[0], 0);
  if (score)
    *score = ext_tsp_score(&graph, order);
  return order;
}

static void check_order(const char *expected, const struct layout_jump *jumps, uint32_t count) {
  g_autofree char *found = g_strdup(expected);
  g_autofree uint32_t *order = order_of(strlen(expected), jumps, count, NULL);
  for (uint32_t i = 0; found[i]; i++)
    found[i] = (char)('0' + order[i]);
  ck_assert_str_eq(found, expected);
}

START_TEST(the_frequent_arm_falls_through) {
  const struct layout_jump jumps[] = {{0, 1, 10, JUMP_CONDITIONAL},
                                      {0, 2, 90, JUMP_CONDITIONAL},
                                      {1, 3, 10, JUMP_UNCONDITIONAL},
                                      {2, 3, 90, JUMP_UNCONDITIONAL}};
  check_order("0231", jumps, G_N_ELEMENTS(jumps));
}
END_TEST

/* Its two fall-throughs are 80, against the 60 of the jump round it. */
START_TEST(a_chain_is_cut_for_a_block_that_fits_into_it) {
  const struct layout_jump jumps[] = {
      {0, 1, 60, JUMP_CONDITIONAL}, {0, 2, 40, JUMP_CONDITIONAL}, {2, 1, 40, JUMP_UNCONDITIONAL}};
  check_order("021", jumps, G_N_ELEMENTS(jumps));
}
END_TEST

START_TEST(an_indirect_jump_never_falls_through) {
  const struct layout_jump jumps[] = {{0, 1, 100, JUMP_INDIRECT}, {2, 1, 30, JUMP_UNCONDITIONAL}};
  check_order("021", jumps, G_N_ELEMENTS(jumps));
}
END_TEST

START_TEST(blocks_that_never_ran_come_last_in_their_order) {
  const struct layout_jump jumps[] = {
      {0, 3, 5, JUMP_CONDITIONAL}, {0, 4, 0, JUMP_CONDITIONAL}, {4, 1, 0, JUMP_UNCONDITIONAL}};
  check_order("03124", jumps, G_N_ELEMENTS(jumps));
}
END_TEST

START_TEST(a_jump_scores_by_its_kind_and_distance) {
  const struct layout_block blocks[] = {{0, 64}, {0, 256}, {0, 2000}, {0, 1}};
  const struct layout_jump jumps[] = {{0, 1, 1000, JUMP_CONDITIONAL},
                                      {1, 2, 1000, JUMP_UNCONDITIONAL},
                                      {0, 2, 1000, JUMP_CONDITIONAL},
                                      {1, 0, 1000, JUMP_CONDITIONAL},
                                      {0, 3, 1000, JUMP_CONDITIONAL}};
  const double expected[] = {1000, 1050, 75, 50, 0};
  const uint32_t order[] = {0, 1, 2, 3};
  const struct layout_graph graph = {G_N_ELEMENTS(blocks), 1, blocks, &jumps[_i]};
  ck_assert_double_eq_tol(ext_tsp_score(&graph, order), expected[_i], 1e-6);
}
END_TEST

/* Longer ones exceed the limit on a chain, and lose a jump wherever two chains meet. */
START_TEST(a_shuffled_path_is_found_among_rare_jumps) {
  enum { COUNT = 1000000 };
  g_autoptr(GRand) random = g_rand_new_with_seed(_i);
  const int32_t length = _i ? g_rand_int_range(random, 2, 300) : 5000;
  g_autofree uint32_t *path = g_new0(uint32_t, length);
  for (int32_t i = 1; i < length; i++) {
    const int32_t other = g_rand_int_range(random, 1, i + 1);
    path[i] = path[other];
    path[other] = i;
  }
  g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(struct layout_jump));
  for (int32_t i = 1; i < length; i++) {
    const struct layout_jump pair[] = {
        {path[i - 1], path[i], COUNT, JUMP_CONDITIONAL},
        {path[i - 1], g_rand_int_range(random, 0, length), i % 3, JUMP_CONDITIONAL}};
    g_array_append_vals(jumps, pair, 2);
  }
  double score;
  g_free(order_of(length, (struct layout_jump *)jumps->data, jumps->len, &score));
  const int32_t fall_throughs = length - 1 - length / 512;
  ck_assert_double_ge(score, (double)COUNT * fall_throughs);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, the_frequent_arm_falls_through);
  tcase_add_test(tests, a_chain_is_cut_for_a_block_that_fits_into_it);
  tcase_add_test(tests, an_indirect_jump_never_falls_through);
  tcase_add_test(tests, blocks_that_never_ran_come_last_in_their_order);
  tcase_add_loop_test(tests, a_jump_scores_by_its_kind_and_distance, 0, 5);
  tcase_add_loop_test(tests, a_shuffled_path_is_found_among_rare_jumps, 0, 8);
}
