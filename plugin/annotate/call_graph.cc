#include "plugin/annotate/call_graph.h"

#include "plugin/annotate/legality.h"
#include "plugin/annotate/limits.h"
#include "plugin/probes/function.h"

namespace csspgo {
namespace {

/* As with a small member of a class template that is instantiated here and extern elsewhere: it is
   output though every caller has its body, and GCC inlines so small a leaf at sight. */
bool is_inlined_elsewhere(const graph_function &function) {
  cgraph_node *node = function.node;
  tree decl = node->decl;
  return !in_lto_p && node->forced_by_abi && node->get_comdat_group() &&
         DECL_DECLARED_INLINE_P(decl) && !DECL_UNINLINABLE(decl) && !DECL_VIRTUAL_P(decl) &&
         !node->address_taken && function.calls.empty() && opt_for_fn(decl, flag_early_inlining) &&
         !opt_for_fn(decl, flag_no_inline) &&
         function.own_size <= uint32_t(opt_for_fn(decl, param_early_inlining_insns));
}

/* GCC's summaries know what a call's constants do to its callee, but are made only after a
   compile's plan. */
void estimate_savings(cgraph_edge *call, uint32_t callee_size, core::call_site &site) {
  sreal usual_time;
  const sreal time = do_estimate_edge_time(call, &usual_time);
  site.time_saved = CLAMP((usual_time - time).to_int(), 0, INT32_MAX);
  site.size_saved = MAX(int64_t(callee_size) - do_estimate_edge_size(call), 0);
}

class graph_builder {
public:
  graph_builder(const core::profile *rebased, const core::profile *flat)
      : known(index_by_name(rebased)), whole(index_by_name(flat)) {}

  std::vector<graph_function> run(std::vector<graph_function> candidates) {
    std::vector<graph_function> functions;
    functions.reserve(candidates.size());
    for (graph_function &candidate : candidates)
      if (takes(candidate))
        add_function(functions.emplace_back(std::move(candidate)));
    for (graph_function &function : functions)
      describe(function);
    const auto recursive = find_recursive_functions(rare_calls);
    for (graph_function &function : functions)
      set_growth_limits(function.described, function.node->decl, recursive.count(function.node));
    return functions;
  }

private:
  const core::function *known_function(const core::function *today) const {
    return today ? lookup(known, today->name) : nullptr;
  }

  /* NULL unless FUNCTION is known to have run. */
  const core::context *sum_of(const core::function *function) const {
    const core::function *flat = function ? lookup(whole, function->name) : nullptr;
    return flat ? flat->root : nullptr;
  }

  bool takes(const graph_function &function) const {
    const core::function *record = known_function(core::summary_function(function.summary, 0));
    return record && (DECL_FUNCTION_VERSIONED(function.node->decl) || !named.count(record->name));
  }

  void add_function(graph_function &function) {
    FOR_EACH_ELEMENT (const core::inline_frame, frame, function.summary->frames)
      function.frames.push_back(core::frame_inlined_at(known_function(frame->function),
                                                       frame->parent, frame->callsite.offset));
    const core::function *record = function.frames[0].function;
    core::graph_node &described = function.described;
    described.id = core::function_id(record);
    described.is_version = DECL_FUNCTION_VERSIONED(function.node->decl);
    if (described.is_version) {
      const char *name = linkage_name(function.node->decl);
      described.id = XXH3_64bits_withSeed(name, strlen(name), described.id);
      return;
    }
    of_node[function.node] = named[record->name] = &function;
    if (!DECL_EXTERNAL(function.node->decl))
      id_named[record->name] = described.id;
  }

  void describe(graph_function &function) {
    for (uint32_t call = 0; call < function.calls.size(); call++)
      add_sites(function, *core::summary_call_at(function.summary, call), function.calls[call]);
    core::graph_node &described = function.described;
    described.frames = function.frames.data();
    described.frame_count = function.frames.size();
    described.sites = function.sites.data();
    described.site_count = function.sites.size();
    described.branches = &g_array_index(function.summary->branches, core::branch_probe, 0);
    described.branch_count = function.summary->branches->len;
    described.is_inlined_elsewhere = is_inlined_elsewhere(function);
    described.size = function.own_size + function.part_size;
    described.stack_size = function.summary->traits.stack_size;
    described.is_removable =
        !function.has_other_callers &&
        (function.node->can_remove_if_no_direct_calls_p() || DECL_EXTERNAL(function.node->decl));
  }

