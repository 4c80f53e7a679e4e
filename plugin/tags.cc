/* A tag is a value histogram, because GCC copies those with their statements and otherwise leaves
   them alone.  A call also gets a lexical scope of its own: the inliner hangs the callee's scopes
   under it, which tells which call an inlined statement came through. */
#include "plugin/tags.h"

#include "plugin/passes.h"

/* Its header needs a chain of others that differs between versions. */
unsigned int early_inliner(function *fun);

namespace csspgo {
namespace {

/* A kind that no pass looks for. */
constexpr hist_type tag_kind = HIST_TYPE_AVERAGE;
enum { tag_counter, owner_counter, tag_counters };

/* The trees that our tables point to, which the garbage collector must leave. */
tree kept_trees;
const ggc_root_tab roots[] = {
    {&kept_trees, 1, sizeof kept_trees, &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
    LAST_GGC_ROOT_TAB};

tree keep(tree value) {
  kept_trees = tree_cons(NULL_TREE, value, kept_trees);
  return value;
}

histogram_value find_tag(function *fun, gimple *stmt) {
  const enum gimple_code code = gimple_code(stmt);
  if (code != GIMPLE_CALL && code != GIMPLE_COND && code != GIMPLE_SWITCH && code != GIMPLE_GOTO)
    return nullptr;
  return gimple_histogram_value_of_type(fun, stmt, tag_kind);
}

void attach_tag(function *fun, gimple *stmt, uint32_t tag) {
  histogram_value holder = gimple_alloc_histogram_value(fun, tag_kind, stmt);
  holder->n_counters = tag_counters;
  holder->hvalue.counters = XCNEWVEC(gcov_type, tag_counters);
  holder->hvalue.counters[tag_counter] = tag;
  holder->hvalue.counters[owner_counter] = DECL_UID(fun->decl);
  gimple_add_histogram_value(fun, stmt, holder);
}

bool may_be_inlined(const gcall *call) {
  tree callee = gimple_call_fndecl(call);
  cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;
  return !callee || (node && node->definition);
}

gimple *last_branch(basic_block bb) {
  gimple *last = gsi_stmt(gsi_last_nondebug_bb(bb));
  return last && (is_a<gcond *>(last) || is_a<gswitch *>(last) || computed_goto_p(last)) ? last
                                                                                         : nullptr;
}

/* The edge that STMT takes for VALUE, or by default for none.  Early passes may have narrowed the
   type of the index. */
edge switch_edge(function *fun, gswitch *stmt, tree value) {
  tree type = TREE_TYPE(gimple_switch_index(stmt));
  if (!value || !int_fits_type_p(value, type))
    return gimple_switch_default_edge(fun, stmt);
  tree label = find_case_label_for_value(stmt, fold_convert(type, value));
  return find_edge(gimple_bb(stmt), label_to_block(fun, CASE_LABEL(label)));
}

unsigned inline_early(function *fun) {
  const auto_timevar as_gcc_own(TV_EARLY_INLINING);
  return early_inliner(fun);
}

} // namespace

statement_tags::statement_tags() {
  register_callback("csspgo", PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                    const_cast<ggc_root_tab *>(roots));
  /* The clean-up that ends GCC's early inliner prunes the wrapping scopes, so we run the inliner
     ourselves and look before that. */
  add_function_pass(GIMPLE_PASS, "einline", {PASS_POS_REPLACE, "einline"}, [this](function *fun) {
    const unsigned todo = inline_early(fun);
    if (todo)
      follow_inlining(fun);
    return todo;
  });
  add_function_pass(GIMPLE_PASS, "csspgo_guesses", {PASS_POS_INSERT_AFTER, "profile_estimate"},
                    [this](function *fun) {
                      note_guesses(fun);
                      return 0U;
                    });
}

uint32_t statement_tags::tag_of(function *fun, gimple *stmt) {
  const histogram_value holder = find_tag(fun, stmt);
  return holder ? holder->hvalue.counters[tag_counter] : NO_INDEX;
}

uint32_t statement_tags::function_of(tree decl) const {
  const auto found = function_by_uid.find(DECL_UID(decl));
  return found == function_by_uid.end() ? NO_INDEX : found->second;
}

uint32_t statement_tags::add_origin(source_place place, uint32_t inner) {
  origins.push_back({place, inner});
  return origins.size() - 1;
}

void statement_tags::wrap_call(gimple *call, uint32_t tag) {
  tree outer = gimple_block(call);
  if (!outer || !may_be_inlined(as_a<gcall *>(call)))
    return;
  tree scope = keep(make_node(BLOCK));
  TREE_USED(scope) = true;
  BLOCK_SUPERCONTEXT(scope) = outer;
  BLOCK_CHAIN(scope) = BLOCK_SUBBLOCKS(outer);
  BLOCK_SUBBLOCKS(outer) = scope;
  gimple_set_block(call, scope);
  wrapped_calls[scope] = tag;
}

void statement_tags::note_selectors(function *fun, gimple *branch, tagged_function &tagged,
                                    uint32_t block) {
  const core::shape *shape = tagged.record->shape;
  basic_block bb = gimple_bb(branch);
  tagged.selectors.resize(shape->edge_count);
  tree *selectors = &tagged.selectors[shape->blocks[block].first_edge];
  hash_map<basic_block, tree *> selector_of;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++) {
    selector_of.put(EDGE_SUCC(bb, i)->dest, &selectors[i]);
    if (computed_goto_p(branch))
      selectors[i] = keep(forced_label(EDGE_SUCC(bb, i)->dest));
  }
  if (auto *cases = dyn_cast<gswitch *>(branch))
    for (unsigned i = gimple_switch_num_labels(cases); i-- > 0;)
      **selector_of.get(gimple_switch_label_bb(fun, cases, i)) =
          keep(CASE_LOW(gimple_switch_label(cases, i)));
}

void statement_tags::tag_function(uint32_t index, const described_function &described) {
  tree decl = described.node->decl;
  function *fun = DECL_STRUCT_FUNCTION(decl);
  const core::shape *shape = described.record->shape;
  function_by_uid[DECL_UID(decl)] = index;
  functions.push_back({described.record, DECL_UID(DECL_ORIGIN(decl)), {}});

  for (uint32_t block = 0; block < shape->block_count; block++) {
    const core::shape_block &own = shape->blocks[block];
    for (uint32_t call = own.first_call; call < own.first_call + own.call_count; call++) {
      const uint32_t tag = add_origin({index, block, call}, NO_INDEX);
      attach_tag(fun, described.calls[call], tag);
      wrap_call(described.calls[call], tag);
    }
    gimple *branch = own.edge_count > 1 ? last_branch(described.blocks[block]) : nullptr;
    if (branch)
      attach_tag(fun, branch, add_origin({index, block, NO_INDEX}, NO_INDEX));
    if (branch && !is_a<gcond *>(branch))
      note_selectors(fun, branch, functions.back(), block);
  }
}

void statement_tags::tag_unit(const described_unit &unit) {
  for (uint32_t i = 0; i < unit.functions.size(); i++)
    tag_function(i, unit.functions[i]);
}

uint32_t statement_tags::join(uint32_t outer, uint32_t inner) {
  const origin call = origins[outer];
  return add_origin(call.place, call.inner == NO_INDEX ? inner : join(call.inner, inner));
}

/* Extend TAG by each call that has just been inlined around SCOPE. */
uint32_t statement_tags::tag_after_inlining(uint32_t tag, tree scope) {
  for (; scope && TREE_CODE(scope) == BLOCK; scope = BLOCK_SUPERCONTEXT(scope)) {
    tree callee = BLOCK_ABSTRACT_ORIGIN(scope), outer = BLOCK_SUPERCONTEXT(scope);
    if (!callee || TREE_CODE(callee) != FUNCTION_DECL || TREE_CODE(outer) != BLOCK ||
        DECL_UID(DECL_ORIGIN(callee)) != functions[origins[tag].place.function].origin_uid)
      continue;
    const auto call = wrapped_calls.find(BLOCK_ORIGIN(outer));
    if (call != wrapped_calls.end())
      tag = join(call->second, tag);
  }
  return tag;
}

void statement_tags::follow_inlining(function *fun) {
  /* The calls left in such a function are inlined in the same pass as the function itself. */
  const bool inlines_twice = DECL_DISREGARD_INLINE_LIMITS(fun->decl);
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
      gimple *stmt = gsi_stmt(at);
      histogram_value holder = find_tag(fun, stmt);
      if (!holder || holder->hvalue.counters[owner_counter] == DECL_UID(fun->decl))
        continue;
      const uint32_t tag =
          tag_after_inlining(holder->hvalue.counters[tag_counter], gimple_block(stmt));
      holder->hvalue.counters[owner_counter] = DECL_UID(fun->decl);
      holder->hvalue.counters[tag_counter] = tag;
      if (inlines_twice && is_gimple_call(stmt))
        wrap_call(stmt, tag);
    }
}

