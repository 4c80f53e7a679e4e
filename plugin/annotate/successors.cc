#include "plugin/annotate/successors.h"

namespace csspgo {
namespace {

tree kept_trees;
const ggc_root_tab roots[] = {
    {&kept_trees, 1, sizeof kept_trees, &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
    LAST_GGC_ROOT_TAB};

/* GCC tests for a range of cases by subtracting the lowest, unless that is 0. */
tree subtracted_before(gcond *test) {
  tree tested = gimple_cond_lhs(test);
  gimple *made = TREE_CODE(tested) == SSA_NAME ? SSA_NAME_DEF_STMT(tested) : nullptr;
  if (!made || !is_gimple_assign(made) || gimple_has_location(made) || gimple_num_ops(made) != 3 ||
      TREE_CODE(gimple_assign_rhs2(made)) != INTEGER_CST)
    return build_zero_cst(TREE_TYPE(tested));
  tree amount = gimple_assign_rhs2(made);
  return gimple_assign_rhs_code(made) == MINUS_EXPR
             ? amount
             : wide_int_to_tree(TREE_TYPE(amount), -wi::to_wide(amount));
}

} // namespace

gimple *last_branch(basic_block bb) {
  gimple *last = gsi_stmt(gsi_last_nondebug_bb(bb));
  if (!last)
    return nullptr;
  const bool is_asm_goto = is_a<gasm *>(last) && gimple_asm_nlabels(as_a<gasm *>(last));
  return is_a<gcond *>(last) || is_a<gswitch *>(last) || computed_goto_p(last) || is_asm_goto
             ? last
             : nullptr;
}

tree keep(tree value) {
  if (!kept_trees)
    ggc_register_root_tab(roots);
  kept_trees = tree_cons(NULL_TREE, value, kept_trees);
  return value;
}

std::unordered_map<basic_block, uint32_t> successors_by_destination(basic_block bb) {
  std::unordered_map<basic_block, uint32_t> successors;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
    successors[EDGE_SUCC(bb, i)->dest] = i;
  return successors;
}

std::vector<saved_edges::case_range> saved_edges::cases_of(function *fun, gswitch *stmt,
                                                           uint32_t &default_edge) {
  auto successors = successors_by_destination(gimple_bb(stmt));
  default_edge = successors[gimple_switch_default_bb(fun, stmt)];
  std::vector<case_range> cases;
  for (unsigned i = 1; i < gimple_switch_num_labels(stmt); i++) {
    tree label = gimple_switch_label(stmt, i);
    cases.push_back({CASE_LOW(label), CASE_HIGH(label) ? CASE_HIGH(label) : CASE_LOW(label),
                     successors[gimple_switch_label_bb(fun, stmt, i)]});
  }
  return cases;
}

saved_edges::saved_edges(function *fun, gimple *branch)
    : code(gimple_code(branch)), count(EDGE_COUNT(gimple_bb(branch)->succs)) {
  if (auto *stmt = dyn_cast<gswitch *>(branch))
    cases = cases_of(fun, stmt, default_edge);
  for (const case_range &range : cases) {
    keep(range.low);
    keep(range.high);
  }
  if (code == GIMPLE_GOTO)
    for (edge e : gimple_bb(branch)->succs)
      labels.push_back(keep(forced_label(e->dest)));
}

/* GCC drops the values that cannot come, and those that lead where the default does.  So a saved
   edge goes where any of its values still has a label, or else by default. */
std::vector<uint32_t> saved_edges::follow_cases(const std::vector<case_range> &now,
                                                uint32_t otherwise) const {
  std::vector<uint32_t> taken(count, otherwise);
  auto next = now.begin();
  for (const case_range &range : cases) {
    while (next != now.end() && tree_int_cst_lt(next->high, range.low))
      ++next;
    if (next != now.end() && !tree_int_cst_lt(range.high, next->low) && range.saved != default_edge)
      taken[range.saved] = next->saved;
  }
  return taken;
}

std::vector<uint32_t> saved_edges::follow_labels(function *fun, basic_block bb) const {
  const auto successors = successors_by_destination(bb);
  std::vector<uint32_t> taken;
  for (tree label : labels) {
    const bool is_here = label && DECL_CONTEXT(label) == fun->decl;
    const auto found = successors.find(is_here ? label_to_block(fun, label) : nullptr);
    if (found == successors.end())
      return {};
    taken.push_back(found->second);
  }
  return taken;
}

std::vector<uint32_t> saved_edges::successors(function *fun, gimple *branch) const {
  if (gimple_code(branch) != code)
    return {};
  if (code == GIMPLE_GOTO)
    return follow_labels(fun, gimple_bb(branch));
  /* Inverting a condition swaps its edges' flags, but not their order. */
  if (code != GIMPLE_SWITCH) {
    std::vector<uint32_t> same(EDGE_COUNT(gimple_bb(branch)->succs) == count ? count : 0);
    for (uint32_t saved = 0; saved < same.size(); saved++)
      same[saved] = saved;
    return same;
  }
  uint32_t otherwise;
  const std::vector<case_range> now = cases_of(fun, as_a<gswitch *>(branch), otherwise);
  return follow_cases(now, otherwise);
}

std::vector<uint32_t> saved_edges::successors_of_last_case(gcond *test) const {
  const tree_code comparison = gimple_cond_code(test);
  tree low = gimple_cond_rhs(test), high = low;
  if (cases.empty() || TREE_CODE(low) != INTEGER_CST ||
      (comparison != EQ_EXPR && comparison != LE_EXPR))
    return {};
  if (comparison == LE_EXPR) {
    tree type = TREE_TYPE(cases[0].low);
    low = wide_int_to_tree(type, wi::to_widest(subtracted_before(test)));
    high = wide_int_to_tree(type, wi::to_widest(low) + wi::to_widest(high));
  }
  const uint32_t if_true = EDGE_SUCC(gimple_bb(test), 0)->flags & EDGE_TRUE_VALUE ? 0 : 1;
  std::vector<uint32_t> taken = follow_cases({{low, high, if_true}}, 1 - if_true);
  if (std::find(taken.begin(), taken.end(), if_true) == taken.end())
    return {};
  return taken;
}

} // namespace csspgo
