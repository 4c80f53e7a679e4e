/* Reading perf.data through the `perf` program. */
#ifndef CSSPGO_COLLECT_SAMPLES_PERF_DATA_H
#define CSSPGO_COLLECT_SAMPLES_PERF_DATA_H

#include "profile/collect/samples/trace.h"

bool is_perf_data(const char *path);

/* Add to BUILD_IDS, which frees its strings, the build id that PATH records for each file. */
void perf_data_build_ids(const char *path, GHashTable *build_ids);

/* As trace_parse, on what `perf script` prints for PATH. */
bool perf_data_parse(const char *path, const struct trace_handlers *handlers, GError **error);

#endif
