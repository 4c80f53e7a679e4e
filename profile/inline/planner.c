/* The plan grows from the top down, a level a round.  Each round sees the counts that the last one
   led to, drops the clones that no longer pay and adds those that would.  One threshold holds for
   all calls, however deep.  Over its budget, the graph sheds its weakest clones. */
#include "profile/inline/planner.h"

#include "profile/inline/benefit.h"
#include "profile/inline/cycles.h"
#include "profile/inline/targets.h"

/* Each threshold is the lesser of two.  One suits a program whose time is spread thin, the other
   one where a few blocks make up nearly all the counts. */
uint64_t hot_threshold(const struct summary *summary, const struct inline_params *params) {
  const uint64_t least =
      MIN(summary_min_count(summary, params->hot_cutoff), summary->max_block_count / 10000);
  return MAX(least, 2);
}

static double usual_threshold(const struct summary *summary) {
  const double least =
      MIN((double)summary_min_count(summary, 990000) / 10, (double)summary->total_count / 1e6);
  return MAX(least, 0.1);
}

/* The graph's own part of the program's growth, and of the rest as much as it has of the heat.  The
   rest is known only by its probes that ran.  A tiny program fits the caches however it grows. */
static uint64_t budget_of(const struct inline_plan *plan, uint64_t size,
                          const struct summary *summary, const struct inline_params *params) {
  enum { SIZE_PER_PROBE_RUN = 10 };
  const double heat =
      MIN((double)plan->summary.total_count / (double)MAX(summary->total_count, 1), 1);
  const double rest =
      MAX((double)count_subtract(summary->blocks, plan->summary.blocks) * SIZE_PER_PROBE_RUN,
          (double)count_subtract(params->large_unit_size, size));
  const double budget = ((double)size + heat * rest) * percent(params->growth_percent);
  return MAX((uint64_t)budget, params->min_growth);
}

struct candidate {
  struct clone *caller;
  uint32_t site;
  enum call_choice choice;
  double count, benefit;
};

struct planner {
  struct inline_plan *plan;
  const struct inline_params *params;
  double hot;
  double threshold;   /* The least benefit of a clone. */
  double best_shed;   /* A new clone must do better than all that the budget had no room for. */
  uint32_t *callers;  /* By uid: the sites that call its base. */
  uint32_t *clones;   /* By uid: its clones out of line. */
  GArray *candidates; /* struct candidate */
  uint64_t size, first_size, budget;
  bool changed;
};

static bool is_inlined(const struct clone *clone) {
  return clone->caller && clone->caller->calls[clone->site].choice == CHOICE_INLINE;
}

static const struct clone *base_above(const struct clone *clone) {
  while (clone->caller)
    clone = clone->caller;
  return clone;
}

static bool is_output(const struct clone *clone) {
  return !base_above(clone)->is_dead;
}

/* Measuring */

static void measure_clone(struct planner *planner, struct clone *clone) {
  const struct graph_node *node = clone->node;
  planner->size += node->size;
  clone->size = node->size;
  for (uint32_t i = 0; i < node->site_count; i++) {
    struct clone *callee = clone->calls[i].callee;
    if (callee) {
      measure_clone(planner, callee);
      if (is_inlined(callee))
        clone->size += callee->size;
      else
        planner->clones[callee->node->uid]++;
    } else if (node->sites[i].callee) {
      planner->callers[node->sites[i].callee->uid]++;
    }
  }
}

/* Add up the clones that will be output: those that something can still reach. */
static void measure(struct planner *planner) {
  const struct inline_plan *plan = planner->plan;
  planner->size = plan->graph->unexecuted_size;
  for (uint32_t i = 0; i < plan->graph->node_count; i++) {
    planner->callers[i] = plan->graph->nodes[i]->unexecuted_calls;
    planner->clones[i] = 0;
    plan->bases[i]->is_dead = true;
  }
  for (bool found = true; found;) {
    found = false;
    for (uint32_t i = 0; i < plan->graph->node_count; i++)
      if (plan->bases[i]->is_dead &&
          (!plan->graph->nodes[i]->is_removable || planner->callers[i])) {
        plan->bases[i]->is_dead = false;
        found = true;
        measure_clone(planner, plan->bases[i]);
      }
  }
}

