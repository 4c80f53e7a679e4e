/* What may be done to a call, whatever the profile says: a profile can be wrong.  What needs a body
   is found once, as traits; the rest works at link time too. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_LEGALITY_H
#define CSSPGO_PLUGIN_ANNOTATE_LEGALITY_H

#include "plugin/common/core.h"

namespace csspgo {

/* Unless NODE MAY_RUN, it is not looked into and is never copied. */
core::function_traits traits_of(cgraph_node *node, bool may_run);
core::call_traits traits_of_call(const cgraph_node *caller, gcall *call);

/* The conditions for promoting an indirect call that hold for each side alone.  They are all that
   can be checked of a promotion that is left for a link without the plugin. */
bool may_be_promoted(const cgraph_node *caller, gcall *call);
bool may_be_target(const cgraph_node *node);

/* A call as it is, or as it would be if it were promoted.  CALLEE may be an alias. */
struct known_call {
  cgraph_node *caller, *callee;
  const core::function_traits &of_caller, &of_callee;
  const core::call_traits &of_call;
};

/* Why CALL may not be given an inlined copy of its callee, or NULL. */
const char *inline_obstacle(const known_call &call);

/* Whether it may be given a copy out of line. */
bool may_specialize(const known_call &call);

/* What to compare the pointer of INDIRECT with to catch CALL: its callee or a thunk of that.  NULL
   if it may not be promoted. */
cgraph_node *promotion_target(const known_call &call, cgraph_edge *indirect);

} // namespace csspgo

#endif
