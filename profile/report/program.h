/* The staleness of a whole program: one row for each record of the profile, whichever units
   reported it. */
#ifndef CSSPGO_REPORT_PROGRAM_H
#define CSSPGO_REPORT_PROGRAM_H

#include "profile/model/profile.h"
#include "profile/report/staleness.h"

struct program_row {
  struct record_staleness record;
  const char *unit_name; /* NULL if no unit is known to have defined it. */
  bool is_unreported;    /* Only the profile has it. */
};

struct program_staleness {
  GHashTable *rows; /* By record id. */
};

struct program_staleness program_staleness_new(void);
void program_staleness_clear(struct program_staleness *program);

/* Of two rows for one record the better stays: an inline function counts once, and a function
   that moved is not lost to the unit that it left. */
void program_staleness_add(struct program_staleness *program, const char *unit_name,
                           const GArray *records);

/* Make the rows those of PROFILE: drop the others, and add what no unit reported as lost. */
void program_staleness_close(struct program_staleness *program, const struct profile *profile);

/* Add to the set UNITS the unit of each external function of PROFILE that no unit reported, though
   it is in the set DEFINED.  PROGRAM is closed. */
void find_unreported_units(const struct program_staleness *program, const struct profile *profile,
                           GHashTable *defined, GHashTable *units);

struct program_totals {
  uint64_t stats[STAT_COUNT];
  uint64_t exact, recovered, lost; /* They add up to all samples. */
};

struct program_totals program_totals(const struct program_staleness *program);

/* The struct program_row that are not exact, heaviest first.  The caller frees the array. */
GPtrArray *program_stale_rows(const struct program_staleness *program);

#endif