/* Dropping */

static void drop(struct planner *planner, struct clone *clone) {
  plan_remove_clone(clone->caller, clone->site);
  planner->changed = true;
}

/* When COUNT calls of NODE are inlined, and its base keeps OTHER_CALLS with OTHER_ENTRIES. */
static enum base_left base_left(const struct graph_node *node, double count, uint32_t other_calls,
                                double other_entries) {
  enum { COLD_DIVISOR = 16 };
  return node->is_removable && !other_calls      ? BASE_GOES
         : other_entries <= count / COLD_DIVISOR ? BASE_TURNS_COLD
                                                 : BASE_STAYS_HOT;
}

static double benefit_of(const struct planner *planner, const struct clone *clone) {
  const struct graph_node *node = clone->node;
  if (!is_inlined(clone))
    return specializing_benefit(planner->params, clone);
  const double now =
      inlining_benefit(planner->params, &clone->caller->node->sites[clone->site], clone->entries,
                       base_left(node, clone->entries, planner->callers[node->uid],
                                 planner->plan->bases[node->uid]->entries));
  /* Only its own count may undo a clone.  What it leaves of the base was a guess, and judging that
     again would make and drop it for ever. */
  return MAX(now, clone->entries * clone->benefit_of_one);
}

static bool still_pays(const struct planner *planner, const struct clone *clone) {
  const struct call_site *site = &clone->caller->node->sites[clone->site];
  if (clone->entries <= 0 || (site->target && !clone->caller->calls[clone->site].is_promoted))
    return false;
  const bool base_would_do = planner->plan->bases[clone->node->uid]->entries <= 0 &&
                             planner->clones[clone->node->uid] == 1;
  return (is_inlined(clone) ? clone->entries >= planner->hot : !base_would_do) &&
         benefit_of(planner, clone) >= planner->threshold;
}

static void drop_unpaying_clones(struct clone *clone, void *data) {
  struct planner *planner = data;
  choose_targets(clone, planner->params, planner->hot);
  for (uint32_t i = 0; i < clone->node->site_count; i++)
    if (clone->calls[i].callee && !still_pays(planner, clone->calls[i].callee))
      drop(planner, clone->calls[i].callee);
}

/* Of the clones inlined into CLONE, the one with the fewest calls for all that it brings along. */
static struct clone *weakest_inlined(const struct planner *planner, const struct clone *clone,
                                     struct clone *weakest) {
  for (uint32_t i = 0; i < clone->node->site_count; i++) {
    struct clone *callee = clone->calls[i].callee;
    if (!callee || !is_inlined(callee))
      continue;
    if (!weakest || callee->entries * weakest->size < weakest->entries * callee->size)
      weakest = callee;
    weakest = weakest_inlined(planner, callee, weakest);
  }
  return weakest;
}

/* Not far above this size, GCC's register allocator gives up its conflict graph. */
enum { HUGE_FUNCTION = 8000 };

/* GCC is slow on a huge function and allocates its registers badly.  Cutting it at its weakest call
   keeps the hot calls below that one inlined, in the callee's base. */
static void cut_huge_function(struct clone *host, void *data) {
  struct planner *planner = data;
  const uint32_t growth = planner->params->max_function_growth;
  const uint64_t most = CLAMP(HUGE_FUNCTION, (uint64_t)host->node->size + growth / 3,
                              (uint64_t)host->node->size + growth);
  const uint64_t limit = MIN(most, host->node->size_limit);
  while (!is_inlined(host) && host->size > limit && is_output(host)) {
    struct clone *weakest = weakest_inlined(planner, host, NULL);
    for (const struct clone *part = weakest; is_inlined(part); part = part->caller)
      part->caller->size -= weakest->size;
    weakest->caller->calls[weakest->site].is_cut = true;
    drop(planner, weakest);
  }
}

/* Adding */

static bool is_on_path(const struct clone *clone, const struct graph_node *node) {
  while (clone && clone->node != node)
    clone = clone->caller;
  return clone != NULL;
}

