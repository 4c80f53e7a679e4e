#include "profile/report/staleness.h"

#include <inttypes.h>

#define RATIO "(%" PRIu64 "/%" PRIu64 ")"

const char *statistic_key(enum statistic statistic) {
  static const char *const keys[STAT_COUNT] = {
      [STAT_MISMATCHED_FUNCTIONS] = "NumMismatchedFuncHash",
      [STAT_PROFILED_FUNCTIONS] = "TotalProfiledFunc",
      [STAT_MISMATCHED_FUNCTION_SAMPLES] = "MismatchedFuncHashSamples",
      [STAT_SAMPLES] = "TotalFunctionSamples",
      [STAT_MISMATCHED_CALLSITES] = "NumMismatchedCallsites",
      [STAT_PROFILED_CALLSITES] = "TotalProfiledCallsites",
      [STAT_MISMATCHED_CALLSITE_SAMPLES] = "MismatchedCallsiteSamples",
      [STAT_CALLSITES_FOR_MATCHING] = "NumCallsitesForMatching",
      [STAT_RECOVERED_CALLSITES] = "NumRecoveredCallsites",
      [STAT_NEWLY_MISMATCHED_CALLSITES] = "NumNewlyMismatchedCallsites",
      [STAT_STILL_MISMATCHED_CALLSITES] = "PostMatchNumMismatchedCallsites",
      [STAT_STILL_MISMATCHED_CALLSITE_SAMPLES] = "PostMatchMismatchedCallsiteSamples",
      [STAT_RENAMED_FUNCTIONS] = "NumRenamedFunc",
      [STAT_LOST_SAMPLES] = "LostSamples",
  };
  return keys[statistic];
}

void staleness_add(uint64_t sum[STAT_COUNT], const struct record_staleness *row) {
  for (int i = 0; i < STAT_COUNT; i++)
    sum[i] = count_add(sum[i], row->stats[i]);
}

bool staleness_is_stale(const uint64_t stats[STAT_COUNT]) {
  return stats[STAT_MISMATCHED_FUNCTIONS] || stats[STAT_MISMATCHED_CALLSITES] ||
         stats[STAT_STILL_MISMATCHED_CALLSITES] || stats[STAT_RENAMED_FUNCTIONS] ||
         stats[STAT_LOST_SAMPLES];
}

double staleness_lost_percent(const uint64_t stats[STAT_COUNT]) {
  const uint64_t samples = stats[STAT_SAMPLES];
  const uint64_t lost = MIN(stats[STAT_LOST_SAMPLES], samples);
  return samples ? 100 * ((double)lost / (double)samples) : 0;
}

char **staleness_report(const uint64_t stats[STAT_COUNT], bool probe_based) {
  const uint64_t samples = stats[STAT_SAMPLES], sites = stats[STAT_PROFILED_CALLSITES];
  char **sentences = g_new0(char *, 5), **next = sentences;
  if (probe_based)
    *next++ = g_strdup_printf(RATIO " of functions' profile are invalid and " RATIO
                                    " of samples are discarded due to function hash mismatch.",
                              stats[STAT_MISMATCHED_FUNCTIONS], stats[STAT_PROFILED_FUNCTIONS],
                              stats[STAT_MISMATCHED_FUNCTION_SAMPLES], samples);
  *next++ = g_strdup_printf(RATIO " of callsites' profile are invalid and " RATIO
                                  " of samples are discarded due to callsite location mismatch.",
                            stats[STAT_MISMATCHED_CALLSITES], sites,
                            stats[STAT_MISMATCHED_CALLSITE_SAMPLES], samples);
  *next++ =
      g_strdup_printf("Out of %" PRIu64 " callsites used for profile matching, %" PRIu64
                      " callsites have been recovered. After the matching, " RATIO
                      " of callsites are still invalid " RATIO " of samples are still discarded.",
                      stats[STAT_CALLSITES_FOR_MATCHING], stats[STAT_RECOVERED_CALLSITES],
                      stats[STAT_STILL_MISMATCHED_CALLSITES], sites,
                      stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES], samples);
  const uint64_t renamed = stats[STAT_RENAMED_FUNCTIONS];
  *next = g_strdup_printf("%" PRIu64 " %s matched under a new name, and " RATIO
                          " of samples, or %.1f%%, are lost after matching.",
                          renamed, renamed == 1 ? "function was" : "functions were",
                          stats[STAT_LOST_SAMPLES], samples, staleness_lost_percent(stats));
  return sentences;
}
