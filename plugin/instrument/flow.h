/* The current function as a graph in which flow is conserved.  Its arcs are the edges that can
   carry a counter, and the pieces of blocks between the statements that may not return.  Wherever
   control can come or go in another way, the vertex is 0, the outside. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_FLOW_H
#define CSSPGO_PLUGIN_INSTRUMENT_FLOW_H

#include "plugin/common/core.h"

namespace core {
extern "C" {
#include "profile/collect/counters/placement.h"
}
} // namespace core

namespace csspgo {

/* Before a statement, on an edge, or else at the end of a block. */
struct code_place {
  gimple *before;
  edge on;
  basic_block in;
};

/* The functions of the unit that return exactly once whenever they are called. */
using returning_functions = std::unordered_set<const cgraph_node *>;
returning_functions find_returning_functions();

/* Whether control leaves STMT exactly as often as it gets there, signals aside.  The answer is no
   for one that may throw, exit, longjmp, fork, or reset the counters. */
bool always_returns(gimple *stmt, const returning_functions &returning);

struct flow_graph {
  uint32_t vertex_count = 1;
  std::vector<core::flow_arc> arcs;
  std::vector<code_place> places;                     /* By arc. */
  std::vector<std::pair<gimple *, uint32_t>> markers; /* With their arcs, dominators first. */
  std::vector<code_place> exits;  /* Every way of returning, except after a tail call. */
  std::vector<gimple *> switches; /* What may go on in a forked child, or on another thread. */
};

flow_graph build_flow_graph(const returning_functions &returning);

} // namespace csspgo

#endif
