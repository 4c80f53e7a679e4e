/* The plan grows from the top down, a level a round.  Each round sees the counts that the last one
   led to, drops the copies that no longer pay, and spends the size budget on the best calls. */
#include "profile/optimize/plan.h"

#include <stdlib.h>

double tunable(const char *name, double value) {
  g_autofree char *line = NULL;
  size_t size = 0;
  g_file_get_contents("/proc/self/cmdline", &line, &size, NULL);
  for (char *word = line; word < line + size; word += strlen(word) + 1)
    if (g_str_has_prefix(word, name) && word[strlen(name)] == '=')
      value = atof(word + strlen(name) + 1);
  return value;
}
#define T(name, value)                                                                             \
  ({                                                                                               \
    static double v = -1;                                                                          \
    if (v < 0)                                                                                     \
      v = tunable("T_" #name, value);                                                              \
    v;                                                                                             \
  })

enum {
  MAX_ROUNDS = 10,
  MAX_PROMOTED_TARGETS = 3,
  /* Stack frames grow within the bounds that GCC's inliner keeps by default. */
  FREE_STACK_BYTES = 256,
  MAX_STACK_GROWTH = 10,
};

uint64_t hot_threshold(const struct summary *summary) {
  return MAX(MIN(summary_min_count(summary, T(HOT, 999000)), summary->max_block_count / T(HOTFRAC, 10000)), 2);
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
  double least_worth;     /* Calls saved for each instruction added. */
  uint32_t *callers;      /* By body: the sites that call its base. */
  GHashTable *host_sizes; /* From a copy that is not inlined to its size with those that are. */
  GArray *candidates;
  int64_t size, size_limit;
  bool changed;
};

static const struct body *body_of(const struct planner *planner, const struct copy *copy) {
  return &planner->copies->bodies[copy->body];
}

static bool is_inlined(const struct copy *copy) {
  return copy->caller && copy->caller->calls[copy->site].choice == CHOICE_INLINE;
}

static const struct copy *host_of(const struct copy *copy) {
  while (is_inlined(copy))
    copy = copy->caller;
  return copy;
}

static uint32_t grow_host(struct planner *planner, const struct copy *copy, uint32_t size) {
  void *host = (void *)host_of(copy);
  size += GPOINTER_TO_UINT(g_hash_table_lookup(planner->host_sizes, host));
  g_hash_table_insert(planner->host_sizes, host, GUINT_TO_POINTER(size));
  return size;
}

/* Measuring */

static void measure_copy(struct planner *planner, const struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  planner->size += body->size;
  grow_host(planner, copy, body->size);
  for (uint32_t i = 0; i < body->site_count; i++) {
    const uint32_t callee = body->sites[i].callee;
    if (copy->calls[i].callee)
      measure_copy(planner, copy->calls[i].callee);
    else if (callee != NO_INDEX)
      planner->callers[callee]++;
  }
}

/* Add up the copies that will be output: those that something can still reach. */
static void measure(struct planner *planner) {
  const struct copies *copies = planner->copies;
  g_autofree bool *is_live = g_new0(bool, copies->body_count);
  planner->size = 0;
  g_hash_table_remove_all(planner->host_sizes);
  for (uint32_t i = 0; i < copies->body_count; i++)
    planner->callers[i] = 0;
  for (bool found = true; found;) {
    found = false;
    for (uint32_t i = 0; i < copies->body_count; i++)
      if (!is_live[i] && (!copies->bodies[i].is_removable || planner->callers[i])) {
        is_live[i] = found = true;
        measure_copy(planner, copies->bases[i]);
      }
  }
}

/* What one more copy of BODY adds, when OTHER_CALLERS sites would still call its base. */
static uint32_t growth(const struct body *body, uint32_t other_callers) {
  return body->is_removable && other_callers == 0 ? 0 : body->size;
}

static double inlining_worth(const struct body_site *site, double count, uint32_t added) {
  return count * (1 + T(CONST, 0.5) * site->constant_arguments) / MAX(added, 1);
}

/* The edge that BRANCH takes most often. */
static uint32_t likeliest_edge(const struct frame_share *share, uint32_t block) {
  const struct shape_block *own = &share->whole->function->shape->blocks[block];
  uint32_t best = own->first_edge;
  double most = -1;
  for (uint32_t edge = own->first_edge; edge < own->first_edge + own->edge_count; edge++) {
    const double count = share_branch_count(share, block, edge);
    if (count > most) {
      most = count;
      best = edge;
    }
  }
  return best;
}

/* The jumps that COPY saves with a layout of its own, against that of the average. */
static double jumps_saved(const struct planner *planner, const struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  double saved = 0;
  for (uint32_t i = 0; i < body->branch_count; i++) {
    const struct frame_share *own = &copy->frames[body->branches[i].frame];
    const struct frame_share average = {.whole = own->whole, .fill = 1};
    const uint32_t block = body->branches[i].block;
    if (share_is_known(own))
      saved += share_branch_count(own, block, likeliest_edge(own, block)) -
               share_branch_count(own, block, likeliest_edge(&average, block));
  }
  return saved;
}

/* Choosing */

static bool still_pays(const struct planner *planner, const struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  const struct body_site *site = &body_of(planner, copy->caller)->sites[copy->site];
  if (copy->entries <= 0)
    return false;
  if (!is_inlined(copy))
    return jumps_saved(planner, copy) * T(JUMP, 0.1) / body->size >= planner->least_worth;
  return copy->entries >= planner->hot &&
         inlining_worth(site, copy->entries, growth(body, planner->callers[copy->body])) >=
             planner->least_worth;
}

/* A target is worth a test if it is hot and takes a good part of the calls that get that far. */
static void choose_targets(const struct planner *planner, struct copy *copy, uint32_t first,
                           uint32_t end) {
  double left = copy_site_count(planner->copies, copy, end);
  for (uint32_t i = first; i < end; i++)
    copy->calls[i].is_promoted = false;
  for (int promoted = 0; promoted < MAX_PROMOTED_TARGETS; promoted++) {
    uint32_t best = NO_INDEX;
    double most = 0;
    for (uint32_t i = first; i < end; i++) {
      const double count = copy_site_count(planner->copies, copy, i);
      if (!copy->calls[i].is_promoted && count > most) {
        most = count;
        best = i;
      }
    }
    if (most < planner->hot || most < left * T(SHARE, 0.3))
      return;
    copy->calls[best].is_promoted = true;
    left -= most;
  }
}

static void choose_promotions(const struct planner *planner, struct copy *copy) {
  const struct body *body = body_of(planner, copy);
  for (uint32_t first = 0, end = 0; first < body->site_count; first = ++end) {
    while (body->sites[end].target)
      end++;
    if (end > first)
      choose_targets(planner, copy, first, end);
  }
}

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

static const char *inline_refusal(const struct planner *planner, const struct copy *copy,
                                  const struct body_site *site, double worth, uint32_t added) {
  if (site->inline_obstacle)
    return site->inline_obstacle;
  if (is_on_path(copy, site->callee))
    return "the call is recursive";
  if (worth < planner->least_worth || added > T(MAXSIZE, 600))
    return "the callee is too large for how often it is called";
  if (stack_would_overgrow(planner, copy, &planner->copies->bodies[site->callee]))
    return "the stack frame would grow too much";
  return NULL;
}

static void consider_call(struct planner *planner, struct copy *copy, uint32_t index) {
  const struct body_site *site = &body_of(planner, copy)->sites[index];
  struct copy_call *call = &copy->calls[index];
  const double count = copy_site_count(planner->copies, copy, index);
  call->refusal = NULL;
  if (count <= 0)
    return;
  const struct body *callee = &planner->copies->bodies[site->callee];
  const uint32_t added = growth(callee, planner->callers[site->callee] - 1);
  struct candidate candidate = {copy, index, CHOICE_INLINE, inlining_worth(site, count, added)};
  if (count >= planner->hot) {
    call->refusal = inline_refusal(planner, copy, site, candidate.worth, added);
    if (!call->refusal) {
      g_array_append_val(planner->candidates, candidate);
      return;
    }
  }
  /* Whether a copy out of line pays shows only once it has its counts. */
  const struct context *whole = planner->copies->bases[site->callee]->frames[0].whole;
  if (site->may_specialize && !call->tried_specializing && added && callee->branch_count && whole &&
      (double)whole->total * T(JUMP, 0.1) / added >= planner->least_worth &&
      !is_on_path(copy, site->callee)) {
    call->tried_specializing = true;
    candidate.choice = CHOICE_SPECIALIZE;
    candidate.worth = 0;
    g_array_append_val(planner->candidates, candidate);
  }
}

static void drop_unpaying_copies(struct copy *copy, void *data) {
  struct planner *planner = data;
  const struct body *body = body_of(planner, copy);
  choose_promotions(planner, copy);
  for (uint32_t i = 0; i < body->site_count; i++) {
    const struct copy_call *call = &copy->calls[i];
    if (call->callee &&
        (!still_pays(planner, call->callee) || (body->sites[i].target && !call->is_promoted))) {
      copies_remove(planner->copies, copy, i);
      planner->changed = true;
    }
  }
}

static void find_candidates(struct copy *copy, void *data) {
  struct planner *planner = data;
  const struct body *body = body_of(planner, copy);
  for (uint32_t i = 0; copy->entries > 0 && i < body->site_count; i++)
    if (body->sites[i].callee != NO_INDEX && !copy->calls[i].callee &&
        (!body->sites[i].target || copy->calls[i].is_promoted))
      consider_call(planner, copy, i);
}

static int compare_candidates(const void *a, const void *b) {
  return COMPARE(((const struct candidate *)b)->worth, ((const struct candidate *)a)->worth);
}

static void accept(struct planner *planner, const struct candidate *candidate) {
  struct copy *caller = candidate->caller;
  struct copy_call *call = &caller->calls[candidate->site];
  const uint32_t index = body_of(planner, caller)->sites[candidate->site].callee;
  const struct body *callee = &planner->copies->bodies[index];
  if (candidate->choice == CHOICE_INLINE) {
    const uint32_t added = growth(callee, planner->callers[index] - 1);
    const uint32_t own_size = body_of(planner, host_of(caller))->size;
    if (added && planner->size + added > planner->size_limit)
      call->refusal = "the unit has grown enough";
    else if (grow_host(planner, caller, 0) + callee->size > MAX(T(HOST, 3000), 2 * own_size))
      call->refusal = "the caller has grown enough";
    if (call->refusal)
      return;
    grow_host(planner, caller, callee->size);
    planner->size += added;
    planner->callers[index]--;
  }
  copies_add(planner->copies, caller, candidate->site, candidate->choice);
  planner->changed = true;
}

static void run_round(struct planner *planner, bool may_add) {
  planner->changed = false;
  copies_walk(planner->copies, drop_unpaying_copies, planner);
  measure(planner);
  g_array_set_size(planner->candidates, 0);
  if (may_add)
    copies_walk(planner->copies, find_candidates, planner);
  g_array_sort(planner->candidates, compare_candidates); /* A stable sort. */
  FOR_EACH_ELEMENT (const struct candidate, candidate, planner->candidates)
    accept(planner, candidate);
  if (planner->changed) {
    copies_distribute(planner->copies, true);
    measure(planner);
  }
}

void plan_copies(struct copies *copies, const struct summary *summary, bool may_copy) {
  g_autofree uint32_t *callers = g_new0(uint32_t, copies->body_count);
  g_autoptr(GHashTable) host_sizes = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  struct planner planner = {.copies = copies,
                            .hot = (double)hot_threshold(summary),
                            .callers = callers,
                            .host_sizes = host_sizes,
                            .candidates = candidates,
                            .changed = true};
  planner.least_worth = MIN((double)summary_min_count(summary, 990000) / T(WORTH, 10), (double)summary->total_count * T(K, 1) * 1e-6);
  copies_distribute(copies, true);
  measure(&planner);
  planner.size_limit =
      planner.size + (int64_t)MAX(planner.size * T(GROWTH, 0.3), T(MINGROWTH, 1000));
  for (int round = 0; may_copy && round < MAX_ROUNDS && planner.changed; round++)
    run_round(&planner, true);
  if (planner.changed)
    run_round(&planner, false);
}
