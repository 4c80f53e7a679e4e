/* Turning counts by machine address into counts by probe or line. */
#ifndef CSSPGO_COLLECT_SAMPLES_ATTRIBUTE_H
#define CSSPGO_COLLECT_SAMPLES_ATTRIBUTE_H

#include "profile/collect/samples/unwind.h"

/* Fill COUNTS->code->build from the branch records, or else from the plain addresses. */
void attribute_counts(const struct sample_counts *counts, bool from_branches);

#endif
