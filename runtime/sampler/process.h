/* SPDX-License-Identifier: MIT */
/* When sampling starts and stops in a process. */
#ifndef CSSPGO_SAMPLER_PROCESS_H
#define CSSPGO_SAMPLER_PROCESS_H

#include <linux/filter.h>
#include <stdbool.h>

#include "runtime/sampler/thread.h"

/* Every sanitizer has this, and a memcpy that must not run in a signal handler that it cannot see.
 */
extern void __sanitizer_set_report_path(const char *path) __attribute__((weak));

static inline bool process_has_sanitizer(void) {
  return __sanitizer_set_report_path;
}

/* Starts the sampler, if this is the first call. */
bool process_is_sampled(void);

/* Sample the calling thread, which is new, until it ends. */
void process_add_thread(struct thread *thread);

/* For a child that pthread_atfork does not tell of. */
void process_after_fork(void);

/* The program is about to change what memory it may have.  Until process_resume, the engines are
   unmapped and signals blocked.  False, and nothing is to resume, if the sampler is not running. */
bool process_pause(uint64_t *mask);
void process_resume(uint64_t mask);

/* The program is about to install FILTER, or if that is NULL may do so unseen. */
void process_enter_sandbox(const struct sock_fprog *filter);

#endif
