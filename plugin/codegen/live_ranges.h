/* Which pseudo registers live across which calls, and how often they are used. */
#ifndef CSSPGO_PLUGIN_CODEGEN_LIVE_RANGES_H
#define CSSPGO_PLUGIN_CODEGEN_LIVE_RANGES_H

#include "plugin/common/passes.h"

namespace csspgo {

struct call_crossings {
  struct crossed_calls {
    std::vector<basic_block> blocks;
    double runs = 0;
  };

  /* Liveness must be up to date. */
  explicit call_crossings(function *fun);

  std::map<unsigned, crossed_calls> by_pseudo;
  std::vector<std::vector<unsigned>> integers_by_call;
};

inline bool is_integer_pseudo(unsigned regno) {
  return SCALAR_INT_MODE_P(GET_MODE(regno_reg_rtx[regno]));
}

inline double runs_of(basic_block bb) {
  return double(times_run(bb->count));
}

/* Call VISIT with the block of each use and definition of REGNO in real code. */
template <typename Visit> void visit_references(unsigned regno, Visit visit) {
  for (df_ref ref : {DF_REG_USE_CHAIN(regno), DF_REG_DEF_CHAIN(regno)})
    for (; ref; ref = DF_REF_NEXT_REG(ref))
      if (!DF_REF_IS_ARTIFICIAL(ref) && !DEBUG_INSN_P(DF_REF_INSN(ref)))
        visit(DF_REF_BB(ref));
}

} // namespace csspgo

#endif
