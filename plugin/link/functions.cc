#include "plugin/link/functions.h"

#include "plugin/annotate/annotate.h"
#include "plugin/common/passes.h"

namespace csspgo {
namespace {

std::unordered_map<int, cgraph_node *> nodes_with_bodies() {
  std::unordered_map<int, cgraph_node *> nodes;
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
    nodes[node->get_uid()] = node;
  return nodes;
}

/* GCC has just promoted what the compile left for a link without the plugin. */
void drop_speculation(cgraph_node *node) {
  for (cgraph_edge *call = node->indirect_calls; call; call = call->next_callee)
    while (call->speculative)
      cgraph_edge::resolve_speculation(call->first_speculative_call_target());
}

/* Units may compile one inline function each with its own options, as for another processor. */
bool have_same_options(const cgraph_node *a, const cgraph_node *b) {
  return DECL_FUNCTION_SPECIFIC_TARGET(a->decl) == DECL_FUNCTION_SPECIFIC_TARGET(b->decl) &&
         DECL_FUNCTION_SPECIFIC_OPTIMIZATION(a->decl) ==
             DECL_FUNCTION_SPECIFIC_OPTIMIZATION(b->decl);
}

uint32_t hot_size(const linked_function &function, const core::clone &base,
                  core::profile_source source) {
  const auto &[summary, head, part, part_block] = function;
  const body_counts counts = infer_counts(*head.body, *summary, base, base.entries, source);
  const uint32_t size = core::body_hot_size(head.body.get(), counts.data(), base.entries);
  const uint64_t entries = part.node ? counts[part_block] : 0;
  if (!is_mostly_whole(counts[0], entries))
    return size;
  const body_counts of_part = infer_counts(*part.body, *summary, base, entries, source);
  return size + core::body_hot_size(part.body.get(), of_part.data(), base.entries);
}

bool read_body(linked_body &code, cgraph_node *node, const core::unit_summary *unit, uint32_t index,
               const core::inline_summary *summary, GError **error) {
  code.node = node;
  code.body.reset(core::unit_summary_get_body(unit, index, summary, error));
  if (!code.body)
    return false;
  FOR_EACH_ELEMENT (core::body_call, call, code.body->calls)
    code.by_statement[call->statement] = call;
  return true;
}

} // namespace

std::vector<linked_functions::streamed_body>
linked_functions::list_bodies(core::body_role role) const {
  std::vector<streamed_body> bodies;
  for (uint32_t i = 0; i < units.summaries->len; i++) {
    const auto *unit = static_cast<const core::unit_summary *>(units.summaries->pdata[i]);
    for (uint32_t index = 0; index < unit->labels->len; index++) {
      streamed_body body = {unit, index, units.node_uids[i][index], nullptr};
      if (body.label().role != role || !live.count(body.node_uid))
        continue;
      body.function = core::program_function(
          &program, unit->unit, core::unit_summary_function(unit, body.label().summary));
      if (body.function)
        bodies.push_back(body);
    }
  }
  return bodies;
}

/* COPIES are of one function, bases first. */
void linked_functions::keep_one_of(const std::vector<streamed_body> &copies) {
  const auto can_go = [this](const streamed_body &copy) {
    return copy.label().role == core::BODY_CLONE ||
           live[copy.node_uid]->can_remove_if_no_direct_calls_p();
  };
  /* A unit's plan may have kept a copy from being inlined, for reasons that were its own. */
  const auto found = std::find_if(copies.begin(), copies.end(), [&](const streamed_body &copy) {
    return !can_go(copy) || !DECL_UNINLINABLE(live[copy.node_uid]->decl);
  });
  const streamed_body &head = heads.emplace_back(found == copies.end() ? copies[0] : *found);
  cgraph_node *kept = live[head.node_uid];
  if (head.label().role == core::BODY_CLONE)
    DECL_DISREGARD_INLINE_LIMITS(kept->decl) = false;
  drop_speculation(kept);
  for (const streamed_body &copy : copies)
    if (cgraph_node *node = live[copy.node_uid];
        node != kept && can_go(copy) && have_same_options(node, kept))
      while (node->callers)
        node->callers->redirect_callee(kept);
}

linked_functions::linked_functions(const linked_units &units, core::program &program)
    : units(units), program(program), live(nodes_with_bodies()) {
  std::vector<const core::function *> order;
  std::unordered_map<const core::function *, std::vector<streamed_body>> copies;
  for (const core::body_role role : {core::BODY_BASE, core::BODY_CLONE})
    for (const streamed_body &body : list_bodies(role)) {
      if (copies[body.function].empty())
        order.push_back(body.function);
      copies[body.function].push_back(body);
    }
  for (const core::function *function : order)
    keep_one_of(copies[function]);
  for (const streamed_body &part : list_bodies(core::BODY_PART)) {
    drop_speculation(live[part.node_uid]);
    parts.emplace(part.node_uid, part);
  }
  symtab->remove_unreachable_nodes(nullptr);
  live = nodes_with_bodies();
}

bool linked_functions::read_function(const streamed_body &head, GError **error) {
  linked_function &function = functions.emplace_back();
  function.summary.reset(
      core::unit_summary_get(head.unit, head.label().summary, units.names, error));
  core::inline_summary *summary = function.summary.get();
  if (!summary ||
      !read_body(function.head, live[head.node_uid], head.unit, head.index, summary, error))
    return false;
  for (const cgraph_edge *edge = function.head.node->callees; edge; edge = edge->next_callee) {
    const auto part = parts.find(edge->callee->get_uid());
    const core::body_call *call = function.head.call_of(edge);
    if (part == parts.end() || !call || part->second.unit != head.unit ||
        part->second.label().summary != head.label().summary)
      continue;
    function.part_block = call->block;
    if (!read_body(function.part, edge->callee, head.unit, part->second.index, summary, error))
      return false;
  }
  FOR_EACH_ELEMENT (core::inline_frame, frame, summary->frames)
    frame->function = core::program_function(&program, head.unit->unit, frame->function);
  return true;
}

bool linked_functions::read_bodies(const function_index &known, GError **error) {
  for (const streamed_body &head : heads)
    if (live.count(head.node_uid) && known.count(head.function->name) &&
        !read_function(head, error))
      return false;
  for (const linked_function &function : functions)
    for (const linked_body *code : {&function.head, &function.part})
      if (code->node)
        of_node[code->node] = &function;
  return true;
}

void linked_functions::add_edges(const linked_body &code, graph_function &function) const {
  visit_calls(code.node, [&](cgraph_edge *edge) {
    core::body_call *call = code.call_of(edge);
    if (!call || call->call == NO_INDEX)
      return;
    if (!call->is_promoted || !edge->callee) {
      function.calls[call->call].call = edge;
      return;
    }
    function.calls[call->call].promoted.push_back(edge);
    if (const linked_function *target = lookup(of_node, edge->callee->function_symbol()))
      call->target = core::summary_function(target->summary.get(), 0)->name;
  });
}

bool linked_functions::has_other_callers(cgraph_node *node) const {
  const auto is_called_from_outside = [](cgraph_node *name, void *self) {
    for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
      if (!static_cast<const linked_functions *>(self)->of_node.count(call->caller))
        return true;
    return false;
  };
  return node->call_for_symbol_and_aliases(is_called_from_outside,
                                           const_cast<linked_functions *>(this), true);
}

std::vector<graph_function> linked_functions::for_graph() const {
  std::vector<graph_function> described;
  for (const linked_function &linked : functions) {
    const auto &[summary, head, part, part_block] = linked;
    const auto measure = [&linked](const core::clone &base, core::profile_source source) {
      return hot_size(linked, base, source);
    };
    graph_function &function = described.emplace_back(graph_function{
        head.node, summary.get(), core::body_size(head.body.get()),
        std::vector<call_edges>(summary->calls->len), measure, has_other_callers(head.node)});
    add_edges(head, function);
    if (part.node)
      add_edges(part, function);
    if (part.node && is_mostly_whole(times_run(head.node->count), times_run(part.node->count)))
      function.part_size = core::body_size(part.body.get());
  }
  return described;
}

} // namespace csspgo
