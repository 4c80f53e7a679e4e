/* Following the early passes that replace branches, or lead flow around them. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_REWRITES_H
#define CSSPGO_PLUGIN_ANNOTATE_REWRITES_H

#include "plugin/annotate/tags.h"

namespace csspgo {

/* Have each branch that such a pass makes or changes tagged with what now flows through it. */
void follow_rewrites(statement_tags &tags);

} // namespace csspgo

#endif
