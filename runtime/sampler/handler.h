/* SPDX-License-Identifier: MIT */
/* The signal that starts a sample, and what happens when it comes. */
#ifndef CSSPGO_SAMPLER_HANDLER_H
#define CSSPGO_SAMPLER_HANDLER_H

#include <stdbool.h>
#include <stdint.h>

/* glibc keeps this signal for telling threads of setuid and its kin, and lets no program handle,
   block or wait for it.  So the program keeps all of its own signals, and threads that block them
   all are still sampled. */
enum { SAMPLE_SIGNAL = 33 };
#define SAMPLE_SIGNAL_BIT (UINT64_C(1) << (SAMPLE_SIGNAL - 1))

/* Returns the nanoseconds of user time between the signals that give RATE samples a second. */
uint64_t handler_set_rate(unsigned rate);

/* Handle the signal, passing glibc's own uses on to it.  Call it again once glibc has installed its
   handler, which it does for the first thread. */
void handler_install(void);

/* False if something has put another handler in its place, or the calling thread blocks it. */
bool handler_is_in_reach(void);

/* Take no more samples in this process. */
void handler_stop(void);
bool handler_is_stopped(void);

/* Wait for the samples that are being taken, and unmap the engines.  None is made again before
   handler_resume.  The caller must have blocked all signals. */
void handler_pause(void);
void handler_resume(void);

/* Code was unloaded. */
void handler_forget_code(void);

/* In the child of a fork, drop what belonged to the parent. */
void handler_after_fork(void);

#endif
