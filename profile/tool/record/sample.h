/* profgen-lite record --sample, and the options that it shares with --perf. */
#ifndef CSSPGO_TOOL_RECORD_SAMPLE_H
#define CSSPGO_TOOL_RECORD_SAMPLE_H

#include "profile/tool/record/collected.h"

struct sample_options {
  unsigned rate; /* 0 without --sample or --perf. */
  bool uses_perf;
  const char *call_graph;  /* As `perf record` takes it. */
  const char *kept_folder; /* Or NULL. */
};

/* Parses --sample, --perf and their options into a zeroed struct sample_options. */
extern const struct argp sample_options_parser;

/* For --keep-samples: traces of an earlier run would get into the profile. */
bool make_empty_folder(const char *path, GError **error);

/* Run COMMAND under the sampler and write its profile.  DROP_FOLDER is from make_drop_folder.
   Returns the exit status. */
int record_samples(char **command, const struct sample_options *options,
                   const struct collected_options *collected, const char *drop_folder);

#endif
