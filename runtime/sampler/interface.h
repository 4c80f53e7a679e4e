/* SPDX-License-Identifier: MIT */
/* What libcsspgo-sampler.so and whoever preloads it agree on. */
#ifndef CSSPGO_SAMPLER_INTERFACE_H
#define CSSPGO_SAMPLER_INTERFACE_H

#include <stdint.h>

#define SAMPLER_LIBRARY "libcsspgo-sampler.so"

/* The folder that gets one trace a process. */
#define SAMPLER_FOLDER_VARIABLE "CSSPGO_SAMPLE_DIR"
#define SAMPLER_DEFAULT_FOLDER "csspgo-samples"
#define SAMPLER_TRACE_SUFFIX ".txt"

/* Samples a second of each thread's user time. */
#define SAMPLER_RATE_VARIABLE "CSSPGO_SAMPLE_RATE"
#define SAMPLER_DEFAULT_RATE 40
#define SAMPLER_MAX_RATE 20000

/* The sampler never prints.  When it has to give something up, it leaves one of these notes. */
enum sampler_note {
  NOTE_BAD_RATE,
  NOTE_NO_TIMER,
  NOTE_NO_MEMORY_ACCESS,
  NOTE_SANITIZER,
  NOTE_NO_LOOK_AHEAD,
  NOTE_NO_MEMORY,
  NOTE_GENERATED_CODE,
  NOTE_SIGNAL_TAKEN,
  NOTE_SANDBOX,
  NOTE_INHERITED_SANDBOX,
  NOTE_NO_TRACE,
  NOTE_WRITE_FAILED,
  SAMPLER_NOTES
};

/* `record` has every process map one file, which is a struct sampler_notes.  A process can still
   write there without descriptors, privileges, its old root folder or any system call. */
#define SAMPLER_NOTES_VARIABLE "CSSPGO_SAMPLE_NOTES"

enum { NAMED_PROCESSES = 3, PROCESS_NAME_BYTES = 16 };
enum { FILTER_HARMLESS = 1, FILTER_FATAL = 2 };

struct noted_process {
  int32_t id;
  char name[PROCESS_NAME_BYTES]; /* As the kernel has it. */
};

struct sampler_notes {
  uint32_t filters_of_record;    /* How many seccomp filters every process inherits. */
  _Atomic uint32_t filters_seen; /* FILTER_* for those that the processes have added. */
  struct noted_processes {
    _Atomic uint32_t count;
    struct noted_process first[NAMED_PROCESSES];
  } by_note[SAMPLER_NOTES];
};

#endif
