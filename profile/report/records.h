/* What matching found, record by record. */
#ifndef CSSPGO_REPORT_RECORDS_H
#define CSSPGO_REPORT_RECORDS_H

#include "profile/match/match.h"
#include "profile/model/staleness.h"

/* The struct record_staleness of MATCHING, in a stable order. */
GArray *describe_records(const struct matching *matching, enum matcher matcher);

/* Fill in the call-site STATS of a record with the anchors PROFILED, from where today's stand
   BEFORE and AFTER matching. */
void count_call_sites(const GArray *profiled, const GArray *before, const GArray *after,
                      uint64_t *stats);

#endif
