#include "plugin/annotate/limits.h"

namespace csspgo {

std::unordered_set<const cgraph_node *>
find_recursive_functions(const std::unordered_set<const cgraph_edge *> &rare_calls) {
  static const std::unordered_set<const cgraph_edge *> *ignored; /* GCC's callback takes no data. */
  ignored = &rare_calls;
  const auto is_ignored = [](cgraph_edge *call) { return ignored->count(call) > 0; };
  std::unordered_set<const cgraph_node *> recursive;
  std::vector<cgraph_node *> components(symtab->cgraph_count);
  components.resize(ipa_reduced_postorder(components.data(), true, is_ignored));
  for (cgraph_node *first : components) {
    vec<cgraph_node *> members = ipa_get_nodes_in_cycle(first);
    for (cgraph_node *node : members) {
      bool is_in_cycle = members.length() > 1 || (node->indirect_calls && node->address_taken);
      for (cgraph_edge *call = node->callees; call; call = call->next_callee)
        is_in_cycle |= call->recursive_p();
      if (is_in_cycle)
        recursive.insert(node);
    }
    members.release();
  }
  ipa_free_postorder_info();
  return recursive;
}

/* As caller_growth_limits in ipa-inline.cc, which GCC skips for a call that it is told to inline.
 */
void set_growth_limits(core::graph_node &described, tree decl, bool is_recursive) {
  const uint64_t size = described.size, stack = described.stack_size;
  described.size_limit = MAX(size + size * opt_for_fn(decl, param_large_function_growth) / 100,
                             uint64_t(opt_for_fn(decl, param_large_function_insns)));
  /* The planner has its own limit on size, so GCC's holds only if the user has asked for it. */
  if (!global_options_set.x_param_large_function_growth &&
      !global_options_set.x_param_large_function_insns)
    described.size_limit = UINT64_MAX;
  described.stack_limit = MAX(stack + stack * opt_for_fn(decl, param_stack_frame_growth) / 100,
                              uint64_t(opt_for_fn(decl, param_large_stack_frame)));

  /* The estimate leaves out spills, so keep well away from a size that is warned of. */
  const uint64_t warned_of = MIN(uint64_t(warn_frame_larger_than_size), uint64_t(warn_stack_usage));
  described.host_stack_limit = warned_of / 4;
  /* A frame is on the stack once for each level of a recursion, and a callee's only once.  So let
     it at most double, counting the registers that it saves and, by its size, spills. */
  const uint64_t registers = 64 + size / 8;
  if (is_recursive)
    described.host_stack_limit = MIN(described.host_stack_limit, 2 * stack + registers);
}

} // namespace csspgo
