/* The .afdo files of GCC's -fauto-profile: line-based profiles with inlinees. */
#ifndef CSSPGO_FORMAT_AFDO_AFDO_H
#define CSSPGO_FORMAT_AFDO_AFDO_H

#include "profile/model/summary.h"

/* Each GCC reads exactly one. */
enum afdo_version {
  AFDO_VERSION_1 = 1, /* GCC 11.  Strings are padded to words. */
  AFDO_VERSION_2,     /* GCC 12 to 15. */
  AFDO_VERSION_3,     /* GCC 16.  Adds a summary, source files and timestamps. */
};

/* False for a .gcda file, which has the same magic. */
bool afdo_recognize(const void *data, size_t size);

struct profile *afdo_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                            GError **error);

/* Only the records in which a function of TODAY, which describes one unit, has a frame.  SUMMARY is
   of the whole file.  NULL if the file is wrong; afdo_decode says where. */
struct profile *afdo_decode_for_unit(const void *data, size_t size, const struct profile *today,
                                     struct summary *summary);

/* PROFILE is line-based and not context-sensitive.  FILES, which may be NULL, leads from some of
   its names to the only source file that they apply to.  NULL if a number does not fit. */
GBytes *afdo_encode(const struct profile *profile, enum afdo_version version, GHashTable *files,
                    GError **error);

#endif
