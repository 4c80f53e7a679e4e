/* SPDX-License-Identifier: MIT */
/* Reading /proc/self/maps, as a signal handler may. */
#ifndef CSSPGO_SAMPLER_MAPPINGS_H
#define CSSPGO_SAMPLER_MAPPINGS_H

#include <limits.h>
#include <stdint.h>

enum { MAPPINGS_BUFFER_BYTES = 4 * PATH_MAX };

struct mapping {
  uint64_t start, end, offset, inode;
  const char *permissions; /* Four letters, with no NUL. */
  const char *path;
};

/* Visit the mappings that DESCRIPTOR lists, in order.  Their text lasts only for the visit. */
void mappings_visit(int descriptor, char buffer[MAPPINGS_BUFFER_BYTES],
                    void (*visit)(const struct mapping *mapping, void *data), void *data);

#endif
