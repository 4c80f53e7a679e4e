/* The cheapest way to make a network's flows balance at every node. */
#ifndef CSSPGO_INFER_CIRCULATION_H
#define CSSPGO_INFER_CIRCULATION_H

#include "profile/model/base.h"

/* An arc costs nothing at its target.  Each unit away from it costs NEAR while the flow is within
   [low, high] and FAR beyond, twice that when it is below.  NEAR is at most FAR. */
struct arc {
  uint32_t from, to;
  int64_t flow; /* The result; never negative. */
  int64_t low, target, high;
  int64_t near_cost, far_cost;
};

/* Set the flows of ARCS.  Takes time in proportion to their number: returns false, with some nodes
   out of balance, if that was not enough. */
bool circulation_solve(struct arc *arcs, uint32_t arc_count, uint32_t node_count);

#endif
