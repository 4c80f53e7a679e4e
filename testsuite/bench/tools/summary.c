#include "testsuite/bench/tools/summary.h"

#include "testsuite/bench/tools/results.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/* A pair gains if fresh -fprofile-use takes at least 3% off its time. */
static const double gaining_ratio = 0.97;
/* A run too short to tell anything apart must not pass for that reason. */
static const double most_noise = 0.02;

enum figure {
  RATIO,         /* Of the measure, VARIANT over AGAINST. */
  SHARE_OF_GAIN, /* The share of AGAINST's gain over -O2 that VARIANT has. */
  PERCENTAGE,    /* The measure itself, a fraction. */
  MORE_SECONDS,  /* VARIANT's less AGAINST's. */
  MORE_MB,       /* The same of bytes. */
};

enum rule {
  SHOWN,        /* No target. */
  SHOWN_OF_ALL, /* The same, but pairs that do not gain are in the mean too. */
  MEAN,         /* Over the pairs that gain, the mean is within the limit. */
  EACH_GAINING, /* Each pair that gains is. */
  EACH,         /* Every pair is. */
  EACH_BY_NOISE /* Every pair is, or misses it by less than its margin. */
};

struct target {
  const char *title;
  enum figure figure;
  const char *measure, *variant, *against;
  enum rule rule;
  enum { AT_MOST = 1, AT_LEAST = -1 } bound;
  double limit;
};

