/* Telling how a profile's probes were numbered, where it does not say. */
#ifndef CSSPGO_MODEL_PROBE_ORDER_H
#define CSSPGO_MODEL_PROBE_ORDER_H

#include "profile/model/profile.h"

G_BEGIN_DECLS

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

G_END_DECLS

#endif
