/* SPDX-License-Identifier: MIT */
/* The process's executable mappings, and copies of what the ELF files among them hold. */
#ifndef CSSPGO_SAMPLER_MODULES_H
#define CSSPGO_SAMPLER_MODULES_H

#include "runtime/sampler/mappings.h"
#include "runtime/sampler/snapshot.h"

enum { MAX_MODULES = 2048, MAX_BUILD_ID_BYTES = 64, MODULE_PATH_BYTES = 256 << 10 };

struct module {
  uint64_t start, end, offset;
  uint64_t header;       /* Where its ELF header should be; 0 for generated code. */
  uint64_t unwind_table; /* .eh_frame_hdr, or 0. */
  const char *path;
  bool inspected; /* The header has been read. */
  bool announced; /* The trace has its mmap line. */
  uint8_t build_id_size, build_id[MAX_BUILD_ID_BYTES];
};

struct modules {
  bool missed; /* An address was asked for that is in no mapping. */
  size_t count, path_bytes;
  struct module list[MAX_MODULES]; /* By address. */
  char paths[MODULE_PATH_BYTES];
  char text[MAPPINGS_BUFFER_BYTES];
  struct snapshot images; /* Code and tables, kept from sample to sample. */
};

/* Ask for the path of the program, while /proc is surely in reach. */
void modules_locate_program(void);

/* Start anew from DESCRIPTOR, which is open on /proc/self/maps. */
void modules_load(struct modules *modules, int descriptor);

/* The ELF file's code that holds ADDRESS, or NULL. */
struct module *modules_find(struct modules *modules, uint64_t address);

#endif
