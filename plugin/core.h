/* The C core, in a namespace because GCC has a `struct function` of its own.  Wrap any other header
   of profile/ in the same way. */
#ifndef CSSPGO_PLUGIN_CORE_H
#define CSSPGO_PLUGIN_CORE_H

#include "plugin/gcc.h"

namespace core {
#include "profile/format/format.h"
#include "profile/match/match.h"
#include "profile/model/profile.h"
#include "profile/optimize/plan.h"
} // namespace core

#endif
