/* How a profile's counts are spread, as LLVM defines it. */
#ifndef CSSPGO_MODEL_SUMMARY_H
#define CSSPGO_MODEL_SUMMARY_H

#include "profile/model/profile.h"

G_BEGIN_DECLS

enum { SUMMARY_CUTOFFS = 16 };

/* The largest BLOCKS counts, all at least MIN_COUNT, make up PER_MILLION of the total. */
struct summary_cutoff {
  uint32_t per_million;
  uint64_t min_count, blocks;
};

struct summary {
  uint64_t functions, max_function_count, max_block_count, blocks, total_count;
  struct summary_cutoff cutoffs[SUMMARY_CUTOFFS];
};

struct summary profile_summary(const struct profile *profile);

/* The min_count of the first cutoff that is at least PER_MILLION. */
uint64_t summary_min_count(const struct summary *summary, uint32_t per_million);

G_END_DECLS

#endif
