/* What `rebase=DIR` writes: one unit's share of a profile, matched onto today's source. */
#ifndef CSSPGO_FORMAT_FRAGMENT_H
#define CSSPGO_FORMAT_FRAGMENT_H

#include "profile/format/format.h"

G_BEGIN_DECLS

/* Write REBASED, the profile of one unit, into DIRECTORY, which is made if need be.  ORIGIN is
   what it was matched from, and OLD_UNITS (struct unit) are the units there that it stands for. */
bool fragment_write(const char *directory, const struct profile *rebased,
                    const struct profile_extract *origin, const GPtrArray *old_units,
                    GError **error);

G_END_DECLS

#endif
