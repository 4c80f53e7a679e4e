/* SPDX-License-Identifier: MIT */
/* Runs the program's signal handlers on the stack that they would have without the sampler. */
#ifndef CSSPGO_SAMPLER_DELIVERY_H
#define CSSPGO_SAMPLER_DELIVERY_H

#include <stdbool.h>

/* What to give the kernel in place of HANDLER: a stub that stands for it for good.  SIG_DFL and its
   kin stay as they are. */
void *delivery_wrap(void *handler);

/* The handler for which INSTALLED is the stub, or else INSTALLED. */
void *delivery_unwrap(void *installed);

/* From now on, leave signals on the stack that the kernel has. */
void delivery_stop_moving(void);
bool delivery_is_moving(void);

#endif
