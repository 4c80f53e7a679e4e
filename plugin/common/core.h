/* The C core, in a namespace because GCC has a `struct function` of its own.  Wrap any other header
   of profile/ in the same way. */
#ifndef CSSPGO_PLUGIN_COMMON_CORE_H
#define CSSPGO_PLUGIN_COMMON_CORE_H

#include "plugin/common/gcc.h"

namespace core {
extern "C" {
#include "profile/format/format.h"
#include "profile/inline/body.h"
#include "profile/inline/planner.h"
#include "profile/model/profile.h"
#include "profile/rebase.h"
}
} // namespace core

namespace csspgo {

/* Owns an object of the core. */
template <auto release> struct releaser {
  template <typename T> void operator()(T *object) const { release(object); }
};
template <typename T, auto release> using owned = std::unique_ptr<T, releaser<release>>;

using owned_summary = owned<core::inline_summary, core::inline_summary_free>;
using owned_body = owned<core::body, core::body_free>;
using owned_profile = owned<core::profile, core::profile_free>;

/* What MAP has for KEY, or else nothing: 0 or null. */
template <typename Map>
typename Map::mapped_type lookup(const Map &map, typename Map::key_type key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

} // namespace csspgo

#endif
