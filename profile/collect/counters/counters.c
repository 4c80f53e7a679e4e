#include "profile/collect/counters/counters.h"

#include "profile/collect/counters/contexts.h"
#include "profile/collect/counters/units.h"
#include "profile/model/fold.h"

/* Of probes and frames over all the nodes of a file: far above what the largest budget allows. */
#define MAX_WORK (UINT64_C(1) << 32)
enum {
  /* Each costs about 500 bytes, and a node may stand for hundreds. */
  MAX_CONTEXTS = 1 << 20,
  /* So few are all made, and it is for the caller to fold them or not. */
  FEW_FRAMES = 1 << 13,
  /* In bytes.  A tree that has grown by this much is folded before the next file. */
  MAX_GROWTH = 16 << 20,
};

struct counter_collector {
  struct profile *profile;
  struct counter_units *units;
  struct counter_tree tree;
  size_t folded_size; /* Of the tree, when it was last folded. */
  bool keeps_cold_contexts;
  GArray *losses;
  struct counter_account account;
};

/* The file in hand.  The arrays go by its entries. */
struct reading {
  const struct raw_file *file;
  const struct counter_map **maps; /* Of a node, or of a link's target. */
  bool *is_needed;                 /* It has counts, or leads to some. */
  bool *is_stray;                  /* Its callers are unknown. */
};

struct counter_collector *counters_new(GStringChunk *names) {
  struct counter_collector *collector = g_new0(struct counter_collector, 1);
  collector->profile = profile_new_collected(names, SOURCE_COUNTERS);
  collector->units = counter_units_new(collector->profile);
  counter_tree_init(&collector->tree);
  collector->account.losses = collector->losses =
      g_array_new(false, false, sizeof(struct raw_origin));
  return collector;
}

static void free_counts(struct counter_collector *collector) {
  if (collector->units)
    counter_tree_clear(&collector->tree);
  g_clear_pointer(&collector->units, counter_units_free);
}

void counters_free(struct counter_collector *collector) {
  free_counts(collector);
  profile_free(collector->profile);
  g_array_unref(collector->losses);
  g_free(collector);
}

void counters_keep_cold_contexts(struct counter_collector *collector, bool keep) {
  collector->keeps_cold_contexts = keep;
}

struct counter_account counters_account(const struct counter_collector *collector) {
  return collector->account;
}

static bool check_work(const struct reading *reading, const char *origin, GError **error) {
  uint64_t work = 0;
  for (uint32_t i = 0; i < reading->file->entries->len; i++) {
    const struct counter_map *map = reading->maps[i];
    if (raw_entry_at(reading->file, i)->kind == RAW_NODE)
      work += (uint64_t)map->frames->len + map->probes->len + map->tree->len;
  }
  return work <= MAX_WORK || fail(error, "%s: more than 2^32 probes in all its contexts", origin);
}

/* A function that arrives where another instrumented one was called, such as a signal handler, has
   only found the last call site still in place.  So has main, wherever it arrives. */
static bool is_stray(struct counter_units *units, const struct reading *reading, uint32_t node) {
  const struct raw_entry *entry = raw_entry_at(reading->file, node);
  const struct counter_map *caller = reading->maps[entry->parent];
  const char *name = counter_map_frame(reading->maps[node], 0)->function->name;
  if (!caller || g_str_equal(name, "main"))
    return true;
  const struct call_probe site = counter_map_slot(caller, entry->site);
  const char *expected = direct_callee(counter_map_frame(caller, site.frame)->function, site.probe);
  return expected && expected != name && counter_units_define(units, expected);
}

static struct raw_function sizes_of(const struct reading *reading, uint32_t index) {
  return raw_entry_at(reading->file, index)->kind == RAW_LINK
             ? link_sizes
             : counter_map_sizes(reading->maps[index]);
}

static bool has_counts(const struct reading *reading, uint32_t index) {
  const struct raw_function sizes = sizes_of(reading, index);
  for (uint32_t i = 0; i < sizes.counter_count; i++)
    if (raw_entry_count(reading->file, raw_entry_at(reading->file, index), sizes, i))
      return true;
  return false;
}

/* After a fork or a reset most nodes are empty. */
static void find_needed(struct counter_units *units, const struct reading *reading) {
  for (uint32_t i = reading->file->entries->len; i--;) {
    const struct raw_entry *entry = raw_entry_at(reading->file, i);
    if (!reading->maps[i] || !(reading->is_needed[i] || has_counts(reading, i)))
      continue;
    reading->is_needed[i] = true;
    reading->is_stray[i] = entry->kind == RAW_NODE && is_stray(units, reading, i);
    reading->is_needed[entry->parent] |= !reading->is_stray[i];
  }
}

