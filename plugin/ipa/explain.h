/* The reasons for our decisions, for -fopt-info and -fdump-ipa-all. */
#ifndef CSSPGO_PLUGIN_IPA_EXPLAIN_H
#define CSSPGO_PLUGIN_IPA_EXPLAIN_H

#include "plugin/common/core.h"

namespace csspgo {

/* What was chosen for SITE of COPY, which is the statement CALL. */
void explain_call(const core::copies &plan, const core::copy &copy, uint32_t site, gcall *call);
void explain_promotion(const core::copies &plan, const core::copy &copy, uint32_t site,
                       gcall *call);

/* Each record's fate, and the counts that matching gave each function's probes. */
void explain_matching(const core::match_result &match, const core::profile *flat);

} // namespace csspgo

#endif
