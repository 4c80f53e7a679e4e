/* Each technique sets up its own passes, which leave a function without counts alone. */
#ifndef CSSPGO_PLUGIN_CODEGEN_TECHNIQUES_H
#define CSSPGO_PLUGIN_CODEGEN_TECHNIQUES_H

#include "plugin/common/options.h"
#include "plugin/common/passes.h"

namespace csspgo {

void set_up_alignment();
void set_up_block_order();
void set_up_by_pieces();
void set_up_count_repair();
void set_up_range_splitting();
void set_up_switch_peeling();

/* Leave these out too, from now on. */
void disable_techniques(technique_set techniques);

/* Whether to use WHICH on the current function. */
bool is_wanted(technique which);

inline bool is_hot(basic_block bb) {
  return times_run(bb->count) && optimize_bb_for_speed_p(bb);
}

/* In bytes, once registers are allocated. */
uint32_t size_of(basic_block bb);

std::vector<gswitch *> switches_of(function *fun);

} // namespace csspgo

#endif
