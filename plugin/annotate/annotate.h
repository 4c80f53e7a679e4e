/* Putting counts on GCC's control-flow graph, as -fprofile-use does. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_ANNOTATE_H
#define CSSPGO_PLUGIN_ANNOTATE_ANNOTATE_H

#include "plugin/common/core.h"

namespace csspgo {

/* One for each block of a body, by GCC's index, then one for each edge. */
using body_counts = std::vector<uint64_t>;

/* Those of BODY, which holds code of CLONE's function and is entered ENTRIES times. */
body_counts infer_counts(const core::body &body, const core::inline_summary &summary,
                         const core::clone &clone, double entries, core::profile_source source);

/* COUNT, for the function DECL. */
profile_count gcc_count(uint64_t count, tree decl, core::profile_source source);

/* That of an edge which COUNT of TOTAL runs take. */
profile_probability probability_of(gcov_type count, gcov_type total);

/* Whether COUNTS are as many as the current function needs. */
bool counts_fit_body(const body_counts &counts);

/* Give them to the current function's blocks, edges and loops. */
void annotate_body(const body_counts &counts, core::profile_source source);

/* Bring the current function's node in line with its body. */
void annotate_node();

/* Mark the current function as one that the workload never ran. */
void annotate_unexecuted_function();

} // namespace csspgo

#endif
