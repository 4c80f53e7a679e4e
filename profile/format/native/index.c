#include "profile/format/native/index.h"

#include "profile/model/demangle.h"
#include "profile/model/guid.h"
#include "profile/model/units.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
  /* Of a hash, the index keeps what makes one lookup in this many hit by chance. */
  SELECTIVITY = 1 << 12,
  /* A header's static functions are in every unit.  Those of a unit are found through it, and a
     few copies serve the new units. */
  MAX_STATIC_NAMESAKES = 8,
  /* A name that more entries have says nothing about which unit is today's. */
  MAX_TELLING_NAMESAKES = 2,
  /* More units of one base name, or with a `main`, are a crowd. */
  MAX_LIKELY_UNITS = 16,
};

struct key {
  uint64_t hash;
  uint32_t entry;
  bool is_static;
};

/* How far a hit leads. */
enum reach { REACH_FUNCTION, REACH_UNIT_IF_TELLING, REACH_UNIT };

struct query {
  uint64_t hash;
  enum reach reach;
  bool may_find_crowd;
};

static uint64_t hash_of(const char *name) {
  return XXH3_64bits(name, strlen(name));
}

static uint64_t version_free_hash(const char *name) {
  g_autofree char *version_free = version_free_name(name);
  return hash_of(version_free);
}

/* Keeps the order of hashes. */
static uint64_t shorten(uint64_t hash, uint64_t key_count) {
  return (__uint128_t)hash * (key_count * SELECTIVITY) >> 64;
}

struct index_builder index_builder_new(void) {
  return (struct index_builder){g_array_new(false, false, sizeof(struct key))};
}

static void add_key(struct index_builder *index, uint64_t hash, uint32_t entry, bool is_static) {
  g_array_append_vals(index->keys, &(struct key){hash, entry, is_static}, 1);
}

void index_add_unit(struct index_builder *index, uint32_t entry, const struct unit *unit) {
  g_autoptr(GHashTable) function_names = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct function, function, unit->functions)
    if (function->unit == unit && !function->is_static)
      g_hash_table_add(function_names, (void *)function->name);
  add_key(index, hash_of(unit->name), entry, false);
  FOR_EACH_POINTER (const char, symbol, unit->symbols)
    if (!g_hash_table_contains(function_names, symbol)) /* Else its function leads here. */
      add_key(index, hash_of(symbol), entry, false);
}

void index_add_function(struct index_builder *index, uint32_t entry,
                        const struct function *function, bool has_contexts) {
  const bool is_static = function->is_static && function->unit;
  const uint64_t hash = hash_of(function->name), version_free = version_free_hash(function->name);
  add_key(index, hash, entry, is_static);
  if (version_free != hash)
    add_key(index, version_free, entry, is_static);
  const uint64_t body = has_contexts ? function_body_key(function) : 0;
  if (body) /* As with static functions, a few of a crowd are enough. */
    add_key(index, body, entry, true);
  /* Clang mangles a static function of C, with this suffix. */
  if (!function->shape && g_str_has_prefix(function->name, "_ZL") &&
      strstr(function->name, ".__uniq.")) {
    g_autofree char *name = version_free_name(function->name);
    add_key(index, hash_of(g_strdelimit(name, "(", '\0')), entry, is_static);
  }
}

static int compare_keys(const void *a, const void *b) {
  const struct key *x = a, *y = b;
  return x->hash != y->hash ? COMPARE(x->hash, y->hash) : COMPARE(x->entry, y->entry);
}

static void drop_common_statics(GArray *keys) {
  uint32_t kept = 0, namesakes = 0;
  uint64_t hash = 0;
  FOR_EACH_ELEMENT (const struct key, key, keys) {
    namesakes = (key->hash == hash ? namesakes : 0) + key->is_static;
    hash = key->hash;
    if (!key->is_static || namesakes <= MAX_STATIC_NAMESAKES)
      g_array_index(keys, struct key, kept++) = *key;
  }
  g_array_set_size(keys, kept);
}

void index_finish(struct index_builder *index) {
  g_array_sort(index->keys, compare_keys);
  drop_common_statics(index->keys);
  FOR_EACH_ELEMENT (struct key, key, index->keys)
    key->hash = shorten(key->hash, index->keys->len);
}

void index_write(struct index_builder *index, GString *out) {
  g_autoptr(GArray) keys = g_steal_pointer(&index->keys);
  buffer_uleb(out, keys->len);
  uint64_t previous = 0;
  FOR_EACH_ELEMENT (const struct key, key, keys) {
    buffer_uleb(out, key->hash - previous);
    buffer_uleb(out, key->entry);
    previous = key->hash;
  }
}

static void add_query(GArray *queries, uint64_t hash, enum reach reach) {
  g_array_append_vals(queries, &(struct query){hash, reach, hash == hash_of("main")}, 1);
}

/* LLVM may have replaced the name by its MD5, in decimal. */
static uint64_t guid_hash(const char *name) {
  g_autofree char *guid = g_strdup_printf("%" PRIu64, name_guid(name));
  return hash_of(guid);
}

