#include "testsuite/bench/tools/overview.h"

#include "testsuite/bench/tools/results.h"

#include <math.h>
#include <stdio.h>

/* A case without an old version lists fewer. */
static const struct results *case_with_most_variants(const GPtrArray *cases) {
  const struct results *most = cases->pdata[0];
  for (unsigned i = 1; i < cases->len; i++) {
    const struct results *results = cases->pdata[i];
    if (results->variants->len > most->variants->len)
      most = results;
  }
  return most;
}

static void print_time(struct estimate time, const char *variant) {
  if (isnan(time.value))
    printf(GAP);
  print_estimate("%.3f", time.value, g_str_equal(variant, "O2") ? NAN : time.margin);
}

static void print_row(const GPtrArray *cases, const char *variant) {
  g_autofree struct estimate *times = g_new(struct estimate, cases->len);
  g_autofree struct estimate *sizes = g_new(struct estimate, cases->len);
  unsigned count = 0;
  printf("| %s |", variant);
  for (unsigned i = 0; i < cases->len; i++) {
    const struct results *results = cases->pdata[i];
    printf(" ");
    if (results_lists(results, variant)) {
      times[count] = results_ratio(results, "time", variant, "O2");
      sizes[count] = results_ratio(results, "text", variant, "O2");
      print_time(times[count++], variant);
      print_estimate(" (%.0f)", results_value(results, "text", variant) / 1e3, NAN);
    }
    printf(" |");
  }
  printf(" ");
  /* A mean over fewer cases would not compare with those of the other rows. */
  if (count == cases->len) {
    print_time(geometric_mean(times, count), variant);
    print_estimate(" (×%.2f)", geometric_mean(sizes, count).value, NAN);
  }
  printf(" |\n");
}

void print_overview(const GPtrArray *cases) {
  const struct results *fullest = case_with_most_variants(cases);
  if (isnan(results_value(fullest, "timed", "O2")))
    return;
  printf("\nTime over GCC's -O2, and KB of .text.  What has not been measured is " GAP ".\n\n| |");
  for (unsigned i = 0; i < cases->len; i++)
    printf(" %s |", ((const struct results *)cases->pdata[i])->name);
  printf(" Mean |\n|---|");
  for (unsigned i = 0; i <= cases->len; i++)
    printf("--:|");
  printf("\n");
  for (unsigned i = 0; i < fullest->variants->len; i++)
    if (results_value(fullest, "timed", fullest->variants->pdata[i]) == 1)
      print_row(cases, fullest->variants->pdata[i]);
}
