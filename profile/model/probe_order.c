#include "profile/model/probe_order.h"

#include <string.h>

const char *const probe_order_names[] = {"unknown", "blocks-first", "interleaved", NULL};

/* About one function in ten votes wrongly, so a wrong lead of eight is all but impossible. */
enum { MIN_PROBES = 10, MIN_LEAD = 8, PROBE_LIMIT = 1 << 16 };

enum probe_kind { PROBE_UNSEEN, PROBE_BLOCK, PROBE_CALL };

/* The probes of one function, over all its contexts. */
struct ballot {
  uint8_t *kinds; /* enum probe_kind, by id. */
  GArray *ids;    /* Those that were seen. */
};

enum probe_order probe_order_named(const char *name) {
  if (!strcmp(name, "old") || !strcmp(name, probe_order_names[PROBE_ORDER_BLOCKS_FIRST]))
    return PROBE_ORDER_BLOCKS_FIRST;
  if (!strcmp(name, "new") || !strcmp(name, probe_order_names[PROBE_ORDER_INTERLEAVED]))
    return PROBE_ORDER_INTERLEAVED;
  return PROBE_ORDER_UNKNOWN;
}

static void mark(const struct ballot *ballot, uint32_t id, enum probe_kind kind) {
  if (id >= PROBE_LIMIT)
    return;
  if (ballot->kinds[id] == PROBE_UNSEEN)
    g_array_append_val(ballot->ids, id);
  ballot->kinds[id] = MAX(ballot->kinds[id], kind);
}

static void mark_context(const struct ballot *ballot, const struct context *context) {
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    mark(ballot, line->location.offset, PROBE_BLOCK);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    mark(ballot, target->location.offset, PROBE_CALL);
  FOR_EACH_POINTER (const struct context, child, context->children)
    mark(ballot, child->callsite.offset, PROBE_CALL);
}

/* Vote for the old order if over 80% of the pairs of a block and a call have the block first.
   Leaves BALLOT blank. */
static void cast(const struct ballot *ballot, struct probe_order_vote *vote) {
  uint64_t blocks = 0, calls = 0, blocks_first = 0;
  g_array_sort(ballot->ids, uint32_compare);
  FOR_EACH_ELEMENT (const uint32_t, id, ballot->ids) {
    if (ballot->kinds[*id] == PROBE_CALL) {
      calls++;
      blocks_first += blocks;
    } else {
      blocks++;
    }
    ballot->kinds[*id] = PROBE_UNSEEN;
  }
  g_array_set_size(ballot->ids, 0);
  if (!blocks || !calls || blocks + calls < MIN_PROBES)
    return;
  if (5 * blocks_first > 4 * blocks * calls)
    vote->blocks_first++;
  else
    vote->interleaved++;
}

static void collect(struct context *context, void *contexts) {
  g_ptr_array_add(contexts, context);
}

static int compare_functions(const void *a, const void *b) {
  return COMPARE((uintptr_t)(*(struct context *const *)a)->function,
                 (uintptr_t)(*(struct context *const *)b)->function);
}

static bool wins(uint64_t votes, uint64_t against) {
  return votes >= against + MIN_LEAD && votes >= 2 * against;
}

struct probe_order_vote probe_order_vote(const struct profile *profile) {
  struct probe_order_vote vote = {0, 0, PROBE_ORDER_UNKNOWN};
  if (!profile->probe_based)
    return vote;
  g_autoptr(GPtrArray) contexts = g_ptr_array_new();
  profile_walk(profile, collect, contexts);
  g_ptr_array_sort(contexts, compare_functions);

  g_autofree uint8_t *kinds = g_new0(uint8_t, PROBE_LIMIT);
  g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
  const struct ballot ballot = {kinds, ids};
  const struct function *function = NULL;
  FOR_EACH_POINTER (const struct context, context, contexts) {
    if (context->function != function)
      cast(&ballot, &vote);
    function = context->function;
    mark_context(&ballot, context);
  }
  cast(&ballot, &vote);

  if (wins(vote.blocks_first, vote.interleaved))
    vote.winner = PROBE_ORDER_BLOCKS_FIRST;
  else if (wins(vote.interleaved, vote.blocks_first))
    vote.winner = PROBE_ORDER_INTERLEAVED;
  return vote;
}

enum probe_order profile_probe_order(const struct profile *profile) {
  return profile->probe_order ? profile->probe_order : probe_order_vote(profile).winner;
}
