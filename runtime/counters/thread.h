/* Each thread counts in a tree of its own, so counting needs no atomics.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_THREAD_H
#define CSSPGO_RUNTIME_COUNTERS_THREAD_H

#include "runtime/counters/process.h"
#include "runtime/counters/system.h"

struct thread_state {
  struct raw_record **slot; /* Of the call that is being made.  Instrumented code sets it. */
  struct raw_record *root;  /* It may be the parent's, after a fork. */
};

extern __thread struct thread_state __csspgo_thread __attribute__((tls_model("initial-exec")));

#pragma GCC visibility push(hidden)

/* The root of this thread's tree, or NULL if it has yet to take one. */
static inline struct raw_record *thread_root(void) {
  struct raw_record *root = __csspgo_thread.root;
  return root && unforked->is_settled && root->parent == arena_offset(process) ? root : NULL;
}

/* The same, but only NULL if there is no room. */
struct raw_record *thread_take_tree(void);

#pragma GCC visibility pop

#endif
