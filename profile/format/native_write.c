/* Orders a profile's units, functions and contexts so that a unit's lie together, and cuts them
   into chunks. */
#include "profile/format/native.h"

#include "profile/format/native_index.h"
#include "profile/format/native_record.h"
#include "profile/format/shape_codec.h"

#include <stdlib.h>
#include <string.h>

/* Sizes are estimates of bytes before compression.  Larger chunks compress better, and a unit that
   needs a function from each of many wants them small. */
enum {
  SMALL_PROFILE = 2 << 20,
  CHUNK_OF_SMALL_PROFILE = 128 << 10,
  CHUNK_OF_LARGE_PROFILE = 16 << 10,
  CHUNK_WITHIN_GROUP = 1 << 20,
  QUICK_COMPRESSION = 1,
  THOROUGH_COMPRESSION = 19,
};

struct entry {
  const struct unit *unit; /* One of the two. */
  const struct function *function;
  /* The units that define it.  Neighbours of one group are read together; 0 is none. */
  uint32_t first_unit, unit_count;
  uint64_t group;
  uint32_t first_node, node_count; /* In plan.order. */
  uint64_t size;
};

struct node {
  const struct context *context;
  uint32_t entry, parent; /* The parent's node, or NO_INDEX. */
  uint32_t ordinal;       /* Among its function's. */
};

struct plan {
  GArray *entries, *nodes;
  GHashTable *entry_numbers; /* From struct function. */
  uint32_t *order;           /* The nodes by entry and ordinal. */
  uint64_t size;
};

static struct entry *entry_at(const struct plan *plan, uint32_t number) {
  return &g_array_index(plan->entries, struct entry, number);
}

static struct node *node_at(const struct plan *plan, uint32_t number) {
  return &g_array_index(plan->nodes, struct node, number);
}

static uint32_t entry_number(const struct plan *plan, const struct function *function) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(plan->entry_numbers, function));
}

static void number_entries(struct plan *plan) {
  for (uint32_t i = 0; i < plan->entries->len; i++)
    if (entry_at(plan, i)->function)
      g_hash_table_insert(plan->entry_numbers, (void *)entry_at(plan, i)->function,
                          GUINT_TO_POINTER(i));
}

static void add_entries(struct plan *plan, const struct profile *profile) {
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  g_autoptr(GList) functions = g_hash_table_get_keys(profile->functions);
  for (const GList *at = functions; at; at = at->next) {
    const struct entry entry = {.function = at->data, .first_unit = NO_INDEX};
    g_array_append_val(plan->entries, entry);
  }
  number_entries(plan);
  for (uint32_t i = 0; i < units->len; i++) {
    const struct unit *unit = units->pdata[i];
    const struct entry own = {.unit = unit, .first_unit = i, .unit_count = 1, .group = unit->id};
    g_array_append_val(plan->entries, own);
    GHashTableIter members;
    g_hash_table_iter_init(&members, unit->functions);
    for (void *function; g_hash_table_iter_next(&members, &function, NULL);) {
      struct entry *entry = entry_at(plan, entry_number(plan, function));
      if (entry->function->unit && entry->function->unit != unit)
        continue;
      entry->first_unit = MIN(entry->first_unit, i);
      entry->unit_count++;
      entry->group += unit->id;
    }
  }
}

static bool is_shared(const struct entry *entry) {
  return entry->function && !entry->function->unit;
}

/* Shared functions that the same units define tend to come from one header. */
static int compare_entries(const void *a, const void *b) {
  const struct entry *x = a, *y = b;
  if (is_shared(x) != is_shared(y))
    return COMPARE(is_shared(x), is_shared(y));
  if (x->first_unit != y->first_unit)
    return COMPARE(x->first_unit, y->first_unit);
  if (x->unit_count != y->unit_count)
    return COMPARE(x->unit_count, y->unit_count);
  if (x->group != y->group)
    return COMPARE(x->group, y->group);
  if (x->unit || y->unit)
    return COMPARE(!x->unit, !y->unit);
  return function_compare(x->function, y->function);
}

static void add_nodes(struct plan *plan, const struct context *context, uint32_t parent) {
  const struct node node = {context, entry_number(plan, context->function), parent, 0};
  struct entry *entry = entry_at(plan, node.entry);
  entry->node_count++;
  entry->size += 6 + 2 * (context->counts->len + context->edges->len);
  const uint32_t number = plan->nodes->len;
  g_array_append_val(plan->nodes, node);
  FOR_EACH_POINTER (const struct context, child, context->children)
    add_nodes(plan, child, number);
}

/* One more than the entry of NODE's parent, or 0 at a root. */
static uint32_t caller_of(const struct plan *plan, const struct node *node) {
  return node->parent == NO_INDEX ? 0 : node_at(plan, node->parent)->entry + 1;
}

