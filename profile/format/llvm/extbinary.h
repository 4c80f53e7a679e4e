/* LLVM's extended binary format in memory. */
#ifndef CSSPGO_FORMAT_LLVM_EXTBINARY_H
#define CSSPGO_FORMAT_LLVM_EXTBINARY_H

#include "profile/model/profile.h"

struct extbinary_options {
  bool use_md5; /* Implied for a profile that already has GUIDs for names. */
  bool compress;
};

/* Also true of LLVM's older binary format, which extbinary_decode reads too. */
bool extbinary_recognize(const void *data, size_t size);

GBytes *extbinary_encode(const struct profile *profile, struct extbinary_options options);

/* ORIGIN names the bytes in messages.  Returns NULL on failure. */
struct profile *extbinary_decode(const void *data, size_t size, const char *origin,
                                 GStringChunk *names, GError **error);

#endif
