#include "profile/link/program.h"

#include "profile/link/old_units.h"
#include "profile/match/cfg/blocks.h"

#include <inttypes.h>

struct program {
  const struct profile *profile;
  const GPtrArray *units;
  struct old_units *old_units;
  GHashTable *ambiguous; /* The names that several units have for different functions. */
  GHashTable *statics; /* From a unit, old or today's, to the set of its ambiguous static names. */
  GHashTable *hottest; /* From an ambiguous name to the old function that was entered most. */
  GHashTable *entries; /* From an old function with such a name to its uint64_t. */
  struct profile *today;
  struct unit *unit;
  GHashTable *named; /* From a name in the program to today's function. */
};

/* The same on both sides, so that it is recognised. */
static struct unit *only_unit(struct profile *profile) {
  const char *name = profile_intern(profile, "<program>");
  return profile_unit(profile, name, &name, 1);
}

/* Names */

static void note_owners(const struct program *program, GHashTable *owners,
                        const struct unit *unit) {
  FOR_EACH_KEY (const struct function, function, unit->functions) {
    const void *owner = function->is_static ? (const void *)function->unit : program;
    const void *known = g_hash_table_lookup(owners, function->name);
    if (known && known != owner)
      g_hash_table_add(program->ambiguous, (void *)function->name);
    g_hash_table_insert(owners, (void *)function->name, (void *)owner);
  }
}

static void note_statics(const struct program *program, const struct unit *unit) {
  GHashTable *names = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (struct function, function, unit->functions)
    if (function->is_static && function->unit &&
        g_hash_table_contains(program->ambiguous, function->name))
      g_hash_table_insert(names, (void *)function->name, function);
  g_hash_table_insert(program->statics, (void *)unit, names);
}

static const struct function *ambiguous_static(const struct program *program,
                                               const struct unit *unit, const char *name) {
  GHashTable *names = g_hash_table_lookup(program->statics, unit);
  return names ? g_hash_table_lookup(names, name) : NULL;
}

static const char *unique_name(const struct program *program, const char *name,
                               const struct unit *unit) {
  g_autofree char *unique = g_strdup_printf("%s.__uniq.%" PRIu64, name, unit->id);
  return profile_intern(program->today, unique);
}

static const char *today_name(const struct program *program, const struct unit *unit,
                              const char *name) {
  return ambiguous_static(program, unit, name) ? unique_name(program, name, unit) : name;
}

/* Which of today's units has the static NAME of OLD, for a caller that is now in HOME.  When a file
   is split, each part may have a copy. */
static const struct unit *home_of_static(const struct program *program, const struct unit *old,
                                         const char *name, const struct unit *home) {
  const struct unit *found = old;
  FOR_EACH_POINTER (const struct unit, later, old_units_successors(program->old_units, old))
    if ((found == old || later == home) && ambiguous_static(program, later, name))
      found = later;
  return found;
}

static const char *old_name(const struct program *program, const struct unit *old, const char *name,
                            const struct unit *home) {
  return ambiguous_static(program, old, name)
             ? unique_name(program, name, home_of_static(program, old, name, home))
             : name;
}

static uint64_t entries_of(const struct program *program, const struct function *function) {
  const uint64_t *entries = g_hash_table_lookup(program->entries, function);
  return entries ? *entries : 0;
}

static void count_entries(struct context *context, void *data) {
  const struct program *program = data;
  const struct function *function = context->function;
  if (!g_hash_table_contains(program->ambiguous, function->name) ||
      !old_units_keep(program->old_units, function))
    return;
  const uint64_t entries = count_add(entries_of(program, function), context_entries(context));
  g_hash_table_insert(program->entries, (void *)function, g_memdup2(&entries, sizeof entries));
  if (entries > entries_of(program, g_hash_table_lookup(program->hottest, function->name)))
    g_hash_table_insert(program->hottest, (void *)function->name, (void *)function);
}

struct program *program_new(const struct profile *profile, const GPtrArray *units) {
  struct program *program = g_new(struct program, 1);
  *program = (struct program){
      .profile = profile,
      .units = units,
      .old_units = old_units_new(profile, units),
      .ambiguous = g_hash_table_new(NULL, NULL),
      .statics = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
      .hottest = g_hash_table_new(NULL, NULL),
      .entries = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .today = profile_new_collected(profile->names, profile->source),
      .named = g_hash_table_new(NULL, NULL)};
  program->unit = only_unit(program->today);

  g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct unit_summary, each, units)
    note_owners(program, owners, each->unit);
  g_hash_table_remove_all(owners);
  FOR_EACH_POINTER (const struct unit, old, program->old_units->kept)
    note_owners(program, owners, old);
  FOR_EACH_POINTER (const struct unit_summary, each, units)
    note_statics(program, each->unit);
  FOR_EACH_POINTER (const struct unit, old, program->old_units->kept)
    note_statics(program, old);
  profile_walk(profile, count_entries, program);
  return program;
}

void program_free(struct program *program) {
  old_units_free(program->old_units);
  g_hash_table_unref(program->ambiguous);
  g_hash_table_unref(program->statics);
  g_hash_table_unref(program->hottest);
  g_hash_table_unref(program->entries);
  g_hash_table_unref(program->named);
  profile_free(program->today);
  g_free(program);
}

