/* Each technique sets up its own passes, which leave a function without counts alone. */
#ifndef CSSPGO_PLUGIN_CODEGEN_TECHNIQUES_H
#define CSSPGO_PLUGIN_CODEGEN_TECHNIQUES_H

#include "plugin/common/options.h"
#include "plugin/common/passes.h"

namespace csspgo {

void set_up_block_order();
void set_up_by_pieces();
void set_up_count_repair();
void set_up_store_forwarding();
void set_up_switch_peeling();
void set_up_unroll_limit();

/* Leave these out too, from now on. */
void disable_techniques(technique_set techniques);

/* Whether to use WHICH on the current function. */
bool is_wanted(technique which);

/* 0 for a guess. */
inline uint64_t times_run(profile_count count) {
  return count.ipa().initialized_p() ? count.ipa().to_gcov_type() : 0;
}

inline bool is_hot(basic_block bb) {
  return times_run(bb->count) && optimize_bb_for_speed_p(bb);
}

inline gswitch *switch_ending(basic_block bb) {
  return safe_dyn_cast<gswitch *>(gsi_stmt(gsi_last_nondebug_bb(bb)));
}

} // namespace csspgo

#endif
