/* Carrying one context's counts through a location map. */
#ifndef CSSPGO_REMAP_TRANSFER_H
#define CSSPGO_REMAP_TRANSFER_H

#include "profile/match/cfg/location_map.h"

/* The counts of one old frame: those of CONTEXT, scaled so that it is entered ENTRIES times. */
struct frame_counts {
  const struct context *context; /* NULL if the frame did not run. */
  uint64_t entries;
};

struct transfer {
  const struct location_map *map;
  const struct frame_counts *old; /* By old frame. */
  enum profile_source source;
  GHashTable *renames; /* Of call targets. */
  uint64_t calls;      /* By the caller's counts, for an entry that samples did not see. */
};

/* For each of today's frames, a context outside any tree with conserved counts, or NULL if it is
   never entered.  Contexts name the frames' functions, and the array frees them. */
GPtrArray *transfer_counts(const struct transfer *transfer);

/* Add the targets at LOCATION of FROM to INTO at SITE, under today's names, scaled from FROM's
   count there to COUNT. */
void transfer_targets(struct context *into, struct location site, uint64_t count,
                      const struct context *from, struct location location, GHashTable *renames);

#endif
