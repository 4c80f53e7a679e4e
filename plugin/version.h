/* A plugin works only in the very GCC that it was built for. */
#ifndef CSSPGO_PLUGIN_VERSION_H
#define CSSPGO_PLUGIN_VERSION_H

#include "plugin/common/gcc.h"

/* For the plugins of other compilers.  Within a plugin, the name may bind to the first one loaded.
 */
extern "C" bool csspgo_is_built_for(const plugin_gcc_version *running);

namespace csspgo {

bool is_our_gcc(const plugin_gcc_version &running);

/* The file that this plugin was loaded from. */
const char *own_file();

/* Start the plugin that is installed beside this one for the RUNNING compiler, or else report an
   error.  A build has one set of flags, but may have one GCC for C and another for C++. */
int start_plugin_for(plugin_gcc_version *running, plugin_name_args *plugin);

} // namespace csspgo

#endif
