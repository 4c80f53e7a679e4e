/* Getting the counts of blocks from the whole-program analysis, which has no bodies, to the
   partitions that compile them. */
#ifndef CSSPGO_PLUGIN_LINK_COUNTS_H
#define CSSPGO_PLUGIN_LINK_COUNTS_H

#include "plugin/annotate/annotate.h"
#include "plugin/common/options.h"

namespace csspgo {

struct body_notes {
  body_counts counts; /* None to leave the body's own. */
  core::profile_source source;
  bool is_new_copy;
  technique_set disabled; /* A partition does not see the options that the units had. */
  std::vector<uint32_t> inlined_calls; /* Of new copies, as in body_call::statement. */
};

/* Give NOTES to NODE, which is a body or a clone of one that nothing has changed. */
void leave_notes(cgraph_node *node, const body_notes &notes);

/* Apply the notes of all that this process is going to compile. */
void annotate_partition();

} // namespace csspgo

#endif
