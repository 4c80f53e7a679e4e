/* Telling how a profile's probes were numbered, where it does not say. */
#ifndef CSSPGO_MODEL_PROBE_ORDER_H
#define CSSPGO_MODEL_PROBE_ORDER_H

#include "profile/model/profile.h"

/* By enum probe_order, and then NULL. */
extern const char *const probe_order_names[];

/* One of those names, or "old" or "new".  Unknown for anything else. */
enum probe_order probe_order_named(const char *name);

/* Each function with ten probes or more, calls and blocks among them, has a vote. */
struct probe_order_vote {
  uint32_t blocks_first, interleaved;
  enum probe_order winner; /* Unknown with few or close votes. */
};

struct probe_order_vote probe_order_vote(const struct profile *profile);

/* The order that PROFILE states, or else the winner of the vote. */
enum probe_order profile_probe_order(const struct profile *profile);

/* The probes of one function, over all its contexts, for a vote without the whole profile at hand.
   A blank one is all zeros. */
struct ballot {
  uint64_t seen, calls; /* A bit for each low id. */
  GHashTable *high;     /* From each other id to whether it is a call; may be NULL. */
};

void ballot_mark_high(struct ballot *ballot, uint32_t id, bool is_call);
static inline void ballot_mark(struct ballot *ballot, uint32_t id, bool is_call) {
  if (id < 8 * sizeof ballot->seen) {
    ballot->seen |= UINT64_C(1) << id;
    ballot->calls |= (uint64_t)is_call << id;
  } else {
    ballot_mark_high(ballot, id, is_call);
  }
}
/* Add BALLOT to VOTE, whose winner stays up to date. */
void ballot_cast(const struct ballot *ballot, struct probe_order_vote *vote);
void ballot_clear(struct ballot *ballot);

#endif
