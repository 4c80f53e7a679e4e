/* The cycles of a graph in which each node has at most one successor. */
#ifndef CSSPGO_INLINE_CYCLES_H
#define CSSPGO_INLINE_CYCLES_H

#include "profile/model/base.h"

/* NEXT has each of COUNT nodes' successor, or NO_INDEX.  The result, which the caller frees, has
   that of the least node of each cycle, and NO_INDEX for all others. */
uint32_t *least_of_each_cycle(const uint32_t *next, uint32_t count);

#endif