/* Find or add FUNCTION under NAME.  Returns whether it got its shape just now. */
static bool add_function(struct profile *profile, struct unit *unit,
                         const struct function *function, const char *name,
                         struct function **added) {
  *added = profile_function(profile, name, function->unit ? unit : NULL, function->checksum);
  if ((*added)->shape || !function->shape)
    return false;
  (*added)->is_static = function->is_static;
  (*added)->shape = shape_share(function->shape);
  g_hash_table_add(unit->functions, *added);
  return true;
}

/* Today's side */

const struct function *program_function(struct program *program, const struct unit *unit,
                                        const struct function *function) {
  const char *name = today_name(program, unit, function->name);
  struct function *ours = g_hash_table_lookup(program->named, name);
  if (ours)
    return shapes_have_same_graph(ours->shape, function->shape) ? ours : NULL;
  add_function(program->today, program->unit, function, name, &ours);
  for (uint32_t i = 0; i < ours->shape->call_count; i++)
    shape_rename_callee(&ours->shape, i, today_name(program, unit, ours->shape->calls[i].callee));
  g_hash_table_insert(program->named, (void *)name, ours);
  return ours;
}

const struct unit *program_unit(struct program *program) {
  FOR_EACH_POINTER (const struct unit_summary, each, program->units)
    FOR_EACH_POINTER (const struct function, function, each->functions)
      program_function(program, each->unit, function);
  return program->unit;
}

/* The profile's side */

struct joining {
  const struct program *program;
  struct profile *joined;
  struct unit *unit;
};

/* Where the old FUNCTION is today, given where its CALLER is. */
static const struct unit *home_of(const struct program *program, const struct function *function,
                                  const struct unit *caller) {
  if (ambiguous_static(program, function->unit, function->name))
    return home_of_static(program, function->unit, function->name, caller);
  const struct unit *definer = g_hash_table_lookup(program->old_units->definers, function->name);
  return function->unit && definer ? definer : caller;
}

static const char *joined_name(const struct program *program, const struct function *function,
                               const struct unit *home) {
  return function->is_static ? old_name(program, function->unit, function->name, home)
                             : function->name;
}

static struct function *join_function(const struct joining *joining,
                                      const struct function *function, const struct unit *home) {
  const struct program *program = joining->program;
  struct function *ours;
  if (add_function(joining->joined, joining->unit, function, joined_name(program, function, home),
                   &ours))
    for (uint32_t i = 0; i < ours->shape->call_count; i++)
      shape_rename_callee(&ours->shape, i,
                          old_name(program, function->unit, ours->shape->calls[i].callee, home));
  return ours;
}

/* A target is only a name.  Contexts tell which namesakes were called; the calls that have none go
   to the caller's own, or else to the hottest. */
static void add_ambiguous_target(const struct program *program, struct context *into,
                                 const struct context *from, const struct call_target *target,
                                 const struct unit *home) {
  uint64_t left = target->count;
  uint32_t first;
  const uint32_t count = context_children_at(from, target->location, &first);
  for (uint32_t i = first; i < first + count; i++) {
    const struct context *child = from->children->pdata[i];
    const uint64_t calls = MIN(left, context_entries(child));
    if (child->function->name != target->callee || !calls)
      continue;
    context_add_target(into, target->location, joined_name(program, child->function, home), calls);
    left -= calls;
  }
  const struct function *likeliest =
      ambiguous_static(program, from->function->unit, target->callee);
  if (!entries_of(program, likeliest))
    likeliest = g_hash_table_lookup(program->hottest, target->callee);
  if (left)
    context_add_target(into, target->location,
                       likeliest ? joined_name(program, likeliest, home) : target->callee, left);
}

static void join_record(const struct program *program, struct context *into,
                        const struct context *from, const struct unit *home) {
  g_autoptr(GArray) plain = g_array_new(false, false, sizeof(struct call_target));
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets)
    if (!g_hash_table_contains(program->ambiguous, target->callee))
      g_array_append_vals(plain, target, 1);
  struct context rest = *from;
  rest.targets = plain;
  context_add_record(into, &rest, 1);
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets)
    if (g_hash_table_contains(program->ambiguous, target->callee))
      add_ambiguous_target(program, into, from, target, home);
}

/* Without a PARENT, FROM joins its function's root. */
static void join_tree(const struct joining *joining, const struct context *from,
                      struct context *parent, const struct unit *caller_home) {
  if (context_is_duplicate(from))
    return;
  struct context *into = NULL;
  const struct unit *home = NULL;
  if (old_units_keep(joining->program->old_units, from->function)) {
    home = home_of(joining->program, from->function, caller_home);
    struct function *ours = join_function(joining, from->function, home);
    into = parent ? context_child(parent, from->callsite, ours) : function_root(ours);
    join_record(joining->program, into, from, home);
  }
  FOR_EACH_POINTER (const struct context, child, from->children)
    join_tree(joining, child, into, home);
}

struct profile *program_profile(const struct program *program) {
  struct profile *joined = profile_new_like(program->profile);
  const struct joining joining = {program, joined, only_unit(joined)};
  FOR_EACH_FUNCTION_OF (const struct function, function, program->profile) {
    if (old_units_keep(program->old_units, function))
      join_function(&joining, function, home_of(program, function, NULL));
    if (function->root)
      join_tree(&joining, function->root, NULL, NULL);
  }
  return joined;
}
