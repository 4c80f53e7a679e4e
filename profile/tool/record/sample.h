/* profgen-lite record --sample. */
#ifndef CSSPGO_TOOL_RECORD_SAMPLE_H
#define CSSPGO_TOOL_RECORD_SAMPLE_H

#include "profile/tool/record/collected.h"

struct sample_options {
  unsigned rate;           /* 0 without --sample. */
  const char *kept_folder; /* Or NULL. */
};

/* Parses --sample and --keep-samples into a zeroed struct sample_options. */
extern const struct argp sample_options_parser;

/* Run COMMAND under the sampler and write its profile.  DROP_FOLDER is from make_drop_folder.
   Returns the exit status. */
int record_samples(char **command, const struct sample_options *options,
                   const struct collected_options *collected, const char *drop_folder);

#endif
