/* The `profile=` mode, in a compile. */
#ifndef CSSPGO_PLUGIN_IPA_USE_H
#define CSSPGO_PLUGIN_IPA_USE_H

#include "plugin/common/options.h"

namespace csspgo {

/* CHOSEN must last as long as the compiler.  This replaces GCC's "profile" pass, so call it after
   anything that places a pass by that one. */
void set_up_profile_use(const options &chosen);

} // namespace csspgo

#endif
