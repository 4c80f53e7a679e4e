/* Flow inference: from some counts of a control-flow graph and guesses at its branches, a count for
   every block and edge such that what enters a block leaves it. */
#ifndef CSSPGO_INFER_FLOW_H
#define CSSPGO_INFER_FLOW_H

#include "profile/model/shape.h"

enum certainty {
  COUNT_UNKNOWN,
  COUNT_ROUGH,    /* Sampled, or from a doubtful match.  A zero proves nothing. */
  COUNT_FIRM,     /* As hard to change as a measured one, but its zero proves nothing. */
  COUNT_MEASURED, /* Changed only where measurements contradict each other. */
};

struct flow_block {
  uint64_t count;
  enum certainty certainty;
  bool leaks; /* A call in it may not return.  A block without edges need not say so. */
};

struct flow_edge {
  uint32_t source, target;
  uint64_t count;
  enum certainty certainty;
  enum branch_kind kind; /* Nothing is guessed to take a BRANCH_EXCEPTION. */
  float guess;           /* Its probability; negative if there is none. */
  bool was_sampled;      /* It is no new branch, so it needs no share that the counts deny it. */
};

/* Block 0 is the entry, and no edge leads to it.  Edges come in any order. */
struct flow_graph {
  uint32_t block_count, edge_count;
  struct flow_block *blocks;
  struct flow_edge *edges;
  bool tolerates_rounding; /* Let errors of a few counts, or a thousandth, stand. */
};

/* Set every count of GRAPH; certainties stay as they were.  Flow that no count decides follows the
   guesses.  A block that running code can reach gets at least 1, unless the path leads through a
   measured zero, an exception or a guess of exactly 0.  Takes linear time where the known counts
   agree and imply the others, and a bounded multiple of that otherwise. */
void flow_infer(struct flow_graph *graph);

#endif
