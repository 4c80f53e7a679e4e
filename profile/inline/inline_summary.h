/* What the planner needs to know of a function as GCC's early passes left it.  None of it depends
   on the profile, and none needs the body once it is known, so it serves at link time too. */
#ifndef CSSPGO_INLINE_INLINE_SUMMARY_H
#define CSSPGO_INLINE_INLINE_SUMMARY_H

#include "profile/inline/call_graph.h"

struct call_traits {
  uint64_t signature; /* Equal to that of each function that the call fits. */
  uint32_t constant_arguments;
  bool is_indirect, may_be_promoted;
  bool may_be_dropped; /* It has no effects. */
};

struct function_traits {
  uint64_t signature;
  uint64_t stack_size;
  uint32_t options; /* A hash of those that it is optimised with. */
  /* Why it must not be copied, and why it must keep a frame of its own; or NULL. */
  const char *copy_obstacle, *frame_obstacle;
  bool may_be_target;
  bool warns_of_clobbering; /* It calls setjmp, under -Wclobbered. */
};

struct summary_call {
  uint32_t frame, probe;
  struct call_traits traits;
};

struct inline_summary {
  struct function_traits traits;
  GArray *frames;   /* struct inline_frame, with today's functions. */
  GArray *calls;    /* struct summary_call */
  GArray *branches; /* struct branch_probe */
};

struct inline_summary *inline_summary_new(void);
void inline_summary_free(struct inline_summary *summary);

static inline const struct function *summary_function(const struct inline_summary *summary,
                                                      uint32_t frame) {
  return g_array_index(summary->frames, struct inline_frame, frame).function;
}

static inline const struct summary_call *summary_call_at(const struct inline_summary *summary,
                                                         uint32_t call) {
  return &g_array_index(summary->calls, struct summary_call, call);
}

#endif
