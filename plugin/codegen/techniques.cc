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

uint32_t size_of(basic_block bb) {
  uint32_t size = 0;
  rtx_insn *insn;
  FOR_BB_INSNS (bb, insn)
    if (NONDEBUG_INSN_P(insn))
      size += get_attr_min_length(insn);
  return size;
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
