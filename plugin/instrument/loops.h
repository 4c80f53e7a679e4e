/* Counter promotion: in a tight loop a counter lives in a register, since adding to one word of
   memory again and again takes longer than the loop's own work.  So that a killed process still
   leaves the count, each new value is also stored, to the counter's progress word. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_LOOPS_H
#define CSSPGO_PLUGIN_INSTRUMENT_LOOPS_H

#include "plugin/instrument/flow.h"

namespace csspgo {

struct promoted_counter {
  uint32_t arc;
  std::vector<edge> entries, exits; /* Of the loop that keeps it in a register. */
  std::vector<edge> inner_exits;    /* Of the loops between the two. */
};

/* Choose among the arcs of GRAPH whose value is below COUNTER_COUNT. */
std::vector<promoted_counter> choose_promoted_counters(const flow_graph &graph,
                                                       uint32_t counter_count);

/* A store to a progress word keeps a loop from being vectorised.  This pass takes them out of the
   loops of the current function that GCC could vectorise and that will soon be over. */
unsigned drop_progress_stores(function *fun);

} // namespace csspgo

#endif
