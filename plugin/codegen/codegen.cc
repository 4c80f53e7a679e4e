#include "plugin/codegen/codegen.h"

#include "plugin/codegen/techniques.h"

namespace csspgo {

void set_up_code_generation(const options &chosen) {
  disable_techniques(chosen.disabled);
  set_up_switch_peeling();
  set_up_count_repair();
  set_up_block_order();
  /* These answer to costs that were measured on no other processor. */
  if (target_is_x86) {
    set_up_alignment();
    set_up_by_pieces();
    set_up_range_splitting();
  }
}

} // namespace csspgo
