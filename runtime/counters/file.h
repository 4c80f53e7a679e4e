/* The process's raw file.  Each failure sets errno.  Callers hold the lock.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_FILE_H
#define CSSPGO_RUNTIME_COUNTERS_FILE_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Where files will go, wherever the program moves to later. */
void file_choose_directory(const char *wanted);

/* Make a new file that holds CONTENT, and map RANGE bytes of it at ADDRESS.  The file is locked for
   as long as the mapping lives, which tells readers whether it can still change. */
bool file_create(const void *content, size_t size, void *address, size_t range);

/* Give the file disk space up to NEW_SIZE, so that writing to the mapping cannot raise SIGBUS. */
bool file_grow(size_t size, size_t new_size);

/* Give back the descriptor.  The file can still grow while its path is good. */
void file_close(void);

/* Say that counts are being lost and why, unless this process or its parent already did. */
void file_warn(void);

#pragma GCC visibility pop

#endif
