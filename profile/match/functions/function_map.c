#include "profile/match/functions/function_map.h"

#include "profile/match/cfg/blocks.h"
#include "profile/match/cfg/location_map.h"
#include "profile/match/functions/similarity.h"
#include "profile/match/functions/units.h"
#include "profile/model/demangle.h"
#include "profile/model/units.h"

#include <string.h>

static const double LIKENESS_OF_COPY = 0.8, MAX_NEARNESS = 2;

void context_add_own(struct gatherer *gatherer, struct context *into, const struct context *from) {
  const uint64_t head = count_add(into->head, context_entries(from));
  if (gatherer)
    gather_record(gatherer, into, from);
  else
    context_add_record(into, from, 1);
  into->head = head;
  into->attributes &= ~CONTEXT_DUPLICATED_INTO_BASE;
  FOR_EACH_POINTER (const struct context, child, from->children) {
    const uint64_t calls = context_entries(child);
    if (!calls || context_find_target(from, child->callsite, child->function->name))
      continue;
    context_add_target(into, child->callsite, child->function->name, calls);
    if (!context_count(from, child->callsite))
      context_add_count(into, child->callsite, calls);
  }
}

static void flatten_tree(const struct lineage *lineage, struct gatherer *gatherer,
                         const struct context *context) {
  if (context_is_duplicate(context))
    return;
  struct record *record = lineage_record(lineage, context->function);
  record->has_contexts = true;
  context_add_own(gatherer, record->flat, context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    flatten_tree(lineage, gatherer, child);
}

/* The name that code calls a constructor or destructor by; NULL for other functions. */
static const char *alias_of(const struct lineage *lineage, const char *name) {
  return structor_name(name, STRUCTOR_COMPLETE, lineage->profile->names);
}

static void add_named(const struct lineage *lineage, GHashTable *table, const char *name,
                      void *value) {
  g_hash_table_insert(table, (void *)name, value);
  const char *alias = alias_of(lineage, name);
  if (alias && !g_hash_table_contains(table, alias))
    g_hash_table_insert(table, (void *)alias, value);
}

static void free_record(void *data) {
  struct record *record = data;
  context_free(record->flat);
  g_free(record);
}

static GHashTable *functions_of(const GPtrArray *units) {
  GHashTable *functions = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit, unit, units) {
    GHashTableIter members;
    g_hash_table_iter_init(&members, unit->functions);
    for (void *function; g_hash_table_iter_next(&members, &function, NULL);)
      g_hash_table_add(functions, function);
  }
  return functions;
}

static GHashTable *units_related_to(const struct profile *profile, const struct unit *today) {
  GHashTable *related = g_hash_table_new(NULL, NULL);
  GHashTableIter units;
  g_hash_table_iter_init(&units, profile->units);
  for (void *old; g_hash_table_iter_next(&units, &old, NULL);)
    if (units_common_symbols(old, today))
      g_hash_table_add(related, old);
  return related;
}

static void gather_records(struct lineage *lineage) {
  g_autoptr(GHashTable) once_defined = functions_of(lineage->old_units);
  g_autoptr(GPtrArray) functions = sorted_functions(lineage->profile->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    struct record *record = g_new0(struct record, 1);
    record->function = function;
    record->flat = context_new(function);
    record->index = lineage->records->len;
    record->once_defined = function->shape && g_hash_table_contains(once_defined, function);
    if (record->once_defined)
      add_named(lineage, lineage->record_named, function->name, record);
    g_ptr_array_add(lineage->records, record);
    g_hash_table_insert(lineage->record_of, function, record);
  }
  struct gatherer gatherer = {0};
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      flatten_tree(lineage, &gatherer, function->root);
  gather_finish(&gatherer);
  FOR_EACH_POINTER (struct record, record, lineage->records)
    context_sum_total(record->flat);
}

