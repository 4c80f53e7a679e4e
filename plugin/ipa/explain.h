/* The reasons for our decisions, for -fopt-info and -fdump-ipa-all. */
#ifndef CSSPGO_PLUGIN_IPA_EXPLAIN_H
#define CSSPGO_PLUGIN_IPA_EXPLAIN_H

#include "plugin/common/core.h"

namespace csspgo {

/* What was chosen for SITE of CLONE, which stands at CALL. */
void explain_call(const core::clone &clone, uint32_t site, const dump_user_location_t &call);
void explain_promotion(const core::clone &clone, uint32_t site, const dump_user_location_t &call);

/* Each record's state, and the counts that matching gave each function's probes. */
void explain_matching(const core::rebase_result &match, const core::profile *flat);

} // namespace csspgo

#endif