bool statement_tags::map_edges(function *fun, gimple *branch, const source_place &place,
                               const std::function<void(uint32_t, edge)> &visit) const {
  const tagged_function &source = functions[place.function];
  const core::shape_block &block = source.record->shape->blocks[place.block];
  const core::branch_kind kind = source.record->shape->edges[block.first_edge].kind;
  basic_block bb = gimple_bb(branch);
  const bool was_condition = kind == core::BRANCH_TRUE || kind == core::BRANCH_FALSE;
  if (place.call != NO_INDEX || was_condition != is_a<gcond *>(branch))
    return false;

  for (uint32_t i = 0; i < block.edge_count; i++) {
    const uint32_t shape_edge = block.first_edge + i;
    edge taken = nullptr;
    if (was_condition) /* Inverting a condition swaps its edges' flags, but not their order. */
      taken = EDGE_SUCC(bb, i);
    else if (auto *cases = dyn_cast<gswitch *>(branch))
      taken = switch_edge(fun, cases, source.selectors[shape_edge]);
    else if (tree label = source.selectors[shape_edge]; label && DECL_CONTEXT(label) == fun->decl)
      if (basic_block target = label_to_block(fun, label))
        taken = find_edge(bb, target);
    if (!taken)
      return false;
    visit(shape_edge, taken);
  }
  return true;
}

