#include "plugin/link/bodies.h"

namespace csspgo {
namespace {

using nodes_by_uid = std::unordered_map<int, cgraph_node *>;
using body_list = std::vector<const streamed_body *>;

nodes_by_uid nodes_with_bodies() {
  nodes_by_uid nodes;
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

/* COPIES are of one function, bases first. */
const streamed_body *keep_one_of(const body_list &copies, const nodes_by_uid &live) {
  const auto can_go = [&](const streamed_body *copy) {
    return copy->label().role == core::BODY_CLONE ||
           live.at(copy->node_uid)->can_remove_if_no_direct_calls_p();
  };
  /* A unit's plan may have kept a copy from being inlined, for reasons that were its own. */
  const auto found = std::find_if(copies.begin(), copies.end(), [&](const streamed_body *copy) {
    return !can_go(copy) || !DECL_UNINLINABLE(live.at(copy->node_uid)->decl);
  });
  const streamed_body *head = found == copies.end() ? copies[0] : *found;
  cgraph_node *kept = live.at(head->node_uid);
  if (head->label().role == core::BODY_CLONE)
    DECL_DISREGARD_INLINE_LIMITS(kept->decl) = false;
  drop_speculation(kept);
  for (const streamed_body *copy : copies)
    if (cgraph_node *node = live.at(copy->node_uid);
        node != kept && can_go(copy) && have_same_options(node, kept))
      while (node->callers)
        node->callers->redirect_callee(kept);
  return head;
}

void find_part(kept_function &kept, const std::unordered_map<int, const streamed_body *> &parts) {
  for (cgraph_edge *call = kept.node->callees; call; call = call->next_callee)
    if (const streamed_body *part = lookup(parts, call->callee->get_uid());
        part && part->unit == kept.head->unit &&
        part->label().summary == kept.head->label().summary) {
      kept.part = part;
      kept.call_of_part = call;
    }
}

} // namespace

std::vector<kept_function> keep_one_body_each(const linked_units &units, core::program &program) {
  nodes_by_uid live = nodes_with_bodies();
  std::vector<kept_function> functions;
  std::unordered_map<const core::function *, body_list> copies;
  std::unordered_map<int, const streamed_body *> parts;
  for (const core::body_role role : {core::BODY_BASE, core::BODY_CLONE, core::BODY_PART})
    for (const streamed_body &body : units.bodies) {
      const core::function *function =
          body.label().role == role && live.count(body.node_uid)
              ? core::program_function(&program, body.unit->unit, body.unit_function())
              : nullptr;
      if (function && role == core::BODY_PART) {
        drop_speculation(live[body.node_uid]);
        parts.emplace(body.node_uid, &body);
      } else if (function) {
        if (copies[function].empty())
          functions.push_back({function, nullptr, nullptr, nullptr, nullptr});
        copies[function].push_back(&body);
      }
    }
  for (kept_function &kept : functions)
    kept.head = keep_one_of(copies[kept.function], live);

  symtab->remove_unreachable_nodes(nullptr);
  live = nodes_with_bodies();
  std::vector<kept_function> reachable;
  for (kept_function &kept : functions)
    if ((kept.node = lookup(live, kept.head->node_uid))) {
      find_part(kept, parts);
      reachable.push_back(kept);
    }
  return reachable;
}

} // namespace csspgo