static bool stack_would_overgrow(const struct clone *clone, const struct graph_node *callee) {
  uint64_t stack = callee->stack_size, limit = 0;
  for (;; clone = clone->caller) {
    stack += clone->node->stack_size;
    limit = MAX(limit, clone->node->stack_limit);
    if (!is_inlined(clone))
      return callee->stack_size && stack > MIN(limit, clone->node->host_stack_limit);
  }
}

static const char *inline_refusal(const struct planner *planner, const struct candidate *call) {
  const struct call_site *site = &call->caller->node->sites[call->site];
  const struct graph_node *callee = site->callee;
  if (site->inline_obstacle)
    return site->inline_obstacle;
  if (is_on_path(call->caller, site->callee))
    return "the call is recursive";
  if (call->benefit < planner->threshold || callee->size > planner->params->max_callee_size)
    return "the callee is too large for how often it is called";
  if (call->benefit <= planner->best_shed)
    return "the budget is spent on better calls";
  if (call->caller->calls[call->site].is_cut)
    return "the caller would grow too much";
  if (stack_would_overgrow(call->caller, callee))
    return "the stack frame would grow too much";
  return NULL;
}

static void consider_call(struct planner *planner, struct clone *clone, uint32_t index) {
  const struct call_site *site = &clone->node->sites[index];
  const struct graph_node *callee = site->callee;
  struct clone_call *call = &clone->calls[index];
  const double count = clone_entries_at(planner->plan, clone, index);
  const bool is_last_call = planner->callers[callee->uid] <= 1;
  const enum base_left left =
      base_left(callee, count, !is_last_call, planner->plan->bases[callee->uid]->entries - count);
  struct candidate candidate = {clone, index, CHOICE_INLINE, count,
                                inlining_benefit(planner->params, site, count, left)};
  const bool is_hot = count >= planner->hot;
  call->refusal = is_hot ? inline_refusal(planner, &candidate) : NULL;
  if (is_hot && !call->refusal) {
    g_array_append_val(planner->candidates, candidate);
    return;
  }
  if (count <= 0 || !site->may_specialize || call->tried_specializing ||
      (is_last_call && callee->is_removable) || is_on_path(clone, site->callee))
    return;
  /* Whether a clone out of line pays shows only once it has its counts. */
  candidate.choice = CHOICE_SPECIALIZE;
  candidate.benefit = 0;
  if (specializing_benefit_bound(planner->params, planner->plan->bases[callee->uid]) >=
      MAX(planner->threshold, planner->best_shed))
    g_array_append_val(planner->candidates, candidate);
}

static void find_candidates(struct clone *clone, void *data) {
  struct planner *planner = data;
  const struct graph_node *node = clone->node;
  if (clone->entries <= 0 || !is_output(clone))
    return;
  for (uint32_t i = 0; i < node->site_count; i++)
    if (node->sites[i].callee && !clone->calls[i].callee &&
        (!node->sites[i].target || clone->calls[i].is_promoted))
      consider_call(planner, clone, i);
}

static int best_first(const void *a, const void *b) {
  return COMPARE(((const struct candidate *)b)->benefit, ((const struct candidate *)a)->benefit);
}

static uint32_t callee_uid(const struct candidate *call) {
  return call->caller->node->sites[call->site].callee->uid;
}

/* Bases that call each other in a cycle could each be inlined into the last, and would take turns
   for ever.  Returns, by uid, the base that must not inline it, or NO_INDEX. */
static uint32_t *break_cycles(const struct planner *planner) {
  const uint32_t count = planner->plan->graph->node_count;
  g_autofree uint32_t *main_callers = g_new(uint32_t, count);
  g_autofree double *most = g_new0(double, count);
  for (uint32_t i = 0; i < count; i++)
    main_callers[i] = NO_INDEX;
  FOR_EACH_ELEMENT (const struct candidate, call, planner->candidates)
    if (call->count > most[callee_uid(call)]) {
      most[callee_uid(call)] = call->count;
      main_callers[callee_uid(call)] = base_above(call->caller)->node->uid;
    }
  return least_of_each_cycle(main_callers, count);
}

