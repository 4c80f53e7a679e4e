#include "plugin/codegen/techniques.h"

#include "plugin/annotate/successors.h"

namespace csspgo {

static technique_set disabled;

void disable_techniques(technique_set techniques) {
  disabled |= techniques;
}

bool is_wanted(technique which) {
  return !(disabled & which) && optimize && !optimize_debug && cfun && cfun->cfg &&
         profile_status_for_fn(cfun) == PROFILE_READ;
}

std::vector<gswitch *> switches_of(function *fun) {
  std::vector<gswitch *> switches;
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    if (auto *stmt = safe_dyn_cast<gswitch *>(last_branch(bb)))
      switches.push_back(stmt);
  return switches;
}

} // namespace csspgo
