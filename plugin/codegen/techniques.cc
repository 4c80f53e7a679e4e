#include "plugin/codegen/techniques.h"

namespace csspgo {

static technique_set disabled;

void disable_techniques(technique_set techniques) {
  disabled |= techniques;
}

bool is_wanted(technique which) {
  return !(disabled & which) && optimize && !optimize_debug && cfun && cfun->cfg &&
         profile_status_for_fn(cfun) == PROFILE_READ;
}

} // namespace csspgo
