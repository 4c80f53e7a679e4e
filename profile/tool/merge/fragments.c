#include "profile/tool/merge/parts.h"

#include "profile/model/join.h"
#include "profile/report/printing.h"
#include "profile/tool/common/command.h"
#include "profile/tool/common/progress.h"

enum { MAX_NAMED_UNITS = 10 };

struct fragment {
  const char *path;
  GBytes *content; /* A copy: a pipe cannot be read again, and mappings are limited in number. */
  uint64_t weight, content_hash;
};

struct fragment_set {
  GArray *fragments;
  const char *origin_name;
  uint64_t origin_hash;
  uint32_t origin_unit_count;
  GHashTable *covered;    /* The ids of the origin's units that have a fragment. */
  GHashTable *unit_names; /* By id; perhaps not of all. */
};

struct fragment_set *fragment_set_new(void) {
  const struct fragment_set set = {.fragments = g_array_new(false, false, sizeof(struct fragment)),
                                   .covered = g_hash_table_new(NULL, NULL),
                                   .unit_names = g_hash_table_new(NULL, NULL)};
  return g_memdup2(&set, sizeof set);
}

void fragment_set_free(struct fragment_set *set) {
  FOR_EACH_ELEMENT (const struct fragment, fragment, set->fragments)
    g_bytes_unref(fragment->content);
  g_array_unref(set->fragments);
  g_hash_table_unref(set->covered);
  g_hash_table_unref(set->unit_names);
  g_free(set);
}

bool fragment_set_add(struct fragment_set *set, const char *path, GBytes *bytes, uint64_t weight,
                      const struct fragment_label *label, GError **error) {
  if (set->fragments->len && set->origin_hash != label->origin_hash)
    return fail(error,
                "cannot merge fragments of different profiles: %s was rebased from %s, and %s from "
                "%s%s; rebuild everything into an empty folder",
                g_array_index(set->fragments, struct fragment, 0).path, set->origin_name, path,
                set->origin_name == label->origin_name ? "another " : "", label->origin_name);
  set->origin_name = label->origin_name;
  set->origin_hash = label->origin_hash;
  set->origin_unit_count = label->origin_unit_count;
  FOR_EACH_ELEMENT (const uint64_t, id, label->old_units)
    g_hash_table_add(set->covered, GSIZE_TO_POINTER(*id));
  FOR_EACH_ELEMENT (const struct unit_label, unit, label->neighbours)
    g_hash_table_insert(set->unit_names, GSIZE_TO_POINTER(unit->id), (void *)unit->name);
  const struct fragment fragment = {
      path, g_bytes_new(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)), weight,
      profile_hash_bytes(bytes)};
  g_array_append_val(set->fragments, fragment);
  return true;
}

static char *list_missing_units(const struct fragment_set *set, uint32_t missing) {
  g_autoptr(GList) names = NULL;
  GHashTableIter units;
  g_hash_table_iter_init(&units, set->unit_names);
  for (void *id, *name; g_hash_table_iter_next(&units, &id, &name);)
    if (!g_hash_table_contains(set->covered, id))
      names = g_list_prepend(names, name);
  names = g_list_sort(names, (GCompareFunc)g_strcmp0);
  g_autoptr(GString) list = g_string_new(NULL);
  uint32_t listed = 0;
  for (const GList *at = names; at && listed < MAX_NAMED_UNITS; at = at->next)
    g_string_append_printf(list, "%s%s", listed++ ? ", " : "", (const char *)at->data);
  if (listed < missing)
    g_string_append(list, ", ...");
  return printable_name(list->str, false);
}

static void warn_of_missing_units(const struct fragment_set *set) {
  const uint32_t missing = count_subtract(set->origin_unit_count, g_hash_table_size(set->covered));
  if (!missing)
    return;
  g_autofree char *list = list_missing_units(set, missing);
  report_warning("the fragments are missing %u of the %u units of %s: %s; unless they were "
                 "deleted, rebuild everything, as an incremental build writes only some",
                 missing, set->origin_unit_count, set->origin_name, list);
}

/* By content, because the first unit to define a shared function gives it its counts. */
static int compare_fragments(const void *a, const void *b) {
  const struct fragment *x = a, *y = b;
  return x->weight != y->weight ? COMPARE(y->weight, x->weight)
                                : COMPARE(x->content_hash, y->content_hash);
}

static bool join_fragment(struct profile **whole, const struct fragment *fragment,
                          GStringChunk *names, GError **error) {
  g_autoptr(profile_t) unit = profile_decode_bytes(fragment->content, fragment->path, names, error);
  if (!unit)
    return false;
  g_autoptr(profile_t) weighted = profile_new_like(unit);
  profile_add(weighted, unit, fragment->weight);
  if (!*whole)
    *whole = profile_new_like(unit);
  profile_join(*whole, weighted);
  return true;
}

bool fragment_set_finish(struct fragment_set *set, GStringChunk *names, struct sum *sum,
                         GError **error) {
  g_array_sort(set->fragments, compare_fragments);
  g_autoptr(profile_t) whole = NULL;
  struct progress progress = progress_start("Joining", set->fragments->len);
  bool is_joined = true;
  for (unsigned i = 0; i < set->fragments->len && is_joined; i++) {
    is_joined =
        join_fragment(&whole, &g_array_index(set->fragments, struct fragment, i), names, error);
    progress_advance(&progress, 1);
  }
  progress_clear(&progress);
  if (!is_joined || !whole)
    return is_joined;
  warn_of_missing_units(set);
  return sum_add(sum, g_steal_pointer(&whole), 1,
                 g_array_index(set->fragments, struct fragment, 0).path, error);
}
