/* The staleness of a whole program: one row for each record of the profile, whichever units
   reported it. */
#ifndef CSSPGO_REPORT_PROGRAM_H
#define CSSPGO_REPORT_PROGRAM_H

#include "profile/model/profile.h"
#include "profile/model/staleness.h"

struct ledger_row {
  struct record_staleness record;
  const char *unit_name; /* NULL if no unit is known to have defined it. */
};

struct ledger {
  GHashTable *rows; /* By record id. */
};

struct ledger ledger_new(void);
void ledger_clear(struct ledger *ledger);

/* Of two rows for one record the better stays: an inline function counts once, and a function
   that moved is not lost to the unit that it left. */
void ledger_add(struct ledger *ledger, const char *unit_name, const GArray *records);

/* Make the rows those of PROFILE: drop the others, and add what no unit reported as lost. */
void ledger_close(struct ledger *ledger, const struct profile *profile);

struct ledger_totals {
  uint64_t figures[FIGURE_COUNT];
  uint64_t exact, recovered, lost; /* They add up to all samples. */
};

struct ledger_totals ledger_totals(const struct ledger *ledger);

/* The struct ledger_row that are not exact, heaviest first.  The caller frees the array. */
GPtrArray *ledger_stale_rows(const struct ledger *ledger);

#endif
