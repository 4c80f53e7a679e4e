/* The part of a profile that concerns one unit. */
#ifndef CSSPGO_MODEL_EXTRACT_H
#define CSSPGO_MODEL_EXTRACT_H

#include "profile/model/summary.h"

struct unit_label {
  const char *name;
  uint64_t id;
};

/* What a compile needs of a profile. */
struct profile_extract {
  struct profile *profile;
  bool is_whole; /* Nothing was left out. */
  /* The rest is of the whole file. */
  const char *name; /* Its base name. */
  struct summary summary;
  uint64_t file_hash;
  GArray *all_units; /* struct unit_label, in canonical order. */
};

static inline void profile_extract_clear(struct profile_extract *extract) {
  g_clear_pointer(&extract->profile, profile_free);
  g_clear_pointer(&extract->all_units, g_array_unref);
}

#endif
