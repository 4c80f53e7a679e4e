/* The order of a function's blocks that scores best as an extended travelling salesman's tour
   (Newell and Pupyrev, "Improved Basic Block Reordering"): a jump scores in full if it becomes a
   fall-through, and a little if it stays short. */
#ifndef CSSPGO_LAYOUT_EXT_TSP_H
#define CSSPGO_LAYOUT_EXT_TSP_H

#include "profile/model/base.h"

struct layout_block {
  uint64_t count;
  uint32_t size; /* In bytes. */
};

enum jump_kind {
  JUMP_UNCONDITIONAL,
  JUMP_CONDITIONAL,
  JUMP_INDIRECT, /* It is taken wherever its target lies. */
};

struct layout_jump {
  uint32_t source, target;
  uint64_t count;
  enum jump_kind kind;
};

/* Block 0 is the entry. */
struct layout_graph {
  uint32_t block_count, jump_count;
  const struct layout_block *blocks;
  const struct layout_jump *jumps;
};

/* Fill ORDER with the index of every block, the entry first.  Blocks that no jump with a count
   joins go by their count for each byte, and else stay in their order. */
void ext_tsp_order(const struct layout_graph *graph, uint32_t *order);

double ext_tsp_score(const struct layout_graph *graph, const uint32_t *order);

#endif
