#include "plugin/link/functions.h"

#include "plugin/annotate/annotate.h"
#include "plugin/common/passes.h"
#include "plugin/link/bodies.h"

namespace csspgo {
namespace {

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

bool read_body(linked_body &code, cgraph_node *node, const streamed_body &streamed,
               const core::inline_summary *summary, GError **error) {
  code.node = node;
  code.body.reset(core::unit_summary_get_body(streamed.unit, streamed.index, summary, error));
  if (!code.body)
    return false;
  FOR_EACH_ELEMENT (core::body_call, call, code.body->calls)
    code.by_statement[call->statement] = call;
  return true;
}

bool read_function(linked_function &function, const kept_function &kept, GStringChunk *names,
                   GError **error) {
  function.summary.reset(
      core::unit_summary_get(kept.head->unit, kept.head->label().summary, names, error));
  const core::inline_summary *summary = function.summary.get();
  if (!summary || !read_body(function.head, kept.node, *kept.head, summary, error))
    return false;
  const core::body_call *call = kept.part ? function.head.call_of(kept.call_of_part) : nullptr;
  if (!call)
    return true;
  function.part_block = call->block;
  return read_body(function.part, kept.call_of_part->callee, *kept.part, summary, error);
}

bool is_called_by_running_code(cgraph_node *name, void *) {
  for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
    if (call->count.ipa().nonzero_p())
      return true;
  return false;
}

/* Whether its compile found that it never runs, and so did those of its callers. */
bool was_compiled_as_unexecuted(cgraph_node *node) {
  return node->count.ipa().initialized_p() && !node->count.ipa().nonzero_p() &&
         !node->call_for_symbol_and_aliases(is_called_by_running_code, nullptr, true);
}

void add_function_of(core::context *context, void *set) {
  g_hash_table_add(static_cast<GHashTable *>(set), context->function);
}

} // namespace

bool linked_functions::read(const linked_units &units, core::program &program,
                            core::profile *rebased, GError **error) {
  const function_index known = index_by_name(rebased);
  g_autoptr(GHashTable) needed = g_hash_table_new(nullptr, nullptr);
  core::profile_walk_unordered(rebased, add_function_of, needed);
  for (const kept_function &kept : keep_one_body_each(units, program)) {
    const core::function *record = lookup(known, kept.function->name);
    if (!record)
      continue;
    linked_function &function = functions.emplace_back();
    if (!read_function(function, kept, units.names, error))
      return false;
    if (!g_hash_table_contains(needed, record) && was_compiled_as_unexecuted(kept.node)) {
      unexecuted.insert({function.head.node, function.part.node});
      unexecuted_size += core::body_size(function.head.body.get());
      functions.pop_back();
      continue;
    }
    FOR_EACH_ELEMENT (core::inline_frame, frame, function.summary->frames) {
      const core::function *today =
          core::program_function(&program, kept.head->unit->unit, frame->function);
      frame->function = today ? lookup(known, today->name) : nullptr;
    }
  }
  for (const linked_function &function : functions) {
    for (const linked_body *code : {&function.head, &function.part})
      if (code->node)
        of_node[code->node] = &function;
    FOR_EACH_ELEMENT (const core::inline_frame, frame, function.summary->frames)
      g_hash_table_add(needed, const_cast<core::function *>(frame->function));
  }
  core::profile_keep_functions(rebased, needed);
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

void linked_functions::count_other_callers(graph_function &function) const {
  std::vector<cgraph_node *> names = {function.node};
  for (size_t i = 0; i < names.size(); i++) {
    for (const cgraph_edge *call = names[i]->callers; call; call = call->next_caller)
      if (unexecuted.count(call->caller))
        function.described.unexecuted_calls++;
      else
        function.has_other_callers |= !of_node.count(call->caller);
    ipa_ref *alias;
    FOR_EACH_ALIAS (names[i], alias)
      names.push_back(as_a<cgraph_node *>(alias->referring));
  }
}

std::vector<graph_function> linked_functions::for_graph() const {
  std::vector<graph_function> described;
  described.reserve(functions.size());
  for (const linked_function &linked : functions) {
    const auto &[summary, head, part, part_block] = linked;
    const auto measure = [&linked](const core::clone &base, core::profile_source source) {
      return hot_size(linked, base, source);
    };
    graph_function &function = described.emplace_back(
        graph_function{head.node, summary.get(), core::body_size(head.body.get()),
                       std::vector<call_edges>(summary->calls->len), measure});
    count_other_callers(function);
    add_edges(head, function);
    if (part.node)
      add_edges(part, function);
    if (part.node && is_mostly_whole(times_run(head.node->count), times_run(part.node->count)))
      function.part_size = core::body_size(part.body.get());
  }
  return described;
}

} // namespace csspgo
