#include "plugin/instrument/flow.h"

#include "plugin/common/passes.h"
#include "plugin/instrument/markers.h"
#include "plugin/instrument/tail_calls.h"

namespace csspgo {
namespace {

bool replaces_process(tree builtin) {
  switch (DECL_FUNCTION_CODE(builtin)) {
  case BUILT_IN_FORK:
  case BUILT_IN_EXECL:
  case BUILT_IN_EXECLE:
  case BUILT_IN_EXECLP:
  case BUILT_IN_EXECV:
  case BUILT_IN_EXECVE:
  case BUILT_IN_EXECVP:
    return true;
  default:
    return false;
  }
}

bool function_always_returns(const cgraph_node *node, const returning_functions &returning) {
  const function_scope scope(node->decl);
  basic_block bb;
  FOR_EACH_BB_FN (bb, cfun)
    for (gimple_stmt_iterator at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
      if (!always_returns(gsi_stmt(at), returning) &&
          !gimple_call_builtin_p(gsi_stmt(at), BUILT_IN_UNREACHABLE))
        return false;
  return true;
}

bool may_switch(const gimple *stmt) {
  return is_gimple_call(stmt) ? !(gimple_call_flags(stmt) & (ECF_NORETURN | ECF_CONST | ECF_PURE))
                              : gimple_code(stmt) == GIMPLE_ASM;
}

/* No counter may follow a tail call.  So it is taken to return, and the arcs after it are the first
   on the spanning tree. */
constexpr uint64_t after_tail_call = UINT64_MAX;

class graph_builder {
public:
  explicit graph_builder(const returning_functions &returning)
      : returning(returning), blocks(last_basic_block_for_fn(cfun)) {}

  flow_graph build() {
    std::vector<int> order(n_basic_blocks_for_fn(cfun));
    order.resize(pre_and_rev_post_order_compute(nullptr, order.data(), false));
    for (int index : order)
      note_tail_call(BASIC_BLOCK_FOR_FN(cfun, index));
    for (int index : order)
      add_block(BASIC_BLOCK_FOR_FN(cfun, index));
    add_edges(ENTRY_BLOCK_PTR_FOR_FN(cfun));
    for (int index : order)
      add_edges(BASIC_BLOCK_FOR_FN(cfun, index));
    return std::move(graph);
  }

private:
  struct block_state {
    uint32_t in = 0, out = 0;
    const gimple *tail_call = nullptr;
    bool follows_tail_call = false;
  };

  const returning_functions &returning;
  std::vector<block_state> blocks;
  flow_graph graph;

  static uint64_t cost(profile_count count, basic_block bb) {
    constexpr int precision = 1 << 16;
    const profile_count entry = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    if (!count.initialized_p() || !entry.nonzero_p())
      return uint64_t(precision) * (1 + bb_loop_depth(bb));
    return std::min(count.to_sreal_scale(entry).to_double() * precision, 1e18);
  }

  void note_tail_call(basic_block bb) {
    const tail_call found = find_tail_call(bb);
    if (!found.call || stmt_ends_bb_p(found.call))
      return;
    blocks[bb->index].tail_call = found.call;
    for (edge e : found.path)
      blocks[e->dest->index].follows_tail_call = true;
  }

  void add_arc(uint32_t from, uint32_t to, uint64_t price, code_place place) {
    graph.arcs.push_back({from, to, price, false, NO_INDEX});
    graph.places.push_back(place);
  }

  static bool all_splittable(vec<edge, va_gc> *edges) {
    return std::all_of(begin(edges), end(edges), is_splittable);
  }

  void add_block(basic_block bb) {
    block_state &state = blocks[bb->index];
    const uint64_t price = state.follows_tail_call ? after_tail_call : cost(bb->count, bb);
    gimple_stmt_iterator at = gsi_start_nondebug_after_labels_bb(bb);
    const bool starts_twice = !gsi_end_p(at) && is_second_entry(gsi_stmt(at));
    state.in = all_splittable(bb->preds) && !starts_twice ? graph.vertex_count++ : 0;
    bool is_open = !starts_twice;
    if (is_open)
      add_arc(state.in, 0, price, {gsi_stmt(at), nullptr, bb});
    for (; !gsi_end_p(at); gsi_next_nondebug(&at)) {
      gimple *stmt = gsi_stmt(at);
      if (!is_open && !is_second_entry(stmt))
        add_arc(0, 0, price, {stmt, nullptr, bb});
      if (is_marker(stmt)) {
        graph.markers.emplace_back(stmt, graph.arcs.size() - 1);
        graph.arcs.back().is_wanted = true;
      }
      is_open = stmt == state.tail_call || always_returns(stmt, returning);
      if (!is_open && may_switch(stmt))
        graph.switches.push_back(stmt);
      if (gimple_code(stmt) == GIMPLE_RETURN && !state.tail_call && !state.follows_tail_call)
        graph.exits.push_back({stmt, nullptr, bb});
    }
    if (is_open && EDGE_COUNT(bb->succs) && all_splittable(bb->succs) &&
        EDGE_SUCC(bb, 0)->dest->index != EXIT_BLOCK)
      state.out = graph.arcs.back().to = graph.vertex_count++;
  }

  void add_edges(basic_block bb) {
    const block_state &source = blocks[bb->index];
    const bool is_tail = source.tail_call || source.follows_tail_call;
    for (edge e : bb->succs) {
      if (!is_splittable(e) || e->dest->index == EXIT_BLOCK)
        continue;
      const block_state &target = blocks[e->dest->index];
      /* Splitting an edge costs a jump.  Other things being equal, count in a block. */
      const uint64_t price = cost(e->count(), bb);
      add_arc(source.out, target.in,
              is_tail ? after_tail_call : price + 1 + (EDGE_CRITICAL_P(e) ? price / 2 : 0),
              {nullptr, e, nullptr});
      if (target.follows_tail_call && !is_tail)
        graph.exits.push_back({nullptr, e, nullptr});
    }
  }
};

} // namespace

bool always_returns(gimple *stmt, const returning_functions &returning) {
  if (stmt_could_throw_p(cfun, stmt))
    return false;
  if (const gasm *assembly = dyn_cast<gasm *>(stmt))
    return !gimple_asm_volatile_p(assembly) || !*gimple_asm_string(assembly);
  if (!is_gimple_call(stmt))
    return true;
  const int flags = gimple_call_flags(stmt);
  if ((flags & ECF_NORETURN) || is_second_entry(stmt))
    return false;
  if (gimple_call_internal_p(stmt) ||
      ((flags & (ECF_CONST | ECF_PURE)) && !(flags & ECF_LOOPING_CONST_OR_PURE)))
    return true;
  tree callee = gimple_call_fndecl(stmt);
  if (callee && fndecl_built_in_p(callee))
    return !fndecl_built_in_p(callee, BUILT_IN_NORMAL) || !replaces_process(callee);
  cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;
  availability available = AVAIL_NOT_AVAILABLE;
  return node && returning.count(node->ultimate_alias_target(&available)) &&
         available >= AVAIL_AVAILABLE;
}

returning_functions find_returning_functions() {
  std::vector<cgraph_node *> callers_first(symtab->cgraph_count);
  callers_first.resize(ipa_reverse_postorder(callers_first.data()));
  returning_functions returning;
  for (auto at = callers_first.rbegin(); at != callers_first.rend(); ++at)
    if ((*at)->has_gimple_body_p() && gimple_in_ssa_p(DECL_STRUCT_FUNCTION((*at)->decl)) &&
        function_always_returns(*at, returning))
      returning.insert(*at);
  return returning;
}

flow_graph build_flow_graph(const returning_functions &returning) {
  return graph_builder(returning).build();
}

} // namespace csspgo
