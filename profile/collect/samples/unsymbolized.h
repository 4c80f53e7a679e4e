/* The ranges and branches that the samples came to, before any symbols. */
#ifndef CSSPGO_COLLECT_SAMPLES_UNSYMBOLIZED_H
#define CSSPGO_COLLECT_SAMPLES_UNSYMBOLIZED_H

#include "profile/collect/samples/unwind.h"

/* The text of `llvm-profgen --skip-symbolization`, summed over all stacks, for the code that lies
   in the SIZE bytes from BASE. */
GBytes *unsymbolized_text(const struct sample_counts *counts, uint64_t base, uint64_t size);

#endif
