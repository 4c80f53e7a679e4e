/* SPDX-License-Identifier: MIT */
/* Each thread's timer, and the memory that its signals arrive on. */
#ifndef CSSPGO_SAMPLER_THREAD_H
#define CSSPGO_SAMPLER_THREAD_H

#include <stdbool.h>
#include <stdint.h>

/* Memory for one thread, or NULL.  Until thread_start takes it over, the caller may keep a few
   words at its address, and may give it back. */
struct thread *thread_new(void);
void thread_free(struct thread *thread);

/* Signal the calling thread after each PERIOD nanoseconds of user time, or no longer. */
void thread_start(struct thread *thread, uint64_t period);
void thread_stop(void);

/* Delete the timers of all threads. */
void threads_stop_timers(void);

/* A child of fork has its parent's stacks but no timer. */
void threads_after_fork(void);
void thread_start_timer(uint64_t period);

/* True if ADDRESS is in memory from thread_new. */
bool threads_own(uint64_t address);

#endif
