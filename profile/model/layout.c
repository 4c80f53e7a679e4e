#include "profile/model/layout.h"

#include "profile/model/gather.h"

struct conversion {
  const struct profile *from;
  struct profile *to;
  bool merged_base;
  struct gatherer *gatherer;
};

typedef void root_converter(const struct conversion *conversion, const struct context *root);

/* A foreign profile knows a function only through its contexts. */
static void describe(struct profile *profile, const struct profile *from) {
  if (from->source != SOURCE_FOREIGN) {
    profile_add_description(profile, from);
    return;
  }
  g_hash_table_unref(profile->symbol_list);
  profile->symbol_list = g_hash_table_ref(from->symbol_list);
}

static struct profile *convert(const struct profile *from, enum profile_layout layout,
                               bool merged_base, root_converter *convert_root) {
  struct gatherer gatherer = {0};
  const struct conversion conversion = {from, profile_new_like(from), merged_base, &gatherer};
  describe(conversion.to, from);
  conversion.to->layout = layout;
  conversion.to->flags &= ~PROFILE_KEEPS_CALLS;
  FOR_EACH_FUNCTION_OF (const struct function, function, from)
    if (function->root)
      convert_root(&conversion, function->root);
  gather_finish(&gatherer);
  return conversion.to;
}

static struct function *new_function(const struct conversion *conversion,
                                     const struct context *context) {
  return profile_counterpart(conversion->to, context->function);
}

static struct context *new_base(const struct conversion *conversion,
                                const struct context *context) {
  return function_root(new_function(conversion, context));
}

static struct context *new_child(const struct conversion *conversion, struct context *parent,
                                 const struct context *child) {
  return gather_child(conversion->gatherer, parent, child->callsite,
                      new_function(conversion, child));
}

uint64_t context_entry_estimate(const struct context *context, enum profile_layout layout) {
  if (layout == LAYOUT_CS && context->head)
    return context->head;
  const struct location_count *line =
      context->counts->len ? (const void *)context->counts->data : NULL;
  const struct context *inlinee =
      layout == LAYOUT_NESTED && context->children->len ? context->children->pdata[0] : NULL;
  uint64_t estimate = 0;
  if (line && (!inlinee || location_compare(line->location, inlinee->callsite) < 0)) {
    estimate = line->count;
  } else if (inlinee) {
    uint32_t first;
    const uint32_t count = context_children_at(context, inlinee->callsite, &first);
    for (uint32_t i = first; i < first + count; i++)
      estimate = count_add(estimate, context_entry_estimate(context->children->pdata[i], layout));
  }
  return estimate ? estimate : context->total > 0;
}

/* LLVM has no line for a call that it inlined, and no head for the inlinee. */
static bool lacks_inlined_calls(const struct profile *profile) {
  return profile->source == SOURCE_FOREIGN && profile->layout != LAYOUT_CS &&
         !(profile->flags & PROFILE_KEEPS_CALLS);
}

bool inlinee_is_duplicate(const struct profile *profile, const struct context *context) {
  return profile->layout == LAYOUT_NESTED && context->parent &&
         (context->attributes & CONTEXT_DUPLICATED_INTO_BASE);
}

/* Add the record of FROM to INTO as it would be had nothing been inlined into it. */
static void add_without_inlinees(const struct conversion *conversion, struct context *into,
                                 const struct context *from) {
  const struct profile *profile = conversion->from;
  const uint64_t earlier_total = into->total;
  uint64_t total = from->total;
  gather_record(conversion->gatherer, into, from);
  if (profile->layout != LAYOUT_NESTED)
    return;
  FOR_EACH_POINTER (const struct context, inlinee, from->children) {
    total = count_subtract(total, inlinee->total);
    if (!lacks_inlined_calls(profile))
      continue;
    const uint64_t calls = context_entry_estimate(inlinee, LAYOUT_NESTED);
    context_add_count(into, inlinee->callsite, calls);
    context_add_target(into, inlinee->callsite, inlinee->function->name, calls);
    total = count_add(total, calls);
  }
  into->total = count_add(earlier_total, total);
}

static void flatten_tree(const struct conversion *conversion, const struct context *context) {
  const bool as_llvm = lacks_inlined_calls(conversion->from);
  if (!as_llvm && inlinee_is_duplicate(conversion->from, context))
    return;
  if (context->has_record) {
    struct context *base = new_base(conversion, context);
    add_without_inlinees(conversion, base, context);
    if (as_llvm)
      base->head = context_entry_estimate(base, LAYOUT_FLAT);
    else
      base->attributes = 0; /* They describe a context. */
  }
  FOR_EACH_POINTER (const struct context, child, context->children)
    flatten_tree(conversion, child);
}

struct profile *profile_flatten(const struct profile *profile) {
  return convert(profile, LAYOUT_FLAT, false, flatten_tree);
}