static void free_heir(void *data) {
  struct heir *heir = data;
  g_ptr_array_unref(heir->records);
  mapping_free(heir->mapping);
  g_clear_pointer(&heir->sites_before, g_array_unref);
  g_clear_pointer(&heir->sites_after, g_array_unref);
  g_free(heir);
}

static struct heir *add_claimant(struct lineage *lineage, const struct function *function) {
  struct heir *heir = g_new0(struct heir, 1);
  heir->function = function;
  heir->records = g_ptr_array_new();
  g_ptr_array_add(lineage->claimants, heir);
  return heir;
}

static void gather_heirs(struct lineage *lineage) {
  g_autoptr(GPtrArray) functions = sorted_functions(lineage->unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    if (!function->shape)
      continue;
    struct heir *heir = add_claimant(lineage, function);
    g_ptr_array_add(lineage->heirs, heir);
    add_named(lineage, lineage->heir_named, function->name, heir);
  }
}

/* An edited text profile may claim a checksum that its shape does not bear out. */
static bool same_code(const struct function *a, const struct function *b) {
  return shape_same_code(a->shape, a->checksum, b->shape, b->checksum) &&
         shapes_have_same_graph(a->shape, b->shape);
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
  if (!old->shape)
    return KINSHIP_NONE;
  if (record->once_defined || (!old->unit && !today->unit))
    return KINSHIP_OWN;
  if (strcmp(old->name, "main") == 0)
    return KINSHIP_NONE;
  if ((!old->is_static && !today->is_static) ||
      g_hash_table_contains(lineage->related_units, old->unit))
    return KINSHIP_MOVED;
  /* That a copy elsewhere never ran says nothing about this one. */
  const bool is_copy =
      record->flat->total &&
      (same_code(old, today) || shape_likeness(old->shape, today->shape) >= LIKENESS_OF_COPY);
  return is_copy ? KINSHIP_LOOKALIKE : KINSHIP_NONE;
}

static double nearness(const struct function *old, const struct function *today) {
  return same_code(old, today) + shape_likeness(old->shape, today->shape);
}

static struct record *record_at(const struct lineage *lineage, uint32_t index) {
  return lineage->records->pdata[index];
}

/* Records are in the order of their names, so those of RECORD's are FIRST and the next up to END.
 */
static void find_namesakes(const struct lineage *lineage, const struct record *record,
                           uint32_t *first, uint32_t *end) {
  const char *name = record->function->name;
  for (*first = record->index; *first && record_at(lineage, *first - 1)->function->name == name;)
    --*first;
  for (*end = record->index;
       *end < lineage->records->len && record_at(lineage, *end)->function->name == name;)
    ++*end;
}

/* Namesakes in unrelated units, such as static functions, are other functions. */
static bool are_versions(const struct record *a, const struct record *b) {
  const struct function *x = a->function, *y = b->function;
  return y->shape && ((a->once_defined && b->once_defined) || x->unit == y->unit);
}

/* Units lower one inline function a little differently, by what they know so far of its callees.
   The linker keeps any one copy, so each needs the counts of all. */
static bool is_other_units_copy(const struct record *own, const struct record *other) {
  return !other->function->unit && own->once_defined && !other->once_defined &&
         shapes_have_same_graph(own->function->shape, other->function->shape);
}

static void set_rename(struct lineage *lineage, const char *old, const char *today) {
  if (old && today && old != today)
    g_hash_table_insert(lineage->renames, (void *)old, (void *)today);
}

void lineage_claim(struct lineage *lineage, struct heir *heir, struct record *record) {
  const struct function *old = record->function, *today = heir->function;
  heir->unchanged = same_code(old, today);
  record->heir = heir;
  g_ptr_array_add(heir->records, record);
  uint32_t first, end;
  find_namesakes(lineage, record, &first, &end);
  for (uint32_t i = first; i < end; i++) {
    struct record *other = record_at(lineage, i);
    if (other->heir || !are_versions(record, other))
      continue;
    const bool is_same = same_code(other->function, heir->unchanged ? today : old) ||
                         is_other_units_copy(record, other);
    other->superseded_for = is_same ? NULL : heir;
    if (is_same) {
      other->heir = heir;
      g_ptr_array_add(heir->records, other);
    }
  }
  if (record->once_defined && end - first > 1)
    add_named(lineage, lineage->record_named, old->name, record);
  if (old->name != today->name) {
    set_rename(lineage, old->name, today->name);
    set_rename(lineage, alias_of(lineage, old->name), alias_of(lineage, today->name));
  }
}

