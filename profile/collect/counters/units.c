#include "profile/collect/counters/units.h"

#include "profile/format/native/native.h"

struct known_unit {
  uint64_t hash;        /* First, as the key. */
  GPtrArray *functions; /* The profile's, in the order of the description. */
  uint32_t map_count;
  struct counter_map **maps; /* NULL until one is needed. */
  bool *wanted;
  bool lacks_maps;
};

struct counter_units {
  struct profile *profile;
  GHashTable *known;  /* A set of struct known_unit. */
  GPtrArray *current; /* Those of the last file. */
  GHashTable *names;  /* Of their functions; NULL until asked for. */
};

static void free_known_unit(void *data) {
  struct known_unit *unit = data;
  for (uint32_t i = 0; i < unit->map_count; i++)
    g_clear_pointer(&unit->maps[i], counter_map_free);
  g_ptr_array_unref(unit->functions);
  g_free(unit->maps);
  g_free(unit->wanted);
  g_free(unit);
}

struct counter_units *counter_units_new(struct profile *profile) {
  struct counter_units *units = g_new(struct counter_units, 1);
  *units = (struct counter_units){
      profile, g_hash_table_new_full(g_int64_hash, g_int64_equal, free_known_unit, NULL),
      g_ptr_array_new(), NULL};
  return units;
}

void counter_units_free(struct counter_units *units) {
  g_hash_table_unref(units->known);
  g_ptr_array_unref(units->current);
  g_clear_pointer(&units->names, g_hash_table_unref);
  g_free(units);
}

/* Add DESCRIPTION to PROFILE and return the counterparts of its functions; NULL if one contradicts
   a function that is known already. */
static GPtrArray *adopt_functions(struct profile *profile, const struct profile *description) {
  g_autoptr(GPtrArray) functions = sorted_functions(description->functions);
  for (uint32_t i = 0; i < functions->len; i++) {
    const struct function *theirs = functions->pdata[i];
    struct function *ours = theirs->shape ? profile_counterpart(profile, theirs) : NULL;
    if (!ours || !shapes_have_same_size(theirs->shape, ours->shape))
      return NULL;
    functions->pdata[i] = ours;
  }
  profile_add_description(profile, description);
  return g_steal_pointer(&functions);
}

static bool split_unit(const struct raw_file *file, const struct raw_entry *entry,
                       const char *origin, struct raw_unit_parts *parts, GError **error) {
  return raw_unit_split(raw_words(file, entry), entry->word_count * sizeof(uint64_t), origin, parts,
                        error);
}

static struct known_unit *find_unit(struct counter_units *units, const struct raw_file *file,
                                    const struct raw_entry *entry, const char *origin,
                                    GError **error) {
  struct raw_unit_parts parts;
  if (!split_unit(file, entry, origin, &parts, error))
    return NULL;
  struct known_unit *unit = g_hash_table_lookup(units->known, &parts.head.hash);
  if (unit)
    return unit;
  g_autoptr(profile_t) description = native_decode(parts.description, parts.description_size,
                                                   origin, units->profile->names, error);
  if (!description)
    return NULL;
  GPtrArray *functions = adopt_functions(units->profile, description);
  if (!functions) {
    fail(error, "%s: offset %u: two shapes of a function have one checksum", origin, entry->offset);
    return NULL;
  }
  const uint32_t count = parts.head.function_count;
  unit = g_new(struct known_unit, 1);
  *unit = (struct known_unit){.hash = parts.head.hash,
                              .functions = functions,
                              .map_count = count,
                              .maps = g_new0(struct counter_map *, count),
                              .wanted = g_new0(bool, count)};
  g_hash_table_add(units->known, unit);
  return unit;
}

static bool has_map(const struct raw_entry *entry) {
  return (entry->kind == RAW_NODE || entry->kind == RAW_LINK) && entry->unit != NO_INDEX;
}

static bool misfits(const struct raw_entry *entry, const char *origin, GError **error) {
  return fail(error, "%s: offset %u: counters that do not fit their function", origin,
              entry->offset);
}

/* KNOWN has the unit of each entry that is one. */
static bool read_wanted_maps(const struct raw_file *file, struct known_unit **known,
                             const char *origin, GStringChunk *names, GError **error) {
  FOR_EACH_ELEMENT (const struct raw_entry, entry, file->entries) {
    if (!has_map(entry))
      continue;
    struct known_unit *unit = known[entry->unit];
    if (entry->function >= unit->map_count)
      return misfits(entry, origin, error);
    unit->wanted[entry->function] = true;
    unit->lacks_maps |= !unit->maps[entry->function];
  }
  for (uint32_t i = 0; i < file->entries->len; i++) {
    struct known_unit *unit = known[i];
    struct raw_unit_parts parts;
    if (!unit || !unit->lacks_maps)
      continue;
    if (!split_unit(file, raw_entry_at(file, i), origin, &parts, error) ||
        !raw_unit_read_maps(&parts, unit->functions, unit->wanted, unit->maps, origin, names,
                            error))
      return false;
    unit->lacks_maps = false;
  }
  return true;
}

bool counter_units_add(struct counter_units *units, const struct raw_file *file, const char *origin,
                       const struct counter_map **maps, GError **error) {
  g_autofree struct known_unit **known = g_new0(struct known_unit *, file->entries->len);
  g_ptr_array_set_size(units->current, 0);
  g_clear_pointer(&units->names, g_hash_table_unref);
  for (uint32_t i = 0; i < file->entries->len; i++)
    if (raw_entry_at(file, i)->kind == RAW_UNIT) {
      known[i] = find_unit(units, file, raw_entry_at(file, i), origin, error);
      if (!known[i])
        return false;
      g_ptr_array_add(units->current, known[i]);
    }
  if (!read_wanted_maps(file, known, origin, units->profile->names, error))
    return false;
  for (uint32_t i = 0; i < file->entries->len; i++) {
    const struct raw_entry *entry = raw_entry_at(file, i);
    if (!has_map(entry))
      continue;
    maps[i] = known[entry->unit]->maps[entry->function];
    if (!raw_entry_fits(file, entry,
                        entry->kind == RAW_LINK ? link_sizes : counter_map_sizes(maps[i])))
      return misfits(entry, origin, error);
  }
  return true;
}

bool counter_units_define(struct counter_units *units, const char *name) {
  if (!units->names) {
    units->names = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const struct known_unit, unit, units->current)
      FOR_EACH_POINTER (const struct function, function, unit->functions)
        g_hash_table_add(units->names, (void *)function->name);
  }
  return g_hash_table_contains(units->names, name);
}
