#include "testsuite/bench/tools/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static const struct estimate unmeasured = {NAN, NAN, NAN, NAN};

static int compare_doubles(const void *a, const void *b) {
  const double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static double sort_for_median(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare_doubles);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Student's t at 97.5%; past the table, the first terms of its series in 1/degrees. */
static double student_t(size_t degrees) {
  static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365};
  return degrees <= G_N_ELEMENTS(table) ? table[degrees - 1]
                                        : 1.96 + 2.372 / degrees + 2.823 / degrees / degrees;
}

static double margin_around(double center, const double *values, size_t count) {
  if (count < 2)
    return NAN;
  double squares = 0;
  for (size_t i = 0; i < count; i++)
    squares += (values[i] - center) * (values[i] - center);
  return student_t(count - 1) * sqrt(squares / (count - 1) / count);
}

static size_t end_of_layout(const struct sample *samples, size_t start, size_t count) {
  size_t end = start;
  while (end < count && samples[end].layout == samples[start].layout)
    end++;
  return end;
}

struct estimate paired_ratio(const struct sample *a, const struct sample *b, size_t count) {
  if (count == 0)
    return unmeasured;
  g_autofree double *ratios = g_new(double, count);
  for (size_t i = 0; i < count; i++)
    ratios[i] = a[i].value / b[i].value;

  g_autofree struct estimate *medians = g_new0(struct estimate, count);
  size_t layouts = 0;
  for (size_t start = 0, end; start < count; start = end) {
    end = end_of_layout(a, start, count);
    medians[layouts++].value = sort_for_median(ratios + start, end - start);
  }
  struct estimate ratio = arithmetic_mean(medians, layouts);
  /* The median of three or more rounds wanders about a sixth further than their mean would. */
  ratio.margin = margin_around(ratio.value, ratios, count) * (count >= 3 * layouts ? 1.15 : 1);
  return ratio;
}

double mean_of_minimums(const struct sample *samples, size_t count) {
  double sum = 0;
  size_t layouts = 0;
  for (size_t i = 0; i < count; layouts++) {
    double minimum = INFINITY;
    for (const size_t end = end_of_layout(samples, i, count); i < end; i++)
      minimum = fmin(minimum, samples[i].value);
    sum += minimum;
  }
  return layouts ? sum / layouts : NAN;
}

struct estimate arithmetic_mean(const struct estimate *parts, size_t count) {
  struct estimate mean = {0, 0, INFINITY, -INFINITY};
  for (size_t i = 0; i < count; i++) {
    mean.value += parts[i].value / count;
    mean.margin = hypot(mean.margin, parts[i].margin / count);
    mean.lowest = fmin(mean.lowest, parts[i].value);
    mean.highest = fmax(mean.highest, parts[i].value);
  }
  return count && !isnan(mean.value) ? mean : unmeasured;
}

struct estimate geometric_mean(const struct estimate *parts, size_t count) {
  g_autofree struct estimate *logarithms = g_new0(struct estimate, count);
  for (size_t i = 0; i < count; i++) {
    logarithms[i].value = log(parts[i].value);
    logarithms[i].margin = parts[i].margin / parts[i].value;
  }
  const struct estimate mean = arithmetic_mean(logarithms, count);
  return (struct estimate){exp(mean.value), exp(mean.value) * mean.margin, exp(mean.lowest),
                           exp(mean.highest)};
}

struct estimate share_of_gain(struct estimate over_reference, struct estimate reference) {
  const double gain = 1 - reference.value;
  const double share = (1 - over_reference.value * reference.value) / gain;
  const double margin = hypot(over_reference.margin * reference.value / gain,
                              reference.margin * (1 - over_reference.value) / gain / gain);
  return (struct estimate){share, margin, share, share};
}
