#include "plugin/link/function_order.h"

#include "plugin/common/passes.h"
#include "plugin/ipa/order.h"

namespace csspgo {

void function_order::add_code(cgraph_node *node, const core::body &body,
                              const body_counts &counts) {
  if (counts.empty())
    return;
  index_of[node] = nodes.size();
  nodes.push_back(node);
  core::layout_function &own = code.emplace_back();
  for (uint32_t i = 0; i < body.blocks->len; i++)
    if (counts[i]) {
      const uint32_t size = g_array_index(body.blocks, core::body_block, i).size;
      own.work += double(counts[i]) * size;
      own.size += size;
    }
}

void function_order::move_code(const cgraph_node *node, const cgraph_node *host) {
  if (!index_of.count(node) || !index_of.count(host))
    return;
  const core::layout_function moved = std::exchange(code[index_of[node]], {});
  core::layout_function &whole = code[index_of[node] = index_of[host]];
  whole.work += moved.work;
  whole.size += moved.size;
}

void function_order::rank(bool by_calls) const {
  if (!by_calls) {
    for (cgraph_node *node : nodes)
      node->tp_first_run = heat_rank(code[index_of.at(node)].work);
    return;
  }
  g_autoptr(GArray) functions = g_array_new(false, false, sizeof(core::layout_function));
  g_autoptr(GArray) calls = g_array_new(false, false, sizeof(core::layout_call));
  g_array_append_vals(functions, code.data(), code.size());
  for (const cgraph_node *node : nodes)
    for (const cgraph_edge *edge = node->callees; edge; edge = edge->next_callee)
      if (const auto callee = index_of.find(edge->callee->ultimate_alias_target());
          callee != index_of.end()) {
        const core::layout_call call = {index_of.at(node), callee->second,
                                        double(times_run(edge->count))};
        g_array_append_val(calls, call);
      }
  g_autoptr(GArray) order = core::call_chains_order(functions, calls);
  int place = 0;
  FOR_EACH_ELEMENT (const uint32_t, index, order)
    nodes[*index]->tp_first_run = ++place;
}

} // namespace csspgo
