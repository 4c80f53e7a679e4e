/* Leaving in an LTO object what the link needs to plan again, over the whole program. */
#ifndef CSSPGO_PLUGIN_IPA_UNIT_WRITER_H
#define CSSPGO_PLUGIN_IPA_UNIT_WRITER_H

#include "plugin/common/passes.h"
#include "plugin/ipa/transform.h"

namespace core {
extern "C" {
#include "profile/link/unit_summary.h"
}
} // namespace core

namespace csspgo {

/* Symbols are resolved by then, and the passes that clone or inline are still to come. */
constexpr pass_place link_pass_place = {PASS_POS_INSERT_BEFORE, "icf"};

/* The section is named as the body of a function would be, so a link without the plugin skips it.
 */
constexpr const char *summary_section = ".csspgo";

core::unit_writer *start_unit_summary(const core::profile *today, const options &chosen,
                                      uint64_t profile_hash, const GPtrArray *old_units,
                                      GHashTable *aliases);

/* Describe the bodies that GCC is about to stream, and finish WRITER. */
void write_unit_summary(core::unit_writer *writer, const statement_tags &tags,
                        const std::vector<scanned_function> &functions,
                        const scanned_index &by_uid);

} // namespace csspgo

#endif
