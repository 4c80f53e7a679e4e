/* What `rebase=DIR` writes: one unit's share of a profile, matched onto today's source.  A fragment
   is a native file whose attachment says what it was matched from. */
#ifndef CSSPGO_FORMAT_FRAGMENT_H
#define CSSPGO_FORMAT_FRAGMENT_H

#include "profile/format/format.h"

/* The outcome of matching one unit. */
struct rebased_unit {
  const char *source;            /* Its main file; only the fragment's file name depends on it. */
  const struct profile *profile; /* Of that one unit. */
  const GPtrArray *old_units;    /* struct unit: those of the origin that it stands for. */
  const GArray *records;         /* struct record_staleness */
};

/* Write UNIT, matched from ORIGIN, into DIRECTORY, which is made if need be.  It replaces what
   earlier builds of the unit wrote there, but never the file at ORIGIN_PATH. */
bool fragment_write(const char *directory, const struct rebased_unit *unit, const char *origin_path,
                    const struct profile_extract *origin, GError **error);

struct fragment_label {
  const char *origin_name;
  uint64_t origin_hash;
  uint32_t origin_unit_count;
  GArray *old_units; /* uint64_t: the ids of the origin's units that the fragment stands for. */
  GArray *records;   /* uint64_t: the origin's records that its external functions took. */
  /* struct unit_label: some of the origin's other units, so that those without a fragment can be
     named although no fragment lists them all. */
  GArray *neighbours;
};

/* Read the label of the profile in BYTES; its origin_name stays NULL unless that is a fragment.
   Clear LABEL in any case. */
bool fragment_read_label(GBytes *bytes, const char *origin, GStringChunk *names,
                         struct fragment_label *label, GError **error);
void fragment_label_clear(struct fragment_label *label);

#endif
