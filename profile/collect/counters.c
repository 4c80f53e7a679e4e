#include "profile/collect/counters.h"

#include "profile/collect/counter_placement.h"
#include "profile/format/raw.h"

/* Of probes and frames over all the nodes of a file: far above what the largest budget allows. */
#define MAX_WORK (UINT64_C(1) << 32)
/* Of one file.  Each costs about 500 bytes, and a node may stand for hundreds. */
enum { MAX_CONTEXTS = 1 << 20 };

/* A unit is decoded once, however many processes ran it. */
struct known_unit {
  struct unit_plans *plans; /* Its frames point to the functions of the collector's profile. */
  GHashTable *names;        /* Of its functions. */
};

struct counter_collector {
  struct profile *profile;
  GHashTable *units; /* From the GBytes of a description to its struct known_unit. */
  struct counter_account account;
};

/* What is known of an entry of the file in hand. */
struct entry_state {
  const struct known_unit *unit;
  const struct counter_plan *plan; /* Of a node, or of a link's target. */
  uint64_t weight;                 /* The sum of its counters and of those below it. */
  bool is_needed;                  /* It has counts, or leads to some. */
  bool starts_anew;                /* Its callers are unknown. */
};

struct slot_state {
  bool is_needed;
  struct context *caller;
};

struct reading {
  struct raw_file file;
  struct entry_state *entries;
  struct slot_state *slots; /* By the word of the file that holds the slot. */
  GPtrArray *units;         /* struct known_unit */
};

static void free_known_unit(void *data) {
  struct known_unit *unit = data;
  unit_plans_free(unit->plans);
  g_hash_table_unref(unit->names);
  g_free(unit);
}

struct counter_collector *counters_new(GStringChunk *names) {
  struct counter_collector *collector = g_new0(struct counter_collector, 1);
  collector->profile = profile_new_collected(names, SOURCE_COUNTERS);
  collector->units = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, free_known_unit);
  return collector;
}

void counters_free(struct counter_collector *collector) {
  g_hash_table_unref(collector->units);
  profile_free(collector->profile);
  g_free(collector);
}

struct counter_account counters_account(const struct counter_collector *collector) {
  return collector->account;
}

/* Takes over PLANS, unless a function contradicts one that is known already. */
static struct known_unit *adopt_unit(struct profile *profile, struct unit_plans *plans) {
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) functions = sorted_functions(plans->description->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    if (!function->shape ||
        !shapes_have_same_size(function->shape, profile_counterpart(profile, function)->shape))
      return NULL;
    g_hash_table_add(names, (void *)function->name);
  }
  profile_add_description(profile, plans->description);
  FOR_EACH_POINTER (struct counter_plan, plan, plans->plans)
    FOR_EACH_ELEMENT (struct plan_frame, frame, plan->frames)
      frame->function = profile_counterpart(profile, frame->function);
  g_clear_pointer(&plans->description, profile_free);
  return g_memdup2(&(struct known_unit){plans, g_steal_pointer(&names)}, sizeof(struct known_unit));
}

static const struct known_unit *find_unit(struct counter_collector *collector,
                                          const struct raw_entry *entry, const char *origin,
                                          GError **error) {
  const size_t size = entry->word_count * sizeof *entry->words;
  g_autoptr(GBytes) key = g_bytes_new_static(entry->words, size);
  struct known_unit *unit = g_hash_table_lookup(collector->units, key);
  if (unit)
    return unit;
  struct unit_plans *plans =
      raw_unit_decode(entry->words, size, origin, collector->profile->names, error);
  if (!plans)
    return NULL;
  unit = adopt_unit(collector->profile, plans);
  if (unit) {
    g_hash_table_insert(collector->units, g_bytes_new(entry->words, size), unit);
  } else {
    unit_plans_free(plans);
    fail(error, "%s: offset %u: two shapes of a function have one checksum", origin, entry->offset);
  }
  return unit;
}

static const struct raw_entry *entry_of(const struct reading *reading, uint32_t index) {
  return &g_array_index(reading->file.entries, struct raw_entry, index);
}

static bool find_units(struct counter_collector *collector, struct reading *reading,
                       const char *origin, GError **error) {
  for (uint32_t i = 0; i < reading->file.entries->len; i++)
    if (entry_of(reading, i)->kind == RAW_UNIT) {
      reading->entries[i].unit = find_unit(collector, entry_of(reading, i), origin, error);
      if (!reading->entries[i].unit)
        return false;
      g_ptr_array_add(reading->units, (void *)reading->entries[i].unit);
    }
  return true;
}

static bool find_plans(struct reading *reading, const char *origin, GError **error) {
  uint64_t work = 0;
  for (uint32_t i = 0; i < reading->file.entries->len; i++) {
    const struct raw_entry *entry = entry_of(reading, i);
    if ((entry->kind != RAW_NODE && entry->kind != RAW_LINK) || entry->unit == NO_INDEX)
      continue;
    const GPtrArray *plans = reading->entries[entry->unit].unit->plans->plans;
    const struct counter_plan *plan =
        entry->function < plans->len ? plans->pdata[entry->function] : NULL;
    if (!plan || (entry->kind == RAW_NODE && (entry->word_count != plan->counters->len ||
                                              entry->slot_count != plan->slots->len)))
      return fail(error, "%s: offset %u: counters that do not fit their function", origin,
                  entry->offset);
    reading->entries[i].plan = plan;
    if (entry->kind == RAW_NODE)
      work += (uint64_t)plan->frames->len + plan->probes->len + plan->tree->len;
  }
  return work <= MAX_WORK || fail(error, "%s: more than 2^32 probes in all its contexts", origin);
}

