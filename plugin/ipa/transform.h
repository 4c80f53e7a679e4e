/* Carrying out a plan: making the clones, annotating each, and pointing calls at them. */
#ifndef CSSPGO_PLUGIN_IPA_TRANSFORM_H
#define CSSPGO_PLUGIN_IPA_TRANSFORM_H

#include "plugin/annotate/call_graph.h"

namespace csspgo {

/* The base of a function whose name is in LEFT_ALONE keeps GCC's guesses. */
void carry_out(const statement_tags &tags, const unit_graph &unit, const core::inline_plan &plan,
               core::profile_source source, GHashTable *left_alone);

} // namespace csspgo

#endif
