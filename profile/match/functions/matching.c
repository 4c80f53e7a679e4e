#include "profile/match/functions/matching.h"

#include "profile/match/cfg/blocks.h"
#include "profile/match/functions/similarity.h"
#include "profile/match/functions/units.h"
#include "profile/model/demangle.h"
#include "profile/model/units.h"

#include <string.h>

static const double SIMILARITY_OF_COPY = 0.8, MAX_NEARNESS = 2;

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

static void flatten_tree(const struct matching *matching, struct gatherer *gatherer,
                         const struct context *context) {
  if (context_is_duplicate(context))
    return;
  struct record *record = matching_record(matching, context->function);
  record->has_contexts = true;
  if (matching->lines)
    gather_record(gatherer, record->flat, context);
  else
    context_add_own(gatherer, record->flat, context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    flatten_tree(matching, gatherer, child);
}

/* The name that code calls a constructor or destructor by; NULL for other functions. */
static const char *alias_of(const struct matching *matching, const char *name) {
  return structor_name(name, STRUCTOR_COMPLETE, matching->profile->names);
}

static void add_named(const struct matching *matching, GHashTable *table, const char *name,
                      void *value) {
  g_hash_table_insert(table, (void *)name, value);
  const char *alias = alias_of(matching, name);
  if (alias && !g_hash_table_contains(table, alias))
    g_hash_table_insert(table, (void *)alias, value);
}

static void free_record(void *data) {
  struct record *record = data;
  context_free(record->flat);
  g_clear_pointer(&record->anchors, g_array_unref);
  g_free(record);
}

static GHashTable *functions_of(const GPtrArray *units) {
  GHashTable *functions = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit, unit, units) {
    FOR_EACH_KEY (struct function, function, unit->functions)
      g_hash_table_add(functions, function);
  }
  return functions;
}

static GHashTable *units_related_to(const struct profile *profile, const struct unit *today) {
  GHashTable *related = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (struct unit, old, profile->units)
    if (units_common_symbols(old, today))
      g_hash_table_add(related, old);
  return related;
}

static void gather_records(struct matching *matching) {
  g_autoptr(GHashTable) once_defined = functions_of(matching->old_units);
  g_autoptr(GPtrArray) functions = sorted_functions(matching->profile->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    struct record *record = g_new0(struct record, 1);
    record->function = function;
    record->flat = context_new(function);
    record->index = matching->records->len;
    record->once_defined =
        matching->lines || (function->shape && g_hash_table_contains(once_defined, function));
    if (record->once_defined)
      add_named(matching, matching->record_named, function->name, record);
    g_ptr_array_add(matching->records, record);
    g_hash_table_insert(matching->record_of, function, record);
  }
  struct gatherer gatherer = {0};
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->root)
      flatten_tree(matching, &gatherer, function->root);
  gather_finish(&gatherer);
  FOR_EACH_POINTER (struct record, record, matching->records)
    if (matching->lines)
      record->has_contexts = context_has_samples(record->flat);
    else
      context_sum_total(record->flat);
}

static void free_ir_function(void *data) {
  struct ir_function *ir = data;
  g_ptr_array_unref(ir->records);
  location_map_free(ir->map);
  context_free(ir->pooled);
  g_clear_pointer(&ir->anchors, g_array_unref);
  g_clear_pointer(&ir->moved, g_array_unref);
  g_free(ir);
}

static struct ir_function *add_ir_function(struct matching *matching,
                                           const struct function *function) {
  struct ir_function *ir = g_new0(struct ir_function, 1);
  ir->function = function;
  ir->records = g_ptr_array_new();
  g_ptr_array_add(matching->with_versions, ir);
  return ir;
}

static void gather_ir_functions(struct matching *matching) {
  FOR_EACH_FUNCTION_OF (const struct function, function, matching->unit) {
    if (!function->shape)
      continue;
    struct ir_function *ir = add_ir_function(matching, function);
    g_ptr_array_add(matching->ir_functions, ir);
    add_named(matching, matching->ir_named, function->name, ir);
  }
}

