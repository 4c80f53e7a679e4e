/* SPDX-License-Identifier: MIT */
/* What a seccomp filter would do to the sampler. */
#ifndef CSSPGO_SAMPLER_SANDBOX_H
#define CSSPGO_SAMPLER_SANDBOX_H

#include <linux/filter.h>

enum verdict { VERDICT_ALLOWS, VERDICT_REFUSES, VERDICT_KILLS };

/* The worst that FILTER could do to any of the sampler's system calls. */
enum verdict sandbox_verdict(const struct sock_fprog *filter);

#endif