  /* CALLEE is what the call names, and ENTRY what a promoted call compares its pointer with. */
  void add_site(graph_function &caller, const core::summary_call &call, cgraph_node *callee,
                const char *target = nullptr, cgraph_node *entry = nullptr) {
    core::call_site site = {};
    site.frame = call.frame;
    site.probe = call.probe;
    site.target = target;
    if (const graph_function *to =
            callee ? lookup(of_node, callee->ultimate_alias_target()) : nullptr) {
      const known_call both = {caller.node, callee, caller.summary->traits, to->summary->traits,
                               call.traits};
      const bool has_thunk = entry && entry->ultimate_alias_target()->thunk;
      site.callee_id = to->described.id;
      site.may_be_dropped = call.traits.may_be_dropped;
      site.constant_arguments = call.traits.constant_arguments;
      site.inline_obstacle = has_thunk ? "the call goes through a thunk" : inline_obstacle(both);
      site.may_specialize = !has_thunk && may_specialize(both);
    } else if (callee && !callee->definition) {
      /* An asm label can name a function of this unit without GCC's knowing. */
      site.callee_id = lookup(id_named, linkage_name(callee->decl));
      site.inline_obstacle = "the callee is declared under another name";
    }
    caller.sites.push_back(site);
    caller.entries.push_back(entry);
  }

  void add_sites(graph_function &caller, const core::summary_call &call, const call_edges &edges) {
    caller.first_site.push_back(caller.sites.size());
    constexpr uint64_t rare_divisor = 32;
    const core::function *own = caller.frames[call.frame].function;
    const core::context *sum = sum_of(own);
    const uint64_t calls = sum ? core::context_count(sum, core::probe_location(call.probe)) : 0;
    if (own && (!sum || calls <= sum->head / rare_divisor))
      rare_calls.insert(edges.call);
    if (edges.call && !edges.call->callee)
      add_target_sites(caller, call, edges, sum);
    add_site(caller, call, edges.call ? edges.call->callee : nullptr);
    if (core::call_site &site = caller.sites.back();
        in_lto_p && calls && site.callee_id && site.constant_arguments && !site.inline_obstacle)
      estimate_savings(edges.call, of_node[edges.call->callee->ultimate_alias_target()]->own_size,
                       site);
  }

  void add_target_sites(graph_function &caller, const core::summary_call &call,
                        const call_edges &edges, const core::context *sum) {
    std::unordered_set<const graph_function *> tested;
    for (const cgraph_edge *direct : edges.promoted)
      if (const graph_function *to = lookup(of_node, direct->callee->function_symbol());
          to && tested.insert(to).second) {
        add_site(caller, call, to->node, to->frames[0].function->name, direct->callee);
        caller.sites.back().is_tested = true;
      }
    uint32_t count = 0;
    const core::call_target *targets =
        sum ? core::context_targets_at(sum, core::probe_location(call.probe), &count) : nullptr;
    for (uint32_t i = 0; i < count; i++) {
      const graph_function *to = lookup(named, targets[i].callee);
      if (!to || tested.count(to))
        continue;
      const known_call both = {caller.node, to->node, caller.summary->traits, to->summary->traits,
                               call.traits};
      if (cgraph_node *entry = promotion_target(both, edges.call))
        add_site(caller, call, to->node, targets[i].callee, entry);
    }
  }

  const function_index known, whole;
  std::unordered_set<const cgraph_edge *> rare_calls;
  std::unordered_map<const cgraph_node *, const graph_function *> of_node;
  std::unordered_map<const char *, const graph_function *> named;
  std::unordered_map<std::string_view, uint64_t> id_named;
};

} // namespace

function_index index_by_name(const core::profile *profile) {
  function_index index;
  g_autoptr(GPtrArray) functions = core::sorted_functions(profile->functions);
  FOR_EACH_POINTER (const core::function, record, functions)
    index[record->name] = record;
  return index;
}

function_graph::function_graph(std::vector<graph_function> candidates, const core::profile *rebased,
                               const core::profile *flat)
    : functions(graph_builder(rebased, flat).run(std::move(candidates))), by_uid(functions.size()) {
  std::vector<core::graph_node *> nodes;
  for (graph_function &function : functions)
    nodes.push_back(&function.described);
  graph = core::call_graph_new(nodes.data(), nodes.size());
  for (const graph_function &function : functions)
    by_uid[function.described.uid] = &function;
}

} // namespace csspgo
