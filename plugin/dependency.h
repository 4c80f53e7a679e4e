/* Being a good citizen of a build: rebuilds, compiler caches and reproducible objects. */
#ifndef CSSPGO_PLUGIN_DEPENDENCY_H
#define CSSPGO_PLUGIN_DEPENDENCY_H

#include "plugin/common/options.h"

namespace csspgo {

/* Name the profile in the output of -M and its kin, and make that of -E depend on the profile and
   on the plugin. */
void announce_inputs(const options &chosen);

/* Keep our options, which hold paths, out of the command line that GCC stores in objects. */
void leave_options_unrecorded(const plugin_name_args &plugin);

} // namespace csspgo

#endif
