#include "profile/format/llvm/builder.h"

#include <string.h>
#include <xxhash.h>

enum {
  /* Keeping more children than this in order would take quadratic time. */
  CROWD = 1024,
  /* Each version of a described function gets a copy of its shape.  We write only one. */
  MAX_VERSIONS = 16,
};

struct record_checksum {
  struct context *record;
  struct label *label;
  uint64_t checksum;
};

static struct label *label_of(const struct context *context) {
  return (struct label *)(void *)context->function;
}

static unsigned hash_label(const void *data) {
  const struct label *label = data;
  return (unsigned)XXH3_64bits(label->text, label->length);
}

static gboolean equal_labels(const void *a, const void *b) {
  const struct label *x = a, *y = b;
  return x->length == y->length && memcmp(x->text, y->text, x->length) == 0;
}

static void free_label(void *data) {
  struct label *label = data;
  shape_free(label->stand_in.shape);
  context_free(label->stand_in.root);
  g_clear_pointer(&label->shared_by, g_ptr_array_unref);
  g_free(label);
}

struct builder builder_new(GStringChunk *names) {
  return (struct builder){.profile = profile_new(names),
                          .labels =
                              g_hash_table_new_full(hash_label, equal_labels, free_label, NULL),
                          .checksums = g_array_new(false, false, sizeof(struct record_checksum)),
                          .crowded = context_set_by_place()};
}

void builder_clear(struct builder *builder) {
  g_hash_table_unref(builder->labels);
  g_array_unref(builder->checksums);
  g_hash_table_unref(builder->crowded);
  profile_free(builder->profile);
}

struct label *builder_label(struct builder *builder, const void *text, size_t length) {
  const struct label key = {.text = text, .length = length};
  struct label *label = g_hash_table_lookup(builder->labels, &key);
  if (label)
    return label;
  g_autofree char *name = g_strndup(text, length);
  label = g_memdup2(&key, sizeof key);
  label->text = label->stand_in.name = profile_intern(builder->profile, name);
  g_hash_table_add(builder->labels, label);
  return label;
}

static bool check_location(struct cursor *in, const struct context *context,
                           struct location location) {
  if (!shape_has_location(context->function->shape, location))
    return cursor_fail(in, "the function's shape has no such probe");
  return cursor_ok(in);
}

/* The children of a crowded parent stay unsorted until builder_finish. */
static struct context *crowded_child(struct builder *builder, struct context *parent,
                                     struct location callsite, struct function *callee) {
  const struct context key = {.function = callee, .parent = parent, .callsite = callsite};
  struct context *child = g_hash_table_lookup(builder->crowded, &key);
  if (child)
    return child;
  child = context_new(callee);
  child->parent = parent;
  child->callsite = callsite;
  g_ptr_array_add(parent->children, child);
  g_hash_table_add(builder->crowded, child);
  return child;
}

static struct context *child_of(struct builder *builder, struct context *parent,
                                struct location callsite, struct function *callee) {
  const uint32_t before = parent->children->len;
  struct context *child = before < CROWD ? context_child(parent, callsite, callee)
                                         : crowded_child(builder, parent, callsite, callee);
  if (before < CROWD && parent->children->len == CROWD)
    FOR_EACH_POINTER (struct context, sibling, parent->children)
      g_hash_table_add(builder->crowded, sibling);
  builder->context_count += parent->children->len - before;
  return child;
}

struct context *builder_context(struct builder *builder, struct cursor *in, struct context *parent,
                                struct location callsite, struct label *label, uint32_t depth) {
  if (depth >= MAX_CONTEXT_DEPTH)
    cursor_fail(in, "this context is deeper than the limit of 2000 frames");
  if (builder->profile->source != SOURCE_FOREIGN && cursor_ok(in) && !label->is_described)
    cursor_fail(in, "no \"#| function\" line describes this function");
  if (!cursor_ok(in) || (parent && !check_location(in, parent, callsite)))
    return NULL;
  if (parent)
    return child_of(builder, parent, callsite, &label->stand_in);
  builder->context_count += !label->stand_in.root;
  return function_root(&label->stand_in);
}

bool builder_add_count(struct cursor *in, struct context *record, struct location location,
                       uint64_t count) {
  g_array_append_vals(record->counts, &(struct location_count){location, count}, 1);
  return check_location(in, record, location);
}

void builder_add_target(struct context *record, struct location location,
                        const struct label *callee, uint64_t count) {
  const struct call_target target = {location, callee->stand_in.name, count};
  g_array_append_val(record->targets, target);
}

static void append_checksum(struct builder *builder, struct context *record, uint64_t checksum) {
  const struct record_checksum entry = {record, label_of(record), checksum};
  g_array_append_val(builder->checksums, entry);
}

void builder_add_record(struct builder *builder, struct context *context, uint64_t total,
                        uint64_t head) {
  if (!context->has_record)
    append_checksum(builder, context, context->function->checksum);
  context->has_record = true;
  context->total = count_add(context->total, total);
  context->head = count_add(context->head, head);
}

