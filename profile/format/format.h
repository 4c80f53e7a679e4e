/* Reading and writing profiles in any format. */
#ifndef CSSPGO_FORMAT_FORMAT_H
#define CSSPGO_FORMAT_FORMAT_H

#include "profile/model/extract.h"

enum profile_format { FORMAT_NATIVE, FORMAT_TEXT, FORMAT_EXTBINARY };

/* Read PATH, whose format is recognised by its content.  On failure return NULL; the message names
   the file, the place and the cause. */
struct profile *profile_read(const char *path, GStringChunk *names, GError **error);

/* The same for bytes in memory, which ORIGIN names in messages. */
struct profile *profile_decode(const void *data, size_t size, const char *origin,
                               GStringChunk *names, GError **error);
struct profile *profile_decode_bytes(GBytes *bytes, const char *origin, GStringChunk *names,
                                     GError **error);

/* Read at least what concerns TODAY, the description of one unit, into its pool of names:
   - the units that have its base name or define one of its symbols, and those that are one of two
     at most to define one of its unshared functions, with all their functions;
   - the functions that have the name or the version-free name of one of its own, though of static
     ones in other units only eight a name.
   A crowd of units with its base name, or with a `main`, is left out if its symbols find it.
   Each function comes with all its contexts.  One whose parent is left out merges into the root.
   In a foreign profile, what may be the old names of its new functions count as its own.
   llvm/excerpt.h says what is read of LLVM's formats, and afdo/afdo.h of AutoFDO's. */
bool profile_read_for_unit(const char *path, const struct profile *today,
                           struct profile_extract *extract, GError **error);

/* The file_hash of a file's content, or of PATH, without parsing it. */
uint64_t profile_hash_bytes(GBytes *bytes);
bool profile_file_hash(const char *path, uint64_t *hash, GError **error);

/* Write PROFILE to PATH, whole or not at all; "-" is standard output. */
bool profile_write(const struct profile *profile, const char *path, enum profile_format format,
                   GError **error);

#endif
