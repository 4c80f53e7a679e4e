/* From a foreign record and its placement to a count for every probe and branch of today's. */
#ifndef CSSPGO_MATCH_LINES_COUNTS_H
#define CSSPGO_MATCH_LINES_COUNTS_H

#include "profile/match/lines/anchors.h"

/* Add what RECORD, a context of a claim, says of its function to INTO, one of the rebased profile.
   A function that was given up on gets its entry count and GCC's guesses. */
void add_foreign_counts(struct context *into, const struct context *record,
                        const struct placement *placement, enum numbering numbering);

/* How often each block would run by GCC's guesses alone, on some scale. */
uint64_t *guess_block_counts(const struct shape *shape);

#endif
