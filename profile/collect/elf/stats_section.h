/* Finding the stats sections of objects, archives and programs. */
#ifndef CSSPGO_COLLECT_ELF_STATS_SECTION_H
#define CSSPGO_COLLECT_ELF_STATS_SECTION_H

#include "profile/format/stats.h"

struct stats_search {
  GStringChunk *names;
  GArray *units; /* struct unit_stats */
  GHashTable
      *without_stats;    /* The set of the names of units that left a symbol but no statistics. */
  GHashTable *functions; /* The set of the names of all defined functions. */
  bool has_program;      /* Some file was linked. */
  bool has_lto_object;   /* Some object has no section, but bytecode that may hold one. */
};

/* Add the statistics of the object, archive or program at PATH.  Finding none is no failure. */
bool search_for_stats(const char *path, struct stats_search *search, GError **error);

#endif