/* Contexts of one call site tend to look alike. */
static int compare_nodes(const void *a, const void *b, void *plan) {
  const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
  const struct node *x = node_at(plan, i), *y = node_at(plan, j);
  if (caller_of(plan, x) != caller_of(plan, y))
    return COMPARE(caller_of(plan, x), caller_of(plan, y));
  const int order = location_compare(x->context->callsite, y->context->callsite);
  return order ? order : COMPARE(i, j);
}

static void order_nodes(struct plan *plan) {
  plan->order = g_new(uint32_t, plan->nodes->len + 1);
  uint32_t end = 0;
  FOR_EACH_ELEMENT (struct entry, entry, plan->entries)
    entry->first_node = end += entry->node_count;
  for (uint32_t i = plan->nodes->len; i-- > 0;)
    plan->order[--entry_at(plan, node_at(plan, i)->entry)->first_node] = i;
  FOR_EACH_ELEMENT (const struct entry, entry, plan->entries) {
    uint32_t *own = plan->order + entry->first_node;
    qsort_r(own, entry->node_count, sizeof *own, compare_nodes, plan);
    for (uint32_t i = 0; i < entry->node_count; i++)
      node_at(plan, own[i])->ordinal = i;
  }
}

static uint64_t description_size(const struct entry *entry) {
  if (entry->unit)
    return g_hash_table_size(entry->unit->functions) + 2 * entry->unit->symbols->len;
  const struct shape *shape = entry->function->shape;
  return 12 + strlen(entry->function->name) +
         (shape ? 6 * shape->block_count + 4 * shape->call_count : 0);
}

static struct plan make_plan(const struct profile *profile) {
  struct plan plan = {.entries = g_array_new(false, false, sizeof(struct entry)),
                      .nodes = g_array_new(false, false, sizeof(struct node)),
                      .entry_numbers = g_hash_table_new(NULL, NULL)};
  add_entries(&plan, profile);
  g_array_sort(plan.entries, compare_entries);
  number_entries(&plan);
  FOR_EACH_ELEMENT (const struct entry, entry, plan.entries)
    if (entry->function && entry->function->root)
      add_nodes(&plan, entry->function->root, NO_INDEX);
  order_nodes(&plan);
  FOR_EACH_ELEMENT (struct entry, entry, plan.entries)
    plan.size += entry->size += description_size(entry);
  return plan;
}

static void plan_clear(struct plan *plan) {
  g_array_unref(plan->entries);
  g_array_unref(plan->nodes);
  g_hash_table_unref(plan->entry_numbers);
  g_free(plan->order);
}

static void put_unit(struct column_writer *out, const struct plan *plan, const struct unit *unit) {
  buffer_uleb(out->columns[COLUMN_ENTRIES], unit->symbols->len);
  FOR_EACH_POINTER (const char, symbol, unit->symbols)
    column_put_name(out, symbol);

  g_autoptr(GArray) shared = g_array_new(false, false, sizeof(uint32_t));
  GHashTableIter members;
  g_hash_table_iter_init(&members, unit->functions);
  for (void *function; g_hash_table_iter_next(&members, &function, NULL);)
    if (!((const struct function *)function)->unit)
      g_array_append_vals(shared, &(uint32_t){entry_number(plan, function)}, 1);
  g_array_sort(shared, uint32_compare);
  buffer_uleb(out->columns[COLUMN_ENTRIES], shared->len);
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const uint32_t, number, shared) {
    buffer_uleb(out->columns[COLUMN_ENTRIES], *number - next);
    next = *number + 1;
  }
}

static void put_contexts(struct column_writer *out, const struct plan *plan,
                         const struct entry *entry) {
  uint32_t caller = 0, ordinal = 0;
  buffer_uleb(out->columns[COLUMN_ENTRIES], entry->node_count);
  for (uint32_t i = 0; i < entry->node_count; i++) {
    const struct node *node = node_at(plan, plan->order[entry->first_node + i]);
    const uint32_t distance = caller_of(plan, node) - caller;
    buffer_uleb(out->columns[COLUMN_PARENTS], distance);
    caller += distance;
    if (caller) {
      const uint32_t parent = node_at(plan, node->parent)->ordinal;
      buffer_sleb(out->columns[COLUMN_PARENTS], (int64_t)parent - (distance ? 0 : ordinal));
      ordinal = parent;
    }
    record_put(out, node->context);
  }
}

