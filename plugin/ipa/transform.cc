/* A context is inlined by giving it a clone of its own that GCC must then inline.  So GCC's inliner
   keeps the call graph, debug information and -flto right. */
#include "plugin/ipa/transform.h"

#include "plugin/annotate/annotate.h"
#include "plugin/common/passes.h"
#include "plugin/ipa/explain.h"
#include "plugin/ipa/link_time.h"
#include "plugin/ipa/order.h"
#include "plugin/ipa/warnings.h"

namespace csspgo {
namespace {

cgraph_node *clone_for(cgraph_node *original, core::call_choice choice) {
  cgraph_node *clone =
      original->create_version_clone_with_body(vNULL, nullptr, nullptr, nullptr, nullptr, "ctx");
  tree decl = clone->decl;
  /* Folding identical code would merge the contexts again. */
  DECL_ATTRIBUTES(decl) = tree_cons(get_identifier("no_icf"), NULL_TREE, DECL_ATTRIBUTES(decl));
  DECL_DISREGARD_INLINE_LIMITS(decl) = choice == core::CHOICE_INLINE;
  /* It has one caller, and GCC inlines such a function whatever the plan has against that. */
  DECL_UNINLINABLE(decl) = choice != core::CHOICE_INLINE;
  DECL_PRESERVE_P(decl) = false;
  return clone;
}

class transformer {
public:
  transformer(const statement_tags &tags, const plan &chosen, scanned_index &scanned)
      : tags(tags), chosen(chosen), scanned(scanned) {}

  void run() {
    /* Every clone is made before any body changes. */
    std::unordered_set<const cgraph_node *> to_inline;
    for (const core::clone *clone : chosen.clones) {
      cgraph_node *original = chosen.functions[clone->node].node;
      cgraph_node *node =
          clone->caller ? clone_for(original, clone->caller->calls[clone->site].choice) : original;
      nodes[clone] = node;
      scanned[DECL_UID(node->decl)] = lookup(scanned, DECL_UID(original->decl));
      if (is_inlined(*clone))
        to_inline.insert(node);
    }
    for (const graph_function &function : chosen.functions.functions)
      if (chosen.must_not_be_inlined(&function.described))
        DECL_UNINLINABLE(function.node->decl) = true;
    for (const core::clone *clone : chosen.clones)
      if (clone->entries > 0)
        transform(*clone);
    for (const core::clone *clone : chosen.clones)
      if (clone->entries <= 0)
        mark_unexecuted(nodes[clone], chosen.is_new_copy(*clone));
    rank_functions(to_inline);
  }

private:
  void transform(const core::clone &clone) {
    const function_scope scope(nodes[&clone]->decl);
    const scanned_function &own = *scanned[DECL_UID(cfun->decl)];
    annotate_body(
        infer_counts(*describe_body(tags, own), *own.summary, clone, clone.entries, chosen.source),
        chosen.source);
    annotate_node();

    std::vector<std::pair<gcall *, uint32_t>> calls;
    visit_statements(cfun, [&](gimple *stmt) {
      if (const tagged_statement *found = is_gimple_call(stmt) ? own.find(cfun, stmt) : nullptr)
        calls.emplace_back(as_a<gcall *>(stmt),
                           chosen.functions[clone.node].first_site[found->call]);
    });

    free_dominance_info(CDI_DOMINATORS);
    free_dominance_info(CDI_POST_DOMINATORS);
    for (const auto &[call, site] : calls)
      if (!gimple_call_fndecl(call))
        promote(clone, call, site);
      else if (!clone.node->sites[site].target)
        redirect(clone, call, site);

    if (chosen.is_new_copy(clone))
      silence_clone();
    else
      silence_uses(inlined_calls);
    inlined_calls.clear();
    if (need_ssa_update_p(cfun))
      cleanup_tree_cfg(TODO_update_ssa);
    cgraph_edge::rebuild_edges();
  }

  void redirect(const core::clone &clone, gcall *call, uint32_t site) {
    explain_call(clone, site, call);
    if (const core::clone *callee = clone.calls[site].callee) {
      gimple_call_set_fndecl(call, nodes[callee]->decl);
      update_stmt(call);
    }
    if (chosen.calls_new_copy(clone, site))
      inlined_calls.push_back(call);
  }

  /* Test for each promoted target, the likeliest first, and call it directly. */
  void promote(const core::clone &clone, gcall *call, uint32_t first_site) {
    const graph_function &function = chosen.functions[clone.node];
    auto [targets, indirect_site, left] = plan::promotions_at(clone, first_site);
    std::vector<const char *> promoted;
    for (const auto &[count, site] : targets) {
      if (!left)
        break;
      /* Never make the indirect call cold: which function comes is what varies most with input. */
      const gcov_type taken = MIN(count, left - 1);
      gcall *direct = gimple_ic(call, function.entries[site],
                                profile_probability::probability_in_gcov_type(taken, left));
      statement_tags::copy_tag(cfun, call, direct);
      left -= taken;
      promoted.push_back(function.sites[site].target);
      explain_promotion(clone, site, call);
      redirect(clone, direct, site);
    }
    const core::call_site &indirect = function.sites[indirect_site];
    if (flag_generate_lto)
      leave_targets_for_link_time(call, clone.frames[indirect.frame], indirect.probe, promoted,
                                  left);
  }

  /* A function without entries is cold, unless running code calls it after all. */
  static void mark_unexecuted(cgraph_node *node, bool is_new_copy) {
    const function_scope scope(node->decl);
    if (is_new_copy)
      silence_clone();
    const auto is_called = [](cgraph_node *name, void *) {
      for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
        if (call->count.ipa().nonzero_p())
          return true;
      return false;
    };
    if (flag_profile_partial_training ||
        node->call_for_symbol_and_aliases(is_called, nullptr, true))
      return;
    annotate_unexecuted_function();
    cgraph_edge::rebuild_edges();
  }

  const statement_tags &tags;
  const plan &chosen;
  scanned_index &scanned;
  std::vector<gcall *> inlined_calls; /* Of new copies, in the function being transformed. */
  std::unordered_map<const core::clone *, cgraph_node *> nodes;
};

} // namespace

void carry_out(const statement_tags &tags, const plan &chosen, scanned_index &scanned) {
  transformer(tags, chosen, scanned).run();
}

} // namespace csspgo
