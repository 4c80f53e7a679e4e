#include "profile/format/native_index.h"

#include "profile/model/demangle.h"
#include "profile/model/guid.h"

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
  g_autoptr(GList) functions = g_hash_table_get_keys(unit->functions);
  for (const GList *at = functions; at; at = at->next) {
    const struct function *function = at->data;
    if (function->unit == unit && !function->is_static)
      g_hash_table_add(function_names, (void *)function->name);
  }
  add_key(index, hash_of(unit->name), entry, false);
  FOR_EACH_POINTER (const char, symbol, unit->symbols)
    if (!g_hash_table_contains(function_names, symbol)) /* Else its function leads here. */
      add_key(index, hash_of(symbol), entry, false);
}

void index_add_function(struct index_builder *index, uint32_t entry,
                        const struct function *function) {
  const bool is_static = function->is_static && function->unit;
  const uint64_t hash = hash_of(function->name), version_free = version_free_hash(function->name);
  add_key(index, hash, entry, is_static);
  if (version_free != hash)
    add_key(index, version_free, entry, is_static);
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

void index_finish(struct index_builder *index, GString *out) {
  g_autoptr(GArray) keys = g_steal_pointer(&index->keys);
  g_array_sort(keys, compare_keys);
  drop_common_statics(keys);
  buffer_uleb(out, keys->len);
  uint64_t previous = 0;
  FOR_EACH_ELEMENT (const struct key, key, keys) {
    const uint64_t hash = shorten(key->hash, keys->len);
    buffer_uleb(out, hash - previous);
    buffer_uleb(out, key->entry);
    previous = hash;
  }
}

static void add_query(GArray *queries, uint64_t hash, enum reach reach) {
  g_array_append_vals(queries, &(struct query){hash, reach}, 1);
}

/* LLVM may have replaced the name by its MD5, in decimal. */
static uint64_t guid_hash(const char *name) {
  g_autofree char *guid = g_strdup_printf("%" PRIu64, name_guid(name));
  return hash_of(guid);
}

static GArray *queries_for(const struct profile *today, bool has_foreign_names) {
  GArray *queries = g_array_new(false, false, sizeof(struct query));
  GHashTableIter members;
  void *member;
  for (g_hash_table_iter_init(&members, today->units);
       g_hash_table_iter_next(&members, &member, NULL);) {
    const struct unit *unit = member;
    add_query(queries, hash_of(unit->name), REACH_UNIT);
    FOR_EACH_POINTER (const char, symbol, unit->symbols)
      add_query(queries, hash_of(symbol), REACH_UNIT);
  }
  for (g_hash_table_iter_init(&members, today->functions);
       g_hash_table_iter_next(&members, &member, NULL);) {
    const struct function *function = member;
    const enum reach reach = function->unit ? REACH_UNIT_IF_TELLING : REACH_FUNCTION;
    add_query(queries, hash_of(function->name), reach);
    add_query(queries, version_free_hash(function->name), reach);
    if (has_foreign_names)
      add_query(queries, guid_hash(function->name), reach);
  }
  return queries;
}

/* The farthest reach of a hash comes first. */
static int compare_queries(const void *a, const void *b) {
  const struct query *x = a, *y = b;
  return x->hash != y->hash ? COMPARE(x->hash, y->hash) : COMPARE(y->reach, x->reach);
}

static void select_hits(const GArray *hits, enum reach reach, const struct native_head *head,
                        uint8_t *selected) {
  const bool is_telling =
      reach == REACH_UNIT || (reach == REACH_UNIT_IF_TELLING && hits->len <= MAX_TELLING_NAMESAKES);
  FOR_EACH_ELEMENT (const uint32_t, entry, hits) {
    selected[*entry] = MAX(selected[*entry], SELECT_ENTRY);
    const uint32_t unit = native_unit_of(head, *entry);
    if (unit != NO_INDEX) {
      uint8_t *of_unit = &selected[native_unit_entry(head, unit)];
      *of_unit = MAX(*of_unit, is_telling ? SELECT_WITH_FUNCTIONS : SELECT_ENTRY);
    }
  }
}

void index_select(struct cursor *index, const struct native_head *head, const struct profile *today,
                  bool has_foreign_names, uint8_t *selected) {
  uint32_t remaining = cursor_count(index, 2);
  g_autoptr(GArray) queries = queries_for(today, has_foreign_names);
  FOR_EACH_ELEMENT (struct query, query, queries)
    query->hash = shorten(query->hash, remaining);
  g_array_sort(queries, compare_queries);

  g_autoptr(GArray) hits = g_array_new(false, false, sizeof(uint32_t));
  uint64_t hash = remaining ? cursor_uleb(index) : 0;
  FOR_EACH_ELEMENT (const struct query, query, queries) {
    g_array_set_size(hits, 0);
    while (remaining && hash <= query->hash) {
      const uint64_t entry = cursor_uleb(index);
      if (entry >= head->entry_count)
        cursor_fail(index, "an entry is out of range");
      else if (hash == query->hash)
        g_array_append_vals(hits, &(uint32_t){entry}, 1);
      hash += --remaining ? cursor_uleb(index) : 0;
    }
    select_hits(hits, query->reach, head, selected);
  }
}
