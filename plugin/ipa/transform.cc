/* A context is inlined by giving it a clone of its own that GCC must then inline.  So GCC's inliner
   keeps the call graph, debug information and -flto right. */
#include "plugin/ipa/transform.h"

#include "plugin/annotate/annotate.h"
#include "plugin/annotate/legality.h"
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

/* The calls of a function before the plan; those left to its base; and of them, those without an
   obstacle. */
struct call_counts {
  uint32_t before, left, free;
  bool has_clones;
};

class transformer {
public:
  transformer(const statement_tags &tags, const unit_graph &unit, const core::inline_plan &plan,
              core::profile_source source)
      : tags(tags), unit(unit), plan(plan), source(source) {}

  void run(GHashTable *left_alone) {
    /* Every clone is made before any body changes. */
    for (const scanned_function &scanned : unit.functions)
      if (const core::clone &base = *plan.bases[scanned.described.uid];
          !base.is_dead && !g_hash_table_contains(left_alone, scanned.frames[0].function->name))
        make_nodes(base, scanned.node);
    count_calls();
    keep_obstacles();
    for (const core::clone *clone : clones)
      if (clone->entries > 0)
        transform(*clone);
    for (const core::clone *clone : clones)
      if (clone->entries <= 0)
        mark_unexecuted(nodes[clone], is_new_copy(*clone));

    std::unordered_set<const cgraph_node *> to_inline;
    for (const core::clone *clone : clones)
      if (clone->caller && clone->caller->calls[clone->site].choice == core::CHOICE_INLINE)
        to_inline.insert(nodes[clone]);
    rank_functions(to_inline);
  }

private:
  void make_nodes(const core::clone &clone, cgraph_node *node) {
    if (!opt_for_fn(node->decl, optimize))
      return;
    nodes[&clone] = node;
    clones.push_back(&clone);
    for (uint32_t i = 0; i < clone.node->site_count; i++)
      if (const core::clone *callee = clone.calls[i].callee)
        make_nodes(*callee, clone_for(unit[callee->node].node, clone.calls[i].choice));
  }

  void count_calls() {
    for (const scanned_function &scanned : unit.functions)
      for (const core::call_site &site : scanned.sites)
        calls_of[site.callee].before += site.target ? 2 : 1; /* GCC would not have known of it. */
    for (const core::clone *clone : clones)
      for (uint32_t i = 0; i < clone->node->site_count; i++) {
        const core::call_site &site = clone->node->sites[i];
        calls_of[site.callee].has_clones |= clone->calls[i].callee != nullptr;
        calls_of[site.callee].left += !clone->calls[i].callee;
        calls_of[site.callee].free += !clone->calls[i].callee && !site.inline_obstacle;
      }
  }

  /* Clones may leave a static function only a call that has an obstacle, and GCC would inline that.
   */
  void keep_obstacles() {
    for (const core::clone *clone : clones)
      if (const call_counts &calls = calls_of[clone->node];
          clone->caller && clone->node->is_removable && calls.left && !calls.free)
        DECL_UNINLINABLE(unit[clone->node].node->decl) = true;
  }

  /* Whether GCC gets to see CLONE from one call alone, as it would not without the plan.  It
     inlines a static function into its only caller anyway, warnings and all. */
  bool is_new_copy(const core::clone &clone) {
    const call_counts &calls = calls_of[clone.node];
    if (!clone.caller)
      return clone.node->is_removable && calls.has_clones && calls.left == 1;
    return !clone.node->is_removable || calls.before > 1 || is_new_copy(*clone.caller);
  }

  void transform(const core::clone &clone) {
    const scanned_function &scanned = unit[clone.node];
    const function_scope scope(nodes[&clone]->decl);
    annotate_function(tags, scanned, clone, source);

    std::vector<std::pair<gcall *, uint32_t>> calls;
    basic_block bb;
    FOR_EACH_BB_FN (bb, cfun)
      for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
        if (auto *call = dyn_cast<gcall *>(gsi_stmt(at)))
          if (const tagged_statement *found = scanned.find(cfun, call))
            calls.emplace_back(call, found->site);

    free_dominance_info(CDI_DOMINATORS);
    free_dominance_info(CDI_POST_DOMINATORS);
    for (const auto &[call, site] : calls)
      if (!gimple_call_fndecl(call))
        promote(clone, call, site);
      else if (!scanned.sites[site].target)
        redirect(clone, call, site);

    if (is_new_copy(clone))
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
    const core::clone *callee = clone.calls[site].callee;
    if (callee) {
      gimple_call_set_fndecl(call, nodes[callee]->decl);
      update_stmt(call);
    }
    const core::graph_node *node = clone.node->sites[site].callee;
    if (node && is_new_copy(callee ? *callee : *plan.bases[node->uid]))
      inlined_calls.push_back(call);
  }

  /* Test for each promoted target, the likeliest first, and call it directly. */
  void promote(const core::clone &clone, gcall *call, uint32_t site) {
    const scanned_function &scanned = unit[clone.node];
    std::vector<std::pair<gcov_type, uint32_t>> chosen;
    for (; scanned.sites[site].target; site++)
      if (clone.calls[site].is_promoted)
        chosen.emplace_back(round_count(core::clone_site_count(&clone, site)), site);
    std::sort(chosen.rbegin(), chosen.rend());

    gcov_type left = round_count(core::clone_site_count(&clone, site));
    std::vector<const char *> promoted;
    for (const auto &[count, index] : chosen) {
      cgraph_node *target = unit[scanned.sites[index].callee].node;
      cgraph_node *entry = promotion_target(scanned.node, call, target);
      if (!entry || left <= 0)
        continue;
      /* Never make the indirect call cold: which function comes is what varies most with input. */
      const gcov_type taken = MIN(count, left - 1);
      gcall *direct =
          gimple_ic(call, entry, profile_probability::probability_in_gcov_type(taken, left));
      left -= taken;
      promoted.push_back(scanned.sites[index].target);
      explain_promotion(clone, index, call);
      redirect(clone, direct, index);
    }
    if (flag_generate_lto)
      leave_targets_for_link_time(call, clone.frames[scanned.sites[site].frame],
                                  scanned.sites[site].probe, promoted, left);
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
  const unit_graph &unit;
  const core::inline_plan &plan;
  const core::profile_source source;
  std::vector<const core::clone *> clones;
  std::unordered_map<const core::graph_node *, call_counts> calls_of;
  std::vector<gcall *> inlined_calls; /* Of new copies, in the function being transformed. */
  std::unordered_map<const core::clone *, cgraph_node *> nodes;
};

} // namespace

void carry_out(const statement_tags &tags, const unit_graph &unit, const core::inline_plan &plan,
               core::profile_source source, GHashTable *left_alone) {
  transformer(tags, unit, plan, source).run(left_alone);
}

} // namespace csspgo