/* Give the function's shape the probabilities that GCC has just guessed. */
void statement_tags::note_guesses(function *fun) {
  const uint32_t own = function_of(fun->decl);
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun) {
    gimple *branch = last_branch(bb);
    const uint32_t tag = branch ? tag_of(fun, branch) : NO_INDEX;
    if (tag == NO_INDEX || origins[tag].inner != NO_INDEX || origins[tag].place.function != own)
      continue;
    core::shape_edge *edges = functions[own].record->shape->edges;
    map_edges(fun, branch, origins[tag].place, [edges](uint32_t shape_edge, edge taken) {
      if (taken->probability.initialized_p())
        edges[shape_edge].guess =
            float(taken->probability.to_reg_br_prob_base()) / REG_BR_PROB_BASE;
    });
  }
}

void statement_tags::strip(function *fun) const {
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
      gimple *stmt = gsi_stmt(at);
      /* A call that was folded into an assignment has passed its tag on. */
      while (histogram_value holder = gimple_histogram_value_of_type(fun, stmt, tag_kind))
        gimple_remove_histogram_value(fun, stmt, holder);
      while (gimple_block(stmt) && wrapped_calls.count(BLOCK_ORIGIN(gimple_block(stmt))))
        gimple_set_block(stmt, BLOCK_SUPERCONTEXT(gimple_block(stmt)));
    }
}

} // namespace csspgo
