#include "profile/format/native/order.h"

#include <stdlib.h>
#include <string.h>

static void number_entries(struct native_order *order) {
  for (uint32_t i = 0; i < order->entries->len; i++)
    if (order_entry(order, i)->function)
      g_hash_table_insert(order->entry_numbers, (void *)order_entry(order, i)->function,
                          GUINT_TO_POINTER(i));
}

static void add_entries(struct native_order *order, const struct profile *profile) {
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  g_autoptr(GList) functions = g_hash_table_get_keys(profile->functions);
  for (const GList *at = functions; at; at = at->next) {
    const struct entry entry = {.function = at->data, .first_unit = NO_INDEX};
    g_array_append_val(order->entries, entry);
  }
  number_entries(order);
  for (uint32_t i = 0; i < units->len; i++) {
    const struct unit *unit = units->pdata[i];
    const struct entry own = {.unit = unit, .first_unit = i, .unit_count = 1, .group = unit->id};
    g_array_append_val(order->entries, own);
    FOR_EACH_KEY (struct function, function, unit->functions) {
      struct entry *entry = order_entry(order, order_entry_number(order, function));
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

static void add_nodes(struct native_order *order, const struct context *context, uint32_t parent) {
  const struct node node = {.context = context,
                            .callsite = context->callsite,
                            .entry = order_entry_number(order, context->function),
                            .parent = parent,
                            .caller =
                                parent == NO_INDEX ? 0 : order_node(order, parent)->entry + 1};
  struct entry *entry = order_entry(order, node.entry);
  entry->node_count++;
  entry->size += 6 + 2 * (context->counts->len + context->edges->len);
  const uint32_t number = order->nodes->len;
  g_array_append_val(order->nodes, node);
  FOR_EACH_POINTER (const struct context, child, context->children)
    add_nodes(order, child, number);
}

/* Contexts of one call site tend to look alike. */
static int compare_nodes(const void *a, const void *b, void *order) {
  const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
  const struct node *x = order_node(order, i), *y = order_node(order, j);
  if (x->caller != y->caller)
    return COMPARE(x->caller, y->caller);
  const int by_place = location_compare(x->callsite, y->callsite);
  return by_place ? by_place : COMPARE(i, j);
}

static void order_nodes(struct native_order *order) {
  order->sorted_nodes = g_new(uint32_t, order->nodes->len + 1);
  uint32_t end = 0;
  FOR_EACH_ELEMENT (struct entry, entry, order->entries)
    entry->first_node = end += entry->node_count;
  for (uint32_t i = order->nodes->len; i-- > 0;)
    order->sorted_nodes[--order_entry(order, order_node(order, i)->entry)->first_node] = i;
  FOR_EACH_ELEMENT (const struct entry, entry, order->entries) {
    uint32_t *own = order->sorted_nodes + entry->first_node;
    qsort_r(own, entry->node_count, sizeof *own, compare_nodes, order);
    for (uint32_t i = 0; i < entry->node_count; i++)
      order_node(order, own[i])->ordinal = i;
  }
}

static uint64_t description_size(const struct entry *entry) {
  if (entry->unit)
    return g_hash_table_size(entry->unit->functions) + 2 * entry->unit->symbols->len;
  const struct shape *shape = entry->function->shape;
  return 12 + strlen(entry->function->name) +
         (shape ? 6 * shape->block_count + 5 * shape->call_count + shape->line_count : 0);
}

static void find_units(struct native_order *order) {
  uint32_t i = 0;
  for (; i < order->entries->len && !is_shared(order_entry(order, i)); i++)
    if (order_entry(order, i)->unit)
      g_array_append_val(order->unit_entries, i);
  g_array_append_val(order->unit_entries, i);
}

struct native_order native_order_new(const struct profile *profile) {
  struct native_order order = {.entries = g_array_new(false, false, sizeof(struct entry)),
                               .nodes = g_array_new(false, false, sizeof(struct node)),
                               .unit_entries = g_array_new(false, false, sizeof(uint32_t)),
                               .entry_numbers = g_hash_table_new(NULL, NULL)};
  add_entries(&order, profile);
  g_array_sort(order.entries, compare_entries);
  number_entries(&order);
  find_units(&order);
  FOR_EACH_ELEMENT (const struct entry, entry, order.entries)
    if (entry->function && entry->function->root)
      add_nodes(&order, entry->function->root, NO_INDEX);
  order_nodes(&order);
  FOR_EACH_ELEMENT (struct entry, entry, order.entries)
    order.size += entry->size += description_size(entry);
  return order;
}

void native_order_clear(struct native_order *order) {
  g_array_unref(order->entries);
  g_array_unref(order->nodes);
  g_array_unref(order->unit_entries);
  g_hash_table_unref(order->entry_numbers);
  g_free(order->sorted_nodes);
}

struct index_builder native_order_index(const struct native_order *order) {
  struct index_builder index = index_builder_new();
  for (uint32_t i = 0; i < order->entries->len; i++) {
    if (order_entry(order, i)->unit)
      index_add_unit(&index, i, order_entry(order, i)->unit);
    else
      index_add_function(&index, i, order_entry(order, i)->function,
                         order_entry(order, i)->node_count);
  }
  index_finish(&index);
  return index;
}
