/* LLVM's text format in memory. */
#ifndef CSSPGO_FORMAT_LLVM_TEXT_H
#define CSSPGO_FORMAT_LLVM_TEXT_H

#include "profile/model/profile.h"

/* LLVM takes no larger line offset or probe id, except with a discriminator after it. */
enum { TEXT_MAX_OFFSET = 0xffff };

/* Whether DATA is text of some kind, so that text_decode has the best word on what is wrong. */
bool text_recognize(const void *data, size_t size);

GBytes *text_encode(const struct profile *profile);

/* ORIGIN names the bytes in messages.  Returns NULL on failure. */
struct profile *text_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                            GError **error);

#endif
