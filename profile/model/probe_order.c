#include "profile/model/probe_order.h"

#include <string.h>

const char *const probe_order_names[] = {"unknown", "blocks-first", "interleaved", NULL};

/* About one function in ten votes wrongly, so a wrong lead of eight is all but impossible. */
enum { MIN_PROBES = 10, MIN_LEAD = 8, PROBE_LIMIT = 1 << 16 };

enum probe_order probe_order_named(const char *name) {
  if (!strcmp(name, "old") || !strcmp(name, probe_order_names[PROBE_ORDER_BLOCKS_FIRST]))
    return PROBE_ORDER_BLOCKS_FIRST;
  if (!strcmp(name, "new") || !strcmp(name, probe_order_names[PROBE_ORDER_INTERLEAVED]))
    return PROBE_ORDER_INTERLEAVED;
  return PROBE_ORDER_UNKNOWN;
}

void ballot_mark_high(struct ballot *ballot, uint32_t id, bool is_call) {
  if (id >= PROBE_LIMIT)
    return;
  if (!ballot->high)
    ballot->high = g_hash_table_new(NULL, NULL);
  if (is_call || !g_hash_table_contains(ballot->high, GUINT_TO_POINTER(id)))
    g_hash_table_insert(ballot->high, GUINT_TO_POINTER(id), GUINT_TO_POINTER(is_call));
}

static void mark_context(struct ballot *ballot, const struct context *context) {
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    ballot_mark(ballot, line->location.offset, false);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    ballot_mark(ballot, target->location.offset, true);
  FOR_EACH_POINTER (const struct context, child, context->children)
    ballot_mark(ballot, child->callsite.offset, true);
}

void ballot_clear(struct ballot *ballot) {
  g_clear_pointer(&ballot->high, g_hash_table_unref);
}

struct pairs {
  uint64_t blocks, calls, blocks_first;
};

/* Probes come in ascending order. */
static void count_probe(struct pairs *pairs, bool is_call) {
  pairs->blocks_first += is_call ? pairs->blocks : 0;
  pairs->calls += is_call;
  pairs->blocks += !is_call;
}

static int compare_ids(const void *a, const void *b) {
  return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static bool wins(uint64_t votes, uint64_t against) {
  return votes >= against + MIN_LEAD && votes >= 2 * against;
}

/* It is for the old order if over 80% of the pairs of a block and a call have the block first. */
void ballot_cast(const struct ballot *ballot, struct probe_order_vote *vote) {
  struct pairs pairs = {0};
  for (uint64_t left = ballot->seen; left; left &= left - 1)
    count_probe(&pairs, ballot->calls & left & -left);
  g_autoptr(GList) ids =
      ballot->high ? g_list_sort(g_hash_table_get_keys(ballot->high), compare_ids) : NULL;
  for (const GList *id = ids; id; id = id->next)
    count_probe(&pairs, g_hash_table_lookup(ballot->high, id->data));
  if (!pairs.blocks || !pairs.calls || pairs.blocks + pairs.calls < MIN_PROBES)
    return;
  if (5 * pairs.blocks_first > 4 * pairs.blocks * pairs.calls)
    vote->blocks_first++;
  else
    vote->interleaved++;
  vote->winner = wins(vote->blocks_first, vote->interleaved)   ? PROBE_ORDER_BLOCKS_FIRST
                 : wins(vote->interleaved, vote->blocks_first) ? PROBE_ORDER_INTERLEAVED
                                                               : PROBE_ORDER_UNKNOWN;
}

static void mark_own_ballot(struct context *context, void *ballots) {
  struct ballot *ballot = g_hash_table_lookup(ballots, context->function);
  if (!ballot)
    g_hash_table_insert(ballots, context->function, ballot = g_new0(struct ballot, 1));
  mark_context(ballot, context);
}

static void cast_and_clear(void *function G_GNUC_UNUSED, void *ballot, void *vote) {
  ballot_cast(ballot, vote);
  ballot_clear(ballot);
}

struct probe_order_vote probe_order_vote(const struct profile *profile) {
  struct probe_order_vote vote = {0, 0, PROBE_ORDER_UNKNOWN};
  if (!profile->probe_based)
    return vote;
  g_autoptr(GHashTable) ballots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  profile_walk(profile, mark_own_ballot, ballots);
  g_hash_table_foreach(ballots, cast_and_clear, &vote);
  return vote;
}

enum probe_order profile_probe_order(const struct profile *profile) {
  if (profile->probe_order)
    return profile->probe_order;
  return profile->has_vote ? profile->voted_order : probe_order_vote(profile).winner;
}
