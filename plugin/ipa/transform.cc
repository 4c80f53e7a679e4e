/* A context is inlined by giving it a clone of its own that GCC must then inline.  So GCC's inliner
   keeps the call graph, debug information and -flto right. */
#include "plugin/ipa/transform.h"

#include "plugin/annotate/annotate.h"
#include "plugin/common/passes.h"
#include "plugin/ipa/explain.h"
#include "plugin/ipa/legality.h"
#include "plugin/ipa/link_time.h"
#include "plugin/ipa/order.h"

namespace csspgo {
namespace {

cgraph_node *clone_for(cgraph_node *original, core::call_choice choice) {
  cgraph_node *clone =
      original->create_version_clone_with_body(vNULL, nullptr, nullptr, nullptr, nullptr, "ctx");
  tree decl = clone->decl;
  /* Folding identical code would merge the contexts again. */
  DECL_ATTRIBUTES(decl) = tree_cons(get_identifier("no_icf"), NULL_TREE, DECL_ATTRIBUTES(decl));
  DECL_DISREGARD_INLINE_LIMITS(decl) = choice == core::CHOICE_INLINE;
  DECL_PRESERVE_P(decl) = false;
  return clone;
}

class transformer {
public:
  transformer(const statement_tags &tags, const unit_bodies &bodies, const core::copies &plan,
              core::profile_source source)
      : tags(tags), bodies(bodies), plan(plan), source(source) {}

  void run(GHashTable *left_alone) {
    /* Every clone is made before any body changes. */
    for (uint32_t i = 0; i < plan.body_count; i++)
      if (!plan.bases[i]->is_dead &&
          !g_hash_table_contains(left_alone, plan.bodies[i].frames[0].function->name))
        make_nodes(*plan.bases[i], bodies.scanned[i].node);
    for (const core::copy *copy : copies)
      if (copy->entries > 0)
        transform(*copy);
    for (const core::copy *copy : copies)
      if (copy->entries <= 0)
        mark_unexecuted(nodes[copy]);

    std::unordered_set<const cgraph_node *> to_inline;
    for (const core::copy *copy : copies)
      if (copy->caller && copy->caller->calls[copy->site].choice == core::CHOICE_INLINE)
        to_inline.insert(nodes[copy]);
    rank_functions(to_inline);
  }

private:
  void make_nodes(const core::copy &copy, cgraph_node *node) {
    if (!opt_for_fn(node->decl, optimize))
      return;
    nodes[&copy] = node;
    copies.push_back(&copy);
    for (uint32_t i = 0; i < plan.bodies[copy.body].site_count; i++)
      if (const core::copy *callee = copy.calls[i].callee)
        make_nodes(*callee, clone_for(bodies.scanned[callee->body].node, copy.calls[i].choice));
  }

  void transform(const core::copy &copy) {
    const scanned_body &body = bodies.scanned[copy.body];
    const function_scope scope(nodes[&copy]->decl);
    annotate_function(tags, body, copy, source);

    std::vector<std::pair<gcall *, uint32_t>> calls;
    basic_block bb;
    FOR_EACH_BB_FN (bb, cfun)
      for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
        if (auto *call = dyn_cast<gcall *>(gsi_stmt(at)))
          if (const anchor *found = body.find(cfun, call))
            calls.emplace_back(call, found->site);

    free_dominance_info(CDI_DOMINATORS);
    free_dominance_info(CDI_POST_DOMINATORS);
    for (const auto &[call, site] : calls)
      if (!gimple_call_fndecl(call))
        promote(copy, call, site);
      else if (!body.sites[site].target)
        redirect(copy, call, site);

    if (need_ssa_update_p(cfun))
      cleanup_tree_cfg(TODO_update_ssa);
    cgraph_edge::rebuild_edges();
  }

  void redirect(const core::copy &copy, gcall *call, uint32_t site) {
    explain_call(plan, copy, site, call);
    if (const core::copy *callee = copy.calls[site].callee) {
      gimple_call_set_fndecl(call, nodes[callee]->decl);
      update_stmt(call);
    }
  }

  /* Test for each promoted target, the likeliest first, and call it directly. */
  void promote(const core::copy &copy, gcall *call, uint32_t site) {
    const scanned_body &body = bodies.scanned[copy.body];
    std::vector<std::pair<gcov_type, uint32_t>> chosen;
    for (; body.sites[site].target; site++)
      if (copy.calls[site].is_promoted)
        chosen.emplace_back(round_count(core::copy_site_count(&plan, &copy, site)), site);
    std::sort(chosen.rbegin(), chosen.rend());

    gcov_type left = round_count(core::copy_site_count(&plan, &copy, site));
    std::vector<const char *> promoted;
    for (const auto &[count, index] : chosen) {
      cgraph_node *target = bodies.scanned[body.sites[index].callee].node;
      cgraph_node *entry = promotion_target(body.node, call, target);
      if (!entry || left <= 0)
        continue;
      /* Never make the indirect call cold: which function comes is what varies most with input. */
      const gcov_type taken = MIN(count, left - 1);
      gcall *direct =
          gimple_ic(call, entry, profile_probability::probability_in_gcov_type(taken, left));
      left -= taken;
      promoted.push_back(body.sites[index].target);
      explain_promotion(plan, copy, index, call);
      redirect(copy, direct, index);
    }
    if (flag_generate_lto)
      leave_targets_for_link_time(call, copy.frames[body.sites[site].frame], body.sites[site].probe,
                                  promoted, left);
  }

  /* A function without entries is cold, unless running code calls it after all. */
  static void mark_unexecuted(cgraph_node *node) {
    const auto is_called = [](cgraph_node *name, void *) {
      for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
        if (call->count.ipa().nonzero_p())
          return true;
      return false;
    };
    if (flag_profile_partial_training ||
        node->call_for_symbol_and_aliases(is_called, nullptr, true))
      return;
    const function_scope scope(node->decl);
    annotate_unexecuted_function();
    cgraph_edge::rebuild_edges();
  }

  const statement_tags &tags;
  const unit_bodies &bodies;
  const core::copies &plan;
  const core::profile_source source;
  std::vector<const core::copy *> copies;
  std::unordered_map<const core::copy *, cgraph_node *> nodes;
};

} // namespace

void carry_out(const statement_tags &tags, const unit_bodies &bodies, const core::copies &plan,
               core::profile_source source, GHashTable *left_alone) {
  transformer(tags, bodies, plan, source).run(left_alone);
}

} // namespace csspgo
