/* A tag is a value histogram, because GCC copies those with their statements and otherwise leaves
   them alone.  A call also gets a lexical scope of its own: the inliner hangs the callee's scopes
   under it, which tells which call an inlined statement came through. */
#include "plugin/annotate/tags.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

/* A kind that no pass looks for. */
constexpr hist_type tag_kind = HIST_TYPE_AVERAGE;
enum { tag_counter, owner_counter, tag_counters };

histogram_value find_tag(function *fun, gimple *stmt) {
  const enum gimple_code code = gimple_code(stmt);
  if (code != GIMPLE_CALL && code != GIMPLE_COND && code != GIMPLE_SWITCH && code != GIMPLE_GOTO &&
      code != GIMPLE_ASM)
    return nullptr;
  return gimple_histogram_value_of_type(fun, stmt, tag_kind);
}

void attach_tag(function *fun, gimple *stmt, uint32_t tag) {
  /* Without a scope, nothing would tell where it was inlined. */
  if (!gimple_block(stmt) && !is_gimple_call(stmt))
    gimple_set_block(stmt, DECL_INITIAL(fun->decl));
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

unsigned inline_early(function *fun) {
  const auto_timevar as_gcc_own(TV_EARLY_INLINING);
  return early_inliner(fun);
}

} // namespace

