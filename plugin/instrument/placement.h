/* Deciding where the current function's counters go, from its markers. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_PLACEMENT_H
#define CSSPGO_PLUGIN_INSTRUMENT_PLACEMENT_H

#include "plugin/instrument/loops.h"

namespace csspgo {

struct placed_function {
  cgraph_node *node;
  core::counter_map *map;
  std::vector<code_place> counters;
  std::vector<promoted_counter> promoted; /* The first of those. */
  std::vector<gcall *> slots;
  /* Where to put back the caller's slot, so that a second callback finds what the first did. */
  std::vector<code_place> exits;
  std::vector<gimple *> switches; /* As in flow_graph. */
};

/* RECORDS are the functions that entry markers refer to.  The counter map is null if there is
   nothing to count. */
placed_function place_function(cgraph_node *node, const std::vector<core::function *> &records,
                               const returning_functions &returning, core::profile *description);

} // namespace csspgo

#endif
