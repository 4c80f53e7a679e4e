/* The record that takes the counts which have nowhere to go.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_SCRATCH_H
#define CSSPGO_RUNTIME_COUNTERS_SCRATCH_H

#include "runtime/counters/raw_format.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* The slot of a call that has no known caller.  Its record's key matches no function. */
extern struct raw_record *no_caller;

/* The owner of the records that no thread may keep. */
extern uintptr_t no_owner;

/* Make sure that scratch_record will need no system call for the functions of UNIT. */
void scratch_prepare(const struct raw_unit *unit);

struct raw_record *scratch_record(struct raw_function function);

bool scratch_holds(const void *address);

#pragma GCC visibility pop

#endif
