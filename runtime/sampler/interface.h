/* SPDX-License-Identifier: MIT */
/* What libcsspgo-sampler.so and whoever preloads it agree on. */
#ifndef CSSPGO_SAMPLER_INTERFACE_H
#define CSSPGO_SAMPLER_INTERFACE_H

#define SAMPLER_LIBRARY "libcsspgo-sampler.so"

/* The folder that gets one trace a process. */
#define SAMPLER_FOLDER_VARIABLE "CSSPGO_SAMPLE_DIR"
#define SAMPLER_DEFAULT_FOLDER "csspgo-samples"
#define SAMPLER_TRACE_SUFFIX ".txt"

/* Samples a second of each thread's user time. */
#define SAMPLER_RATE_VARIABLE "CSSPGO_SAMPLE_RATE"
#define SAMPLER_DEFAULT_RATE 40
#define SAMPLER_MAX_RATE 20000

/* The sampler never prints.  When it has to give something up, it leaves an empty file of one of
   these names beside the traces, which takes neither a descriptor nor room on the disk. */
#define SAMPLER_NOTE_BAD_RATE "note-bad-rate"
#define SAMPLER_NOTE_NO_TIMER "note-no-timer"
#define SAMPLER_NOTE_NO_MEMORY_ACCESS "note-no-memory-access"
#define SAMPLER_NOTE_SANITIZER "note-sanitizer"
#define SAMPLER_NOTE_NO_LOOK_AHEAD "note-no-look-ahead"
#define SAMPLER_NOTE_SIGNAL_STACK "note-signal-stack"
#define SAMPLER_NOTE_SANDBOX "note-sandbox"
#define SAMPLER_NOTE_WRITE_FAILED "note-write-failed"

#endif
