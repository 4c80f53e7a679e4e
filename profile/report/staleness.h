/* Adding up what matching found, and putting it into words. */
#ifndef CSSPGO_REPORT_STALENESS_H
#define CSSPGO_REPORT_STALENESS_H

#include "profile/model/staleness.h"

/* The statistic's name in JSON. */
const char *statistic_key(enum statistic statistic);

/* Add ROW's statistics to SUM. */
void staleness_add(uint64_t sum[STAT_COUNT], const struct record_staleness *row);

/* Whether STATS show any difference between the code and the profile. */
bool staleness_is_stale(const uint64_t stats[STAT_COUNT]);

/* The share of samples that reached no block, from 0 to 100. */
double staleness_lost_percent(const uint64_t stats[STAT_COUNT]);

/* The report's sentences, to be freed with g_strfreev.  A line-based profile has no checksums to
   tell of. */
char **staleness_report(const uint64_t stats[STAT_COUNT], bool probe_based);

#endif
