/* A function's code after GCC's early optimisations, as the planner sees it: which source
   functions were inlined into it, and which of their calls and branches are left. */
#ifndef CSSPGO_INLINE_CALL_GRAPH_H
#define CSSPGO_INLINE_CALL_GRAPH_H

#include "profile/model/profile.h"

G_BEGIN_DECLS

/* Frame 0 is the function itself; each other was inlined at a call of an earlier one. */
struct body_frame {
  const struct function *function; /* Of the rebased profile; NULL if that does not know it. */
  uint32_t parent, probe;
};

/* A call.  An indirect one has a site for each target that it could be promoted to, then one with
   no callee. */
struct body_site {
  uint32_t frame, probe;
  uint32_t callee;    /* A body, or NO_INDEX. */
  const char *target; /* The callee's name among the probe's targets, if the call is indirect. */
  uint32_t constant_arguments;
  const char *inline_obstacle; /* Why the callee cannot be inlined here, or NULL. */
  bool may_specialize;         /* Whether it may call a copy of the callee. */
  bool may_be_dropped;         /* It has no effects, so other copies of it may have gone. */
};

struct body_branch {
  uint32_t frame, block;
};

struct body {
  const struct body_frame *frames;
  const struct body_site *sites;
  const struct body_branch *branches;
  uint32_t frame_count, site_count, branch_count;
  uint32_t size;       /* In GCC's estimate of instructions. */
  uint64_t stack_size; /* In bytes. */
  bool is_removable;   /* It goes away once nothing here calls it. */
  bool is_version;     /* One of several bodies of its function, any of which may be the one run. */
};

G_END_DECLS

#endif
