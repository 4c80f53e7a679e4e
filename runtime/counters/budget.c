/* SPDX-License-Identifier: MIT */
#include "runtime/counters/budget.h"

#include "runtime/counters/arena.h"
#include "runtime/counters/system.h"

#define MEGABYTE ((size_t)1 << 20)

enum {
  DEFAULT_MB = 32,
  MAX_MB = 2048,
  /* So much of the budget, or else seven eighths, is kept for contexts that prove hot. */
  EARNED_MB = 28,
  FIRST_THRESHOLD = 16,
  /* The threshold doubles whenever this share of what is left has been spent. */
  SHARE_PER_DOUBLING = 16,
  SHARE_PER_SHALLOW_LEVEL = 256,
  /* The counts of an ordinary call.  One that does more, its callees included, weighs as several.
   */
  COUNTS_PER_CALL = 16,
  WEIGHED_LEVELS = 12,
  HEAT_BITS = 20,
  STEPS_TO_THRESHOLD = FIRST_THRESHOLD,
};

static size_t budget = DEFAULT_MB * MEGABYTE;
static size_t spent, spent_at_level[SHALLOW_LEVELS];
static size_t next_doubling = (DEFAULT_MB - EARNED_MB) * MEGABYTE;
static uint32_t threshold; /* 0 while every context is kept. */

/* For each context that has no node, its calls in steps of the threshold.  Two that collide only
   get one sooner. */
static uint8_t heat[1 << HEAT_BITS];

void budget_choose(const char *megabytes) {
  static const char complaint[] =
      "csspgo: warning: ignoring " RAW_MEMORY_VARIABLE ", which must be a number from 0 to 2048\n";
  size_t value = 0;
  for (; *megabytes >= '0' && *megabytes <= '9' && value <= MAX_MB; megabytes++)
    value = 10 * value + *megabytes - '0';
  if (*megabytes || value > MAX_MB) {
    syscall(SYS_write, (long)STDERR_FILENO, complaint, sizeof complaint - 1);
    return;
  }
  budget = value * MEGABYTE;
  next_doubling = value > DEFAULT_MB ? budget - EARNED_MB * MEGABYTE : budget / 8;
}

bool budget_is_free(uint32_t depth) {
  return !threshold || (depth < SHALLOW_LEVELS - 1 &&
                        spent_at_level[depth + 1] < budget / SHARE_PER_SHALLOW_LEVEL);
}

bool budget_is_spent(void) {
  return spent >= budget || arena.used >= arena.range / 2;
}

/* The counts of NODE, and of the nodes that its slots now lead to, LEVELS deep. */
static uint64_t tree_counts(struct raw_record *node, uint32_t levels) {
  uint64_t counts = 0;
  for (uint32_t i = record_function(node).counter_count; i--;)
    counts += record_words(node)[i];
  for (uint32_t site = 0; levels && site < node->slot_count; site++) {
    struct raw_record *child = *record_slot(node, site);
    if (child->kind == RAW_LINK)
      child = *record_slot(child, 0);
    if (child->parent == record_offset(node) && child->kind == RAW_NODE && child->site == site)
      counts += tree_counts(child, levels - 1);
  }
  return counts;
}

static uint16_t mean_call_weight(struct raw_record *base, uint32_t calls) {
  const uint64_t weight = tree_counts(base, WEIGHED_LEVELS) / COUNTS_PER_CALL / calls;
  return weight < UINT16_MAX ? weight : UINT16_MAX;
}

/* Evenly spread even over every Nth VALUE. */
static uint32_t scatter(uint64_t value) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return value * golden_ratio >> 32;
}

bool budget_note_cold_call(const void *slot, struct raw_record *base) {
  const uint32_t calls = base->calls;
  if (calls && !(calls & (calls - 1)))
    base->call_weight = mean_call_weight(base, calls);
  base->calls = calls < UINT32_MAX ? calls + 1 : INT32_MAX;

  /* Heat is seldom in the cache, so a call that is less than a step makes one only now and then. */
  const uint32_t weight = 1 + base->call_weight, step = threshold / STEPS_TO_THRESHOLD;
  if ((uint64_t)scatter(calls) * step >> 32 >= weight)
    return false;
  uint8_t *own = &heat[scatter((uintptr_t)slot + base->key) >> (32 - HEAT_BITS)];
  const uint32_t steps =
      __atomic_load_n(own, __ATOMIC_RELAXED) + (weight > step ? weight / step : 1);
  const bool is_hot = steps >= STEPS_TO_THRESHOLD;
  __atomic_store_n(own, is_hot ? 0 : steps, __ATOMIC_RELAXED);
  return is_hot;
}

void budget_charge(const struct raw_record *record) {
  spent += record_size(record);
  if (record->depth < SHALLOW_LEVELS)
    spent_at_level[record->depth] += record_size(record);
  if (spent < next_doubling || spent >= budget || threshold > INT32_MAX / 2)
    return;
  threshold = threshold ? 2 * threshold : FIRST_THRESHOLD;
  next_doubling = spent + (budget - spent) / SHARE_PER_DOUBLING;
}
