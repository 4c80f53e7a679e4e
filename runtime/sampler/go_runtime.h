/* SPDX-License-Identifier: MIT */
/* Go's runtime asks the kernel itself for the signal stack, and dies of a signal on any other. */
#ifndef CSSPGO_SAMPLER_GO_RUNTIME_H
#define CSSPGO_SAMPLER_GO_RUNTIME_H

#include <signal.h>
#include <stdbool.h>

/* True if ACTION is like those that it installs, and the process has loaded it. */
bool is_action_of_go(const struct sigaction *action);

#endif
