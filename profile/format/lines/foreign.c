#include "profile/format/lines/foreign.h"

#include "profile/model/foreign_names.h"
#include "profile/model/gather.h"
#include "profile/model/layout.h"

struct fitting {
  const struct profile *profile;
  struct line_output *output;
  GHashTable *root_of; /* By a function's plain name and unique number, interned. */
  GPtrArray *roots;
  struct gatherer gatherer;
};

static struct function *plain_function(const struct fitting *fitting, const char *name) {
  return line_output_function(fitting->output, name_without_suffixes(fitting->profile, name));
}

static struct context *root_for(const struct fitting *fitting, const char *name) {
  struct function *function = plain_function(fitting, name);
  const char *number = unique_number(&(struct foreign_names){.profile = fitting->profile}, name);
  g_autofree char *text = g_strconcat(function->name, " ", number, NULL);
  const char *key = profile_intern(fitting->profile, text);
  struct context *root = g_hash_table_lookup(fitting->root_of, key);
  if (!root) {
    g_hash_table_insert(fitting->root_of, (void *)key, root = context_new(function));
    g_ptr_array_add(fitting->roots, root);
  }
  return root;
}

static bool is_inlinee(const struct profile *profile, const struct context *context) {
  return context->parent &&
         (profile->layout != LAYOUT_CS ||
          (context->attributes & (CONTEXT_WAS_INLINED | CONTEXT_SHOULD_BE_INLINED)));
}

/* Only a calling context is listed among its caller's targets as well. */
static bool is_inlined_call(const struct profile *profile, const struct context *caller,
                            const struct call_target *target) {
  if (profile->layout != LAYOUT_CS && !(profile->flags & PROFILE_KEEPS_CALLS))
    return false;
  uint32_t first;
  const uint32_t count = context_children_at(caller, target->location, &first);
  for (uint32_t i = first; i < first + count; i++) {
    const struct context *child = caller->children->pdata[i];
    if (child->function->name == target->callee)
      return is_inlinee(profile, child) && !inlinee_is_duplicate(profile, child);
  }
  return false;
}

static void add_record(struct fitting *fitting, struct context *into, const struct context *from) {
  struct context *record = context_new(into->function);
  if (!into->parent && !name_is_fragment(from->function->name))
    record->head = from->head;
  context_add_counts(record, from->counts);
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets) {
    const char *callee = name_without_suffixes(fitting->profile, target->callee);
    const bool is_own_piece = callee == into->function->name && name_is_fragment(target->callee);
    if (!is_own_piece && !is_inlined_call(fitting->profile, from, target))
      context_add_target(record, target->location, callee, target->count);
  }
  gather_record(&fitting->gatherer, into, record);
  context_free(record);
}

static bool has_counts(const struct profile *profile, const struct context *context) {
  FOR_EACH_POINTER (const struct context, child, context->children)
    if (is_inlinee(profile, child))
      return true;
  return context->has_record;
}

/* CALLER is where the parent of CONTEXT went. */
static void fit_tree(struct fitting *fitting, const struct context *context,
                     struct context *caller) {
  const struct profile *profile = fitting->profile;
  const char *name = context->function->name;
  if (inlinee_is_duplicate(profile, context))
    return;
  struct context *into = NULL;
  if (is_inlinee(profile, context))
    into =
        gather_child(&fitting->gatherer, caller, context->callsite, plain_function(fitting, name));
  else if (has_counts(profile, context))
    into = root_for(fitting, name);
  if (into)
    add_record(fitting, into, context);
  FOR_EACH_POINTER (const struct context, child, context->children)
    fit_tree(fitting, child, into);
}

void add_foreign_records(struct line_output *output, const struct profile *profile) {
  g_autoptr(GHashTable) root_of = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) roots = g_ptr_array_new();
  struct fitting fitting = {profile, output, root_of, roots, {0}};
  FOR_EACH_FUNCTION_OF (const struct function, function, profile)
    if (function->root)
      fit_tree(&fitting, function->root, NULL);
  gather_finish(&fitting.gatherer);
  FOR_EACH_POINTER (struct context, root, roots)
    line_output_add(output, root);
}
