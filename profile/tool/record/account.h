/* What `record` and `generate` say about the counters that they have read. */
#ifndef CSSPGO_TOOL_RECORD_ACCOUNT_H
#define CSSPGO_TOOL_RECORD_ACCOUNT_H

#include "profile/collect/counters/counters.h"

/* One cause may strike thousands. */
enum { MAX_NAMED_PROCESSES = 10 };

/* Warn of each process that lost counts, and of contexts that were folded for want of memory. */
void report_losses(const struct counter_account *account, bool keeps_cold_contexts);

/* One line, and a warning if it is next to nothing. */
void report_how_much_ran(const struct counter_account *account);

#endif
