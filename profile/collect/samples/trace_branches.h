/* Parsing the field brstack of `perf script`. */
#ifndef CSSPGO_COLLECT_SAMPLES_TRACE_BRANCHES_H
#define CSSPGO_COLLECT_SAMPLES_TRACE_BRANCHES_H

#include "profile/collect/samples/trace.h"

/* The first eight digits of the last long address, as text and as a number. */
struct address_prefix {
  char text[8];
  uint64_t value;
};

#define NO_ADDRESS_PREFIX ((struct address_prefix){{'0', '0', '0', '0', '0', '0', '0', '0'}, 0})

bool starts_with_branch(char *text);

/* Give SAMPLE those of the branches from TEXT to END that were taken.  Returns NULL, or where TEXT
   has something else.  Eight bytes past END must be readable. */
const char *read_branches(char *text, const char *end, struct address_prefix *prefix,
                          struct trace_sample *sample);

#endif
