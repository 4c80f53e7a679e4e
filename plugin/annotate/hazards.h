/* What a program could notice of a copy that GCC's rules allow.  GCC is safe from these mostly by
   inlining little, and a plan inlines much. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_HAZARDS_H
#define CSSPGO_PLUGIN_ANNOTATE_HAZARDS_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* Why there must be only one copy of FUNCTION, or NULL. */
const char *copy_hazard(const cgraph_node *function);

/* Why FUNCTION must keep a frame of its own, or NULL.  Both scan its body. */
const char *frame_hazard(const cgraph_node *function);

/* Whether the two differ in an attribute that is not known to be harmless.  So hardening is kept,
   that of later compilers too. */
bool attributes_conflict(tree caller, tree callee);

} // namespace csspgo

#endif
