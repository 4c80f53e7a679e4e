#include "profile/model/staleness.h"

#include <inttypes.h>

#define RATIO "(%" PRIu64 "/%" PRIu64 ")"

const char *figure_key(enum figure figure) {
  static const char *const keys[FIGURE_COUNT] = {
      [FIGURE_MISMATCHED_FUNCTIONS] = "NumMismatchedFuncHash",
      [FIGURE_PROFILED_FUNCTIONS] = "TotalProfiledFunc",
      [FIGURE_MISMATCHED_FUNCTION_SAMPLES] = "MismatchedFuncHashSamples",
      [FIGURE_SAMPLES] = "TotalFunctionSamples",
      [FIGURE_MISMATCHED_CALLSITES] = "NumMismatchedCallsites",
      [FIGURE_PROFILED_CALLSITES] = "TotalProfiledCallsites",
      [FIGURE_MISMATCHED_CALLSITE_SAMPLES] = "MismatchedCallsiteSamples",
      [FIGURE_CALLSITES_FOR_MATCHING] = "NumCallsitesForMatching",
      [FIGURE_RECOVERED_CALLSITES] = "NumRecoveredCallsites",
      [FIGURE_NEWLY_MISMATCHED_CALLSITES] = "NumNewlyMismatchedCallsites",
      [FIGURE_STILL_MISMATCHED_CALLSITES] = "PostMatchNumMismatchedCallsites",
      [FIGURE_STILL_MISMATCHED_CALLSITE_SAMPLES] = "PostMatchMismatchedCallsiteSamples",
      [FIGURE_RENAMED_FUNCTIONS] = "NumRenamedFunc",
      [FIGURE_LOST_SAMPLES] = "LostSamples",
  };
  return keys[figure];
}

void staleness_add(uint64_t sum[FIGURE_COUNT], const struct record_staleness *row) {
  for (int i = 0; i < FIGURE_COUNT; i++)
    sum[i] = count_add(sum[i], row->figures[i]);
}

bool staleness_is_stale(const uint64_t figures[FIGURE_COUNT]) {
  return figures[FIGURE_MISMATCHED_FUNCTIONS] || figures[FIGURE_MISMATCHED_CALLSITES] ||
         figures[FIGURE_STILL_MISMATCHED_CALLSITES] || figures[FIGURE_RENAMED_FUNCTIONS] ||
         figures[FIGURE_LOST_SAMPLES];
}

double staleness_lost_percent(const uint64_t figures[FIGURE_COUNT]) {
  const uint64_t samples = figures[FIGURE_SAMPLES];
  const uint64_t lost = MIN(figures[FIGURE_LOST_SAMPLES], samples);
  return samples ? 100 * ((double)lost / (double)samples) : 0;
}

char **staleness_report(const uint64_t figures[FIGURE_COUNT], bool probe_based) {
  const uint64_t samples = figures[FIGURE_SAMPLES], sites = figures[FIGURE_PROFILED_CALLSITES];
  char **sentences = g_new0(char *, 5), **next = sentences;
  if (probe_based)
    *next++ =
        g_strdup_printf(RATIO " of functions' profile are invalid and " RATIO
                              " of samples are discarded due to function hash mismatch.",
                        figures[FIGURE_MISMATCHED_FUNCTIONS], figures[FIGURE_PROFILED_FUNCTIONS],
                        figures[FIGURE_MISMATCHED_FUNCTION_SAMPLES], samples);
  *next++ = g_strdup_printf(RATIO " of callsites' profile are invalid and " RATIO
                                  " of samples are discarded due to callsite location mismatch.",
                            figures[FIGURE_MISMATCHED_CALLSITES], sites,
                            figures[FIGURE_MISMATCHED_CALLSITE_SAMPLES], samples);
  *next++ =
      g_strdup_printf("Out of %" PRIu64 " callsites used for profile matching, %" PRIu64
                      " callsites have been recovered. After the matching, " RATIO
                      " of callsites are still invalid " RATIO " of samples are still discarded.",
                      figures[FIGURE_CALLSITES_FOR_MATCHING], figures[FIGURE_RECOVERED_CALLSITES],
                      figures[FIGURE_STILL_MISMATCHED_CALLSITES], sites,
                      figures[FIGURE_STILL_MISMATCHED_CALLSITE_SAMPLES], samples);
  const uint64_t renamed = figures[FIGURE_RENAMED_FUNCTIONS];
  *next = g_strdup_printf("%" PRIu64 " %s matched under a new name, and " RATIO
                          " of samples, or %.1f%%, are lost after matching.",
                          renamed, renamed == 1 ? "function was" : "functions were",
                          figures[FIGURE_LOST_SAMPLES], samples, staleness_lost_percent(figures));
  return sentences;
}
