/* The units that raw files describe.  Each is decoded once, however many processes ran it, and of
   its counter maps only those of the functions that ran. */
#ifndef CSSPGO_COLLECT_COUNTERS_UNITS_H
#define CSSPGO_COLLECT_COUNTERS_UNITS_H

#include "profile/collect/counters/raw.h"
#include "profile/collect/counters/raw_unit.h"

struct counter_units;

/* PROFILE gets their descriptions, and counter maps point to its functions. */
struct counter_units *counter_units_new(struct profile *profile);
void counter_units_free(struct counter_units *units);

/* Take in FILE's units.  Set MAPS, by entry, for each node and each link that has a target. */
bool counter_units_add(struct counter_units *units, const struct raw_file *file, const char *origin,
                       const struct counter_map **maps, GError **error);

/* Whether a unit of the file that was last added has a function of that NAME. */
bool counter_units_define(struct counter_units *units, const char *name);

#endif
