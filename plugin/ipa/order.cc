#include "plugin/ipa/order.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

class work_meter {
public:
  explicit work_meter(const std::unordered_set<const cgraph_node *> &to_inline)
      : to_inline(to_inline) {}

  double blocks_run(const cgraph_node *root) {
    double sum = 0;
    for (std::vector<const cgraph_node *> pending = {root}; !pending.empty();) {
      const cgraph_node *node = pending.back();
      pending.pop_back();
      sum += double(times_run(node->count)) * blocks_per_entry(node);
      for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
        if (!call->inline_failed || to_inline.count(call->callee))
          pending.push_back(call->callee);
    }
    return sum;
  }

private:
  /* GCC's clones share the body of their original until they are output. */
  double blocks_per_entry(const cgraph_node *node) {
    while (node->clone_of)
      node = node->clone_of;
    function *fun = DECL_STRUCT_FUNCTION(node->decl);
    const double entries =
        fun && fun->cfg ? double(times_run(ENTRY_BLOCK_PTR_FOR_FN(fun)->count)) : 0;
    if (entries <= 0)
      return 0;
    const auto [known, is_new] = by_body.try_emplace(fun, 0);
    basic_block bb;
    if (is_new)
      FOR_EACH_BB_FN (bb, fun)
        known->second += double(times_run(bb->count)) / entries;
    return known->second;
  }

  const std::unordered_set<const cgraph_node *> &to_inline;
  std::unordered_map<const function *, double> by_body;
};

} // namespace

int heat_rank(double blocks_run) {
  constexpr int steps_per_doubling = 16, bits = 96;
  return blocks_run > 0 ? 1 + int(steps_per_doubling * (bits - log2(blocks_run + 1))) : 0;
}

void rank_functions(const std::unordered_set<const cgraph_node *> &to_inline) {
  work_meter meter(to_inline);
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION (node)
    if (!node->inlined_to && !to_inline.count(node))
      node->tp_first_run = heat_rank(meter.blocks_run(node));
}

void rank_functions_after_inlining() {
  on_event(PLUGIN_ALL_IPA_PASSES_END, [](void *) {
    if (optimize && !seen_error())
      rank_functions({});
  });
}

} // namespace csspgo
