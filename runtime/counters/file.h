/* The raw file.  An int result is an errno, or 0.  Callers hold the lock.
   SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_FILE_H
#define CSSPGO_RUNTIME_COUNTERS_FILE_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Where the file will go, wherever the program moves to later. */
void file_choose_directory(const char *wanted);

/* Whether that is a folder of `profgen-lite record`. */
bool file_is_temporary(void);

/* Write the SIZE bytes at ADDRESS to a new file, and map it in their place.  The file is locked for
   as long as any process has the mapping, which tells readers whether it can still change. */
int file_create(void *address, size_t size);

/* The same with FD, an empty file that is locked already. */
int file_adopt(long fd, void *address, size_t size);

/* Give the bytes from START to END disk space, so that writing to them cannot raise SIGBUS. */
int file_allocate(size_t start, size_t end);

/* Make it up to WANTED bytes long, without disk space.  Returns the length that is certain. */
size_t file_lengthen(size_t wanted);

/* The same for a file that no other process has yet.  This works on every file system. */
size_t file_set_length(size_t wanted);

/* How many bytes its disk has left, or SIZE_MAX. */
size_t file_free_space(void);

/* Give back the descriptor.  The file can still grow while its path is good. */
void file_close(void);

/* Say that counts are being lost and why, unless this process or its parent already did. */
void file_warn(int cause);

#pragma GCC visibility pop

#endif