void builder_set_checksum(struct builder *builder, struct context *record, uint64_t checksum) {
  if (!checksum)
    return;
  struct label *label = label_of(record);
  if (!label->least_checksum || checksum < label->least_checksum)
    label->least_checksum = checksum;
  label->has_described_checksum |= checksum == label->stand_in.checksum;
  builder->profile->probe_based = true;

  GArray *entries = builder->checksums;
  struct record_checksum *last = &g_array_index(entries, struct record_checksum, entries->len - 1);
  if (last->record == record)
    last->checksum = checksum;
  else
    append_checksum(builder, record, checksum);
}

/* Finding the function that each stand-in stands for. */
struct resolution {
  struct profile *profile;
  GHashTable *described; /* From struct function to its label, where that is described. */
  const char *ambiguous; /* The least name that two labels share. */
  const char *overgrown; /* A name with too many versions. */
};

static struct function *resolve(struct resolution *resolution, struct label *label,
                                uint64_t checksum) {
  if (label->function && label->function->checksum == checksum)
    return label->function;
  const struct function *model = &label->stand_in;
  const uint32_t known = g_hash_table_size(resolution->profile->functions);
  struct function *function =
      profile_function(resolution->profile, model->name, model->unit, checksum);
  const bool is_special = label->is_described || model->name != label->text;
  if (known == g_hash_table_size(resolution->profile->functions)) {
    if (g_hash_table_lookup(resolution->described, function) != (is_special ? label : NULL) &&
        (!resolution->ambiguous || strcmp(model->name, resolution->ambiguous) < 0))
      resolution->ambiguous = model->name;
    return function;
  }
  if (is_special)
    g_hash_table_insert(resolution->described, function, label);
  if (label->is_described && ++label->version_count > MAX_VERSIONS) {
    resolution->overgrown = model->name;
    return function;
  }
  function->is_static = model->is_static;
  function->shape = model->shape ? shape_share(model->shape) : NULL;
  if (label->shared_by)
    FOR_EACH_POINTER (struct unit, unit, label->shared_by)
      g_hash_table_add(unit->functions, function);
  return function;
}

/* The version that a frame without a record gets. */
static struct function *resolve_label(struct resolution *resolution, struct label *label) {
  const bool by_records = label->least_checksum && !label->has_described_checksum;
  if (!label->function)
    label->function =
        resolve(resolution, label, by_records ? label->least_checksum : label->stand_in.checksum);
  return label->function;
}

static void resolve_context(struct context *context, void *resolution) {
  context->function = resolve_label(resolution, label_of(context));
}

/* The last checksum that a record was given counts. */
static void resolve_records(struct resolution *resolution, const GArray *checksums) {
  FOR_EACH_ELEMENT (const struct record_checksum, entry, checksums)
    entry->record->function = NULL;
  for (uint32_t i = checksums->len; i-- > 0;) {
    const struct record_checksum *entry = &g_array_index(checksums, struct record_checksum, i);
    if (!entry->record->function)
      entry->record->function = resolve(resolution, entry->label, entry->checksum);
  }
}

static inline bool is_ascending(const void *elements, uint32_t count, size_t size,
                                GCompareFunc compare) {
  for (const char *at = elements; count > 1; count--, at += size)
    if (compare(at, at + size) >= 0)
      return false;
  return true;
}

/* Sort ARRAY and add up equal elements, each of which ends in its count. */
static inline void coalesce(GArray *array, size_t size, GCompareFunc compare) {
  if (is_ascending(array->data, array->len, size, compare))
    return;
  g_array_sort(array, compare);
  char *last = array->data;
  for (char *next = last + size; next < array->data + array->len * size; next += size) {
    if (compare(last, next) != 0) {
      memmove(last += size, next, size);
      continue;
    }
    uint64_t *sum = (uint64_t *)(void *)(last + size) - 1;
    *sum = count_add(*sum, ((const uint64_t *)(void *)(next + size))[-1]);
  }
  g_array_set_size(array, (last - array->data) / size + 1);
}

static void put_in_order(struct context *context, void *data G_GNUC_UNUSED) {
  coalesce(context->counts, sizeof(struct location_count), location_count_compare);
  coalesce(context->targets, sizeof(struct call_target), call_target_compare);
  GPtrArray *children = context->children;
  if (!is_ascending(children->pdata, children->len, sizeof(void *), context_child_compare))
    g_ptr_array_sort(children, context_child_compare);
}

struct profile *builder_finish(struct builder *builder, const char *origin, GError **error) {
  g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) rooted = g_ptr_array_new();
  struct resolution resolution = {.profile = builder->profile, .described = described};
  FOR_EACH_KEY (struct label, label, builder->labels) {
    if (label->is_described)
      resolve_label(&resolution, label);
    if (label->stand_in.root) {
      context_walk(label->stand_in.root, resolve_context, &resolution);
      g_ptr_array_add(rooted, label);
    }
  }
  resolve_records(&resolution, builder->checksums);
  if (resolution.ambiguous) {
    fail(error, "%s: one version of %s goes by two names", origin, resolution.ambiguous);
    return NULL;
  }
  if (resolution.overgrown) {
    fail(error, "%s: the records of %s have more checksums than the limit of %d", origin,
         resolution.overgrown, MAX_VERSIONS);
    return NULL;
  }
  FOR_EACH_POINTER (struct label, label, rooted) {
    struct context *root = g_steal_pointer(&label->stand_in.root);
    root->function->root = root;
    context_walk(root, put_in_order, NULL);
  }
  return g_steal_pointer(&builder->profile);
}
