/* SPDX-License-Identifier: MIT */
/* mlockall for the program's memory alone. */
#ifndef CSSPGO_SAMPLER_LOCKING_H
#define CSSPGO_SAMPLER_LOCKING_H

/* Returns 0 or a negative errno.  Call it between handler_pause and handler_resume. */
int lock_programs_memory(int flags);

#endif
