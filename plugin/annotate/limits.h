/* How far GCC's own limits let a function grow by inlining. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_LIMITS_H
#define CSSPGO_PLUGIN_ANNOTATE_LIMITS_H

#include "plugin/common/core.h"

namespace csspgo {

/* The functions that may be active many times at once, as far as their calls show.  In an
   interpreter nearly all could be, so the RARE_CALLS, which few of their function's runs make, are
   left out. */
std::unordered_set<const cgraph_node *>
find_recursive_functions(const std::unordered_set<const cgraph_edge *> &rare_calls);

/* Set the limits of DESCRIBED, which is DECL and has its sizes. */
void set_growth_limits(core::graph_node &described, tree decl, bool is_recursive);

} // namespace csspgo

#endif
