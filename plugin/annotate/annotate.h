/* Putting counts on GCC's control-flow graph, as -fprofile-use does. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_ANNOTATE_H
#define CSSPGO_PLUGIN_ANNOTATE_ANNOTATE_H

#include "plugin/annotate/call_graph.h"

namespace csspgo {

/* Give the current function, which is SCANNED or a clone of it, the counts of CLONE. */
void annotate_function(const statement_tags &tags, const scanned_function &scanned,
                       const core::clone &clone, core::profile_source source);

/* Mark the current function as one that the workload never ran. */
void annotate_unexecuted_function();

/* COUNT as GCC can hold it.  Only 0 rounds to 0. */
gcov_type round_count(double count);

} // namespace csspgo

#endif
