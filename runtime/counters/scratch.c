/* SPDX-License-Identifier: MIT */
#include "runtime/counters/scratch.h"

#include "runtime/counters/arena.h"
#include "runtime/counters/system.h"

enum { FEW_SLOTS = 1 << 12, FEW_WORDS = 1 << 13 };

static struct {
  struct raw_record *slots[FEW_SLOTS];
  struct raw_record record;
  uint64_t words[FEW_WORDS];
} small;

/* Few programs need these megabytes, which mlockall would have to lock. */
static struct {
  struct raw_record *slots[RAW_MAX_SLOTS];
  struct raw_record record;
  uint64_t words[RAW_MAX_COUNTERS + RAW_MAX_PROMOTED];
} * large;

struct raw_record *no_caller = &small.record;
uintptr_t no_owner;

static struct raw_record *record_for(struct raw_function function) {
  if (function.slot_count <= FEW_SLOTS &&
      function.counter_count + function.promoted_count <= FEW_WORDS)
    return &small.record;
  if (!large)
    large = map_zeros(sizeof *large);
  return large ? &large->record : NULL;
}

void scratch_prepare(const struct raw_unit *unit) {
  for (uint32_t i = 0; i < unit->function_count; i++)
    record_for(unit_function(unit, i));
}

struct raw_record *scratch_record(struct raw_function function) {
  struct raw_record *record = record_for(function);
  if (!record)
    __builtin_trap();
  record->owner = &no_owner;
  for (uint32_t site = 0; site < function.slot_count; site++)
    *record_slot(record, site) = record;
  return record;
}

bool scratch_holds(const void *address) {
  return (uintptr_t)address - (uintptr_t)&small < sizeof small ||
         (large && (uintptr_t)address - (uintptr_t)large < sizeof *large);
}
