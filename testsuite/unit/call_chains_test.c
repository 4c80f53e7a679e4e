#include "profile/layout/call_chains.h"
#include "testsuite/unit/unit.h"

/* The order as a string, with 'a' for function 0. */
static void expect_order(const struct layout_function *functions, const struct layout_call *calls,
                         uint32_t call_count, const char *expected) {
  g_autoptr(GArray) all = g_array_new(false, false, sizeof *functions);
  g_autoptr(GArray) between = g_array_new(false, false, sizeof *calls);
  g_array_append_vals(all, functions, strlen(expected));
  g_array_append_vals(between, calls, call_count);
  g_autoptr(GArray) order = call_chains_order(all, between);
  g_autoptr(GString) letters = g_string_new(NULL);
  FOR_EACH_ELEMENT (const uint32_t, index, order)
    g_string_append_c(letters, (char)('a' + *index));
  ck_assert_str_eq(letters->str, expected);
}

enum { A, B, C, D };

START_TEST(without_calls_dense_code_comes_first) {
  const struct layout_function functions[] = {{900, 100}, {100, 10}, {100, 10}, {0, 0}};
  expect_order(functions, NULL, 0, "bcad");
  expect_order(NULL, NULL, 0, "");
}
END_TEST

START_TEST(a_callee_follows_the_caller_whose_sites_call_it_most) {
  const struct layout_function functions[] = {{500, 10}, {100, 10}, {200, 10}, {150, 10}};
  const struct layout_call calls[] = {{B, D, 6}, {A, D, 10}, {B, D, 6}, {D, D, 100}};
  expect_order(functions, calls, G_N_ELEMENTS(calls), "acbd");
  expect_order(functions, calls, 2, "adcb");
}
END_TEST

START_TEST(a_cycle_of_calls_is_one_chain) {
  const struct layout_function functions[] = {{100, 10}, {300, 10}, {200, 10}};
  const struct layout_call calls[] = {{A, B, 5}, {B, C, 5}, {C, A, 5}};
  expect_order(functions, calls, G_N_ELEMENTS(calls), "abc");
}
END_TEST

START_TEST(a_callee_stays_away_from_a_large_or_thin_caller) {
  static const struct {
    struct layout_function caller;
    const char *order;
  } cases[] = {{{4e4, 100}, "abc"}, {{2e6, 5000}, "bac"}, {{100, 1000}, "bca"}};
  const struct layout_function functions[] = {cases[_i].caller, {1e4, 10}, {1e3, 10}};
  expect_order(functions, &(struct layout_call){A, B, 50}, 1, cases[_i].order);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, without_calls_dense_code_comes_first);
  tcase_add_test(tests, a_callee_follows_the_caller_whose_sites_call_it_most);
  tcase_add_test(tests, a_cycle_of_calls_is_one_chain);
  tcase_add_loop_test(tests, a_callee_stays_away_from_a_large_or_thin_caller, 0, 3);
}
