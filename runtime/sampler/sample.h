/* SPDX-License-Identifier: MIT */
/* One sample: taken branches, and the call stack after the last of them. */
#ifndef CSSPGO_SAMPLER_SAMPLE_H
#define CSSPGO_SAMPLER_SAMPLE_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_BRANCHES = 4096, MAX_FRAMES = 256 };

struct sample {
  size_t frame_count, branch_count;
  uint64_t frames[MAX_FRAMES]; /* The last branch's target, then return addresses outwards. */
  struct branch {
    uint64_t from, to;
  } branches[MAX_BRANCHES]; /* Oldest first. */
};

#endif