static const struct plan_frame *frame_of(const struct counter_plan *plan, uint32_t frame) {
  return &g_array_index(plan->frames, struct plan_frame, frame);
}

static struct plan_site site_of(const struct reading *reading, const struct raw_entry *entry) {
  return g_array_index(reading->entries[entry->parent].plan->slots, struct plan_site, entry->site);
}

static struct slot_state *slot_of(const struct reading *reading, uint32_t node, uint32_t site) {
  return &reading->slots[entry_of(reading, node)->offset / sizeof(uint64_t) - 1 - site];
}

static bool is_instrumented(const struct reading *reading, const char *name) {
  FOR_EACH_POINTER (const struct known_unit, unit, reading->units)
    if (g_hash_table_contains(unit->names, name))
      return true;
  return false;
}

/* A function that arrives where another instrumented one was called, such as a signal handler, has
   only found the last call site still in place.  So has main, wherever it arrives. */
static bool is_stray(const struct reading *reading, uint32_t node) {
  const struct raw_entry *entry = entry_of(reading, node);
  const char *name = frame_of(reading->entries[node].plan, 0)->function->name;
  if (entry_of(reading, entry->parent)->kind == RAW_THREAD || g_str_equal(name, "main"))
    return true;
  const struct plan_site site = site_of(reading, entry);
  const char *expected = direct_callee(
      frame_of(reading->entries[entry->parent].plan, site.frame)->function, site.probe);
  return expected && expected != name && is_instrumented(reading, expected);
}

/* Weigh the entries.  Returns the power of two that a node must weigh to keep its callers. */
static uint64_t weigh(struct reading *reading) {
  uint64_t frames[65] = {0}; /* By the number of bits in the weight. */
  for (uint32_t i = reading->file.entries->len; i--;) {
    const struct raw_entry *entry = entry_of(reading, i);
    struct entry_state *state = &reading->entries[i];
    for (uint32_t word = 0; state->plan && word < entry->word_count; word++) {
      state->weight = count_add(state->weight, entry->words[word]);
      state->is_needed |= entry->words[word] != 0;
    }
    if (entry->kind != RAW_NODE || !state->weight)
      continue;
    struct entry_state *parent = &reading->entries[entry->parent];
    parent->weight = count_add(parent->weight, state->weight);
    frames[g_bit_storage(state->weight)] += state->plan->frames->len;
  }
  uint32_t bits = 64;
  for (uint64_t kept = frames[bits]; bits > 1 && kept + frames[bits - 1] <= MAX_CONTEXTS;)
    kept += frames[--bits];
  return UINT64_C(1) << (bits - 1);
}

/* After a fork or a reset most nodes are empty. */
static void find_needed(struct reading *reading) {
  const uint64_t least_weight = weigh(reading);
  for (uint32_t i = reading->file.entries->len; i--;) {
    const struct raw_entry *entry = entry_of(reading, i);
    struct entry_state *state = &reading->entries[i];
    if (!state->is_needed)
      continue;
    state->starts_anew =
        entry->kind == RAW_NODE && (MAX(state->weight, 1) < least_weight || is_stray(reading, i));
    if (state->starts_anew)
      continue;
    reading->entries[entry->parent].is_needed = true;
    slot_of(reading, entry->parent, entry->site)->is_needed = true;
  }
}

/* Recursion folds into the active context of the same function.  CALLER may be NULL. */
static struct context *callee_context(struct context *caller, uint32_t probe,
                                      struct function *callee) {
  uint32_t depth = 1;
  for (struct context *active = caller; active; active = active->parent, depth++)
    if (active->function == callee)
      return active;
  return caller && depth < MAX_CONTEXT_DEPTH ? context_child(caller, probe_location(probe), callee)
                                             : function_root(callee);
}

struct frame_state {
  bool is_needed;
  struct context *context;
};

static void find_needed_frames(const struct reading *reading, uint32_t node, const uint64_t *values,
                               struct frame_state *frames) {
  const struct counter_plan *plan = reading->entries[node].plan;
  FOR_EACH_ELEMENT (const struct plan_probe, probe, plan->probes)
    frames[probe->frame].is_needed |= values[probe->value] != 0;
  for (uint32_t site = 0; site < plan->slots->len; site++)
    frames[g_array_index(plan->slots, struct plan_site, site).frame].is_needed |=
        slot_of(reading, node, site)->is_needed;
  for (uint32_t i = plan->frames->len; i--;)
    if (frames[i].is_needed && frame_of(plan, i)->caller.frame != NO_INDEX)
      frames[frame_of(plan, i)->caller.frame].is_needed = true;
}

