/* The copies that a unit's bodies will have, and the share of the profile that each one gets.
   Every body has a base copy; any other copy serves one call site. */
#ifndef CSSPGO_INLINE_PLAN_H
#define CSSPGO_INLINE_PLAN_H

#include "profile/inline/call_graph.h"

G_BEGIN_DECLS

/* A frame's counts are SCALE times those of its contexts, plus FILL times its function's whole
   counts for the calls whose contexts the profile lacks. */
struct frame_share {
  const struct context *contexts; /* Their sum, or NULL. */
  struct context *owned_sum;
  const struct context *whole; /* NULL if nothing is known. */
  double scale, fill;
};

enum call_choice { CHOICE_CALL, CHOICE_INLINE, CHOICE_SPECIALIZE };

struct copy_call {
  enum call_choice choice;
  struct copy *callee; /* Owned.  NULL for CHOICE_CALL, which calls the base. */
  bool is_promoted;    /* For an indirect call's site: test for this target first. */
  bool tried_specializing;
  bool is_cut;         /* Inlining it made the caller too large. */
  const char *refusal; /* Why a hot call is not inlined, or NULL. */
};

struct copy {
  uint32_t body;
  struct copy *caller; /* NULL for a base. */
  uint32_t site;       /* In the caller. */
  double entries;
  uint32_t size; /* With the copies inlined into it, as last measured. */
  bool is_dead;  /* A base that nothing will call, so that it is not output. */
  struct frame_share *frames;
  struct copy_call *calls; /* By site. */
};

struct copies {
  const struct body *bodies;
  uint32_t body_count;
  struct copy **bases; /* By body. */
  struct routes *routes;
};

/* The base copies of BODIES.  FLAT is REBASED flattened, and ALIASES maps the other names of the
   unit's functions to their own.  All must outlive the result. */
struct copies *copies_new(const struct profile *rebased, const struct profile *flat,
                          GHashTable *aliases, const struct body *bodies, uint32_t body_count);
void copies_free(struct copies *copies);

/* Give SITE of CALLER a copy of its callee, or take it away with all below it.  Counts are out of
   date until copies_distribute. */
void copies_add(struct copies *copies, struct copy *caller, uint32_t site, enum call_choice choice);
void copies_remove(struct copies *copies, struct copy *caller, uint32_t site);

/* Send each context to the frame that runs it, and scale every frame to its calls.  Without
   USE_CONTEXTS every frame gets its function's average. */
void copies_distribute(struct copies *copies, bool use_contexts);

/* Call VISIT on each copy, callers first.  It may add and remove the copies below its own. */
typedef void copy_visitor(struct copy *copy, void *data);
void copies_walk(const struct copies *copies, copy_visitor *visit, void *data);

static inline bool share_is_known(const struct frame_share *share) {
  return share->whole != NULL;
}
double share_probe_count(const struct frame_share *share, uint32_t probe);
double share_branch_count(const struct frame_share *share, uint32_t block, uint32_t edge);
double share_target_count(const struct frame_share *share, uint32_t probe, const char *target);

/* How often COPY makes the call SITE. */
double copy_site_count(const struct copies *copies, const struct copy *copy, uint32_t site);

G_END_DECLS

#endif
