/* The format of the counters in memory, which is also that of a raw file.  The plugin, the runtime
   and the reader all follow it.  SPDX-License-Identifier: MIT

   A program and the processes that it forks share one file.  After the header it is a sequence of
   blocks.  Those that are not the runtime's own hold a record, preceded by its slots:

     struct raw_block;  void *slots[slot_count];  struct raw_record;  uint64_t words[word_count];

   A slot stands for a call site and caches the record that was last reached through it; at first it
   points to its own record.  Slot 0 lies next to the record.  Readers ignore slots: records refer
   to each other by the offset of their struct raw_record.

   A node's words are its function's counters, and then a progress word for each of the first few,
   which loops keep in registers.  The count is the larger of the two words.

   In version 1 the header ended before its origin and a record before its owner, and every block
   was a record, with a size of 0.  It had no progress words, gave each node under a thread the site
   0, and did not compress a unit's counter maps. */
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

/* What a unit's constructor tells the runtime of its code. */
enum raw_unit_flag {
  RAW_CALLS_RESET = 1,
  RAW_GIVES_UP_FILES = 2, /* It changes its user, its root folder or RLIMIT_FSIZE. */
};

/* A cause of lost counts that is no errno: under a seccomp filter the runtime has only the room
   that it took before. */
enum { RAW_CONFINED = 1 << 16 };

/* Whose file this is, and who lost counts.  A process id of 0 is unknown. */
struct raw_origin {
  char program[32];
  uint32_t process, process_count;
  uint32_t loser, loser_count, cause; /* The first process that found no room, and why. */
  /* A process that a seccomp filter kills in a system call of the runtime's leaves these set. */
  uint32_t caller, caller_count;
  uint32_t reserved;
};

struct raw_header {
  char magic[8] __attribute__((nonstring));
  uint32_t version, flags;
  uint64_t size; /* Up to the end of the last block. */
  struct raw_origin origin;
};

/* A block's size includes this word.  RAW_IS_RECORD is added once the record in it is whole. */
struct raw_block {
  uint32_t slot_count, size;
};

enum { RAW_IS_RECORD = 1 };

/* These spell their names in a dump, and are so large that a record never starts like a slot. */
enum raw_kind {
  RAW_UNIT = 0x74696e75,   /* The words are a struct raw_unit. */
  RAW_THREAD = 0x64726874, /* The root of a tree of nodes, with one slot. */
  RAW_NODE = 0x65646f6e,   /* The counters of a function in one context. */
  RAW_LINK = 0x6b6e696c,   /* One counter and one slot: the calls of one address from one site. */
  RAW_MARK = 0x6b72616d, /* For each count of its parent, if any: what to subtract, and its last. */
};

struct raw_record {
  uint32_t slot_count, kind, word_count;
  uint32_t parent; /* Of a thread: the runtime's block for its process. */
  union {
    uint32_t site;     /* The index of the parent's slot. */
    uint32_t calls;    /* Of a base node, whose parent is a thread: its calls, roughly. */
    uint32_t unloader; /* Of a unit: the last process to run its destructor. */
  };
  uint32_t unit; /* A link has this and the next once its first callee arrives. */
  union {
    uint32_t function;
    uint32_t is_late; /* Of a unit: whether a process loaded it after a fork. */
  };
  /* Readers ignore the rest. */
  uint16_t depth : 11;
  uint16_t call_weight : 5; /* Of a base node: the logarithm of what a call weighs, on average. */
  int16_t fuel;             /* Of a node: its calls until one is shown to the runtime. */
  uint64_t key;             /* Of a node: raw_function_key.  Of a link: the address. */
  union {
    uintptr_t *owner; /* It holds the thread pointer of the one thread that may count here. */
    struct raw_record **slot; /* Of a link: the one that leads to it. */
  };
  uint32_t thread;   /* The root of its tree. */
  uint32_t previous; /* The node or link that its process made before it. */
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
