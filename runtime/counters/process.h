/* A process's share of the arena: its threads' trees, its table and its budget.  A forked child
   starts with none of its parent's.  It takes over the share of a process that has ended if it can,
   so a server's file grows with the children that it has at once.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_PROCESS_H
#define CSSPGO_RUNTIME_COUNTERS_PROCESS_H

#include "runtime/counters/table.h"

#pragma GCC visibility push(hidden)

/* A call that runs for long has only a few callers above it, and a tree is narrow near its root.
   So each of the first levels has an allowance, within which nodes are free. */
enum { SHALLOW_LEVELS = 24 };
enum { PROCESS_BUCKETS = 4096 };

/* For budget.c.  It starts as zeros. */
struct spending {
  uint32_t total, at_level[SHALLOW_LEVELS];
  uint32_t next_doubling;
  uint32_t threshold; /* 0 while every context is kept. */
  uint32_t heat;      /* The offset of an array, once there is a threshold. */
};

struct process {
  uint32_t previous; /* The share that was made before it. */
  uint32_t id;       /* Of its present owner; 0 if that is unknown. */
  /* Processes of one family see the same process ids, and the same code at the same address. */
  uint32_t family;
  uint32_t newest_record; /* Of its nodes and links. */
  bool has_late_units;
  bool has_inherited_counts; /* Those of an earlier owner, which no mark keeps yet. */
  struct spending spending;
  uint32_t buckets[PROCESS_BUCKETS];
};

/* This process's, once process_settle has succeeded. */
extern struct process *process;

static inline struct table process_table(void) {
  return (struct table){process->buckets, PROCESS_BUCKETS, false};
}

static inline struct raw_record *previous_record(const struct raw_record *record) {
  const uint32_t offset = record ? record->previous : process->newest_record;
  return offset ? record_at(offset) : NULL;
}

/* Get a share, the first time and after a fork.  Returns whether there is one. */
bool process_settle(void);

/* Add a node or a link like MODEL to the tree of ROOT. */
struct raw_record *process_add(struct raw_record *model, const struct raw_record *root);

/* The record of UNIT, which all processes share.  NULL if there is no room. */
struct raw_record *unit_record(const struct raw_unit *unit);

/* For the constructor and the destructor of UNIT. */
void process_load(const struct raw_unit *unit);
void process_unload(const struct raw_unit *unit);

/* Note what all threads have counted since the last time, and whether to DISCARD it. */
void process_mark(bool discard);

#pragma GCC visibility pop

#endif
