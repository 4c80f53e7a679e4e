/* Where a profile's counts are: its functions and contexts ranked for people. */
#ifndef CSSPGO_REPORT_HOTSPOTS_H
#define CSSPGO_REPORT_HOTSPOTS_H

#include "profile/model/profile.h"

struct hot_context {
  const struct context *context;
  bool is_wanted;     /* It is of a wanted function, or lies below one. */
  uint64_t weight;    /* The totals of the wanted contexts among it and those below it. */
  GPtrArray *callees; /* struct hot_context with some weight, the heaviest first. */
};

struct hotspots {
  uint64_t total;       /* Of all functions, wanted or not. */
  GPtrArray *functions; /* A struct context for each wanted function that ran, hottest first. */
  GPtrArray *roots;     /* struct hot_context, as for callees. */
  struct profile *flat, *converted;
};

/* WANTED is sought in linkage names and demangled ones; NULL wants all.  PROFILE must outlive the
   result. */
struct hotspots profile_hotspots(const struct profile *profile, const GRegex *wanted);
void hotspots_clear(struct hotspots *hotspots);

/* Keep only the COUNT hottest functions and the COUNT heaviest contexts. */
void hotspots_trim(struct hotspots *hotspots, uint32_t count);

#endif
