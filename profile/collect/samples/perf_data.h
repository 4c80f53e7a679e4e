/* Reading perf.data through the `perf` program. */
#ifndef CSSPGO_COLLECT_SAMPLES_PERF_DATA_H
#define CSSPGO_COLLECT_SAMPLES_PERF_DATA_H

#include "profile/collect/samples/recording.h"
#include "profile/collect/samples/trace.h"

/* True also for a folder that `perf record --threads` or `--kcore` wrote. */
bool is_perf_data(const char *path);

/* In FILES, which frees its strings, replace the files of each such folder with the folder. */
void perf_data_join_folders(GPtrArray *files);

/* Add to BUILD_IDS, which frees its strings, the build id that PATH records for each file. */
void perf_data_build_ids(const char *path, GHashTable *build_ids);

struct recording perf_data_recording(const char *path);

/* As trace_parse, on what `perf script` prints for PATH. */
bool perf_data_parse(const char *path, const struct recording *recording,
                     const struct trace_handlers *handlers, GError **error);

/* Ours, but without perf's configuration files: they can reverse stacks, and more. */
char **perf_environment(void);

#endif
