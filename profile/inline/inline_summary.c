#include "profile/inline/inline_summary.h"

struct inline_summary *inline_summary_new(void) {
  struct inline_summary *summary = g_new0(struct inline_summary, 1);
  summary->frames = g_array_new(false, false, sizeof(struct inline_frame));
  summary->calls = g_array_new(false, false, sizeof(struct summary_call));
  summary->branches = g_array_new(false, false, sizeof(struct branch_probe));
  return summary;
}

void inline_summary_free(struct inline_summary *summary) {
  g_array_unref(summary->frames);
  g_array_unref(summary->calls);
  g_array_unref(summary->branches);
  g_free(summary);
}
