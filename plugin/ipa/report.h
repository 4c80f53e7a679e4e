/* Telling what matching found: the notes, the stats section, the limit and the rebased profile. */
#ifndef CSSPGO_PLUGIN_IPA_REPORT_H
#define CSSPGO_PLUGIN_IPA_REPORT_H

#include "plugin/common/options.h"

namespace csspgo {

/* From a function's interned name to its definition. */
using function_places = std::unordered_map<const char *, location_t>;

void report_staleness(const options &chosen, const core::unit &unit,
                      const core::profile_extract &extract, const core::rebase_result &match,
                      const function_places &places);

} // namespace csspgo

#endif
