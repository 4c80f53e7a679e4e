/* Knowing by their content the samples that perf recorded or printed in a form that would give
   wrong counts.  Text without a header does not say how it was made. */
#ifndef CSSPGO_COLLECT_SAMPLES_MISRECORDED_H
#define CSSPGO_COLLECT_SAMPLES_MISRECORDED_H

#include "profile/collect/elf/code.h"
#include "profile/collect/samples/trace.h"

/* Zero at first. */
struct symptoms {
  uint64_t ranges, broken_ranges;
  uint64_t records, branches, calls;
  uint64_t stacks, reversed_stacks, stacks_of_calls;
};

/* SAMPLE's addresses are those of CODE.  Only a trace's first samples are looked at. */
void symptoms_add(struct symptoms *symptoms, const struct code *code,
                  const struct trace_sample *sample);

/* What is wrong with the trace and what to do, or NULL. */
const char *symptoms_of_stacks(const struct symptoms *symptoms);
const char *symptoms_of_branches(const struct symptoms *symptoms);

extern const char lbr_stacks_problem[];

#endif
