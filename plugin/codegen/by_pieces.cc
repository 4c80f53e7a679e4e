/* From 96 bytes on, GCC fills a block with `rep stos`, which takes longer to start than a few
   vector stores take to finish. */
#include "plugin/codegen/techniques.h"

namespace csspgo {

constexpr unsigned max_bytes_by_pieces = 256; /* As GCC copies by pieces. */

void set_up_by_pieces() {
  static const auto by_target = targetm.use_by_pieces_infrastructure_p;
  targetm.use_by_pieces_infrastructure_p = [](unsigned HOST_WIDE_INT size, unsigned align,
                                              by_pieces_operation operation, bool for_speed) {
    return by_target(size, align, operation, for_speed) ||
           (for_speed && currently_expanding_to_rtl && size <= max_bytes_by_pieces &&
            (operation == CLEAR_BY_PIECES || operation == SET_BY_PIECES) &&
            is_wanted(TECHNIQUE_BY_PIECES));
  };
}

} // namespace csspgo