/* clang-format off */
static const struct target targets[] = {
  {"Retained: stale's share of gcc-fresh's gain", SHARE_OF_GAIN, "time", "stale", "gcc-fresh", MEAN, AT_LEAST, 0.95},
  {"the same", SHARE_OF_GAIN, "time", "stale", "gcc-fresh", EACH_GAINING, AT_LEAST, 0.85},
  {"Retained by gcc-stale", SHARE_OF_GAIN, "time", "gcc-stale", "gcc-fresh", SHOWN, 0, 0},
  {"stale ÷ O2", RATIO, "time", "stale", "O2", EACH_BY_NOISE, AT_MOST, 1},
  {"stale ÷ gcc-stale", RATIO, "time", "stale", "gcc-stale", EACH_BY_NOISE, AT_MOST, 1},
  {"Overlap of stale with a fresh profile", PERCENTAGE, "overlap", "stale", NULL, SHOWN, 0, 0},
  {"Executions in blocks made cold", PERCENTAGE, "cold", "stale", NULL, EACH, AT_MOST, 0.005},
  {"fresh ÷ gcc-fresh", RATIO, "time", "fresh", "gcc-fresh", MEAN, AT_MOST, 0.96},
  {"the same in instructions", RATIO, "instructions", "fresh", "gcc-fresh", EACH, AT_MOST, 1.02},
  {"fresh-O3 ÷ gcc-fresh-O3", RATIO, "time", "fresh-O3", "gcc-fresh-O3", MEAN, AT_MOST, 1},
  {"the same", RATIO, "time", "fresh-O3", "gcc-fresh-O3", EACH, AT_MOST, 1.02},
  {"fresh-lto ÷ gcc-fresh-lto", RATIO, "time", "fresh-lto", "gcc-fresh-lto", MEAN, AT_MOST, 1},
  {"the same", RATIO, "time", "fresh-lto", "gcc-fresh-lto", EACH, AT_MOST, 1.02},
  {"stale ÷ gcc-fresh", RATIO, "time", "stale", "gcc-fresh", MEAN, AT_MOST, 1},
  {"fresh ÷ context-free", RATIO, "time", "fresh", "context-free", SHOWN, 0, 0},
  {"fresh ÷ clang-fresh", RATIO, "time", "fresh", "clang-fresh", SHOWN, 0, 0},
  {"stale ÷ clang-stale", RATIO, "time", "stale", "clang-stale", SHOWN, 0, 0},
  {"Code size, fresh ÷ gcc-fresh", RATIO, "text", "fresh", "gcc-fresh", MEAN, AT_MOST, 1.15},
  {"Code size, stale ÷ gcc-fresh", RATIO, "text", "stale", "gcc-fresh", MEAN, AT_MOST, 1.15},
  {"Compile time, fresh ÷ gcc-fresh", RATIO, "compile", "fresh", "gcc-fresh", MEAN, AT_MOST, 1.15},
  {"Compile time, stale ÷ gcc-fresh", RATIO, "compile", "stale", "gcc-fresh", MEAN, AT_MOST, 1.15},
  {"The plugin's share of the stale compile", PERCENTAGE, "plugin", "stale", NULL, MEAN, AT_MOST, 0.03},
  {"instrumented ÷ gcc-instrumented", RATIO, "counting", "instrumented", "gcc-instrumented", MEAN, AT_MOST, 1.4},
  {"Profile size ÷ compressed .gcda", RATIO, "profile", "fresh", "gcc-fresh", MEAN, AT_MOST, 8},
  {"`.text` is the same with probes", PERCENTAGE, "same-text", "probes", NULL, EACH, AT_LEAST, 1},
  {"sampled-fresh's share of fresh's gain", SHARE_OF_GAIN, "time", "sampled-fresh", "fresh", MEAN, AT_LEAST, 0.9},
  {"sampled-stale's share of stale's gain", SHARE_OF_GAIN, "time", "sampled-stale", "stale", MEAN, AT_LEAST, 0.9},
  {"sampled-again ÷ sampled-fresh", RATIO, "time", "sampled-again", "sampled-fresh", EACH_BY_NOISE, AT_MOST, 1},
  {"perf-fresh ÷ O2", RATIO, "time", "perf-fresh", "O2", EACH_BY_NOISE, AT_MOST, 1},
  {"fresh ÷ gcc-tuned", RATIO, "time", "fresh", "gcc-tuned", SHOWN_OF_ALL, 0, 0},
  {"stale ÷ gcc-tuned", RATIO, "time", "stale", "gcc-tuned", SHOWN_OF_ALL, 0, 0},
  {"fresh-lto ÷ gcc-tuned-lto", RATIO, "time", "fresh-lto", "gcc-tuned-lto", SHOWN_OF_ALL, 0, 0},
  {"stale-lto ÷ gcc-tuned-lto", RATIO, "time", "stale-lto", "gcc-tuned-lto", SHOWN_OF_ALL, 0, 0},
  {"The build's CPU time, fresh-lto ÷ gcc-tuned-lto", RATIO, "build", "fresh-lto", "gcc-tuned-lto", SHOWN_OF_ALL, 0, 0},
  {"The link's memory, the same", RATIO, "link-memory", "fresh-lto", "gcc-tuned-lto", SHOWN_OF_ALL, 0, 0},
  {"fresh-lto ÷ clang-fresh-lto", RATIO, "time", "fresh-lto", "clang-fresh-lto", SHOWN_OF_ALL, 0, 0},
  {"fresh-lto ÷ clang-cs-lto", RATIO, "time", "fresh-lto", "clang-cs-lto", SHOWN_OF_ALL, 0, 0},
  {"stale-lto ÷ clang-cs-lto", RATIO, "time", "stale-lto", "clang-cs-lto", SHOWN_OF_ALL, 0, 0},
  {"fresh-lto ÷ context-free-lto", RATIO, "time", "fresh-lto", "context-free-lto", SHOWN_OF_ALL, 0, 0},
  {"bolt ÷ fresh-lto", RATIO, "time", "bolt", "fresh-lto", SHOWN_OF_ALL, 0, 0},
  {"`record` ÷ -fprofile-generate, long run", RATIO, "training-long", "instrumented", "gcc-instrumented", EACH, AT_MOST, 1.3},
  {"Seconds more on the short run", MORE_SECONDS, "training-short", "instrumented", "gcc-instrumented", EACH, AT_MOST, 1},
  {"MB more of memory for a process", MORE_MB, "memory", "instrumented", "gcc-instrumented", EACH, AT_MOST, 64},
  {"the same with `record` among them", MORE_MB, "peak-long", "instrumented", "gcc-instrumented", EACH, AT_MOST, 64},
  {"MB more of raw files for a process", MORE_MB, "raw", "instrumented", "gcc-instrumented", EACH, AT_MOST, 64},
  {"control ÷ O2", RATIO, "time", "control", "O2", EACH, AT_MOST, 1.005},
  {"the same", RATIO, "time", "control", "O2", EACH, AT_LEAST, 0.995},
};
/* clang-format on */

/* Without a time for -fprofile-use there is no reason to leave a pair out. */
static bool gains(const struct results *results) {
  return !(results_ratio(results, "time", "gcc-fresh", "O2").value > gaining_ratio);
}

static bool is_excess(const struct target *target) {
  return target->figure == MORE_SECONDS || target->figure == MORE_MB;
}

