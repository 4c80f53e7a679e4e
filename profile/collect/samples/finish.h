/* What the samples imply but do not count: heads, totals, and the targets of most calls. */
#ifndef CSSPGO_COLLECT_SAMPLES_FINISH_H
#define CSSPGO_COLLECT_SAMPLES_FINISH_H

#include "profile/collect/elf/code.h"

/* Complete the contexts of CODE->build.  With SAW_CALLS they already have the heads and the
   indirect targets of the calls that the machine made. */
void finish_contexts(const struct code *code, bool saw_calls);

#endif