/* Copies that turn out needless may overdraw the budget for a round, but only so far. */
static void add_clones(struct planner *planner) {
  g_array_set_size(planner->candidates, 0);
  plan_walk(planner->plan, find_candidates, planner);
  g_array_sort(planner->candidates, best_first);
  g_autofree uint32_t *barred = break_cycles(planner);
  uint64_t added = 0;
  FOR_EACH_ELEMENT (const struct candidate, best, planner->candidates) {
    if (barred[callee_uid(best)] == base_above(best->caller)->node->uid)
      continue;
    added += best->caller->node->sites[best->site].callee->size;
    if (added > planner->first_size + 2 * planner->budget)
      return;
    struct clone_call *call = &best->caller->calls[best->site];
    plan_add_clone(planner->plan, best->caller, best->site, best->choice);
    call->tried_specializing |= best->choice == CHOICE_SPECIALIZE;
    call->callee->benefit_of_one = best->benefit / best->count;
    planner->changed = true;
  }
}

static bool is_over_budget(const struct planner *planner) {
  return planner->size > planner->first_size + planner->budget;
}

/* Shedding */

static void list_clone(struct clone *clone, void *data) {
  struct planner *planner = data;
  if (!clone->caller || !is_output(clone))
    return;
  const struct candidate listed = {clone->caller, clone->site,
                                   clone->caller->calls[clone->site].choice, clone->entries,
                                   benefit_of(planner, clone)};
  g_array_append_val(planner->candidates, listed);
}

struct shedding {
  struct planner *planner;
  GHashTable *clones;
};

static void drop_shed_clones(struct clone *clone, void *data) {
  const struct shedding *shedding = data;
  for (uint32_t i = 0; i < clone->node->site_count; i++)
    if (g_hash_table_remove(shedding->clones, clone->calls[i].callee))
      drop(shedding->planner, clone->calls[i].callee);
}

/* Only as many as it takes, so that of clones with equal benefit some stay. */
static void shed_weakest_clones(struct planner *planner) {
  g_array_set_size(planner->candidates, 0);
  plan_walk(planner->plan, list_clone, planner);
  g_array_sort(planner->candidates, best_first);
  g_autoptr(GHashTable) clones = g_hash_table_new(NULL, NULL);
  uint64_t excess = planner->size - planner->first_size - planner->budget;
  for (uint32_t i = planner->candidates->len; i-- && excess;) {
    const struct candidate *weakest = &g_array_index(planner->candidates, struct candidate, i);
    struct clone *clone = weakest->caller->calls[weakest->site].callee;
    g_hash_table_add(clones, clone);
    excess = count_subtract(excess, clone->node->size);
    planner->best_shed = MAX(planner->best_shed, weakest->benefit);
  }
  plan_walk(planner->plan, drop_shed_clones, &(struct shedding){planner, clones});
}

static void run_round(struct planner *planner, bool may_add) {
  planner->changed = false;
  plan_walk(planner->plan, drop_unpaying_clones, planner);
  measure(planner);
  plan_walk(planner->plan, cut_huge_function, planner);
  /* What was just dropped may bring the graph within its budget, and changes the counts. */
  if (is_over_budget(planner) && !planner->changed)
    shed_weakest_clones(planner);
  else if (!is_over_budget(planner) && may_add)
    add_clones(planner);
  if (planner->changed) {
    plan_distribute(planner->plan, true);
    measure(planner);
  }
}

void plan_inlining(struct inline_plan *plan, const struct summary *summary,
                   const struct inline_params *params, bool may_clone) {
  g_autofree uint32_t *callers = g_new0(uint32_t, plan->graph->node_count);
  g_autofree uint32_t *clones = g_new0(uint32_t, plan->graph->node_count);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  struct planner planner = {.plan = plan,
                            .params = params,
                            .hot = (double)hot_threshold(summary, params),
                            .threshold =
                                usual_threshold(summary) * percent(params->threshold_percent),
                            .callers = callers,
                            .clones = clones,
                            .candidates = candidates,
                            .changed = true};
  plan_distribute(plan, true);
  measure(&planner);
  planner.first_size = planner.size;
  planner.budget = budget_of(plan, planner.size, summary, params);
  for (uint32_t round = 0; planner.changed; round++)
    run_round(&planner, may_clone && round < params->max_rounds);
}
