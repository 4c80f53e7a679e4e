/* The native format, which docs/reference/native-format.md specifies.  Objects carry their
   unit's description in it too. */
#ifndef CSSPGO_FORMAT_NATIVE_NATIVE_H
#define CSSPGO_FORMAT_NATIVE_NATIVE_H

#include "profile/model/extract.h"

#define NATIVE_MAGIC "\211CSSPGO\n"
enum { NATIVE_MAGIC_SIZE = sizeof NATIVE_MAGIC - 1 };

/* Also true of a file cut short within its magic. */
bool native_recognize(const void *data, size_t size);

/* Quickly, for a profile that will be read whole: no index, light compression. */
GBytes *native_encode(const struct profile *profile);
/* The same with an attachment: bytes that the format keeps and does not look into. */
GBytes *native_encode_with(const struct profile *profile, const GString *attachment);
/* For a file that compiles will read. */
GBytes *native_encode_indexed(const struct profile *profile);

/* ORIGIN names the bytes in messages.  Returns NULL on failure. */
struct profile *native_decode(const void *data, size_t size, const char *origin,
                              GStringChunk *names, GError **error);

/* A file's attachment, mostly empty.  NULL on failure. */
GBytes *native_attachment(const void *data, size_t size, const char *origin, GStringChunk *names,
                          GError **error);

/* SIZE bytes at DATA or, if that is NULL, in the file DESCRIPTOR. */
struct native_source {
  const char *origin;
  const uint8_t *data;
  int descriptor;
  uint64_t size;
};

/* As profile_read_for_unit. */
bool native_extract(struct native_source source, const struct profile *today,
                    struct profile_extract *extract, GError **error);

#endif
