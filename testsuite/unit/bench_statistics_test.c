#include "testsuite/bench/tools/statistics.h"
#include "testsuite/unit/unit.h"

#include <glib.h>
#include <math.h>

#define assert_near(actual, expected) ck_assert_double_eq_tol(actual, expected, 1e-4)

START_TEST(drift_between_rounds_cancels) {
  const struct sample baseline[] = {{1.0, 0}, {1.5, 0}, {4.0, 0}};
  const struct sample variant[] = {{0.9, 0}, {1.35, 0}, {3.6, 0}};
  const struct estimate ratio = paired_ratio(variant, baseline, 3);
  assert_near(ratio.value, 0.9);
  assert_near(ratio.margin, 0);
}
END_TEST

START_TEST(layouts_average_their_medians) {
  const struct sample baseline[] = {{1, 0}, {1, 0}, {1, 0}, {1, 1}, {1, 1}};
  const struct sample variant[] = {{0.8, 0}, {7.0, 0}, {0.7, 0}, {0.8, 1}, {1.0, 1}};
  const struct estimate ratio = paired_ratio(variant, baseline, 5);
  assert_near(ratio.value, 0.85);
  assert_near(ratio.lowest, 0.8);
  assert_near(ratio.highest, 0.9);
}
END_TEST

START_TEST(few_rounds_give_wide_margins) {
  const struct sample baseline[] = {{1, 0}, {1, 1}, {1, 2}};
  const struct sample variant[] = {{0.9, 0}, {1.0, 1}, {1.1, 2}};
  assert_near(paired_ratio(variant, baseline, 3).margin, 4.303 * 0.1 / sqrt(3));
  ck_assert_double_nan(paired_ratio(variant, baseline, 1).margin);
  ck_assert_double_nan(paired_ratio(variant, baseline, 0).value);
}
END_TEST

static double noise(GRand *random) {
  double sum = 0;
  for (int i = 0; i < 12; i++)
    sum += g_rand_double_range(random, -0.01, 0.01);
  return 1 + sum;
}

START_TEST(interval_holds_the_truth_19_times_in_20) {
  enum { layouts = 4, most_rounds = 5, trials = 2000 };
  const int rounds = _i, count = layouts * rounds;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int held = 0;
  for (int trial = 0; trial < trials; trial++) {
    struct sample baseline[layouts * most_rounds], variant[layouts * most_rounds];
    for (int i = 0; i < count; i++) {
      const double machine = g_rand_double_range(random, 1, 1.5);
      baseline[i] = (struct sample){machine * noise(random), i / rounds};
      variant[i] = (struct sample){0.9 * machine * noise(random), i / rounds};
    }
    const struct estimate ratio = paired_ratio(variant, baseline, count);
    held += fabs(ratio.value - 0.9) <= ratio.margin;
  }
  ck_assert_double_eq_tol((double)held / trials, 0.95, 0.02);
}
END_TEST

START_TEST(solo_runs_count_by_their_fastest) {
  const struct sample runs[] = {{3, 0}, {1, 0}, {2, 1}, {9, 1}, {4, 1}};
  assert_near(mean_of_minimums(runs, 5), 1.5);
  ck_assert_double_nan(mean_of_minimums(runs, 0));
}
END_TEST

START_TEST(geometric_mean_combines_relative_margins) {
  const struct estimate parts[] = {{.value = 0.5, .margin = 0.03}, {.value = 8, .margin = 0.64}};
  const struct estimate mean = geometric_mean(parts, G_N_ELEMENTS(parts));
  assert_near(mean.value, 2);
  assert_near(mean.margin, 0.1);
  assert_near(mean.highest, 8);
}
END_TEST

START_TEST(a_missing_part_leaves_no_mean) {
  const struct estimate parts[] = {{.value = 1}, {.value = NAN}};
  ck_assert_double_nan(geometric_mean(parts, 2).value);
  ck_assert_double_nan(arithmetic_mean(parts, 0).value);
}
END_TEST

START_TEST(share_of_gain_magnifies_the_error) {
  const struct estimate fresh = {.value = 0.88}, stale = {.value = 0.94 / 0.88, .margin = 0.02};
  const struct estimate retained = share_of_gain(stale, fresh);
  assert_near(retained.value, 0.5);
  assert_near(retained.margin, 0.02 * 0.88 / 0.12);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, drift_between_rounds_cancels);
  tcase_add_test(tests, layouts_average_their_medians);
  tcase_add_test(tests, few_rounds_give_wide_margins);
  tcase_add_loop_test(tests, interval_holds_the_truth_19_times_in_20, 1, 6);
  tcase_add_test(tests, solo_runs_count_by_their_fastest);
  tcase_add_test(tests, geometric_mean_combines_relative_margins);
  tcase_add_test(tests, a_missing_part_leaves_no_mean);
  tcase_add_test(tests, share_of_gain_magnifies_the_error);
}
