#include "plugin/ipa/flags.h"

#include "plugin/common/passes.h"
#include "plugin/probes/unit.h"

/* Only the compilers for C and its kin have it. */
extern void (*lang_post_pch_load)() __attribute__((weak));

#define SET_UNLESS_GIVEN(name, value)                                                              \
  if (!global_options_set.x_##name)                                                                \
  global_options.x_##name = (value)

namespace csspgo {

/* Those that GCC keeps for each function. */
static void set_optimization_options(bool partial_training) {
  /* GCC's passes take this flag to mean that counts are real. */
  flag_branch_probabilities = true;
  flag_profile_partial_training |= partial_training;

  SET_UNLESS_GIVEN(flag_value_profile_transformations, true);
  SET_UNLESS_GIVEN(flag_devirtualize_speculatively, !flag_value_profile_transformations);
  stop_guessing_stored_targets();
  SET_UNLESS_GIVEN(flag_profile_reorder_functions, true);
  SET_UNLESS_GIVEN(flag_inline_functions, true);
  SET_UNLESS_GIVEN(flag_ipa_cp, true);
  SET_UNLESS_GIVEN(flag_ipa_cp_clone, true);
  SET_UNLESS_GIVEN(flag_ipa_bit_cp, true);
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

  avoid_modref_miscompilation();
}

/* OPTIONS, a set of optimisation options, with ours added. */
static tree with_our_options(tree options, bool partial_training) {
  cl_optimization saved;
  cl_optimization_save(&saved, &global_options, &global_options_set);
  cl_optimization_restore(&global_options, &global_options_set, TREE_OPTIMIZATION(options));
  if (optimize && !flag_branch_probabilities)
    set_optimization_options(partial_training);
  options = build_optimization_node(&global_options, &global_options_set);
  cl_optimization_restore(&global_options, &global_options_set, &saved);
  return options;
}

/* A precompiled header brings the sets of options of its own compile, which may have had no
   profile: the default, that of a pragma in force, and those of its functions. */
static void survive_precompiled_header(bool partial_training) {
  static const bool is_partial = partial_training;
  static const auto earlier_hook = lang_post_pch_load;
  static tree header_default; /* Its memory is the header's, which is never collected. */
  lang_post_pch_load = [] {
    if (earlier_hook)
      earlier_hook();
    header_default = optimization_default_node;
    optimization_default_node = build_optimization_node(&global_options, &global_options_set);
    optimization_current_node = optimization_current_node == header_default
                                    ? optimization_default_node
                                    : with_our_options(optimization_current_node, is_partial);
  };
  /* Not before now has every template been instantiated. */
  on_event(PLUGIN_ALL_IPA_PASSES_START, [](void *) {
    if (!header_default)
      return;
    cgraph_node *node;
    FOR_EACH_FUNCTION (node)
      if (tree &own = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(node->decl))
        own = own == header_default ? optimization_default_node : with_our_options(own, is_partial);
  });
}

void enable_feedback_optimizations(const options &chosen) {
  set_optimization_options(chosen.partial_training);
  if (&lang_post_pch_load)
    survive_precompiled_header(chosen.partial_training);
  /* With counts, GCC opens a .gcda file, so point that at a place where there can be none. */
  profile_data_prefix = "/dev/null";
  /* It would fire on every call that the counts make cold. */
  warn_inline = false;
}

static tree find_label(tree *at, int *, void *) {
  return TREE_CODE(*at) == ADDR_EXPR && TREE_CODE(TREE_OPERAND(*at, 0)) == LABEL_DECL
             ? TREE_OPERAND(*at, 0)
             : NULL_TREE;
}

static tree find_subtracted_label(tree *at, int *, void *) {
  return TREE_CODE(*at) == MINUS_EXPR || TREE_CODE(*at) == POINTER_DIFF_EXPR
             ? walk_tree(at, find_label, nullptr, nullptr)
             : NULL_TREE;
}

/* Whether STMT does more with the address of a label than to copy or compare it. */
static bool computes_with_label(gimple *stmt) {
  if (is_gimple_debug(stmt) || is_a<gcond *>(stmt) || gimple_assign_single_p(stmt))
    return false;
  for (unsigned i = 0; i < gimple_num_ops(stmt); i++)
    if (walk_tree(gimple_op_ptr(stmt, i), find_label, nullptr, nullptr))
      return true;
  return false;
}

static bool computes_with_labels(basic_block bb) {
  for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
    if (computes_with_label(gsi_stmt(at)))
      return true;
  return false;
}

static std::unordered_set<tree> functions_with_tables_of_differences() {
  std::unordered_set<tree> functions;
  varpool_node *variable;
  FOR_EACH_VARIABLE(variable)
  if (tree label = walk_tree_without_duplicates(&DECL_INITIAL(variable->decl),
                                                find_subtracted_label, nullptr))
    functions.insert(DECL_ORIGIN(DECL_CONTEXT(label)));
  return functions;
}

void keep_subtracted_labels_together() {
  std::vector<tree> with_labels;
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
    if (has_block(DECL_STRUCT_FUNCTION(node->decl),
                  [](basic_block bb) { return forced_label(bb) != NULL_TREE; }))
      with_labels.push_back(node->decl);
  if (with_labels.empty())
    return;

  const std::unordered_set<tree> with_tables = functions_with_tables_of_differences();
  for (tree decl : with_labels)
    if (with_tables.count(DECL_ORIGIN(decl)) ||
        has_block(DECL_STRUCT_FUNCTION(decl), computes_with_labels)) {
      tree &own = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(decl);
      own = copy_node(own ? own : optimization_default_node);
      TREE_OPTIMIZATION(own)->x_flag_reorder_blocks_and_partition = false;
    }
}

} // namespace csspgo
