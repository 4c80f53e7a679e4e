/* Pairing the blocks of two versions of a function by their hashes, calls and neighbours. */
#ifndef CSSPGO_MATCH_CFG_BLOCKS_H
#define CSSPGO_MATCH_CFG_BLOCKS_H

#include "profile/model/shape.h"

/* For each block of TODAY, the block of OLD that it was, or NO_INDEX; none is used twice.  Callees
   must go by the same names in both.  Code that WAS_MOVED between functions has other operands, so
   its place alone may pair it.  Sets *HIT_SIZE_LIMIT if a step was cut short. */
uint32_t *pair_blocks(const struct shape *today, const struct shape *old, bool was_moved,
                      bool *hit_size_limit);

/* Whether block A of one shape and B of another have the same statements, test and callees. */
bool blocks_are_identical(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b);

/* Whether they have in common something that chance would hardly give them. */
bool blocks_share_content(const struct shape *x, uint32_t a, const struct shape *y, uint32_t b);

/* Whether the two have the same probes and edges. */
bool shapes_have_same_graph(const struct shape *a, const struct shape *b);

/* Whether the two have identical blocks and edges, in the same order, whatever they call. */
bool shapes_have_same_outline(const struct shape *a, const struct shape *b);

#endif
