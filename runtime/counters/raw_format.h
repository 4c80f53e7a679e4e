/* The format of the counters in memory, which is also that of a raw file.  The plugin, the runtime
   and the reader all follow it.  SPDX-License-Identifier: MIT

   After its header a file is a sequence of records, each preceded by its slots:

     uint64_t slot_count;  void *slots[slot_count];  struct raw_record;  uint64_t words[word_count];

   A slot stands for a call site and caches the record that was last reached through it; at first it
   points to its own record.  Slot 0 lies next to the record.  Readers ignore slots: records refer
   to each other by the offset of their struct raw_record.

   A node's words are its function's counters, and then a progress word for each of the first few,
   which loops keep in registers.  The count is the larger of the two words.

   Version 1 had no progress words, gave each node under a thread the site 0, and did not compress
   a unit's counter maps. */
#ifndef CSSPGO_RUNTIME_COUNTERS_RAW_FORMAT_H
#define CSSPGO_RUNTIME_COUNTERS_RAW_FORMAT_H

#include <stdint.h>

#define RAW_MAGIC "\177csspgoR"
#define RAW_SUFFIX ".csraw"
#define RAW_DIRECTORY_VARIABLE "CSSPGO_RAW_DIR"
#define RAW_MEMORY_VARIABLE "CSSPGO_MEMORY_MB"

enum {
  RAW_OLDEST_VERSION = 1,
  RAW_VERSION = 2,
  RAW_MAX_COUNTERS = 1 << 18, /* Of one function. */
  RAW_MAX_PROMOTED = (1 << 12) - 1,
  RAW_MAX_SLOTS = 1 << 17,
};

enum raw_flag {
  RAW_INCOMPLETE = 1,  /* The file could not grow, so some code that ran has no record. */
  RAW_OVER_BUDGET = 2, /* Even hot contexts were folded for want of memory. */
  RAW_FOLDED_COLD = 4, /* Some contexts had to prove hot before they got a node. */
};

struct raw_header {
  char magic[8] __attribute__((nonstring));
  uint32_t version, flags;
  uint64_t size; /* Up to the end of the last whole record. */
};

/* These spell their names in a dump, and are so large that a record never starts like a slot. */
enum raw_kind {
  RAW_UNIT = 0x74696e75,   /* The words are a struct raw_unit. */
  RAW_THREAD = 0x64726874, /* The root of a tree of nodes, with one slot. */
  RAW_NODE = 0x65646f6e,   /* The counters of a function in one context. */
  RAW_LINK = 0x6b6e696c,   /* One counter and one slot: the calls of one address from one site. */
  RAW_MARK = 0x6b72616d,   /* For each count of its parent: what to subtract, and its last value. */
};

struct raw_record {
  uint32_t slot_count, kind, word_count;
  uint32_t parent; /* Of a thread: the thread before it, or 0. */
  union {
    uint32_t site;     /* The index of the parent's slot. */
    uint32_t calls;    /* Of a base node, whose parent is a thread: its calls, roughly. */
    uint32_t task;     /* Of a thread: the kernel's id of its present owner. */
    uint32_t unloaded; /* Of a unit: whether its destructor has run. */
  };
  uint32_t unit, function; /* A link has these once its first callee arrives. */
  /* Readers ignore these three. */
  uint16_t depth : 11;
  uint16_t call_weight : 5; /* Of a base node: the logarithm of what a call weighs, on average. */
  int16_t fuel;             /* Of a node: its calls until one is shown to the runtime. */
  uint64_t key;             /* Of a node: raw_function_key.  Of a link: the address. */
};

/* What each object file says about itself.  A struct raw_function for each function follows, and
   then the part that only readers need. */
struct raw_unit {
  uint64_t hash; /* Of all that follows. */
  uint32_t version, word_count, function_count, reserved;
};

struct raw_function {
  uint32_t counter_count : 20, promoted_count : 12;
  uint32_t slot_count;
};

static const struct raw_function link_sizes = {1, 0, 1};

/* The count of COUNTER among the WORDS of a node of FUNCTION. */
static inline uint64_t raw_count(struct raw_function function, const uint64_t *words,
                                 uint32_t counter) {
  const uint64_t settled = __atomic_load_n(&words[counter], __ATOMIC_RELAXED);
  const uint64_t progress =
      counter < function.promoted_count
          ? __atomic_load_n(&words[function.counter_count + counter], __ATOMIC_RELAXED)
          : 0;
  return progress > settled ? progress : settled;
}

/* No key is an address, nor one of the largest numbers. */
static inline uint64_t raw_function_key(uint64_t unit_hash, uint32_t function) {
  return (UINT64_C(1) << 63) + (unit_hash >> 2) + function;
}

#endif
