/* The C core, in a namespace because GCC has a `struct function` of its own.  Wrap any other header
   of profile/ in the same way. */
#ifndef CSSPGO_PLUGIN_COMMON_CORE_H
#define CSSPGO_PLUGIN_COMMON_CORE_H

#include "plugin/common/gcc.h"

namespace core {
extern "C" {
#include "profile/format/format.h"
#include "profile/inline/planner.h"
#include "profile/model/profile.h"
#include "profile/rebase.h"
}
} // namespace core

#endif
