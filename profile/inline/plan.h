/* The clones that the nodes of a call graph will have, and the share of the profile that each one
   gets.  A node's own code counts as its base clone; any other clone serves one call site. */
#ifndef CSSPGO_INLINE_PLAN_H
#define CSSPGO_INLINE_PLAN_H

#include "profile/inline/call_graph.h"
#include "profile/model/summary.h"

/* A frame's counts are SCALE times those of its contexts, plus FILL times its function's whole
   counts for the calls whose contexts the profile lacks. */
struct frame_share {
  const struct context *contexts; /* Their sum, or NULL. */
  struct context *owned_sum;
  const struct context *whole; /* NULL if nothing is known. */
  double scale, fill;
};

enum call_choice { CHOICE_CALL, CHOICE_INLINE, CHOICE_SPECIALIZE };

struct clone_call {
  enum call_choice choice;
  struct clone *callee; /* Owned.  NULL for CHOICE_CALL, which calls the base. */
  bool is_promoted;     /* For an indirect call's site: test for this target first. */
  bool tried_specializing;
  bool is_cut;         /* Inlining it made the caller too large. */
  const char *refusal; /* Why a hot call is not inlined, or NULL. */
};

struct clone {
  const struct graph_node *node;
  struct clone *caller; /* NULL for a base. */
  uint32_t site;        /* In the caller. */
  double entries;
  double benefit_of_one; /* Of each call, as it seemed when the clone was made. */
  uint32_t size;         /* With the clones inlined into it, as last measured. */
  bool is_dead;          /* A base that nothing will call, so that it is not output. */
  struct frame_share *frames;
  struct clone_call *calls; /* By site. */
};

struct inline_plan {
  const struct call_graph *graph;
  struct clone **bases; /* By uid. */
  struct routes *routes;
  struct summary summary; /* Of the counts that concern the graph. */
};

/* A plan with only the bases.  FLAT is REBASED flattened, and ALIASES maps the other names of
   functions to their own.  All must outlive the result. */
struct inline_plan *inline_plan_new(const struct call_graph *graph, const struct profile *rebased,
                                    const struct profile *flat, GHashTable *aliases);
void inline_plan_free(struct inline_plan *plan);

/* Give SITE of CALLER a clone of its callee, or take it away with all below it.  Counts are out of
   date until plan_distribute. */
void plan_add_clone(struct inline_plan *plan, struct clone *caller, uint32_t site,
                    enum call_choice choice);
void plan_remove_clone(struct clone *caller, uint32_t site);

/* Send each context to the frame that runs it, and scale every frame to its calls.  Without
   USE_CONTEXTS every frame gets its function's average. */
void plan_distribute(struct inline_plan *plan, bool use_contexts);

/* Call VISIT on each clone, callers first.  It may add and remove the clones below its own. */
typedef void clone_visitor(struct clone *clone, void *data);
void plan_walk(const struct inline_plan *plan, clone_visitor *visit, void *data);

static inline bool share_is_known(const struct frame_share *share) {
  return share->whole != NULL;
}
double share_probe_count(const struct frame_share *share, uint32_t probe);
double share_branch_count(const struct frame_share *share, uint32_t block, uint32_t edge);
double share_target_count(const struct frame_share *share, uint32_t probe, const char *target);

/* How often CLONE makes the call SITE. */
double clone_site_count(const struct clone *clone, uint32_t site);

/* How often that enters a clone of its callee.  Matching bounds what guessed calls add to a
   function, and a chain of clones must not multiply them past that. */
double clone_entries_at(const struct inline_plan *plan, const struct clone *clone, uint32_t site);

#endif
