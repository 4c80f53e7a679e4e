/* Where the profiled binaries lie in each process of one trace. */
#ifndef CSSPGO_COLLECT_SAMPLES_MAPPINGS_H
#define CSSPGO_COLLECT_SAMPLES_MAPPINGS_H

#include "profile/collect/elf/binary.h"
#include "profile/collect/samples/trace.h"

struct mappings;

/* Until a mapping is added, addresses are taken for link-time addresses of FIRST, if it is given.
 */
struct mappings *mappings_new(const struct binary *first);
void mappings_free(struct mappings *mappings);

/* BINARY is NULL for any other file.  A mapping replaces those that it overlaps. */
void mappings_add(struct mappings *mappings, const struct trace_mapping *mapping,
                  const struct binary *binary);
void mappings_fork(struct mappings *mappings, uint32_t parent, uint32_t child);

/* Turn SAMPLE's addresses into those of struct code. */
void mappings_translate(const struct mappings *mappings, struct trace_sample *sample);

#endif
