/* From stacks of machine calls to the contexts of a profile. */
#ifndef CSSPGO_COLLECT_SAMPLES_SYMBOLIZE_H
#define CSSPGO_COLLECT_SAMPLES_SYMBOLIZE_H

#include "profile/collect/samples/unwind.h"

struct symbolizer;

/* It adds contexts to COUNTS->code->build as they are asked for. */
struct symbolizer *symbolizer_new(const struct sample_counts *counts);
void symbolizer_free(struct symbolizer *symbolizer);

/* The context of SCOPE when COMPILED runs on STACK, or NULL if its function is unknown.  The
   context of an inlined scope, and of each that it lies in, is marked as such whether or not it has
   samples.
 */
struct context *symbolize(struct symbolizer *symbolizer, const struct stack *stack,
                          const struct binary_function *compiled, uint32_t scope);

#endif
