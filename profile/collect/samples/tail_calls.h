/* Recovering the frames that tail calls leave out of a stack. */
#ifndef CSSPGO_COLLECT_SAMPLES_TAIL_CALLS_H
#define CSSPGO_COLLECT_SAMPLES_TAIL_CALLS_H

#include "profile/collect/samples/unwind.h"

struct call_graph;

/* The direct calls of the code, and the indirect ones that COUNTS saw. */
struct call_graph *call_graph_new(const struct sample_counts *counts);
void call_graph_free(struct call_graph *graph);

/* The tail calls (struct site), outermost first, by which CALL led to TARGET: none if it calls
   TARGET or might, and NULL unless exactly one path fits.  GRAPH owns the array. */
const GPtrArray *tail_call_path(struct call_graph *graph, const struct site *call,
                                const struct body *target);

#endif
