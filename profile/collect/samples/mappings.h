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

/* BINARY is NULL for any other file.  A mapping replaces the parts of those that it overlaps. */
void mappings_add(struct mappings *mappings, const struct trace_mapping *mapping,
                  const struct binary *binary);
void mappings_change_task(struct mappings *mappings, const struct trace_task *task);

/* Whether a sample of no known process came after two processes had mapped different code at one
   address. */
bool mappings_were_mixed(const struct mappings *mappings);

/* What a stack holds.  Some versions of perf, 6.1 among them, print offsets in the file. */
enum frame_form { FORM_UNKNOWN, FORM_ADDRESSES, FORM_OFFSETS };

/* Whether some number is both an address of profiled code and an offset of mapped code. */
bool mappings_overlap_offsets(const struct mappings *mappings);
/* The only form that fits the stack of SAMPLE, if only one does. */
enum frame_form mappings_frame_form(struct mappings *mappings, const struct trace_sample *sample);

/* Turn SAMPLE's addresses into those of struct code.  FORM_UNKNOWN tries both, addresses first. */
void mappings_translate(struct mappings *mappings, struct trace_sample *sample,
                        enum frame_form form);

#endif
