/* What may be done to a call, whatever the profile says: a profile can be wrong. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_LEGALITY_H
#define CSSPGO_PLUGIN_ANNOTATE_LEGALITY_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* Why CALL, in CALLER, may not be given an inlined copy of CALLEE, or NULL. */
const char *inline_obstacle(cgraph_node *caller, const gcall *call, cgraph_node *callee);

/* Whether it may be given a copy out of line. */
bool may_specialize(cgraph_node *caller, const gcall *call, cgraph_node *callee);

/* The conditions for promoting an indirect call that hold for each side alone.  They are all that
   can be checked of a promotion that is left for link time. */
bool may_be_promoted(const cgraph_node *caller, gcall *call);
bool may_be_target(const cgraph_node *node);

/* What to compare the indirect CALL's pointer with to catch calls of TARGET: that function or a
   thunk of it.  NULL if the call may not be promoted. */
cgraph_node *promotion_target(cgraph_node *caller, gcall *call, cgraph_node *target);

} // namespace csspgo

#endif
