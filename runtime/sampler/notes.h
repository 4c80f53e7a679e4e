/* SPDX-License-Identifier: MIT */
/* Telling what the sampler had to give up.  Only notes_open is unsafe in a signal handler. */
#ifndef CSSPGO_SAMPLER_NOTES_H
#define CSSPGO_SAMPLER_NOTES_H

#include <stdbool.h>

#include "runtime/sampler/interface.h"

/* Use the notes of `record` at PATH, which may be NULL, and return them.  Without them, a note is
   an empty file in the folder of the traces.  Makes only the system calls that ld.so has made. */
struct sampler_notes *notes_open(const char *path);

/* FOLDER ends in a slash, and must last. */
void notes_choose_folder(const char *folder);

/* Further notes are about this process.  NAME is NULL if it is the same as before. */
void notes_identify(int process, const char *name);

/* Leave NOTE, unless this process has already. */
void leave_note(enum sampler_note note);

#endif
