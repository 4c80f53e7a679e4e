/* Making a profile from the raw files of instrumented processes. */
#ifndef CSSPGO_COLLECT_COUNTERS_COUNTERS_H
#define CSSPGO_COLLECT_COUNTERS_COUNTERS_H

#include "profile/model/profile.h"

struct counter_collector;

/* How many files were added, and how many of them had each enum raw_flag. */
struct counter_account {
  uint64_t files, incomplete, over_budget;
  uint64_t folded; /* Those that lack any context, hot or cold. */
  uint64_t processes;
  const GArray *losses; /* The struct raw_origin of each file that tells of a loss. */
  /* counters_finish sets the rest. */
  bool is_trimmed;                    /* Whether it has folded the cold contexts. */
  uint64_t functions, probes;         /* Of the instrumented code. */
  uint64_t functions_run, probes_run; /* Those with a count. */
  uint64_t total_count;
};

struct counter_collector *counters_new(GStringChunk *names);
void counters_free(struct counter_collector *collector);

typedef struct counter_collector counter_collector_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counter_collector_t, counters_free)

/* By default a large profile loses its cold contexts on the way, to save time and memory. */
void counters_keep_cold_contexts(struct counter_collector *collector, bool keep);

/* Add a raw file, which ORIGIN names in messages.  A bad one adds no counts. */
bool counters_add(struct counter_collector *collector, const void *data, size_t size,
                  const char *origin, GError **error);

struct counter_account counters_account(const struct counter_collector *collector);

/* Hand over the profile of all that was added; nothing can be added afterwards.  NULL if nothing
   was counted. */
struct profile *counters_finish(struct counter_collector *collector);

#endif