static GArray *queries_for(const struct profile *today, bool has_foreign_names) {
  GArray *queries = g_array_new(false, false, sizeof(struct query));
  FOR_EACH_KEY (const struct unit, unit, today->units) {
    g_array_append_vals(queries, &(struct query){hash_of(unit->name), REACH_UNIT, true}, 1);
    FOR_EACH_POINTER (const char, symbol, unit->symbols)
      add_query(queries, hash_of(symbol), REACH_UNIT);
  }
  FOR_EACH_KEY (const struct function, function, today->functions) {
    const enum reach reach = function->unit ? REACH_UNIT_IF_TELLING : REACH_FUNCTION;
    add_query(queries, hash_of(function->name), reach);
    add_query(queries, version_free_hash(function->name), reach);
    if (has_foreign_names)
      add_query(queries, guid_hash(function->name), reach);
    const uint64_t body = has_foreign_names ? 0 : function_body_key(function);
    if (body)
      add_query(queries, body, REACH_FUNCTION);
  }
  return queries;
}

/* The farthest reach of a hash comes first. */
static int compare_queries(const void *a, const void *b) {
  const struct query *x = a, *y = b;
  return x->hash != y->hash ? COMPARE(x->hash, y->hash) : COMPARE(y->reach, x->reach);
}

/* One query for each key, in their order. */
static GArray *sorted_queries(const struct index_search *search, uint32_t key_count) {
  GArray *queries = queries_for(search->today, search->has_foreign_names);
  FOR_EACH_ELEMENT (struct query, query, queries)
    query->hash = shorten(query->hash, key_count);
  g_array_sort(queries, compare_queries);
  uint32_t kept = 0;
  FOR_EACH_ELEMENT (const struct query, query, queries) {
    struct query *last = kept ? &g_array_index(queries, struct query, kept - 1) : NULL;
    if (last && last->hash == query->hash)
      last->may_find_crowd &= query->may_find_crowd;
    else
      g_array_index(queries, struct query, kept++) = *query;
  }
  return g_array_set_size(queries, kept);
}

/* Add to HITS what QUERY selects, having found COUNT KEYS. */
static void add_hits(struct index_search *search, const struct query *query, const struct key *keys,
                     uint32_t count, GArray *hits) {
  if (query->may_find_crowd && count > MAX_LIKELY_UNITS && !search->takes_crowds) {
    search->has_passed_a_crowd = true;
    return;
  }
  const bool is_telling = query->reach == REACH_UNIT ||
                          (query->reach == REACH_UNIT_IF_TELLING && count <= MAX_TELLING_NAMESAKES);
  for (uint32_t i = 0; i < count; i++) {
    g_array_append_vals(hits, &(struct index_hit){keys[i].entry, SELECT_ENTRY}, 1);
    const uint32_t unit = native_unit_of(search->head, keys[i].entry);
    if (unit == NO_INDEX)
      continue;
    const struct index_hit of_unit = {native_unit_entry(search->head, unit),
                                      is_telling ? SELECT_WITH_FUNCTIONS : SELECT_ENTRY};
    g_array_append_val(hits, of_unit);
  }
}

GArray *index_search_bytes(struct index_search *search, struct cursor *index) {
  uint32_t remaining = cursor_count(index, 2);
  g_autoptr(GArray) queries = sorted_queries(search, remaining);
  g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct key));
  GArray *hits = g_array_new(false, false, sizeof(struct index_hit));
  uint64_t hash = remaining ? cursor_uleb(index) : 0;
  FOR_EACH_ELEMENT (const struct query, query, queries) {
    g_array_set_size(found, 0);
    while (remaining && hash <= query->hash) {
      const uint64_t entry = cursor_uleb(index);
      if (entry >= search->head->entry_count)
        cursor_fail(index, "an entry is out of range");
      else if (hash == query->hash)
        g_array_append_vals(found, &(struct key){.entry = entry}, 1);
      hash += --remaining ? cursor_uleb(index) : 0;
    }
    add_hits(search, query, (const void *)found->data, found->len, hits);
  }
  return hits;
}

static uint32_t keys_below(const GArray *keys, uint64_t hash) {
  return lower_bound(keys->data, keys->len, sizeof(struct key), &(struct key){.hash = hash},
                     compare_keys);
}

GArray *index_search_keys(struct index_search *search, const struct index_builder *index) {
  g_autoptr(GArray) queries = sorted_queries(search, index->keys->len);
  GArray *hits = g_array_new(false, false, sizeof(struct index_hit));
  FOR_EACH_ELEMENT (const struct query, query, queries) {
    const uint32_t first = keys_below(index->keys, query->hash);
    const uint32_t count = keys_below(index->keys, query->hash + 1) - first;
    if (count)
      add_hits(search, query, &g_array_index(index->keys, struct key, first), count, hits);
  }
  return hits;
}

/* Whether symbols alone find TODAY's earlier version among UNITS, with its `main` if it has one. */
static bool is_among(const struct unit *today, const GPtrArray *units) {
  FOR_EACH_POINTER (const struct unit, old, units)
    if (units_common_symbols(old, today) && symbols_vouch_for(old, today) &&
        (unit_defines_main(old) || !unit_defines_main(today)))
      return true;
  return false;
}

bool index_search_widen(struct index_search *search, const struct profile *found) {
  if (!search->has_passed_a_crowd || search->takes_crowds)
    return false;
  g_autoptr(GPtrArray) old_units = sorted_units(found->units);
  g_autoptr(GPtrArray) units = sorted_units(search->today->units);
  search->takes_crowds = !units->len;
  FOR_EACH_POINTER (const struct unit, unit, units)
    search->takes_crowds |= !is_among(unit, old_units);
  return search->takes_crowds;
}
