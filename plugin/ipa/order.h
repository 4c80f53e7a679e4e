/* The order of functions in the output: hottest first, by all that will run in their code. */
#ifndef CSSPGO_PLUGIN_IPA_ORDER_H
#define CSSPGO_PLUGIN_IPA_ORDER_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* On a scale that all units share.  GCC takes it for the order in which functions first ran. */
int heat_rank(double blocks_run);

/* Rank the unit's functions by their counts, with those of the callees that GCC has chosen to
   inline and of the clones TO_INLINE. */
void rank_functions(const std::unordered_set<const cgraph_node *> &to_inline);

/* Do so again once GCC has inlined and cloned too. */
void rank_functions_after_inlining();

} // namespace csspgo

#endif
