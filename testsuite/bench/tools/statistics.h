/* Ratios of noisy times.  What was not measured is NAN, and so is whatever follows from it. */
#ifndef CSSPGO_BENCH_STATISTICS_H
#define CSSPGO_BENCH_STATISTICS_H

#include <stddef.h>

struct sample {
  double value;
  unsigned layout;
};

struct estimate {
  double value;
  double margin;          /* Half the 95% interval; NAN after a single round. */
  double lowest, highest; /* Of the parts that were averaged. */
};

/* A over B, where A[i] and B[i] ran in the same round and a layout's rounds are adjacent: the mean
   over layouts of the median over rounds. */
struct estimate paired_ratio(const struct sample *a, const struct sample *b, size_t count);

/* The mean over layouts of each one's fastest round. */
double mean_of_minimums(const struct sample *samples, size_t count);

struct estimate arithmetic_mean(const struct estimate *parts, size_t count);
struct estimate geometric_mean(const struct estimate *parts, size_t count);

/* The share of a reference's gain that a variant has, from the variant's time over the reference's
   and the reference's over the baseline's. */
struct estimate share_of_gain(struct estimate over_reference, struct estimate reference);

#endif
