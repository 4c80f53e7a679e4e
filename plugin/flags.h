#ifndef CSSPGO_PLUGIN_FLAGS_H
#define CSSPGO_PLUGIN_FLAGS_H

#include "plugin/options.h"

namespace csspgo {

/* Turn on what -fprofile-use turns on, except where the user has said otherwise. */
void enable_feedback_optimizations(const options &chosen);

} // namespace csspgo

#endif