static void find_contexts(const struct reading *reading, uint32_t node,
                          struct frame_state *frames) {
  const struct raw_entry *entry = entry_of(reading, node);
  const struct counter_plan *plan = reading->entries[node].plan;
  const bool has_caller = !reading->entries[node].starts_anew;
  struct context *caller = has_caller ? slot_of(reading, entry->parent, entry->site)->caller : NULL;
  const uint32_t probe = has_caller ? site_of(reading, entry).probe : 0;
  for (uint32_t i = 0; i < plan->frames->len; i++) {
    if (!frames[i].is_needed)
      continue;
    const struct plan_site site = frame_of(plan, i)->caller;
    struct function *function = (struct function *)frame_of(plan, i)->function;
    frames[i].context = site.frame == NO_INDEX
                            ? callee_context(caller, probe, function)
                            : callee_context(frames[site.frame].context, site.probe, function);
  }
  for (uint32_t site = 0; site < plan->slots->len; site++)
    slot_of(reading, node, site)->caller =
        frames[g_array_index(plan->slots, struct plan_site, site).frame].context;
}

static void add_probe(struct context *context, const struct plan_probe *probe, uint64_t count) {
  if (probe->is_edge) {
    context_add_edge(context, probe->id, count);
    return;
  }
  context_add_count(context, probe_location(probe->id), count);
  if (probe->callee)
    context_add_target(context, probe_location(probe->id), probe->callee, count);
}

static void add_node(const struct reading *reading, uint32_t node) {
  const struct counter_plan *plan = reading->entries[node].plan;
  g_autofree uint64_t *values = g_new(uint64_t, plan->counters->len + plan->tree->len + 1);
  g_autofree struct frame_state *frames = g_new0(struct frame_state, plan->frames->len);
  derive_values(plan, entry_of(reading, node)->words, values);
  find_needed_frames(reading, node, values, frames);
  find_contexts(reading, node, frames);
  FOR_EACH_ELEMENT (const struct plan_probe, probe, plan->probes)
    if (values[probe->value])
      add_probe(frames[probe->frame].context, probe, values[probe->value]);
}

static void add_link(const struct reading *reading, uint32_t link) {
  const struct raw_entry *entry = entry_of(reading, link);
  context_add_target(slot_of(reading, entry->parent, entry->site)->caller,
                     probe_location(site_of(reading, entry).probe),
                     frame_of(reading->entries[link].plan, 0)->function->name, entry->words[0]);
}

static bool add_file(struct counter_collector *collector, struct reading *reading,
                     const char *origin, GError **error) {
  g_autoptr(GPtrArray) units = reading->units = g_ptr_array_new();
  g_autofree struct entry_state *entries = reading->entries =
      g_new0(struct entry_state, reading->file.entries->len);
  g_autofree struct slot_state *slots = reading->slots =
      g_new0(struct slot_state, reading->file.word_count);
  if (!find_units(collector, reading, origin, error) || !find_plans(reading, origin, error))
    return false;
  find_needed(reading);
  for (uint32_t i = 0; i < reading->file.entries->len; i++)
    if (entries[i].is_needed)
      (entry_of(reading, i)->kind == RAW_NODE ? add_node : add_link)(reading, i);

  collector->account.files++;
  collector->account.incomplete += (reading->file.flags & RAW_INCOMPLETE) != 0;
  collector->account.over_budget += (reading->file.flags & RAW_OVER_BUDGET) != 0;
  return true;
}

bool counters_add(struct counter_collector *collector, const void *data, size_t size,
                  const char *origin, GError **error) {
  struct reading reading = {0};
  const bool is_added = raw_decode(data, size, origin, &reading.file, error) &&
                        add_file(collector, &reading, origin, error);
  raw_clear(&reading.file);
  return is_added;
}

struct census {
  GHashTable *called;  /* The names of all targets. */
  GHashTable *present; /* The functions that have a context. */
  bool has_counts;
};

static void finish_context(struct context *context, void *data) {
  struct census *census = data;
  g_hash_table_add(census->present, context->function);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    g_hash_table_add(census->called, (void *)target->callee);
  if (!context->counts->len && !context->edges->len)
    return;
  derive_abnormal_edges(context);
  context->head = context_count(context, probe_location(1));
  context_sum_total(context);
  census->has_counts |= context->total != 0;
}

/* A shared function that was called, yet counted nothing, ran as some library's copy.  It is
   unknown, not cold. */
static void forget_uncounted(struct profile *profile, const struct census *census) {
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  FOR_EACH_POINTER (struct function, function, functions) {
    if (function->unit || g_hash_table_contains(census->present, function) ||
        !g_hash_table_contains(census->called, function->name))
      continue;
    FOR_EACH_POINTER (struct unit, unit, units)
      g_hash_table_remove(unit->functions, function);
    g_hash_table_remove(profile->functions, function);
  }
}

struct profile *counters_finish(struct counter_collector *collector) {
  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
  struct census census = {called, present, false};
  profile_walk(collector->profile, finish_context, &census);
  forget_uncounted(collector->profile, &census);
  return census.has_counts ? g_steal_pointer(&collector->profile) : NULL;
}
