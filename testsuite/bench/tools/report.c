/* Prints, in Markdown, the tables of each case's results and then the summary. */
#include "testsuite/bench/tools/overview.h"
#include "testsuite/bench/tools/results.h"
#include "testsuite/bench/tools/summary.h"

#include <error.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum style {
  PAIRED,       /* Over the baseline's in the same round, with its margin. */
  LAYOUT_RANGE, /* The same in the best and the worst layout. */
  RELATIVE,     /* Over the baseline's, taking the least where there are several. */
  SCALED,
  PASSED, /* A check that is only noted if it succeeds. */
};

struct column {
  const char *title;
  const char *measure;
  enum style style;
  const char *format;
  double scale;
};

static const struct column variant_columns[] = {
    {"Time", "time", PAIRED, "%.3f", 1},
    {"Over layouts", "time", LAYOUT_RANGE, "%.3f", 1},
    {"Alone", "solo", RELATIVE, "%.3f", 1},
    {"Counting", "counting", PAIRED, "%.2f", 1},
    {"Instructions", "instructions", RELATIVE, "%.3f", 1},
    {"Text, KB", "text", SCALED, "%.1f", 1e-3},
    {"Build, s", "build", SCALED, "%.1f", 1},
    {"Link, MB", "link-memory", SCALED, "%.0f", 1e-6},
    {"Raced build, s", "compile", SCALED, "%.1f", 1},
    {"Plugin", "plugin", SCALED, "%.1f%%", 100},
    {"Profile, KB", "profile", SCALED, "%.1f", 1e-3},
    {"Overlap", "overlap", SCALED, "%.1f%%", 100},
    {"Made cold", "cold", SCALED, "%.2f%%", 100},
    {"Unknown", "unknown", SCALED, "%.2f%%", 100},
    {"Same output", "same-output", PASSED, NULL, 1},
    {0}};

static const struct column training_columns[] = {
    {"Long run, s", "training-long", SCALED, "%.2f", 1},
    {"Short run, s", "training-short", SCALED, "%.2f", 1},
    {"Memory, MB", "memory", SCALED, "%.1f", 1e-6},
    {"While recording, MB", "peak-long", SCALED, "%.1f", 1e-6},
    {"Raw, MB", "raw", SCALED, "%.2f", 1e-6},
    {"Processes", "processes", SCALED, "%.0f", 1},
    {"Warnings", "warnings-long", SCALED, "%.0f", 1},
    {"Left by the build, MB", "left-by-build", SCALED, "%.1f", 1e-6},
    {0}};

static bool has_cell(const struct results *results, const struct column *column,
                     const char *variant) {
  return !isnan(results_value(results, column->measure, variant));
}

static bool has_column(const struct results *results, const struct column *column) {
  for (unsigned i = 0; i < results->variants->len; i++)
    if (has_cell(results, column, results->variants->pdata[i]))
      return true;
  return false;
}

static bool has_row(const struct results *results, const struct column *columns,
                    const char *variant) {
  for (const struct column *column = columns; column->title; column++)
    if (has_cell(results, column, variant))
      return true;
  return false;
}

static void print_cell(const struct results *results, const struct column *column,
                       const char *variant) {
  const char *baseline = baseline_of(results, variant);
  const bool is_baseline = g_str_equal(variant, baseline);
  const struct estimate ratio = results_ratio(results, column->measure, variant, baseline);
  const double value = results_value(results, column->measure, variant);
  switch (column->style) {
  case PAIRED:
    print_estimate(column->format, ratio.value, is_baseline ? NAN : ratio.margin);
    break;
  case LAYOUT_RANGE:
    if (ratio.lowest < ratio.highest)
      printf("%.3f–%.3f", ratio.lowest, ratio.highest);
    break;
  case RELATIVE:
    print_estimate(column->format, value / results_value(results, column->measure, baseline), NAN);
    break;
  case SCALED:
    print_estimate(column->format, value * column->scale, NAN);
    break;
  case PASSED:
    printf("%s", isnan(value) ? "" : "yes");
    break;
  }
}

static void print_heading(const struct results *results) {
  printf("### %s\n\n", results->name);
  if (*results->about)
    printf("%s.\n", results->about);
  print_estimate("O2 runs for %.2f s.\n", results_value(results, "time", "O2"), NAN);
  print_estimate("O2 executes %.1f million instructions on the short input.\n",
                 results_value(results, "instructions", "O2") / 1e6, NAN);
}

static void print_table(const struct results *results, const char *title,
                        const struct column *columns) {
  g_autoptr(GPtrArray) shown = g_ptr_array_new();
  for (const struct column *column = columns; column->title; column++)
    if (has_column(results, column))
      g_ptr_array_add(shown, (void *)column);
  if (!shown->len)
    return;

  printf("\n| %s |", title);
  for (unsigned i = 0; i < shown->len; i++)
    printf(" %s |", ((const struct column *)shown->pdata[i])->title);
  printf("\n|---|");
  for (unsigned i = 0; i < shown->len; i++)
    printf("--:|");
  for (unsigned row = 0; row < results->variants->len; row++) {
    const char *variant = results->variants->pdata[row];
    if (!has_row(results, columns, variant))
      continue;
    printf("\n| %s |", variant);
    for (unsigned i = 0; i < shown->len; i++) {
      printf(" ");
      print_cell(results, shown->pdata[i], variant);
      printf(" |");
    }
  }
  printf("\n");
}

static void print_case(const struct results *results) {
  print_heading(results);
  print_table(results, "Variant", variant_columns);
  print_table(results, "Training", training_columns);
  printf("\n");
}

int main(int argc, char **argv) {
  if (argc < 2)
    error(2, 0, "usage: %s RESULTS...", argv[0]);
  g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)results_free);
  for (int i = 1; i < argc; i++) {
    GError *failure = NULL;
    struct results *results = results_read(argv[i], &failure);
    if (!results)
      error(EXIT_FAILURE, 0, "%s", failure->message);
    g_ptr_array_add(cases, results);
    print_case(results);
  }
  printf("### Summary\n");
  print_overview(cases);
  print_summary(cases);
  return EXIT_SUCCESS;
}
