/* Whole files in and out, with messages that name them. */
#ifndef CSSPGO_FORMAT_BYTES_FILE_H
#define CSSPGO_FORMAT_BYTES_FILE_H

#include "profile/model/base.h"

/* The content of PATH, or NULL.  A regular file is mapped; a pipe is read, and so only once. */
GBytes *file_load(const char *path, GError **error);

/* Write PATH whole or not at all.  "-" is standard output; a symbolic link, a device or a pipe is
   written through, never replaced. */
bool file_save(const char *path, GBytes *content, GError **error);

/* Whether file_save has a chance, so that a long job can fail before it starts. */
bool file_can_save(const char *path, GError **error);

#endif
