/* Today's translation unit, described before GCC's early optimisations. */
#ifndef CSSPGO_PLUGIN_PROBES_UNIT_H
#define CSSPGO_PLUGIN_PROBES_UNIT_H

#include "plugin/probes/function.h"

namespace csspgo {

struct described_unit {
  core::profile *profile; /* With this one unit and no contexts.  Lives as long as the compiler. */
  core::unit *unit;
  std::vector<described_function> functions; /* In the same order on every run. */
};

/* Call USE with the description, from the one pass that numbers probes. */
void on_unit_described(std::function<void(const described_unit &)> use);

} // namespace csspgo

#endif
