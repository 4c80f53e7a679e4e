#include "plugin/codegen/live_ranges.h"

namespace csspgo {

static void add_call(call_crossings &crossings, basic_block bb, bitmap live) {
  std::vector<unsigned> &integers = crossings.integers_by_call.emplace_back();
  unsigned regno;
  bitmap_iterator at;
  EXECUTE_IF_SET_IN_BITMAP (live, FIRST_PSEUDO_REGISTER, regno, at) {
    auto &[blocks, runs] = crossings.by_pseudo[regno];
    runs += runs_of(bb);
    if (blocks.empty() || blocks.back() != bb)
      blocks.push_back(bb);
    if (is_integer_pseudo(regno))
      integers.push_back(regno);
  }
}

call_crossings::call_crossings(function *fun) {
  auto_bitmap live;
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun) {
    bitmap_copy(live, df_get_live_out(bb));
    df_simulate_initialize_backwards(bb, live);
    rtx_insn *insn;
    FOR_BB_INSNS_REVERSE (bb, insn)
      if (NONDEBUG_INSN_P(insn)) {
        df_simulate_defs(insn, live);
        if (CALL_P(insn))
          add_call(*this, bb, live);
        df_simulate_uses(insn, live);
      }
  }
}

} // namespace csspgo
