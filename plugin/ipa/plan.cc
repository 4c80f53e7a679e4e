#include "plugin/ipa/plan.h"

namespace core {
extern "C" {
#include "profile/inline/guessed.h"
}
} // namespace core

namespace csspgo {
namespace {

void tell_gcc_the_summary(const core::summary &summary, uint64_t hot) {
  profile_info = XCNEW(gcov_summary);
  profile_info->runs = 1;
  profile_info->sum_max = core::round_count(summary.max_block_count);
  if (!global_options_set.x_param_hot_bb_count_fraction)
    set_hot_bb_threshold(core::round_count(hot));
}

} // namespace

plan::plan(std::vector<graph_function> candidates, const matched_profile &profile,
           const options &chosen, uint64_t unexecuted_size)
    : functions(std::move(candidates), profile.match.rebased, profile.flat),
      source(profile.match.rebased->source),
      hot(core::hot_threshold(&profile.summary, &chosen.params)),
      choices(core::inline_plan_new(&functions.graph, profile.match.rebased, profile.flat,
                                    profile.aliases)) {
  tell_gcc_the_summary(profile.summary, hot);
  functions.graph.unexecuted_size = unexecuted_size;
  measure_hot_code();
  const context_use contexts = chosen.contexts;
  core::plan_inlining(choices.get(), &profile.summary, &chosen.params,
                      contexts == context_use::on || contexts == context_use::average);
  if (contexts == context_use::average || contexts == context_use::off)
    core::plan_distribute(choices.get(), false);

  g_autoptr(GHashTable) guessed = core::functions_guessed_cool(profile.flat, profile.match.records,
                                                               profile.match.unsampled, hot);
  std::vector<const core::clone *> uncalled;
  for (const graph_function &function : functions.functions) {
    const core::clone &base = *choices->bases[function.described.uid];
    /* At the link, a function may have counts of its unit's making, which these must replace. */
    const bool keeps_guesses = g_hash_table_contains(guessed, function.frames[0].function->name) &&
                               !(in_lto_p && function.node->count.ipa_p());
    if (keeps_guesses || !opt_for_fn(function.node->decl, optimize))
      continue;
    if (!base.is_dead)
      add_clones(base);
    else if (!in_lto_p && base.entries > 0)
      uncalled.push_back(&base);
  }
  count_calls();
  /* GCC keeps the possible targets of virtual calls, and may yet inline or output one. */
  for (const core::clone *base : uncalled)
    if (!lookup(calls_of, base->node).has_clones)
      add_clones(*base);
}

void plan::measure_hot_code() {
  core::plan_distribute(choices.get(), true);
  for (graph_function &function : functions.functions)
    if (const core::clone &base = *choices->bases[function.described.uid]; base.entries >= hot)
      function.described.rare_size =
          core::count_subtract(function.described.size, function.hot_size(base, source));
}

void plan::add_clones(const core::clone &clone) {
  clones.push_back(&clone);
  for (uint32_t i = 0; i < clone.node->site_count; i++)
    if (clone.calls[i].callee)
      add_clones(*clone.calls[i].callee);
}

void plan::count_calls() {
  for (const graph_function &function : functions.functions) {
    for (const core::call_site &site : function.sites)
      calls_of[site.callee].before += site.target ? 2 : 1; /* GCC would not have known of it. */
    /* Nothing is known of these calls, so each may have an obstacle. */
    calls_of[&function.described].before += function.described.unexecuted_calls;
    calls_of[&function.described].left += function.described.unexecuted_calls;
  }
  for (const core::clone *clone : clones)
    for (uint32_t i = 0; i < clone->node->site_count; i++) {
      const core::call_site &site = clone->node->sites[i];
      calls_of[site.callee].has_clones |= clone->calls[i].callee != nullptr;
      calls_of[site.callee].left += !clone->calls[i].callee;
      calls_of[site.callee].free += !clone->calls[i].callee && !site.inline_obstacle;
    }
}

bool plan::is_new_copy(const core::clone &clone) const {
  const call_counts calls = lookup(calls_of, clone.node);
  if (!clone.caller)
    return clone.node->is_removable && calls.has_clones && calls.left == 1;
  return !clone.node->is_removable || calls.before > 1 || is_new_copy(*clone.caller);
}

bool plan::calls_new_copy(const core::clone &clone, uint32_t site) const {
  const core::graph_node *node = clone.node->sites[site].callee;
  const core::clone *callee = clone.calls[site].callee;
  return node && is_new_copy(callee ? *callee : *choices->bases[node->uid]);
}

bool plan::must_not_be_inlined(const core::graph_node *node) const {
  const call_counts calls = lookup(calls_of, node);
  return calls.has_clones && node->is_removable && calls.left && !calls.free;
}

plan::promotions plan::promotions_at(const core::clone &clone, uint32_t first_site) {
  promotions found = {{}, first_site, 0};
  for (uint32_t &site = found.indirect_site; clone.node->sites[site].target; site++)
    if (clone.calls[site].is_promoted)
      found.targets.emplace_back(core::round_count(core::clone_site_count(&clone, site)), site);
  std::sort(found.targets.rbegin(), found.targets.rend());
  found.all = core::round_count(core::clone_site_count(&clone, found.indirect_site));
  return found;
}

} // namespace csspgo
