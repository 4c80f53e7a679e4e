/* Which calling contexts get a node of their own.  At first all do.  Later a context must earn one:
   its calls are counted in the callee's base node until they add up to a threshold, which doubles
   as the budget shrinks.  So the tree grows with the logarithm of the run's length, and there is
   always room for a hot context.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_BUDGET_H
#define CSSPGO_RUNTIME_COUNTERS_BUDGET_H

#include "runtime/counters/process.h"

#pragma GCC visibility push(hidden)

/* MEGABYTES is the text of RAW_MEMORY_VARIABLE. */
void budget_choose(const char *megabytes);

/* Whether a context whose caller is at DEPTH needs no proof. */
bool budget_is_free(uint32_t depth);

/* Whether no context can have a node any more. */
bool budget_is_spent(void);

/* Refuel BASE, a base node that has run out at a call through SLOT.  That call stands for those
   since the last.  Returns whether its context has now earned a node.  A race only moves the
   moment. */
bool budget_sample_call(const void *slot, struct raw_record *base);

/* Pay for RECORD, a node or a link. */
void budget_charge(const struct raw_record *record);

#pragma GCC visibility pop

#endif
