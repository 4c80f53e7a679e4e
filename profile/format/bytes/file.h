/* Whole files in and out, with messages that name them. */
#ifndef CSSPGO_FORMAT_BYTES_FILE_H
#define CSSPGO_FORMAT_BYTES_FILE_H

#include "profile/model/base.h"

/* The content of PATH, or NULL.  A regular file is mapped; a pipe is read, and so only once. */
GBytes *file_load(const char *path, GError **error);

/* Write PATH whole or not at all.  "-" is standard output.  A symbolic link, a device, a pipe or a
   descriptor such as /dev/stdout is written through, never replaced or truncated.  A file that
   cannot be replaced, such as a bind mount, is overwritten in place. */
bool file_save(const char *path, GBytes *content, GError **error);

/* Whether OUTPUT and INPUT are one regular file, by whatever names.  "-" is the standard stream. */
bool file_is_same(const char *output, const char *input);

/* Whether file_save gives OUTPUT a new content, and does not add to a stream. */
bool file_is_replaced(const char *output);

/* Whether what goes to OUTPUT would mix with what is printed. */
bool file_is_stdout(const char *output);

/* Fail, before a long job starts, if file_save has no chance with OUTPUT, or would destroy a
   program, a library, an object or one of INPUTS.  That list ends with NULL, or is NULL; names in
   it that are no files are passed over. */
bool file_check_output(const char *output, const char *const *inputs, GError **error);

#endif
