#include "profile/match/lineage.h"

#include "profile/match/likeness.h"
#include "profile/match/units.h"

#include <string.h>

static uint64_t entry_count(const struct context *context) {
  return context->head ? context->head : context_count(context, probe_location(1));
}

static bool lists_target(const struct context *context, const struct context *child) {
  uint32_t count;
  const struct call_target *targets = context_targets_at(context, child->callsite, &count);
  for (uint32_t i = 0; i < count; i++)
    if (targets[i].callee == child->function->name)
      return true;
  return false;
}

void context_add_own(struct context *into, const struct context *from) {
  const uint64_t head = count_add(into->head, entry_count(from));
  context_add_record(into, from, 1);
  into->head = head;
  into->attributes &= ~CONTEXT_DUPLICATED_INTO_BASE;
  FOR_EACH_POINTER (const struct context, child, from->children) {
    const uint64_t calls = entry_count(child);
    if (!calls || lists_target(from, child))
      continue;
    context_add_target(into, child->callsite, child->function->name, calls);
    if (!context_count(from, child->callsite))
      context_add_count(into, child->callsite, calls);
  }
}

static void flatten_tree(const struct lineage *lineage, const struct context *context) {
  if (context_is_duplicate(context))
    return;
  context_add_own(lineage_record(lineage, context->function)->flat, context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    flatten_tree(lineage, child);
}

static void free_record(void *data) {
  struct record *record = data;
  context_free(record->flat);
  g_free(record);
}

static void gather_records(struct lineage *lineage) {
  g_autoptr(GPtrArray) functions = sorted_functions(lineage->profile->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    struct record *record = g_new0(struct record, 1);
    record->function = function;
    record->flat = context_new(function);
    FOR_EACH_POINTER (const struct unit, unit, lineage->old_units)
      record->once_defined |= g_hash_table_contains(unit->functions, function);
    g_ptr_array_add(lineage->records, record);
    g_hash_table_insert(lineage->record_of, function, record);
  }
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      flatten_tree(lineage, function->root);
  FOR_EACH_POINTER (struct record, record, lineage->records)
    context_sum_total(record->flat);
}

static void free_heir(void *data) {
  struct heir *heir = data;
  g_ptr_array_unref(heir->records);
  g_free(heir);
}

static void gather_heirs(struct lineage *lineage) {
  g_autoptr(GPtrArray) functions = sorted_functions(lineage->unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    if (!function->shape)
      continue;
    struct heir *heir = g_new0(struct heir, 1);
    heir->function = function;
    heir->records = g_ptr_array_new();
    g_ptr_array_add(lineage->heirs, heir);
    g_hash_table_insert(lineage->heir_named, (void *)function->name, heir);
  }
}

static bool same_code(const struct function *a, const struct function *b) {
  return a->shape && b->shape ? shape_same_code(a->shape, a->checksum, b->shape, b->checksum)
                              : a->checksum == b->checksum;
}

/* What a record's having a function's name is worth. */
enum kinship {
  KINSHIP_NONE,
  KINSHIP_LOOKALIKE, /* Static on one side, and in a unit that is not known to be related. */
  KINSHIP_MOVED,     /* From another unit. */
  KINSHIP_OWN,
};

static enum kinship kinship(const struct lineage *lineage, const struct record *record,
                            const struct function *today) {
  const struct function *old = record->function;
  if (record->once_defined || (!old->unit && (!today->unit || !old->shape)))
    return KINSHIP_OWN;
  if (strcmp(old->name, "main") == 0)
    return KINSHIP_NONE;
  if ((!old->is_static && !today->is_static) ||
      (old->unit && units_common_symbols(old->unit, lineage->unit)))
    return KINSHIP_MOVED;
  /* That a copy elsewhere never ran says nothing about this one. */
  const bool is_copy = record->flat->total && old->shape &&
                       (same_code(old, today) || shape_likeness(old->shape, today->shape) >= 0.8);
  return is_copy ? KINSHIP_LOOKALIKE : KINSHIP_NONE;
}

static double nearness(const struct function *old, const struct function *today) {
  if (same_code(old, today))
    return 2;
  return old->shape ? shape_likeness(old->shape, today->shape) : 0;
}

/* Of the COUNT records that have HEIR's name, take the closest kin and the nearest version. */
static void claim_namesakes(const struct lineage *lineage, struct heir *heir,
                            struct record *const *namesakes, uint32_t count) {
  g_autofree enum kinship *kinships = g_new(enum kinship, count);
  enum kinship closest = KINSHIP_NONE;
  for (uint32_t i = 0; i < count; i++) {
    kinships[i] = kinship(lineage, namesakes[i], heir->function);
    closest = MAX(closest, kinships[i]);
  }
  const struct record *nearest = NULL;
  double best = -1;
  for (uint32_t i = 0; i < count && closest != KINSHIP_NONE; i++) {
    if (kinships[i] != closest)
      continue;
    const double near = count > 1 ? nearness(namesakes[i]->function, heir->function) : 0;
    if (!nearest || near > best ||
        (near == best && namesakes[i]->flat->total > nearest->flat->total)) {
      nearest = namesakes[i];
      best = near;
    }
  }
  if (!nearest)
    return;
  heir->unchanged = same_code(nearest->function, heir->function);
  const struct function *model = heir->unchanged ? heir->function : nearest->function;
  for (uint32_t i = 0; i < count; i++) {
    struct record *record = namesakes[i];
    const bool is_version = kinships[i] == closest && closest != KINSHIP_LOOKALIKE;
    if (record == nearest || (is_version && same_code(record->function, model))) {
      record->heir = heir;
      g_ptr_array_add(heir->records, record);
    } else {
      record->superseded = is_version;
    }
  }
}

struct lineage *lineage_new(const struct profile *profile, const struct unit *unit) {
  struct lineage *lineage = g_new(struct lineage, 1);
  *lineage = (struct lineage){
      .profile = profile,
      .unit = unit,
      .old_units = recognise_units(profile, unit),
      .records = g_ptr_array_new_with_free_func(free_record),
      .heirs = g_ptr_array_new_with_free_func(free_heir),
      .record_of = g_hash_table_new(NULL, NULL),
      .heir_named = g_hash_table_new(NULL, NULL),
  };
  gather_records(lineage);
  gather_heirs(lineage);

  struct record *const *records = (struct record *const *)lineage->records->pdata;
  for (uint32_t first = 0, end = 0; first < lineage->records->len; first = end) {
    const char *name = records[first]->function->name;
    while (end < lineage->records->len && records[end]->function->name == name)
      end++;
    struct heir *heir = g_hash_table_lookup(lineage->heir_named, name);
    if (heir)
      claim_namesakes(lineage, heir, records + first, end - first);
  }
  return lineage;
}

void lineage_free(struct lineage *lineage) {
  g_ptr_array_unref(lineage->old_units);
  g_ptr_array_unref(lineage->records);
  g_ptr_array_unref(lineage->heirs);
  g_hash_table_unref(lineage->record_of);
  g_hash_table_unref(lineage->heir_named);
  g_free(lineage);
}