static void put_function(struct column_writer *out, const struct function *function) {
  buffer_uleb(out->columns[COLUMN_ENTRIES], (function->is_static ? FUNCTION_IS_STATIC : 0) |
                                                (function->shape ? FUNCTION_HAS_SHAPE : 0) |
                                                (function->checksum ? FUNCTION_HAS_CHECKSUM : 0));
  if (function->checksum)
    buffer_u64(out->columns[COLUMN_HASHES], function->checksum);
  if (function->shape)
    shape_put(out, function->shape);
}

/* Units come before functions, so that a reader can learn what else to read. */
static void put_chunk(struct native_output *file, const struct plan *plan,
                      const struct entry *first, const struct entry *end) {
  struct column_writer out;
  column_writer_init(&out);
  for (const struct entry *entry = first; entry < end; entry++)
    column_put_new_name(&out, entry->unit ? entry->unit->name : entry->function->name);
  for (const struct entry *entry = first; entry < end; entry++)
    if (entry->unit)
      put_unit(&out, plan, entry->unit);
  for (const struct entry *entry = first; entry < end; entry++)
    if (entry->function) {
      put_function(&out, entry->function);
      put_contexts(&out, plan, entry);
    }
  native_output_add_chunk(file, &out, end - first);
  column_writer_clear(&out);
}

static void put_chunks(struct native_output *file, const struct plan *plan) {
  const uint64_t between_groups =
      plan->size <= SMALL_PROFILE ? CHUNK_OF_SMALL_PROFILE : CHUNK_OF_LARGE_PROFILE;
  uint64_t size = 0;
  for (uint32_t first = 0, end = 1; end <= plan->entries->len; end++) {
    const struct entry *last = entry_at(plan, end - 1), *next = last + 1;
    size += last->size;
    if (end == plan->entries->len ||
        size + next->size >
            (last->group && last->group == next->group ? CHUNK_WITHIN_GROUP : between_groups)) {
      put_chunk(file, plan, entry_at(plan, first), next);
      first = end;
      size = 0;
    }
  }
}

/* It is a last chunk, without entries. */
static void put_symbol_list(struct native_output *file, GHashTable *symbol_list) {
  g_autoptr(GPtrArray) symbols = sorted_names(symbol_list);
  if (!symbols->len)
    return;
  struct column_writer out;
  column_writer_init(&out);
  FOR_EACH_POINTER (const char, symbol, symbols)
    buffer_string(out.columns[COLUMN_NAMES], symbol);
  native_output_add_chunk(file, &out, 0);
  column_writer_clear(&out);
}

static void put_index(GString *out, const struct plan *plan) {
  struct index_builder index = index_builder_new();
  for (uint32_t i = 0; i < plan->entries->len; i++) {
    if (entry_at(plan, i)->unit)
      index_add_unit(&index, i, entry_at(plan, i)->unit);
    else
      index_add_function(&index, i, entry_at(plan, i)->function);
  }
  index_finish(&index, out);
}

static void list_units(struct native_head *head, const struct plan *plan) {
  uint32_t i = 0;
  for (; i < plan->entries->len && !is_shared(entry_at(plan, i)); i++) {
    const struct unit *unit = entry_at(plan, i)->unit;
    if (unit) {
      g_array_append_val(head->unit_entries, i);
      g_array_append_vals(head->unit_labels, &(struct unit_label){unit->name, unit->id}, 1);
    }
  }
  g_array_append_val(head->unit_entries, i);
}

/* A lone unit needs everything, and a nested record's total and calls lie in its inlinees. */
static bool is_read_in_parts(const struct profile *profile) {
  return g_hash_table_size(profile->units) != 1 && profile->layout != LAYOUT_NESTED;
}

static GBytes *encode(const struct profile *profile, const GString *attachment, bool for_compiles) {
  const struct summary summary = profile_summary(profile);
  struct plan plan = make_plan(profile);
  struct native_output file;
  native_output_init(&file, for_compiles && plan.size <= SMALL_PROFILE ? THOROUGH_COMPRESSION
                                                                       : QUICK_COMPRESSION);
  file.head.summary = summary;
  file.head.context_count = plan.nodes->len;
  if (attachment)
    buffer_bytes(file.head.attachment, attachment->str, attachment->len);
  list_units(&file.head, &plan);
  put_chunks(&file, &plan);
  put_symbol_list(&file, profile->symbol_list);
  if (for_compiles && is_read_in_parts(profile))
    put_index(file.index, &plan);
  plan_clear(&plan);
  return native_output_finish(&file, profile);
}

GBytes *native_encode(const struct profile *profile) {
  return encode(profile, NULL, false);
}

GBytes *native_encode_with(const struct profile *profile, const GString *attachment) {
  return encode(profile, attachment, false);
}

GBytes *native_encode_indexed(const struct profile *profile) {
  return encode(profile, NULL, true);
}
