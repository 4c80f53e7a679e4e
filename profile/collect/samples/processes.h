/* The processes of one trace, and the code that each has mapped. */
#ifndef CSSPGO_COLLECT_SAMPLES_PROCESSES_H
#define CSSPGO_COLLECT_SAMPLES_PROCESSES_H

#include "profile/collect/elf/binary.h"
#include "profile/collect/samples/trace.h"

struct region {
  uint64_t start, size;
  uint64_t address, offset;    /* Of START: in struct code if BINARY is set, and in the file. */
  const struct binary *binary; /* NULL for a file that is not profiled. */
  const char *path;
  uint32_t process; /* That mapped it. */
};

/* REGIONS is a sorted GArray.  The first of them that ends after ADDRESS, or NULL. */
const struct region *region_from(const GArray *regions, uint64_t address);
/* The one that holds ADDRESS, or NULL. */
const struct region *region_at(const GArray *regions, uint64_t address);
/* Add REGION, and cut what it overlaps. */
void regions_insert(GArray *regions, const struct region *region);

struct process {
  GArray *regions;
  bool is_complete; /* The trace has all its mappings, the inherited ones too. */
  uint32_t threads; /* Private: those that are running. */
};

/* A table from the ids of processes and threads. */
GHashTable *processes_new(void);
/* NULL if no event has named the process or thread ID. */
const struct process *processes_find(GHashTable *processes, uint32_t id);
struct process *processes_get(GHashTable *processes, uint32_t process, uint32_t thread);
void processes_change_task(GHashTable *processes, const struct trace_task *task);

#endif
