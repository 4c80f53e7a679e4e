/* SPDX-License-Identifier: MIT */
/* The process's trace and its list of mappings, kept open out of the program's way.  All but
   files_choose_folder are safe in a signal handler, on any thread. */
#ifndef CSSPGO_SAMPLER_FILES_H
#define CSSPGO_SAMPLER_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Make FOLDER if need be.  It stays the same one if the program changes directory. */
bool files_choose_folder(const char *folder);

/* Start a trace for this process.  There must be only one thread.  A child that can open neither
   file, as after chroot, shares its parent's. */
bool files_open(void);

/* Append all of TEXT to the trace or none of it.  After a failure nothing more is written. */
bool files_append(const char *text, size_t size);

/* A descriptor of /proc/self/maps, or a negative number. */
int files_mappings(void);

#endif
