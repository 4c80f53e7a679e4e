/* A function that has not set up a frame leaves the frame pointer at its caller's frame.  A stack
   from frame pointers then lacks the call that led to it. */
#ifndef CSSPGO_COLLECT_SAMPLES_LOST_CALLERS_H
#define CSSPGO_COLLECT_SAMPLES_LOST_CALLERS_H

#include "profile/collect/elf/code.h"

struct lost_caller {
  bool is_lost;
  const struct branch_insn *call; /* NULL unless it is lost and only one fits. */
};

struct lost_callers;

struct lost_callers *lost_callers_new(const struct code *code);
void lost_callers_free(struct lost_callers *callers);

/* What is missing between LEAF and the innermost call of its stack, OUTER. */
struct lost_caller lost_callers_find(struct lost_callers *callers, const struct branch_insn *outer,
                                     const struct binary_function *leaf);

#endif
