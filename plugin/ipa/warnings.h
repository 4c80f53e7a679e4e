/* Keeping a plan from bringing warnings.  GCC's late warnings go by what it can prove of a path,
   and in a copy it proves things of paths that this caller never takes. */
#ifndef CSSPGO_PLUGIN_IPA_WARNINGS_H
#define CSSPGO_PLUGIN_IPA_WARNINGS_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* The current function is a clone.  Its original still gets its warnings, if it is output. */
void silence_clone();

/* CALLS, in the current function, will be inlined: silence what uses their results and arguments.
 */
void silence_uses(const std::vector<gcall *> &calls);

/* Only part of the above reaches link time.  Restore the rest. */
void silence_again_at_link_time();

} // namespace csspgo

#endif
