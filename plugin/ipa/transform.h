/* Carrying out a unit's plan: making the clones, annotating each, and pointing calls at them. */
#ifndef CSSPGO_PLUGIN_IPA_TRANSFORM_H
#define CSSPGO_PLUGIN_IPA_TRANSFORM_H

#include "plugin/annotate/scan.h"
#include "plugin/ipa/plan.h"

namespace csspgo {

/* By the DECL_UID of a function or of a clone of it. */
using scanned_index = std::unordered_map<unsigned, const scanned_function *>;

/* Adds the clones to SCANNED. */
void carry_out(const statement_tags &tags, const plan &chosen, scanned_index &scanned);

} // namespace csspgo

#endif
