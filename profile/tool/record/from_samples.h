/* What `generate` and `record` do with samples. */
#ifndef CSSPGO_TOOL_RECORD_FROM_SAMPLES_H
#define CSSPGO_TOOL_RECORD_FROM_SAMPLES_H

#include "profile/collect/samples/samples.h"
#include "profile/tool/record/collected.h"

/* Add the trace at PATH, with a progress bar. */
bool add_trace(struct sample_collector *samples, const char *path, GError **error);

/* Say how many samples were used, write their profile, and return the exit status. */
int write_sampled(struct sample_collector *samples, const struct collected_options *options);

#endif
