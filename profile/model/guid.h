/* LLVM's hashes of function names.  A profile that holds only the hashes has them, in decimal, for
   names. */
#ifndef CSSPGO_MODEL_GUID_H
#define CSSPGO_MODEL_GUID_H

#include "profile/model/profile.h"

bool name_is_guid(const char *name);

/* Whether PROFILE is foreign and knows some function by its GUID only. */
bool profile_has_guids(const struct profile *profile);

/* The GUID of NAME, or the one that NAME spells. */
uint64_t name_guid(const char *name);

/* GUID as a name in PROFILE's pool. */
const char *guid_name(const struct profile *profile, uint64_t guid);

#endif
