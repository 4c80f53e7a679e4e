/* The call graph that the planner works on: functions as GCC's early optimisations left them, with
   the source functions that were inlined into each, and their remaining calls and branches.  It
   may hold any part of a program; what lies outside shows only in the profile's counts. */
#ifndef CSSPGO_INLINE_CALL_GRAPH_H
#define CSSPGO_INLINE_CALL_GRAPH_H

#include "profile/model/profile.h"

/* An indirect call has a site for each target that it could be promoted to, then one with no
 * callee. */
struct call_site {
  uint32_t frame, probe;
  uint64_t callee_id;              /* 0 for none. */
  const struct graph_node *callee; /* Set by call_graph_new; NULL if it is outside the graph. */
  const char *target; /* The callee's name among the probe's targets, if the call is indirect. */
  bool is_tested;     /* The code tests for that target already. */
  uint32_t constant_arguments;
  /* What those take off each run of the callee and off its size, in instructions, where the
     compiler can tell. */
  uint32_t time_saved, size_saved;
  const char *inline_obstacle; /* Why the callee cannot be inlined here, or NULL. */
  bool may_specialize;         /* Whether it may call a clone of the callee. */
  bool may_be_dropped;         /* It has no effects, so other copies of it may have gone. */
};

struct branch_probe {
  uint32_t frame, block;
};

struct graph_node {
  uint64_t
      id; /* The same wherever the function is compiled or linked; as a rule its function_id. */
  uint32_t uid; /* Set by call_graph_new: its index there, for tables of nodes. */
  const struct inline_frame *frames; /* Their functions are those of the rebased profile. */
  struct call_site *sites;
  const struct branch_probe *branches;
  uint32_t frame_count, site_count, branch_count;
  uint32_t size;       /* In GCC's estimate of instructions. */
  uint32_t rare_size;  /* The part of that which most runs leave out. */
  uint64_t stack_size; /* In bytes. */
  /* What the compiler allows: the size of the function with all that is inlined into it; the frame
     of any code that holds it; and its own frame, whatever that holds. */
  uint64_t size_limit, stack_limit, host_stack_limit;
  uint32_t unexecuted_calls; /* From the functions that were left out because they never run. */
  bool is_removable;         /* It goes away once neither those nor the graph call it. */
  bool is_inlined_elsewhere; /* Other units will have inlined their calls of it early. */
  bool is_version; /* One of several nodes of its function, any of which may be the one run. */
};

struct call_graph {
  struct graph_node **nodes; /* By id, so that no plan depends on the order in which they came. */
  uint32_t node_count;
  uint64_t unexecuted_size; /* Of the functions that were left out. */
};

/* NODES have distinct ids, and must outlive the graph. */
struct call_graph call_graph_new(struct graph_node *const *nodes, uint32_t count);
void call_graph_clear(struct call_graph *graph);

#endif
