#include "profile/format/native/order.h"

#include <stdlib.h>
#include <string.h>

static void number_entries(struct plan *plan) {
  for (uint32_t i = 0; i < plan->entries->len; i++)
    if (plan_entry(plan, i)->function)
      g_hash_table_insert(plan->entry_numbers, (void *)plan_entry(plan, i)->function,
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
      struct entry *entry = plan_entry(plan, plan_entry_number(plan, function));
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
  const struct node node = {.context = context,
                            .callsite = context->callsite,
                            .entry = plan_entry_number(plan, context->function),
                            .parent = parent,
                            .caller = parent == NO_INDEX ? 0 : plan_node(plan, parent)->entry + 1};
  struct entry *entry = plan_entry(plan, node.entry);
  entry->node_count++;
  entry->size += 6 + 2 * (context->counts->len + context->edges->len);
  const uint32_t number = plan->nodes->len;
  g_array_append_val(plan->nodes, node);
  FOR_EACH_POINTER (const struct context, child, context->children)
    add_nodes(plan, child, number);
}

/* Contexts of one call site tend to look alike. */
static int compare_nodes(const void *a, const void *b, void *plan) {
  const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
  const struct node *x = plan_node(plan, i), *y = plan_node(plan, j);
  if (x->caller != y->caller)
    return COMPARE(x->caller, y->caller);
  const int order = location_compare(x->callsite, y->callsite);
  return order ? order : COMPARE(i, j);
}

static void order_nodes(struct plan *plan) {
  plan->order = g_new(uint32_t, plan->nodes->len + 1);
  uint32_t end = 0;
  FOR_EACH_ELEMENT (struct entry, entry, plan->entries)
    entry->first_node = end += entry->node_count;
  for (uint32_t i = plan->nodes->len; i-- > 0;)
    plan->order[--plan_entry(plan, plan_node(plan, i)->entry)->first_node] = i;
  FOR_EACH_ELEMENT (const struct entry, entry, plan->entries) {
    uint32_t *own = plan->order + entry->first_node;
    qsort_r(own, entry->node_count, sizeof *own, compare_nodes, plan);
    for (uint32_t i = 0; i < entry->node_count; i++)
      plan_node(plan, own[i])->ordinal = i;
  }
}

static uint64_t description_size(const struct entry *entry) {
  if (entry->unit)
    return g_hash_table_size(entry->unit->functions) + 2 * entry->unit->symbols->len;
  const struct shape *shape = entry->function->shape;
  return 12 + strlen(entry->function->name) +
         (shape ? 6 * shape->block_count + 4 * shape->call_count : 0);
}

static void find_units(struct plan *plan) {
  uint32_t i = 0;
  for (; i < plan->entries->len && !is_shared(plan_entry(plan, i)); i++)
    if (plan_entry(plan, i)->unit)
      g_array_append_val(plan->unit_entries, i);
  g_array_append_val(plan->unit_entries, i);
}

struct plan native_plan_new(const struct profile *profile) {
  struct plan plan = {.entries = g_array_new(false, false, sizeof(struct entry)),
                      .nodes = g_array_new(false, false, sizeof(struct node)),
                      .unit_entries = g_array_new(false, false, sizeof(uint32_t)),
                      .entry_numbers = g_hash_table_new(NULL, NULL)};
  add_entries(&plan, profile);
  g_array_sort(plan.entries, compare_entries);
  number_entries(&plan);
  find_units(&plan);
  FOR_EACH_ELEMENT (const struct entry, entry, plan.entries)
    if (entry->function && entry->function->root)
      add_nodes(&plan, entry->function->root, NO_INDEX);
  order_nodes(&plan);
  FOR_EACH_ELEMENT (struct entry, entry, plan.entries)
    plan.size += entry->size += description_size(entry);
  return plan;
}

void native_plan_clear(struct plan *plan) {
  g_array_unref(plan->entries);
  g_array_unref(plan->nodes);
  g_array_unref(plan->unit_entries);
  g_hash_table_unref(plan->entry_numbers);
  g_free(plan->order);
}

struct index_builder native_plan_index(const struct plan *plan) {
  struct index_builder index = index_builder_new();
  for (uint32_t i = 0; i < plan->entries->len; i++) {
    if (plan_entry(plan, i)->unit)
      index_add_unit(&index, i, plan_entry(plan, i)->unit);
    else
      index_add_function(&index, i, plan_entry(plan, i)->function);
  }
  index_finish(&index);
  return index;
}