void lineage_claim_all_versions(struct lineage *lineage) {
  FOR_EACH_POINTER (struct record, record, lineage->records) {
    const struct heir *first = g_steal_pointer(&record->superseded_for);
    if (first)
      lineage_claim(lineage, add_claimant(lineage, first->function), record);
  }
}

void lineage_release(struct lineage *lineage, struct heir *heir) {
  uint32_t first = 0, end = 0;
  if (heir_record(heir))
    find_namesakes(lineage, heir_record(heir), &first, &end);
  for (uint32_t i = first; i < end; i++) {
    record_at(lineage, i)->heir = NULL;
    record_at(lineage, i)->superseded_for = NULL;
  }
  g_ptr_array_set_size(heir->records, 0);
  heir->unchanged = false;
}

/* Of the records from FIRST up to END, the closest kin of TODAY in its nearest version, or NULL. */
static struct record *choose_namesake(const struct lineage *lineage, const struct function *today,
                                      uint32_t first, uint32_t end) {
  struct record *chosen = NULL;
  double best = 0;
  for (uint32_t i = first; i < end; i++) {
    struct record *record = record_at(lineage, i);
    const enum kinship kin = kinship(lineage, record, today);
    if (kin == KINSHIP_NONE)
      continue;
    const double score =
        MAX_NEARNESS * 2 * kin + (end - first > 1 ? nearness(record->function, today) : 0);
    if (!chosen || score > best || (score == best && record->flat->total > chosen->flat->total)) {
      chosen = record;
      best = score;
    }
  }
  return chosen;
}

struct lineage *lineage_new(const struct profile *profile, const struct unit *unit) {
  struct lineage *lineage = g_new(struct lineage, 1);
  *lineage = (struct lineage){
      .profile = profile,
      .unit = unit,
      .old_units = recognise_units(profile, unit),
      .related_units = units_related_to(profile, unit),
      .records = g_ptr_array_new_with_free_func(free_record),
      .heirs = g_ptr_array_new(),
      .claimants = g_ptr_array_new_with_free_func(free_heir),
      .record_of = g_hash_table_new(NULL, NULL),
      .heir_named = g_hash_table_new(NULL, NULL),
      .record_named = g_hash_table_new(NULL, NULL),
      .renames = g_hash_table_new(NULL, NULL),
  };
  gather_records(lineage);
  gather_heirs(lineage);

  for (uint32_t first, end = 0; end < lineage->records->len;) {
    find_namesakes(lineage, record_at(lineage, end), &first, &end);
    const char *name = record_at(lineage, first)->function->name;
    struct heir *heir = g_hash_table_lookup(lineage->heir_named, name);
    if (!heir || heir->function->name != name)
      continue;
    struct record *record = choose_namesake(lineage, heir->function, first, end);
    if (record)
      lineage_claim(lineage, heir, record);
  }
  return lineage;
}

void lineage_free(struct lineage *lineage) {
  g_ptr_array_unref(lineage->old_units);
  g_hash_table_unref(lineage->related_units);
  g_ptr_array_unref(lineage->records);
  g_ptr_array_unref(lineage->heirs);
  g_ptr_array_unref(lineage->claimants);
  g_hash_table_unref(lineage->record_of);
  g_hash_table_unref(lineage->heir_named);
  g_hash_table_unref(lineage->record_named);
  g_hash_table_unref(lineage->renames);
  g_free(lineage);
}
