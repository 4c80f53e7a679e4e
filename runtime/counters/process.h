/* What the whole process shares: the lock, the settings, and its threads' trees.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_PROCESS_H
#define CSSPGO_RUNTIME_COUNTERS_PROCESS_H

#include "runtime/counters/raw_format.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct saved_state {
  uint64_t blocked_signals;
  int error_number;
};

/* Take the lock with all signals blocked, so that a handler may take it too.  Unlocking leaves
   errno as it was. */
struct saved_state process_lock(void);
void process_unlock(struct saved_state saved);

/* Read the environment and make the raw file, the first time.  For constructors only: code that
   runs before them may find libc unready. */
void process_start(void);

/* The root of this thread's tree, once it has one. */
extern __thread struct raw_record *thread_root __attribute__((tls_model("initial-exec")));

/* Give this thread a tree: that of a thread which has ended, or a new one.  The caller holds the
   lock. */
void thread_take_tree(void);

#pragma GCC visibility pop

#endif
