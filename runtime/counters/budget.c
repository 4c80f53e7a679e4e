/* SPDX-License-Identifier: MIT */
#include "runtime/counters/budget.h"

#include "runtime/counters/system.h"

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
static size_t first_doubling = (DEFAULT_MB - EARNED_MB) * MEGABYTE;

void budget_choose(const char *megabytes) {
  static const char complaint[] =
      "csspgo: warning: ignoring " RAW_MEMORY_VARIABLE ", which must be a number from 0 to 2048\n";
  size_t value = 0;
  for (; *megabytes >= '0' && *megabytes <= '9' && value <= MAX_MB; megabytes++)
    value = 10 * value + *megabytes - '0';
  if (*megabytes || value > MAX_MB) {
    SYSTEM(write, STDERR_FILENO, complaint, sizeof complaint - 1);
    return;
  }
  budget = value * MEGABYTE;
  first_doubling = value > DEFAULT_MB ? budget - EARNED_MB * MEGABYTE : budget / 8;
}

bool budget_is_free(uint32_t depth) {
  const struct spending *spent = &process->spending;
  return !spent->threshold || (depth < SHALLOW_LEVELS - 1 &&
                               spent->at_level[depth + 1] < budget / SHARE_PER_SHALLOW_LEVEL);
}

bool budget_is_spent(void) {
  return process->spending.total >= budget || arena_size() >= arena.half_full;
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
    if (child->parent == arena_offset(node) && child->kind == RAW_NODE && child->site == site)
      counts += tree_counts(child, levels - 1);
  }
  return counts;
}

static uint32_t log2_of(uint64_t value) {
  return 63 - __builtin_clzll(value | 1);
}

static uint32_t scatter(uint64_t value) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return value * golden_ratio >> 32;
}

/* Returns the number of calls until the next sample: as many as weigh a STEP on average, but few
   while little is known of BASE. */
static uint32_t refuel(struct raw_record *base, uint32_t step) {
  const uint32_t calls = base->calls;
  const uint32_t mean = least(least(step >> base->call_weight, calls / 4), INT16_MAX / 2);
  /* At a fixed distance, callers that take turns would not all be seen. */
  const uint32_t distance = 1 + ((uint64_t)scatter(calls) * 2 * mean >> 32);
  if (calls && log2_of((uint64_t)calls + distance) != log2_of(calls))
    base->call_weight =
        least(log2_of(tree_counts(base, WEIGHED_LEVELS) / COUNTS_PER_CALL / calls), 31);
  base->calls = calls < UINT32_MAX - distance ? calls + distance : INT32_MAX;
  base->fuel = (int16_t)(distance - 1);
  return distance;
}

bool budget_sample_call(const void *slot, struct raw_record *base) {
  const uint32_t threshold = __atomic_load_n(&process->spending.threshold, __ATOMIC_ACQUIRE);
  if (threshold && budget_is_spent())
    arena_set_flag(RAW_OVER_BUDGET);
  if (!threshold || budget_is_spent()) {
    base->fuel = INT16_MAX;
    return false;
  }
  const uint32_t step = threshold / STEPS_TO_THRESHOLD, distance = refuel(base, step);
  const uint64_t weight = (uint64_t)distance << base->call_weight;
  const uint64_t rounding = (uint64_t)scatter(~base->calls) * step >> 32;
  const uint32_t gained = least((weight + rounding) / step, STEPS_TO_THRESHOLD);
  if (!gained)
    return false;
  /* For each context that has no node, its calls in steps of the threshold.  Two that collide only
     get one sooner. */
  uint8_t *heat = arena_at(process->spending.heat);
  uint8_t *own = &heat[scatter((uintptr_t)slot + base->key) >> (32 - HEAT_BITS)];
  const uint32_t steps = __atomic_load_n(own, __ATOMIC_RELAXED) + gained;
  const bool is_hot = steps >= STEPS_TO_THRESHOLD;
  __atomic_store_n(own, is_hot ? 0 : steps, __ATOMIC_RELAXED);
  return is_hot;
}

void budget_charge(const struct raw_record *record) {
  struct spending *spent = &process->spending;
  const uint32_t total = __atomic_add_fetch(&spent->total, record_size(record), __ATOMIC_RELAXED);
  if (record->depth < SHALLOW_LEVELS)
    __atomic_fetch_add(&spent->at_level[record->depth], record_size(record), __ATOMIC_RELAXED);
  uint32_t due = spent->next_doubling;
  if (total < (due ? due : first_doubling) || total >= budget || spent->threshold > INT32_MAX / 2 ||
      !__atomic_compare_exchange_n(&spent->next_doubling, &due,
                                   total + (budget - total) / SHARE_PER_DOUBLING, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  const void *heat = spent->heat ? arena_at(spent->heat) : arena_allocate(1 << HEAT_BITS);
  if (!heat)
    return;
  spent->heat = arena_offset(heat);
  __atomic_store_n(&spent->threshold, spent->threshold ? 2 * spent->threshold : FIRST_THRESHOLD,
                   __ATOMIC_RELEASE);
}
