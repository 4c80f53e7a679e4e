/* SPDX-License-Identifier: MIT */
/* Each thread's timer, and the stack that its signals arrive on.  thread_* act on the caller. */
#ifndef CSSPGO_SAMPLER_THREAD_H
#define CSSPGO_SAMPLER_THREAD_H

#include <signal.h>
#include <stdint.h>

/* A stack for some thread's signals, or NULL.  Until thread_start takes it over, it is just memory
   that malloc knows nothing of. */
void *signal_stack_new(void);
void signal_stack_free(void *stack);

/* Signal the thread after each PERIOD nanoseconds of user time.  Its frames lie below STACK_TOP. */
void thread_start(uint64_t period, void *signal_stack, const void *stack_top);
void thread_stop(void);

/* A child of fork has its parent's stacks but no timer. */
void thread_after_fork(void);

/* sigaltstack as the program should see it, which is without the sampler's stack.  Returns 0 or a
   negative errno. */
int thread_set_signal_stack(const stack_t *stack, stack_t *previous);

#endif