static struct estimate figure_for(const struct target *target, const struct results *results) {
  const double value = results_value(results, target->measure, target->variant);
  if (target->figure == PERCENTAGE)
    return (struct estimate){value, NAN, NAN, NAN};
  if (is_excess(target)) {
    const double excess = value - results_value(results, target->measure, target->against);
    return (struct estimate){target->figure == MORE_MB ? excess / 1e6 : excess, NAN, NAN, NAN};
  }
  const struct estimate ratio =
      results_ratio(results, target->measure, target->variant, target->against);
  if (target->figure == RATIO)
    return ratio;
  const struct estimate reference = results_ratio(results, "time", target->against, "O2");
  return reference.value < 1 ? share_of_gain(ratio, reference) : paired_ratio(NULL, NULL, 0);
}

static bool counts_for(const struct target *target, const struct results *results) {
  const bool is_for_all =
      target->rule == EACH || target->rule == EACH_BY_NOISE || target->rule == SHOWN_OF_ALL;
  return results_lists(results, target->variant) && (is_for_all || gains(results));
}

static bool has_goal(const struct target *target) {
  return target->rule != SHOWN && target->rule != SHOWN_OF_ALL;
}

static bool is_within(const struct target *target, struct estimate figure) {
  const double noise = target->rule == EACH_BY_NOISE ? fmin(figure.margin, most_noise) : 0;
  return (figure.value - target->limit) * target->bound <= noise;
}

static const char *verdict(const struct target *target, const struct estimate *figures,
                           size_t count, struct estimate mean) {
  if (!has_goal(target))
    return "";
  if (isnan(mean.value))
    return "incomplete";
  if (target->rule == MEAN)
    return is_within(target, mean) ? "met" : "**missed**";
  for (size_t i = 0; i < count; i++)
    if (!is_within(target, figures[i]))
      return "**missed**";
  return "met";
}

static void print_figure(const struct target *target, double value, double margin) {
  if (target->figure == RATIO)
    print_estimate("%.3f", value, margin);
  else if (is_excess(target))
    print_estimate("%+.2f", value, margin);
  else
    print_estimate(target->figure == PERCENTAGE ? "%.2f%%" : "%.0f%%", 100 * value, 100 * margin);
}

static void print_goal(const struct target *target) {
  if (!has_goal(target))
    return;
  const bool is_share = target->figure == SHARE_OF_GAIN || target->figure == PERCENTAGE;
  printf("%s %s %g%s%s", target->rule == MEAN ? "mean" : "each",
         target->bound == AT_MOST ? "≤" : "≥", target->limit * (is_share ? 100 : 1),
         is_share ? "%" : "", target->rule == EACH_BY_NOISE ? " + noise" : "");
}

static bool is_measured(const struct target *target, const GPtrArray *cases) {
  for (unsigned i = 0; i < cases->len; i++)
    if (!isnan(figure_for(target, cases->pdata[i]).value))
      return true;
  return false;
}

static void print_target(const struct target *target, const GPtrArray *cases) {
  g_autofree struct estimate *counted = g_new(struct estimate, cases->len);
  size_t count = 0;
  printf("| %s | ", target->title);
  for (unsigned i = 0; i < cases->len; i++) {
    const struct estimate figure = figure_for(target, cases->pdata[i]);
    const bool counts = counts_for(target, cases->pdata[i]);
    if (counts)
      counted[count++] = figure;
    if (counts && isnan(figure.value))
      printf(GAP);
    else if (counts || target->figure != SHARE_OF_GAIN)
      print_figure(target, figure.value, NAN);
    printf(" | ");
  }
  const struct estimate mean =
      target->figure == RATIO ? geometric_mean(counted, count) : arithmetic_mean(counted, count);
  print_figure(target, mean.value, mean.margin);
  printf(" | ");
  print_goal(target);
  printf(" | %s |\n", verdict(target, counted, count, mean));
}

static void print_heading(const GPtrArray *cases) {
  printf("\n| |");
  for (unsigned i = 0; i < cases->len; i++) {
    const struct results *results = cases->pdata[i];
    printf(" %s%s |", results->name, gains(results) ? "" : " (no gain)");
  }
  printf(" Mean | Target | |\n|---|");
  for (unsigned i = 0; i <= cases->len; i++)
    printf("--:|");
  printf("---|---|\n");
}

void print_summary(const GPtrArray *cases) {
  size_t rows = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
    if (!is_measured(&targets[i], cases))
      continue;
    if (rows++ == 0)
      print_heading(cases);
    print_target(&targets[i], cases);
  }
}