/* An edited text profile may claim a checksum that its shape does not bear out. */
static bool same_code(const struct function *a, const struct function *b) {
  return shape_same_code(a->shape, a->checksum, b->shape, b->checksum) &&
         shapes_have_same_graph(a->shape, b->shape);
}

/* Where a record that has a function's name comes from. */
enum provenance {
  PROVENANCE_NONE,
  PROVENANCE_SIMILAR, /* Static on one side, and in a unit that is not known to be related. */
  PROVENANCE_MOVED,   /* From another unit. */
  PROVENANCE_OWN,
};

static enum provenance provenance_of(const struct matching *matching, const struct record *record,
                                     const struct function *today) {
  const struct function *old = record->function;
  if (!old->shape)
    return PROVENANCE_NONE;
  if (record->once_defined || (!old->unit && !today->unit))
    return PROVENANCE_OWN;
  if (strcmp(old->name, "main") == 0)
    return PROVENANCE_NONE;
  if ((!old->is_static && !today->is_static) ||
      g_hash_table_contains(matching->related_units, old->unit))
    return PROVENANCE_MOVED;
  /* That a copy elsewhere never ran says nothing about this one. */
  const bool is_copy =
      record->flat->total &&
      (same_code(old, today) || shape_similarity(old->shape, today->shape) >= SIMILARITY_OF_COPY);
  return is_copy ? PROVENANCE_SIMILAR : PROVENANCE_NONE;
}

static double nearness(const struct function *old, const struct function *today) {
  return same_code(old, today) + shape_similarity(old->shape, today->shape);
}

static struct record *record_at(const struct matching *matching, uint32_t index) {
  return matching->records->pdata[index];
}

/* Records are in the order of their names, so those of RECORD's are FIRST and the next up to END.
 */