static void add_nodes(struct counter_tree *tree, const struct reading *reading) {
  g_autofree struct counter_node **nodes =
      g_new(struct counter_node *, reading->file->entries->len);
  for (uint32_t i = 0; i < reading->file->entries->len; i++) {
    if (!reading->is_needed[i])
      continue;
    const struct raw_entry *entry = raw_entry_at(reading->file, i);
    struct node_key key = {.map = reading->maps[i], .is_link = entry->kind == RAW_LINK};
    if (!reading->is_stray[i]) {
      key.parent = nodes[entry->parent];
      key.site = entry->site;
    }
    uint64_t *counts = (nodes[i] = counter_tree_node(tree, key))->counts;
    const struct raw_function sizes = sizes_of(reading, i);
    for (uint32_t counter = 0; counter < sizes.counter_count; counter++)
      counts[counter] =
          count_add(counts[counter], raw_entry_count(reading->file, entry, sizes, counter));
  }
}

static struct weight_range folding_range(const struct counter_collector *collector,
                                         const struct summary *summary) {
  if (collector->keeps_cold_contexts || collector->tree.frames <= FEW_FRAMES)
    return (struct weight_range){0, 0};
  return (struct weight_range){summary_min_count(summary, WARM_PER_MILLION),
                               summary_min_count(summary, HOT_PER_MILLION)};
}

static bool add_file(struct counter_collector *collector, const struct raw_file *file,
                     const char *origin, GError **error) {
  g_autofree const struct counter_map **maps =
      g_new0(const struct counter_map *, file->entries->len);
  g_autofree bool *needed = g_new0(bool, file->entries->len);
  g_autofree bool *stray = g_new0(bool, file->entries->len);
  const struct reading reading = {file, maps, needed, stray};
  if (!counter_units_add(collector->units, file, origin, maps, error) ||
      !check_work(&reading, origin, error))
    return false;
  find_needed(collector->units, &reading);
  add_nodes(&collector->tree, &reading);

  collector->account.files++;
  collector->account.processes += file->origin.process_count;
  if (file->origin.loser_count || file->origin.caller_count)
    g_array_append_val(collector->losses, file->origin);
  collector->account.incomplete += (file->flags & RAW_INCOMPLETE) != 0;
  collector->account.over_budget += (file->flags & RAW_OVER_BUDGET) != 0;
  collector->account.folded += (file->flags & (RAW_OVER_BUDGET | RAW_FOLDED_COLD)) != 0;
  return true;
}

bool counters_add(struct counter_collector *collector, const void *data, size_t size,
                  const char *origin, GError **error) {
  if (collector->tree.size > collector->folded_size + MAX(collector->folded_size, MAX_GROWTH)) {
    const struct summary summary = counter_tree_summary(&collector->tree);
    counter_tree_fold(&collector->tree, folding_range(collector, &summary).least, MAX_CONTEXTS);
    collector->folded_size = collector->tree.size;
  }
  struct raw_file file;
  const bool is_added =
      raw_decode(data, size, origin, &file, error) && add_file(collector, &file, origin, error);
  raw_clear(&file);
  return is_added;
}

static void count_function(void *member, void *value G_GNUC_UNUSED, void *data) {
  const struct function *function = member;
  struct counter_account *account = data;
  account->functions++;
  account->probes += function->shape ? shape_probe_count(function->shape) : 0;
}

struct profile *counters_finish(struct counter_collector *collector) {
  const struct summary summary = counter_tree_summary(&collector->tree);
  g_hash_table_foreach(collector->profile->functions, count_function, &collector->account);
  collector->account.functions_run = summary.functions;
  collector->account.probes_run = summary.blocks;
  collector->account.total_count = summary.total_count;
  const struct weight_range range = folding_range(collector, &summary);
  collector->account.is_trimmed = range.least != 0;
  if (collector->tree.frames > MAX_CONTEXTS)
    counter_tree_fold(&collector->tree, range.least, MAX_CONTEXTS);
  const bool has_any = add_counted_contexts(collector->profile, &collector->tree, range);
  free_counts(collector);
  return has_any ? g_steal_pointer(&collector->profile) : NULL;
}
