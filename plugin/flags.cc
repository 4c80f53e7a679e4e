#include "plugin/flags.h"

#include "plugin/unit.h"

#define SET_UNLESS_GIVEN(name, value)                                                              \
  if (!global_options_set.x_##name)                                                                \
  global_options.x_##name = (value)

namespace csspgo {

static bool is_on_command_line(opt_code code) {
  return std::any_of(save_decoded_options, save_decoded_options + save_decoded_options_count,
                     [code](const cl_decoded_option &option) { return option.opt_index == code; });
}

void enable_feedback_optimizations(const options &chosen) {
  /* GCC's passes take this flag to mean that counts are real.  It also makes GCC open a .gcda file,
     so point that at a place where there can be none. */
  flag_branch_probabilities = true;
  profile_data_prefix = "/dev/null";
  flag_profile_partial_training |= chosen.partial_training;

  SET_UNLESS_GIVEN(flag_value_profile_transformations, true);
  SET_UNLESS_GIVEN(flag_devirtualize_speculatively, !flag_value_profile_transformations);
  stop_guessing_stored_targets();
  SET_UNLESS_GIVEN(flag_profile_reorder_functions, true);
  SET_UNLESS_GIVEN(flag_inline_functions, true);
  SET_UNLESS_GIVEN(flag_ipa_cp, true);
  SET_UNLESS_GIVEN(flag_ipa_cp_clone, true);
  SET_UNLESS_GIVEN(flag_ipa_bit_cp, true);
  SET_UNLESS_GIVEN(flag_tracer, true);
  SET_UNLESS_GIVEN(flag_gcse_after_reload, true);
  SET_UNLESS_GIVEN(flag_predictive_commoning, true);

  SET_UNLESS_GIVEN(flag_unroll_loops, true);
  SET_UNLESS_GIVEN(flag_peel_loops, true);
  SET_UNLESS_GIVEN(flag_cunroll_grow_size, flag_unroll_loops || flag_peel_loops || optimize >= 3);
  SET_UNLESS_GIVEN(flag_split_loops, true);
  SET_UNLESS_GIVEN(flag_unswitch_loops, true);
  SET_UNLESS_GIVEN(flag_loop_interchange, true);
  SET_UNLESS_GIVEN(flag_unroll_jam, true);
  SET_UNLESS_GIVEN(flag_version_loops_for_strides, true);
  SET_UNLESS_GIVEN(flag_tree_loop_distribution, true);
  SET_UNLESS_GIVEN(flag_tree_loop_distribute_patterns, true);

  /* -fno-tree-vectorize reaches these two without marking them as given. */
  if (!is_on_command_line(OPT_ftree_vectorize)) {
    SET_UNLESS_GIVEN(flag_tree_loop_vectorize, true);
    SET_UNLESS_GIVEN(flag_tree_slp_vectorize, true);
  }
  SET_UNLESS_GIVEN(flag_vect_cost_model, VECT_COST_MODEL_DYNAMIC);

  /* It would fire on every call that the counts make cold. */
  warn_inline = false;
}

void keep_labels_together(cgraph_node *node) {
  bool takes_address = false;
  basic_block bb;
  FOR_EACH_BB_FN (bb, DECL_STRUCT_FUNCTION(node->decl))
    takes_address |= forced_label(bb) != NULL_TREE;
  if (!takes_address)
    return;
  tree &own = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(node->decl);
  own = copy_node(own ? own : optimization_default_node);
  TREE_OPTIMIZATION(own)->x_flag_reorder_blocks_and_partition = false;
}

} // namespace csspgo
