/* The plan grows from the top down, a level a round.  Each round sees the counts that the last one
   led to, drops the copies that no longer pay and adds those that would.  One bar holds for all
   calls, however deep; it is raised while the unit is over its budget. */
#include "profile/inline/planner.h"

#include "profile/inline/benefit.h"
#include "profile/inline/targets.h"

/* Sizes are in GCC's estimate of instructions.  docs/optimization.md lists these limits. */
enum {
  /* A dropped copy takes all below it along, which must grow again in the base.  Stopping before
     that leaves hot calls out; deep C++ under a tight budget takes over 30 rounds to settle. */
  MAX_ROUNDS = 64,
  MAX_CALLEE_SIZE = 1000,
  MAX_FUNCTION_GROWTH = 2000,
  UNIT_GROWTH_PERCENT = 30,
  FREE_UNIT_GROWTH = 600,
  /* Stack frames grow within bounds like those of GCC's inliner. */
  FREE_STACK_BYTES = 512,
  MAX_STACK_GROWTH = 10,
};

/* Each threshold is the lesser of two.  One suits a program whose time is spread thin, the other
   one where a few blocks make up nearly all the counts. */

uint64_t hot_threshold(const struct summary *summary) {
  const uint64_t least = MIN(summary_min_count(summary, 999000), summary->max_block_count / 10000);
  return MAX(least, 2);
}

static double first_bar(const struct summary *summary) {
  const double least =
      MIN((double)summary_min_count(summary, 990000) / 10, (double)summary->total_count / 1e6);
  return MAX(least, 0.1);
}

struct candidate {
  struct copy *caller;
  uint32_t site;
  enum call_choice choice;
  double worth;
};

struct planner {
  struct copies *copies;
  double hot;
  double bar;         /* The least worth of a copy. */
  uint32_t *callers;  /* By body: the sites that call its base. */
  uint32_t *clones;   /* By body: its copies out of line. */
  GArray *candidates; /* struct candidate */
  uint64_t size, first_size, budget;
  bool changed;
};

static const struct body *body_of(const struct planner *planner, const struct copy *copy) {
  return &planner->copies->bodies[copy->body];
}

static bool is_inlined(const struct copy *copy) {
  return copy->caller && copy->caller->calls[copy->site].choice == CHOICE_INLINE;
}

static bool is_output(const struct copy *copy) {
  while (copy->caller)
    copy = copy->caller;
  return !copy->is_dead;
}

/* Measuring */

static void measure_copy(struct planner *planner, struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  planner->size += body->size;
  copy->size = body->size;
  for (uint32_t i = 0; i < body->site_count; i++) {
    struct copy *callee = copy->calls[i].callee;
    if (callee) {
      measure_copy(planner, callee);
      if (is_inlined(callee))
        copy->size += callee->size;
      else
        planner->clones[callee->body]++;
    } else if (body->sites[i].callee != NO_INDEX) {
      planner->callers[body->sites[i].callee]++;
    }
  }
}

/* Add up the copies that will be output: those that something can still reach. */
static void measure(struct planner *planner) {
  const struct copies *copies = planner->copies;
  planner->size = 0;
  for (uint32_t i = 0; i < copies->body_count; i++) {
    planner->callers[i] = planner->clones[i] = 0;
    copies->bases[i]->is_dead = true;
  }
  for (bool found = true; found;) {
    found = false;
    for (uint32_t i = 0; i < copies->body_count; i++)
      if (copies->bases[i]->is_dead && (!copies->bodies[i].is_removable || planner->callers[i])) {
        copies->bases[i]->is_dead = false;
        found = true;
        measure_copy(planner, copies->bases[i]);
      }
  }
}

/* Dropping */

static void drop(struct planner *planner, struct copy *copy) {
  copies_remove(planner->copies, copy->caller, copy->site);
  planner->changed = true;
}

