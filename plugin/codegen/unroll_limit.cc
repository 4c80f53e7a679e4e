/* Unrolling a loop that branches spreads what the predictor learns over the copies.  In a short
   one, the jump into the right copy costs more than the copies save. */
#include "plugin/codegen/techniques.h"

namespace csspgo {

constexpr gcov_type min_iterations = 16;

static bool gains_from_unrolling(class loop *loop) {
  gcov_type iterations;
  return num_loop_branches(loop) <= 1 &&
         (!counted_iterations(loop, iterations) || iterations >= min_iterations);
}

static unsigned limit_unrolling(function *fun) {
  const bool is_users_choice = global_options_set.x_flag_unroll_loops || flag_unroll_all_loops;
  if (is_wanted(TECHNIQUE_UNROLL_LIMIT) && flag_unroll_loops && !is_users_choice)
    for (class loop *loop : *get_loops(fun))
      if (loop && loop->num && !loop->inner && !loop->unroll && !gains_from_unrolling(loop))
        loop->unroll = 1; /* As `#pragma GCC unroll 1`. */
  return 0;
}

void set_up_unroll_limit() {
  add_function_pass(RTL_PASS, "csspgo_unroll", {PASS_POS_INSERT_BEFORE, "loop2_unroll"},
                    limit_unrolling);
}

} // namespace csspgo
