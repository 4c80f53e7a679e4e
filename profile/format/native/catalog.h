/* Extracting what concerns each of many units from a profile in memory.  A unit gets what it would
   read from the profile's native file, at a cost that does not grow with the other units. */
#ifndef CSSPGO_FORMAT_NATIVE_CATALOG_H
#define CSSPGO_FORMAT_NATIVE_CATALOG_H

#include "profile/model/profile.h"

struct catalog;

/* PROFILE must not change while the catalog lives. */
struct catalog *catalog_new(const struct profile *profile);
void catalog_free(struct catalog *catalog);

/* What profile_read_for_unit would give TODAY, less LLVM's symbol list.  NULL if that is the whole
   profile. */
struct profile *catalog_extract(struct catalog *catalog, const struct profile *today);

#endif
