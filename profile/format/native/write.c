/* Cuts the entries of a profile into chunks, and writes them. */
#include "profile/format/native/native.h"

#include "profile/format/native/order.h"
#include "profile/format/native/record.h"
#include "profile/format/native/shape_codec.h"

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

static void put_unit(struct column_writer *out, const struct native_order *order,
                     const struct unit *unit) {
  buffer_uleb(out->columns[COLUMN_ENTRIES], unit->symbols->len);
  FOR_EACH_POINTER (const char, symbol, unit->symbols)
    column_put_name(out, symbol);

  g_autoptr(GArray) shared = g_array_new(false, false, sizeof(uint32_t));
  FOR_EACH_KEY (struct function, function, unit->functions)
    if (!function->unit)
      g_array_append_vals(shared, &(uint32_t){order_entry_number(order, function)}, 1);
  g_array_sort(shared, uint32_compare);
  buffer_uleb(out->columns[COLUMN_ENTRIES], shared->len);
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const uint32_t, number, shared) {
    buffer_uleb(out->columns[COLUMN_ENTRIES], *number - next);
    next = *number + 1;
  }
}

/* The contexts of a function are fetched once, for the file and for its SUMMARY, unless that is
   NULL. */
static void put_contexts(struct column_writer *out, const struct native_order *order,
                         const struct entry *entry, struct summary_builder *summary) {
  struct context *sum = summary && entry->node_count ? context_new(NULL) : NULL;
  uint32_t caller = 0, ordinal = 0;
  buffer_uleb(out->columns[COLUMN_ENTRIES], entry->node_count);
  for (uint32_t i = 0; i < entry->node_count; i++) {
    const struct node *node = order_node(order, order->sorted_nodes[entry->first_node + i]);
    const uint32_t distance = node->caller - caller;
    buffer_uleb(out->columns[COLUMN_PARENTS], distance);
    caller += distance;
    if (caller) {
      const uint32_t parent = order_node(order, node->parent)->ordinal;
      buffer_sleb(out->columns[COLUMN_PARENTS], (int64_t)parent - (distance ? 0 : ordinal));
      ordinal = parent;
    }
    record_put(out, node->context);
    if (sum && node->context->has_record) {
      sum->has_record = true;
      sum->head = count_add(sum->head, node->context->head);
      context_add_counts(sum, node->context->counts);
    }
  }
  if (sum)
    summary_add_record(summary, sum);
  context_free(sum);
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
static void put_chunk(struct native_output *file, const struct native_order *order,
                      const struct entry *first, const struct entry *end,
                      struct summary_builder *summary) {
  struct column_writer out;
  column_writer_init(&out);
  for (const struct entry *entry = first; entry < end; entry++)
    column_put_new_name(&out, entry->unit ? entry->unit->name : entry->function->name);
  for (const struct entry *entry = first; entry < end; entry++)
    if (entry->unit)
      put_unit(&out, order, entry->unit);
  for (const struct entry *entry = first; entry < end; entry++)
    if (entry->function) {
      put_function(&out, entry->function);
      put_contexts(&out, order, entry, summary);
    }
  native_output_add_chunk(file, &out, end - first);
  column_writer_clear(&out);
}

static void put_chunks(struct native_output *file, const struct native_order *order,
                       struct summary_builder *summary) {
  const uint64_t between_groups =
      order->size <= SMALL_PROFILE ? CHUNK_OF_SMALL_PROFILE : CHUNK_OF_LARGE_PROFILE;
  uint64_t size = 0;
  for (uint32_t first = 0, end = 1; end <= order->entries->len; end++) {
    const struct entry *last = order_entry(order, end - 1), *next = last + 1;
    size += last->size;
    if (end == order->entries->len ||
        size + next->size >
            (last->group && last->group == next->group ? CHUNK_WITHIN_GROUP : between_groups)) {
      put_chunk(file, order, order_entry(order, first), next, summary);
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

static void list_units(struct native_head *head, const struct native_order *order) {
  g_array_append_vals(head->unit_entries, order->unit_entries->data, order->unit_entries->len);
  FOR_EACH_ELEMENT (const struct entry, entry, order->entries)
    if (entry->unit)
      g_array_append_vals(head->unit_labels,
                          &(struct unit_label){entry->unit->name, entry->unit->id}, 1);
}

static GBytes *encode(const struct profile *profile, const GString *attachment, bool for_compiles) {
  struct native_order order = native_order_new(profile);
  struct native_output file;
  native_output_init(&file, for_compiles && order.size <= SMALL_PROFILE ? THOROUGH_COMPRESSION
                                                                        : QUICK_COMPRESSION);
  file.head.context_count = order.nodes->len;
  if (attachment)
    buffer_bytes(file.head.attachment, attachment->str, attachment->len);
  list_units(&file.head, &order);
  struct summary_builder summary = summary_builder_new();
  const bool is_cs = profile->layout == LAYOUT_CS;
  put_chunks(&file, &order, is_cs ? &summary : NULL);
  file.head.summary = is_cs ? summary_finish(&summary) : profile_summary(profile);
  summary_builder_clear(&summary);
  put_symbol_list(&file, profile->symbol_list);
  if (for_compiles && is_read_in_parts(profile)) {
    struct index_builder index = native_order_index(&order);
    index_write(&index, file.index);
  }
  native_order_clear(&order);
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
