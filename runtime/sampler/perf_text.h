/* SPDX-License-Identifier: MIT */
/* Samples as `perf script --show-mmap-events -F ip,brstack` prints them.  Each function writes at
   OUT, which must have the stated room, and returns the end of the text. */
#ifndef CSSPGO_SAMPLER_PERF_TEXT_H
#define CSSPGO_SAMPLER_PERF_TEXT_H

#include "runtime/sampler/modules.h"
#include "runtime/sampler/sample.h"

enum {
  NUMBER_TEXT_BYTES = 20,
  MAPPING_TEXT_BYTES = 256 + sizeof((struct modules *)0)->text,
  SAMPLE_TEXT_BYTES = 18 * MAX_FRAMES + 48 * MAX_BRANCHES + NUMBER_TEXT_BYTES,
};

char *print_decimal(char *out, uint64_t value);
char *print_mapping(char *out, const struct module *module, long process);
char *print_sample(char *out, const struct sample *sample);

#endif
