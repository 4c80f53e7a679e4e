/* Aligning two sequences: by longest common subsequence in linear space, or by uniqueness. */
#ifndef CSSPGO_MATCH_CFG_LCS_H
#define CSSPGO_MATCH_CFG_LCS_H

#include "profile/model/base.h"

/* Elements that occur on one side only are free; beyond about this many other differences the
   search gives up, since its time grows with their square. */
enum { LCS_MAX_DIFFERENCES = 5000 };

/* For each element of A, set PARTNERS to the index of its partner in B, or to NO_INDEX.  Returns
   false past the limit; the pairs are then a common subsequence, but not the longest. */
bool lcs_align(const uint64_t *a, uint32_t a_count, const uint64_t *b, uint32_t b_count,
               uint32_t *partners);

/* Likewise, but pair the values that occur once on each side, in whatever order. */
void unique_align(const uint64_t *a, uint32_t a_count, const uint64_t *b, uint32_t b_count,
                  uint32_t *partners);

#endif