static void unnest_tree(const struct conversion *conversion, struct context *into,
                        const struct context *from) {
  add_without_inlinees(conversion, into, from);
  if (lacks_inlined_calls(conversion->from) && from->parent)
    into->head = context_entry_estimate(from, LAYOUT_NESTED);
  FOR_EACH_POINTER (const struct context, child, from->children)
    if (!inlinee_is_duplicate(conversion->from, child))
      unnest_tree(conversion, new_child(conversion, into, child), child);
}

static void unnest_root(const struct conversion *conversion, const struct context *root) {
  unnest_tree(conversion, new_base(conversion, root), root);
}

struct profile *profile_to_cs(const struct profile *profile) {
  return convert(profile, LAYOUT_CS, false, unnest_root);
}

/* Add FROM, and as inlinees the records that hang on it, to INTO.  Returns their total. */
static uint64_t add_nested(const struct conversion *conversion, struct context *into,
                           const struct context *from) {
  gather_record(conversion->gatherer, into, from);
  uint64_t inlined = 0;
  FOR_EACH_POINTER (const struct context, child, from->children) {
    if (!child->has_record)
      continue;
    struct context *inlinee = new_child(conversion, into, child);
    inlined = count_add(inlined, add_nested(conversion, inlinee, child));
    if (conversion->merged_base)
      inlinee->attributes |= CONTEXT_DUPLICATED_INTO_BASE;
  }
  into->total = count_add(into->total, inlined);
  return count_add(from->total, inlined);
}

static void nest_tree(const struct conversion *conversion, const struct context *context) {
  const bool is_inlinee = context->parent && context->parent->has_record;
  if (context->has_record && (!is_inlinee || conversion->merged_base))
    add_nested(conversion, new_base(conversion, context), context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    nest_tree(conversion, child);
}

static void copy_root(const struct conversion *conversion, const struct context *root) {
  profile_add_tree(conversion->to, new_base(conversion, root), root, 1);
}

struct profile *profile_nest(const struct profile *profile, bool merged_base) {
  if (profile->layout != LAYOUT_CS && !merged_base) {
    struct profile *copy = convert(profile, profile->layout, false, copy_root);
    copy->flags = profile->flags;
    return copy;
  }
  g_autoptr(profile_t) contexts = profile->layout == LAYOUT_CS ? NULL : profile_to_cs(profile);
  struct profile *nested =
      convert(contexts ? contexts : profile, LAYOUT_NESTED, merged_base, nest_tree);
  if (nested->source == SOURCE_FOREIGN)
    nested->flags |= PROFILE_KEEPS_CALLS;
  return nested;
}

struct profile *profile_reshape(const struct profile *profile, enum profile_layout layout,
                                bool merged_base) {
  if (layout == LAYOUT_NESTED)
    return profile_nest(profile, merged_base);
  return layout == LAYOUT_CS ? profile_to_cs(profile) : profile_flatten(profile);
}

struct union_of_frames {
  struct profile *profile;
  GHashTable *least; /* By name, the function with the least checksum that is not 0. */
};

static struct function *versioned(const struct union_of_frames *state,
                                  const struct context *frame) {
  return frame->has_record || frame->function->checksum
             ? NULL
             : g_hash_table_lookup(state->least, frame->function->name);
}

static void unite_children(struct context *context, void *data) {
  const struct union_of_frames *state = data;
  for (uint32_t i = 0; i < context->children->len; i++) {
    struct function *function = versioned(state, context->children->pdata[i]);
    if (!function)
      continue;
    struct context *frame = g_ptr_array_steal_index(context->children, i--);
    profile_add_tree(state->profile, context_child(context, frame->callsite, function), frame, 1);
    context_free(frame);
  }
}

static void note_use(struct context *context, void *unused) {
  g_hash_table_remove(unused, context->function);
}

void profile_unite_frames(struct profile *profile) {
  if (profile->source != SOURCE_FOREIGN || profile->layout != LAYOUT_CS || !profile->probe_based)
    return;
  g_autoptr(GHashTable) least = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) unused = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  for (uint32_t i = functions->len; i-- > 0;) {
    struct function *function = functions->pdata[i];
    if (function->checksum)
      g_hash_table_insert(least, (void *)function->name, function);
    else if (g_hash_table_contains(least, function->name))
      g_hash_table_add(unused, function);
  }
  if (!g_hash_table_size(unused))
    return;
  struct union_of_frames state = {profile, least};
  FOR_EACH_POINTER (struct function, function, functions)
    if (function->root && versioned(&state, function->root)) {
      struct context *frame = g_steal_pointer(&function->root);
      profile_add_tree(profile, function_root(versioned(&state, frame)), frame, 1);
      context_free(frame);
    }
  profile_walk(profile, unite_children, &state);
  profile_walk(profile, note_use, unused);
  FOR_EACH_POINTER (struct function, function, functions)
    if (g_hash_table_contains(unused, function))
      g_hash_table_remove(profile->functions, function);
}