static bool still_pays(const struct planner *planner, const struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  const struct body_site *site = &body_of(planner, copy->caller)->sites[copy->site];
  if (copy->entries <= 0 || (site->target && !copy->caller->calls[copy->site].is_promoted))
    return false;
  if (!is_inlined(copy)) {
    const bool base_would_do =
        planner->copies->bases[copy->body]->entries <= 0 && planner->clones[copy->body] == 1;
    return !base_would_do && specializing_worth(copy, body) >= planner->bar;
  }
  return copy->entries >= planner->hot &&
         inlining_worth(site, body, copy->entries, !planner->callers[copy->body]) >= planner->bar;
}

static void drop_unpaying_copies(struct copy *copy, void *data) {
  struct planner *planner = data;
  choose_targets(planner->copies, copy, planner->hot);
  for (uint32_t i = 0; i < body_of(planner, copy)->site_count; i++)
    if (copy->calls[i].callee && !still_pays(planner, copy->calls[i].callee))
      drop(planner, copy->calls[i].callee);
}

/* Of the copies inlined into COPY, the one with the fewest calls for all that it brings along. */
static struct copy *weakest_inlined(const struct planner *planner, const struct copy *copy,
                                    struct copy *weakest) {
  for (uint32_t i = 0; i < body_of(planner, copy)->site_count; i++) {
    struct copy *callee = copy->calls[i].callee;
    if (!callee || !is_inlined(callee))
      continue;
    if (!weakest || callee->entries * weakest->size < weakest->entries * callee->size)
      weakest = callee;
    weakest = weakest_inlined(planner, callee, weakest);
  }
  return weakest;
}

/* GCC is slow on a huge function and allocates its registers badly.  Cutting it at its weakest call
   keeps the hot calls below that one inlined, in the callee's base. */
static void cut_huge_function(struct copy *host, void *data) {
  struct planner *planner = data;
  const uint32_t limit = body_of(planner, host)->size + MAX_FUNCTION_GROWTH;
  while (!is_inlined(host) && host->size > limit && is_output(host)) {
    struct copy *weakest = weakest_inlined(planner, host, NULL);
    for (const struct copy *part = weakest; is_inlined(part); part = part->caller)
      part->caller->size -= weakest->size;
    weakest->caller->calls[weakest->site].is_cut = true;
    drop(planner, weakest);
  }
}

/* Adding */

static bool is_on_path(const struct copy *copy, uint32_t body) {
  while (copy && copy->body != body)
    copy = copy->caller;
  return copy != NULL;
}

static bool stack_would_overgrow(const struct planner *planner, const struct copy *copy,
                                 const struct body *callee) {
  uint64_t stack = callee->stack_size, largest = 0;
  for (;; copy = copy->caller) {
    stack += body_of(planner, copy)->stack_size;
    largest = MAX(largest, body_of(planner, copy)->stack_size);
    if (!is_inlined(copy))
      return stack > MAX(FREE_STACK_BYTES, largest * MAX_STACK_GROWTH);
  }
}

static const char *inline_refusal(const struct planner *planner, const struct candidate *call) {
  const struct body_site *site = &body_of(planner, call->caller)->sites[call->site];
  const struct body *callee = &planner->copies->bodies[site->callee];
  if (site->inline_obstacle)
    return site->inline_obstacle;
  if (is_on_path(call->caller, site->callee))
    return "the call is recursive";
  if (call->worth < planner->bar || callee->size > MAX_CALLEE_SIZE)
    return "the callee is too large for how often it is called";
  if (call->caller->calls[call->site].is_cut)
    return "the caller would grow too much";
  if (stack_would_overgrow(planner, call->caller, callee))
    return "the stack frame would grow too much";
  return NULL;
}

