/* The section in which `persist-staleness` keeps a unit's statistics. */
#ifndef CSSPGO_FORMAT_STATS_H
#define CSSPGO_FORMAT_STATS_H

#include "profile/model/staleness.h"

#define STATS_SECTION ".csspgo_stats"

struct unit_stats {
  const char *unit_name;
  uint64_t unit_id;
  uint64_t profile_hash; /* Of the file that the unit was built with. */
  bool probe_based;
  uint32_t cause;  /* An enum staleness_cause, perhaps of a later release. */
  GArray *records; /* struct record_staleness */
};

/* One unit's part of the section; the linker concatenates them. */
GBytes *stats_encode(const struct unit_stats *stats);

/* An empty array of struct unit_stats that frees their records. */
GArray *stats_array_new(void);

/* Append the parts of a section to UNITS, interning their names.  ORIGIN names it in messages. */
bool stats_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                  GArray *units, GError **error);

#endif
