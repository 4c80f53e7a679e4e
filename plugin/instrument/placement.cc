#include "plugin/instrument/placement.h"

#include "plugin/instrument/markers.h"
#include "plugin/instrument/tail_calls.h"

namespace csspgo {
namespace {

constexpr core::call_probe no_site = {NO_INDEX, NO_INDEX};

/* What a call marker at STMT stands for now: the next call or marker in a straight line. */
gimple *marked_statement(gimple *stmt) {
  gimple_stmt_iterator at = gsi_for_stmt(stmt);
  for (gsi_next(&at);; at = gsi_start_bb(single_succ(at.bb))) {
    for (; !gsi_end_p(at); gsi_next(&at))
      if (is_marker(gsi_stmt(at)) || is_call_site(gsi_stmt(at)))
        return gsi_stmt(at);
    if (!single_succ_p(at.bb) || !single_pred_p(single_succ(at.bb)) ||
        single_succ(at.bb)->index == EXIT_BLOCK)
      return nullptr;
  }
}

/* Of the library's functions, a program commonly replaces only the allocator. */
bool may_reach_counters(const gcall *call) {
  tree callee = gimple_call_fndecl(call);
  const int flags = gimple_call_flags(call);
  if (!callee || !fndecl_built_in_p(callee, BUILT_IN_NORMAL) || !DECL_EXTERNAL(callee))
    return !is_second_entry(call);
  return (flags & (ECF_MALLOC | ECF_NORETURN)) || fndecl_built_in_p(callee, BUILT_IN_FREE) ||
         fndecl_built_in_p(callee, BUILT_IN_REALLOC);
}

bool may_be_called_back(const cgraph_node *node) {
  tree decl = node->decl;
  return !DECL_VIRTUAL_P(decl) &&
         (node->address_taken || runs_at_load_or_unload(decl) ||
          (TREE_PUBLIC(decl) && !DECL_COMDAT(decl) && TREE_CODE(TREE_TYPE(decl)) != METHOD_TYPE));
}

class map_builder {
public:
  map_builder(placed_function &placed, const std::vector<core::function *> &records,
              core::profile *description)
      : placed(placed), map(placed.map), records(records), description(description) {}

  /* Markers come in an order in which a frame's caller is known before it. */
  void add_marker(gimple *stmt, uint32_t value) {
    const marker read = read_marker(stmt);
    if (read.kind == marker_kind::entry)
      add_frame(stmt, records[read.id]);
    const auto frame = frames.find(read.entry);
    if (frame == frames.end())
      return;
    core::mapped_probe probe = {frame->second, value, read.kind == marker_kind::entry ? 1 : read.id,
                                read.kind == marker_kind::edge, nullptr};
    if (read.kind == marker_kind::call)
      probe.callee = add_call(marked_statement(stmt), {probe.frame, probe.id});
    g_array_append_val(map->probes, probe);
  }

private:
  placed_function &placed;
  core::counter_map *const map;
  const std::vector<core::function *> &records;
  core::profile *const description;
  /* Both by entry marker. */
  std::unordered_map<const gimple *, uint32_t> frames;
  std::unordered_map<const gimple *, core::call_probe> callers;

  void add_frame(const gimple *entry, const core::function *function) {
    const auto caller = callers.find(entry);
    const core::call_probe call = caller == callers.end() ? no_site : caller->second;
    const core::inline_frame frame = core::frame_inlined_at(function, call.frame, call.probe);
    frames[entry] = map->frames->len;
    g_array_append_val(map->frames, frame);
  }

  /* Returns the callee's name, if early passes have left it known. */
  const char *add_call(gimple *stmt, core::call_probe site) {
    if (!stmt)
      return nullptr;
    if (is_marker(stmt)) {
      const marker next = read_marker(stmt);
      if (next.kind != marker_kind::entry)
        return nullptr;
      callers[stmt] = site;
      return records[next.id]->name;
    }
    gcall *call = as_a<gcall *>(stmt);
    if (may_reach_counters(call)) {
      placed.slots.push_back(call);
      g_array_append_val(map->slots, site);
    }
    tree callee = gimple_call_fndecl(call);
    return callee ? core::profile_intern(description, linkage_name(callee)) : nullptr;
  }
};

} // namespace

placed_function place_function(cgraph_node *node, const std::vector<core::function *> &records,
                               const returning_functions &returning, core::profile *description) {
  placed_function placed = {node, nullptr, {}, {}, {}, {}, {}};
  flow_graph graph = build_flow_graph(returning);
  if (graph.markers.empty())
    return placed;

  placed.map = core::counter_map_new();
  core::place_counters(placed.map, graph.arcs.data(), graph.arcs.size(), graph.vertex_count);
  placed.promoted = choose_promoted_counters(graph, placed.map->counters->len);
  std::vector<uint32_t> promoted_arcs;
  for (const promoted_counter &promoted : placed.promoted)
    promoted_arcs.push_back(promoted.arc);
  core::promote_counters(placed.map, graph.arcs.data(), graph.arcs.size(), promoted_arcs.data(),
                         promoted_arcs.size());
  placed.counters.resize(placed.map->counters->len);
  for (size_t i = 0; i < graph.arcs.size(); i++)
    if (graph.arcs[i].value < placed.counters.size())
      placed.counters[graph.arcs[i].value] = graph.places[i];
  map_builder builder(placed, records, description);
  for (const auto &[stmt, arc] : graph.markers)
    builder.add_marker(stmt, graph.arcs[arc].value);
  if (!placed.slots.empty() && may_be_called_back(node))
    placed.exits = std::move(graph.exits);
  placed.switches = std::move(graph.switches);
  return placed;
}

} // namespace csspgo
