/* Recovering the frames that tail calls leave out of a stack. */
#ifndef CSSPGO_COLLECT_SAMPLES_TAIL_CALLS_H
#define CSSPGO_COLLECT_SAMPLES_TAIL_CALLS_H

#include "profile/collect/samples/unwind.h"

struct tail_call_graph;

/* The direct calls of the code, and the indirect ones that COUNTS saw. */
struct tail_call_graph *tail_call_graph_new(const struct sample_counts *counts);
void tail_call_graph_free(struct tail_call_graph *graph);

/* The tail calls (struct branch_insn), outermost first, by which CALL led to TARGET: none if it
   calls TARGET or might, and NULL unless exactly one path fits.  GRAPH owns the array. */
const GPtrArray *tail_call_path(struct tail_call_graph *graph, const struct branch_insn *call,
                                const struct binary_function *target);

#endif
