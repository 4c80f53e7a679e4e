/* The native format in memory.  Objects carry their unit's description in it too. */
#ifndef CSSPGO_FORMAT_NATIVE_H
#define CSSPGO_FORMAT_NATIVE_H

#include "profile/model/profile.h"

G_BEGIN_DECLS

GBytes *native_encode(const struct profile *profile);

/* ORIGIN names the bytes in messages.  Returns NULL on failure. */
struct profile *native_decode(const void *data, size_t size, const char *origin,
                              GStringChunk *names, GError **error);

G_END_DECLS

#endif
