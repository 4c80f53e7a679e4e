/* What happens once in a program: reading the settings, and making the raw file.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_START_H
#define CSSPGO_RUNTIME_COUNTERS_START_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* For constructors only: code that runs before them may find libc unready.  Returns whether there
   is an arena. */
bool start_counting(void);

#pragma GCC visibility pop

#endif