statement_tags::statement_tags() {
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

void statement_tags::copy_tag(function *fun, gimple *from, gimple *to) {
  attach_tag(fun, to, tag_of(fun, from));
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

void statement_tags::tag_function(uint32_t index, const described_function &described) {
  tree decl = described.node->decl;
  function *fun = DECL_STRUCT_FUNCTION(decl);
  const core::shape *shape = described.record->shape;
  function_by_uid[DECL_UID(decl)] = index;
  functions.push_back({described.record, DECL_UID(DECL_ORIGIN(decl))});

  for (uint32_t block = 0; block < shape->block_count; block++) {
    const core::shape_block &own = shape->blocks[block];
    for (uint32_t call = own.first_call; call < own.first_call + own.call_count; call++) {
      const uint32_t tag = add_origin({index, block, call}, NO_INDEX);
      attach_tag(fun, described.calls[call], tag);
      wrap_call(described.calls[call], tag);
    }
    gimple *branch = own.edge_count > 1 ? last_branch(described.blocks[block]) : nullptr;
    if (!branch)
      continue;
    const uint32_t tag = add_origin({index, block, NO_INDEX}, NO_INDEX);
    attach_tag(fun, branch, tag);
    if (!is_a<gcond *>(branch))
      branches[tag].edges = saved_edges(fun, branch);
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

uint32_t statement_tags::innermost(uint32_t tag) const {
  while (origins[tag].inner != NO_INDEX)
    tag = origins[tag].inner;
  return tag;
}

/* OTHER, as inlined through the same calls as TAG. */
uint32_t statement_tags::beside(uint32_t tag, uint32_t other) {
  const origin call = origins[tag];
  return call.inner == NO_INDEX ? other : add_origin(call.place, beside(call.inner, other));
}

const saved_edges &statement_tags::saved_edges_of(uint32_t tag) const {
  static const saved_edges of_condition;
  const auto found = branches.find(innermost(tag));
  return found == branches.end() ? of_condition : found->second.edges;
}

const std::vector<flow_sum> &statement_tags::rewritten_flows(uint32_t tag) const {
  return branches.find(innermost(tag))->second.flows;
}

uint32_t statement_tags::own_tag(function *fun, gimple *stmt) const {
  const uint32_t tag = tag_of(fun, stmt);
  return tag != NO_INDEX && origins[tag].place.function == function_of(fun->decl) ? tag : NO_INDEX;
}

uint32_t statement_tags::tag_that_counts(function *fun, basic_block bb) {
  if (bb->index == ENTRY_BLOCK)
    return add_origin({function_of(fun->decl), 0, NO_INDEX}, NO_INDEX);
  for (auto at = gsi_last_bb(bb); !gsi_end_p(at); gsi_prev(&at))
    if (is_gimple_call(gsi_stmt(at)) && own_tag(fun, gsi_stmt(at)) != NO_INDEX)
      return tag_of(fun, gsi_stmt(at));
  return NO_INDEX;
}

std::vector<flow_sum> statement_tags::flows_by_saved_edge(uint32_t tag) {
  const source_place place = origins[innermost(tag)].place;
  std::vector<flow_sum> flows;
  if (place.block == NO_INDEX) {
    flows = rewritten_flows(tag);
    for (flow_sum &flow : flows)
      for (flow_term &term : flow)
        term.tag = beside(tag, term.tag);
    return flows;
  }
  const core::shape_block &block = record(place.function)->shape->blocks[place.block];
  for (uint32_t i = 0; i < block.edge_count; i++)
    flows.push_back({{tag, block.first_edge + i, 1}});
  return flows;
}

std::vector<flow_sum> statement_tags::flows_of(gimple *branch, uint32_t tag,
                                               const std::vector<uint32_t> &taken) {
  if (taken.empty())
    return {};
  const std::vector<flow_sum> saved_flows = flows_by_saved_edge(tag);
  std::vector<flow_sum> flows(EDGE_COUNT(gimple_bb(branch)->succs));
  for (uint32_t saved = 0; saved < saved_flows.size(); saved++)
    flows[taken[saved]].insert(flows[taken[saved]].end(), saved_flows[saved].begin(),
                               saved_flows[saved].end());
  return flows;
}

std::vector<flow_sum> statement_tags::flows_of(function *fun, gimple *branch) {
  const uint32_t tag = own_tag(fun, branch);
  if (tag == NO_INDEX)
    return {};
  return flows_of(branch, tag, saved_edges_of(tag).successors(fun, branch));
}

void statement_tags::retag(function *fun, gimple *branch, std::vector<flow_sum> flows) {
  if (histogram_value holder = find_tag(fun, branch))
    gimple_remove_histogram_value(fun, branch, holder);
  if (flows.empty())
    return;
  const uint32_t tag = add_origin({function_of(fun->decl), NO_INDEX, NO_INDEX}, NO_INDEX);
  attach_tag(fun, branch, tag);
  branches[tag] = {saved_edges(fun, branch), std::move(flows)};
}

/* Give the function's shape the probabilities that GCC has just guessed, where a branch still
   stands for one of the shape's. */
void statement_tags::note_guesses(function *fun) {
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun) {
    gimple *branch = last_branch(bb);
    const uint32_t own = branch ? own_tag(fun, branch) : NO_INDEX;
    if (own == NO_INDEX || origins[own].inner != NO_INDEX)
      continue;
    const std::vector<flow_sum> flows = flows_of(fun, branch);
    const auto starts_alike = [&flows](const flow_sum &flow) {
      return flow.empty() || flows[0].empty() || flow[0].tag == flows[0][0].tag;
    };
    if (!std::all_of(flows.begin(), flows.end(), starts_alike))
      continue;
    core::shape_edge *edges = record(origins[own].place.function)->shape->edges;
    for (uint32_t i = 0; i < flows.size(); i++) {
      const profile_probability guess = EDGE_SUCC(bb, i)->probability;
      for (const flow_term &term : flows[i])
        if (guess.initialized_p() && term.tag == flows[i][0].tag && term.edge != NO_INDEX &&
            term.weight == 1 && origins[term.tag].inner == NO_INDEX)
          edges[term.edge].guess = float(guess.to_reg_br_prob_base()) / REG_BR_PROB_BASE;
    }
  }
}

void statement_tags::unwrap(function *fun) const {
  visit_statements(fun, [this](gimple *stmt) {
    while (gimple_block(stmt) && wrapped_calls.count(BLOCK_ORIGIN(gimple_block(stmt))))
      gimple_set_block(stmt, BLOCK_SUPERCONTEXT(gimple_block(stmt)));
  });
}

void statement_tags::strip(function *fun) {
  visit_statements(fun, [fun](gimple *stmt) {
    /* A call that was folded into an assignment has passed its tag on. */
    while (histogram_value holder = gimple_histogram_value_of_type(fun, stmt, tag_kind))
      gimple_remove_histogram_value(fun, stmt, holder);
  });
}

} // namespace csspgo