static void consider_call(struct planner *planner, struct copy *copy, uint32_t index) {
  const struct body_site *site = &body_of(planner, copy)->sites[index];
  const struct body *callee = &planner->copies->bodies[site->callee];
  struct copy_call *call = &copy->calls[index];
  const double count = copy_site_count(planner->copies, copy, index);
  const bool is_last_call = planner->callers[site->callee] <= 1;
  struct candidate candidate = {copy, index, CHOICE_INLINE,
                                inlining_worth(site, callee, count, is_last_call)};
  const bool is_hot = count >= planner->hot;
  call->refusal = is_hot ? inline_refusal(planner, &candidate) : NULL;
  if (is_hot && !call->refusal) {
    g_array_append_val(planner->candidates, candidate);
    return;
  }
  if (count <= 0 || !site->may_specialize || call->tried_specializing ||
      (is_last_call && callee->is_removable) || is_on_path(copy, site->callee))
    return;
  /* Whether a copy out of line pays shows only once it has its counts. */
  call->tried_specializing = true;
  candidate.choice = CHOICE_SPECIALIZE;
  candidate.worth = 0;
  if (specializing_worth_bound(planner->copies->bases[site->callee], callee) >= planner->bar)
    g_array_append_val(planner->candidates, candidate);
}

static void find_candidates(struct copy *copy, void *data) {
  struct planner *planner = data;
  const struct body *body = body_of(planner, copy);
  if (copy->entries <= 0 || !is_output(copy))
    return;
  for (uint32_t i = 0; i < body->site_count; i++)
    if (body->sites[i].callee != NO_INDEX && !copy->calls[i].callee &&
        (!body->sites[i].target || copy->calls[i].is_promoted))
      consider_call(planner, copy, i);
}

static int best_first(const void *a, const void *b) {
  return COMPARE(((const struct candidate *)b)->worth, ((const struct candidate *)a)->worth);
}

/* Copies that turn out needless may overdraw the budget for a round, but only so far. */
static void add_copies(struct planner *planner) {
  g_array_set_size(planner->candidates, 0);
  copies_walk(planner->copies, find_candidates, planner);
  g_array_sort(planner->candidates, best_first);
  uint64_t added = 0;
  FOR_EACH_ELEMENT (const struct candidate, best, planner->candidates) {
    const uint32_t callee = body_of(planner, best->caller)->sites[best->site].callee;
    added += planner->copies->bodies[callee].size;
    if (added > planner->first_size + 2 * planner->budget)
      return;
    copies_add(planner->copies, best->caller, best->site, best->choice);
    planner->changed = true;
  }
}

static bool is_over_budget(const struct planner *planner) {
  return planner->size > planner->first_size + planner->budget;
}

static void raise_bar(struct planner *planner) {
  const double excess = (double)(planner->size - planner->first_size) / (double)planner->budget;
  planner->bar *= CLAMP(excess, 1.2, 2);
}

static void run_round(struct planner *planner, bool may_add) {
  planner->changed = false;
  copies_walk(planner->copies, drop_unpaying_copies, planner);
  measure(planner);
  copies_walk(planner->copies, cut_huge_function, planner);
  if (is_over_budget(planner)) {
    raise_bar(planner);
    planner->changed = true;
  } else if (may_add) {
    add_copies(planner);
  }
  if (planner->changed) {
    copies_distribute(planner->copies, true);
    measure(planner);
  }
}

void plan_copies(struct copies *copies, const struct summary *summary, bool may_copy) {
  g_autofree uint32_t *callers = g_new0(uint32_t, copies->body_count);
  g_autofree uint32_t *clones = g_new0(uint32_t, copies->body_count);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  struct planner planner = {.copies = copies,
                            .hot = (double)hot_threshold(summary),
                            .bar = first_bar(summary),
                            .callers = callers,
                            .clones = clones,
                            .candidates = candidates,
                            .changed = true};
  copies_distribute(copies, true);
  measure(&planner);
  planner.first_size = planner.size;
  planner.budget = MAX(planner.size * UNIT_GROWTH_PERCENT / 100, FREE_UNIT_GROWTH);
  for (int round = 0; planner.changed; round++)
    run_round(&planner, may_copy && round < MAX_ROUNDS);
}
