/* profgen-lite record --perf. */
#ifndef CSSPGO_TOOL_RECORD_PERF_H
#define CSSPGO_TOOL_RECORD_PERF_H

#include "profile/tool/record/sample.h"

/* As record_samples, with `perf record`. */
int record_with_perf(char **command, const struct sample_options *options,
                     const struct collected_options *collected, const char *drop_folder);

#endif