static void find_namesakes(const struct matching *matching, const struct record *record,
                           uint32_t *first, uint32_t *end) {
  const char *name = record->function->name;
  for (*first = record->index; *first && record_at(matching, *first - 1)->function->name == name;)
    --*first;
  for (*end = record->index;
       *end < matching->records->len && record_at(matching, *end)->function->name == name;)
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

void matching_rename(const struct matching *matching, const char *old, const char *today) {
  if (!old || !today || old == today)
    return;
  g_hash_table_insert(matching->renames, (void *)old, (void *)today);
  g_hash_table_insert(matching->old_names, (void *)today, (void *)old);
}

void matching_pair(struct matching *matching, struct ir_function *ir, struct record *record) {
  const struct function *old = record->function, *today = ir->function;
  ir->unchanged = !matching->lines && same_code(old, today);
  record->ir = ir;
  g_ptr_array_add(ir->records, record);
  uint32_t first, end;
  find_namesakes(matching, record, &first, &end);
  for (uint32_t i = first; i < end; i++) {
    struct record *other = record_at(matching, i);
    if (other->ir || !are_versions(record, other))
      continue;
    const bool is_same = same_code(other->function, ir->unchanged ? today : old) ||
                         is_other_units_copy(record, other);
    other->superseded_for = is_same ? NULL : ir;
    if (is_same) {
      other->ir = ir;
      g_ptr_array_add(ir->records, other);
    }
  }
  if (record->once_defined && end - first > 1)
    add_named(matching, matching->record_named, old->name, record);
  if (old->name != today->name) {
    matching_rename(matching, old->name, today->name);
    matching_rename(matching, alias_of(matching, old->name), alias_of(matching, today->name));
  }
}

void matching_pair_all_versions(struct matching *matching) {
  FOR_EACH_POINTER (struct record, record, matching->records) {
    const struct ir_function *first = g_steal_pointer(&record->superseded_for);
    if (first)
      matching_pair(matching, add_ir_function(matching, first->function), record);
  }
}

void matching_unpair(struct matching *matching, struct ir_function *ir) {
  uint32_t first = 0, end = 0;
  if (ir_record(ir))
    find_namesakes(matching, ir_record(ir), &first, &end);
  for (uint32_t i = first; i < end; i++) {
    record_at(matching, i)->ir = NULL;
    record_at(matching, i)->superseded_for = NULL;
  }
  g_ptr_array_set_size(ir->records, 0);
  ir->unchanged = false;
}

/* Of the records from FIRST up to END, the one from closest by in the version nearest to TODAY, or
 * NULL. */
static struct record *choose_namesake(const struct matching *matching, const struct function *today,
                                      uint32_t first, uint32_t end) {
  struct record *chosen = NULL;
  double best = 0;
  for (uint32_t i = first; i < end; i++) {
    struct record *record = record_at(matching, i);
    const enum provenance provenance = provenance_of(matching, record, today);
    if (provenance == PROVENANCE_NONE)
      continue;
    const double score =
        MAX_NEARNESS * 2 * provenance + (end - first > 1 ? nearness(record->function, today) : 0);
    if (!chosen || score > best || (score == best && record->flat->total > chosen->flat->total)) {
      chosen = record;
      best = score;
    }
  }
  return chosen;
}

struct matching *matching_new(const struct profile *profile, const struct unit *unit) {
  struct line_profile *lines =
      profile->source == SOURCE_FOREIGN ? line_profile_new(profile, unit) : NULL;
  profile = lines ? lines->profile : profile;
  struct matching *matching = g_new(struct matching, 1);
  *matching = (struct matching){
      .profile = profile,
      .lines = lines,
      .unit = unit,
      .old_units = recognise_units(profile, unit),
      .related_units = units_related_to(profile, unit),
      .records = g_ptr_array_new_with_free_func(free_record),
      .ir_functions = g_ptr_array_new(),
      .with_versions = g_ptr_array_new_with_free_func(free_ir_function),
      .record_of = g_hash_table_new(NULL, NULL),
      .ir_named = g_hash_table_new(NULL, NULL),
      .record_named = g_hash_table_new(NULL, NULL),
      .renames = g_hash_table_new(NULL, NULL),
      .old_names = g_hash_table_new(NULL, NULL),
  };
  gather_records(matching);
  gather_ir_functions(matching);

  for (uint32_t first, end = 0; end < matching->records->len;) {
    find_namesakes(matching, record_at(matching, end), &first, &end);
    const char *name = record_at(matching, first)->function->name;
    struct ir_function *ir = g_hash_table_lookup(matching->ir_named, name);
    if (!ir || ir->function->name != name)
      continue;
    struct record *record = choose_namesake(matching, ir->function, first, end);
    if (record)
      matching_pair(matching, ir, record);
  }
  return matching;
}

GArray *matching_code_anchors(const struct matching *matching, const struct ir_function *ir,
                              bool old) {
  GArray *anchors = code_anchors(matching->lines, ir->function);
  FOR_EACH_ELEMENT (struct anchor, anchor, anchors) {
    const char *name = old ? g_hash_table_lookup(matching->old_names, anchor->callee) : NULL;
    anchor->callee = name ? name : anchor->callee;
  }
  return anchors;
}

void matching_free(struct matching *matching) {
  g_ptr_array_unref(matching->old_units);
  g_hash_table_unref(matching->related_units);
  g_ptr_array_unref(matching->records);
  g_ptr_array_unref(matching->ir_functions);
  g_ptr_array_unref(matching->with_versions);
  g_hash_table_unref(matching->record_of);
  g_hash_table_unref(matching->ir_named);
  g_hash_table_unref(matching->record_named);
  g_hash_table_unref(matching->renames);
  g_hash_table_unref(matching->old_names);
  g_clear_pointer(&matching->lines, line_profile_free);
  g_free(matching);
}
