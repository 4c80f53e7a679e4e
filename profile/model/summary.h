/* How a profile's counts are spread, as LLVM defines it. */
#ifndef CSSPGO_MODEL_SUMMARY_H
#define CSSPGO_MODEL_SUMMARY_H

#include "profile/model/profile.h"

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

/* The same, piece by piece. */
struct summary_builder {
  struct summary summary;
  GHashTable *frequencies; /* From a count to the number of lines that have it. */
};

struct summary_builder summary_builder_new(void);
void summary_builder_clear(struct summary_builder *tally);
/* HEAD and COUNT are sums over all calling contexts of a function. */
void summary_add_function(struct summary_builder *tally, uint64_t head);
void summary_add_count(struct summary_builder *tally, uint64_t count);
/* Both for RECORD, which is such a sum or has inlinees. */
void summary_add_record(struct summary_builder *tally, const struct context *record);
struct summary summary_finish(struct summary_builder *tally);

/* Whether the cutoffs are those that profile_summary gives. */
bool summary_has_usual_cutoffs(const struct summary *summary);

/* The min_count of the first cutoff that is at least PER_MILLION. */
uint64_t summary_min_count(const struct summary *summary, uint32_t per_million);

#endif
