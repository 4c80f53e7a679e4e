#include "profile/match/functions/names.h"

#include "profile/match/functions/similarity.h"
#include "profile/model/demangle.h"

#include <string.h>

/* How much of TEXT, which follows "operator", names the operator. */
static size_t operator_length(const char *text) {
  return g_str_has_prefix(text, "()") ? 2 : strspn(text, "<>=!+-*/%&|^~[],");
}

/* The last name before a parameter list that no brackets enclose. */
static char *base_name(const char *text) {
  const char *start = text, *end = NULL, *base = text, *base_end = text + strlen(text);
  for (int depth = 0; *text; text++) {
    if (text == start && g_str_has_prefix(text, "operator")) {
      text += strlen("operator") + operator_length(text + strlen("operator")) - 1;
    } else if (strchr("<({", *text)) {
      end = end ? end : text;
      if (depth++ == 0 && *text == '(' && end > start) {
        base = start;
        base_end = end;
      }
    } else if (strchr(">)}", *text)) {
      depth -= depth > 0;
    } else if (depth == 0 &&
               (*text == ':' || (*text == ' ' && !g_str_has_prefix(start, "operator")))) {
      start = text + 1;
      end = NULL;
    }
  }
  return g_strndup(base, base_end - base);
}

static void free_parts(void *data) {
  struct name_parts *parts = data;
  g_free(parts->version_free);
  g_free(parts->base);
  g_clear_pointer(&parts->runs, g_array_unref);
  g_free(parts);
}

GHashTable *name_cache_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, free_parts);
}

const struct name_parts *name_parts(GHashTable *cache, const char *name) {
  struct name_parts *parts = g_hash_table_lookup(cache, name);
  if (parts)
    return parts;
  parts = g_new0(struct name_parts, 1);
  parts->version_free = version_free_name(name);
  parts->base = base_name(parts->version_free);
  g_hash_table_insert(cache, (void *)name, parts);
  return parts;
}

const char *find_mention(const char *text, size_t from, const char *name) {
  const char *at = strstr(text + from, name);
  while (at && at > text && (g_ascii_isalnum(at[-1]) || strchr("_:~", at[-1])))
    at = strstr(at + 1, name);
  return at;
}

static const GArray *name_runs(GHashTable *cache, const char *name) {
  struct name_parts *parts = (struct name_parts *)name_parts(cache, name);
  if (!parts->runs)
    parts->runs = features_of_text(name);
  return parts->runs;
}

double name_similarity(GHashTable *cache, const char *a, const char *b) {
  return features_similarity(name_runs(cache, a), name_runs(cache, b));
}
