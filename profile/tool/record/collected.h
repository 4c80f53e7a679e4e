/* What `record` and `generate` share: how a fresh profile is written. */
#ifndef CSSPGO_TOOL_RECORD_COLLECTED_H
#define CSSPGO_TOOL_RECORD_COLLECTED_H

#include "profile/collect/counters/counters.h"
#include "profile/tool/common/command.h"
#include "profile/tool/common/output.h"

struct collected_options {
  struct output_options output;
  bool keep_cold_contexts;
  bool is_of_run; /* Nothing else has the counts, and the user has not seen them yet. */
};

/* Like output_options_children, for a zeroed struct collected_options. */
extern const struct argp_child collected_options_children[];

bool add_raw_file(struct counter_collector *counters, const char *path, GError **error);

/* Fold PROFILE's cold contexts unless OPTIONS keep them, write it, and return the exit status. */
int write_collected(struct profile *profile, const struct collected_options *options);

/* The same for what COUNTERS has read, with a warning about anything that they lack. */
int write_counted(struct counter_collector *counters, const struct collected_options *options);

#endif
