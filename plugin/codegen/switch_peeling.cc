/* GCC chooses a jump table by the density of the cases alone.  A test for a case that takes most of
   the runs is cheaper, and tells later passes the value. */
#include "plugin/codegen/techniques.h"

namespace csspgo {
namespace {

constexpr int min_share_percent = 35, max_peeled_cases = 3;

/* The index of the only label that leads to TARGET, or else 0, which is the default's. */
unsigned only_label_of(gswitch *stmt, basic_block target) {
  unsigned found = 0;
  for (unsigned i = 0; i < gimple_switch_num_labels(stmt); i++)
    if (gimple_switch_label_bb(cfun, stmt, i) == target && (!i || std::exchange(found, i)))
      return 0;
  return found;
}

gcond *insert_test(gswitch *stmt, tree label) {
  tree value = gimple_switch_index(stmt);
  tree bound = fold_convert(TREE_TYPE(value), CASE_LOW(label));
  gimple_seq test = nullptr;
  if (CASE_HIGH(label)) {
    tree type = unsigned_type_for(TREE_TYPE(value)), low = fold_convert(type, bound);
    value = gimple_build(&test, MINUS_EXPR, type, gimple_convert(&test, type, value), low);
    bound = int_const_binop(MINUS_EXPR, fold_convert(type, CASE_HIGH(label)), low);
  }
  gcond *branch =
      gimple_build_cond(CASE_HIGH(label) ? LE_EXPR : EQ_EXPR, value, bound, NULL_TREE, NULL_TREE);
  gimple_seq_add_stmt(&test, branch);
  gimple_seq_set_location(test, gimple_location(stmt));
  auto at = gsi_for_stmt(stmt);
  gsi_insert_seq_before(&at, test, GSI_SAME_STMT);
  return branch;
}

void remove_label(gswitch *stmt, unsigned index) {
  const unsigned left = gimple_switch_num_labels(stmt) - 1;
  for (unsigned i = index; i < left; i++)
    gimple_switch_set_label(stmt, i, gimple_switch_label(stmt, i + 1));
  gimple_switch_set_num_labels(stmt, left);
}

bool peel_dominant_case(gswitch *stmt) {
  basic_block bb = gimple_bb(stmt);
  if (!is_hot(bb) || gimple_switch_num_labels(stmt) < 3 ||
      TREE_CODE(gimple_switch_index(stmt)) != SSA_NAME)
    return false;
  edge dominant = nullptr;
  for (edge e : bb->succs)
    if (e->probability > profile_probability::always().apply_scale(min_share_percent, 100) &&
        (!dominant || e->probability > dominant->probability))
      dominant = e;
  const unsigned label = dominant ? only_label_of(stmt, dominant->dest) : 0;
  if (!label)
    return false;

  free_dominance_info(CDI_DOMINATORS);
  edge others = split_block(bb, insert_test(stmt, gimple_switch_label(stmt, label)));
  others->flags = EDGE_FALSE_VALUE;
  others->probability = dominant->probability.invert();
  others->dest->count = others->count();
  redirect_edge_pred(dominant, bb);
  dominant->flags |= EDGE_TRUE_VALUE;
  remove_label(stmt, label);
  const int64_t arms = EDGE_COUNT(others->dest->succs);
  for (edge e : others->dest->succs)
    e->probability = others->probability > profile_probability::never()
                         ? e->probability / others->probability
                         : profile_probability::guessed_always().apply_scale(1, arms);
  loops_state_set(LOOPS_NEED_FIXUP);
  return true;
}

unsigned peel_switches(function *fun) {
  if (!is_wanted(TECHNIQUE_SWITCH_PEELING))
    return 0;
  unsigned todo = 0;
  for (gswitch *stmt : switches_of(fun))
    for (int peeled = 0; peeled < max_peeled_cases && peel_dominant_case(stmt); peeled++)
      todo = TODO_cleanup_cfg;
  return todo;
}

} // namespace

void set_up_switch_peeling() {
  add_function_pass(GIMPLE_PASS, "csspgo_peel", {PASS_POS_INSERT_BEFORE, "switchlower"},
                    peel_switches);
}

} // namespace csspgo
