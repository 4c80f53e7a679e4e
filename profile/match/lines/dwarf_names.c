#include "profile/match/lines/dwarf_names.h"

#include "profile/model/demangle.h"

#include <stdlib.h>
#include <string.h>

void dwarf_names_clear(struct dwarf_names *dwarf) {
  g_clear_pointer(&dwarf->key_of, g_hash_table_unref);
  g_clear_pointer(&dwarf->functions, g_hash_table_unref);
}

/* Cut off the brackets that TEXT ends in, if they balance. */
static void cut_brackets(char *text, char open, char close) {
  size_t at = strlen(text), depth = 0;
  if (!at || text[at - 1] != close)
    return;
  do {
    at--;
    depth += (text[at] == close) - (text[at] == open);
  } while (depth && at);
  if (!depth)
    text[at] = '\0';
  g_strchomp(text);
}

/* The last word of a qualified name, without template arguments: DWARF and the demangler spell
   those differently.  TEXT is changed. */
static const char *bare_name(char *text) {
  cut_brackets(text, '<', '>');
  if (strstr(text, "[abi:"))
    cut_brackets(text, '[', ']');
  const char *start = text + strlen(text);
  while (start > text && !strchr(": ", start[-1]))
    start--;
  return start;
}

static bool is_mangled(const char *name) {
  return g_str_has_prefix(name, "_Z");
}

/* A static's bare name, or else the demangled one, which a constructor's variants share. */
static const char *todays_key(const struct profile *profile, const struct function *function) {
  g_autofree char *text = demangled_name(function->name);
  char *parameters_end = strrchr(text, ')');
  if (!function->is_static || !parameters_end)
    return profile_intern(profile, text);
  parameters_end[1] = '\0';
  cut_brackets(text, '(', ')');
  return profile_intern(profile, bare_name(text));
}

static bool may_be_structor(const char *name, const char *variants) {
  for (const char *at = name; (at = strpbrk(at, "CD")); at++)
    if (at[1] && strchr(variants, at[1]))
      return true;
  return false;
}

static void index_functions(struct dwarf_names *dwarf) {
  dwarf->key_of = g_hash_table_new(NULL, NULL);
  dwarf->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  FOR_EACH_KEY (char, name, dwarf->names->defined) {
    struct function *function = g_hash_table_lookup(dwarf->names->defined, name);
    if (!is_mangled(name) || !(function->is_static || may_be_structor(name, "012")))
      continue;
    char *key = (char *)todays_key(dwarf->names->profile, function);
    g_hash_table_insert(dwarf->key_of, name, key);
    if (!g_hash_table_contains(dwarf->functions, key))
      g_hash_table_insert(dwarf->functions, key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(dwarf->functions, key), function);
  }
}

static const char *inlinee_key(struct dwarf_names *dwarf, const char *name) {
  const char *key = g_hash_table_lookup(dwarf->key_of, name);
  if (key)
    return key;
  g_autofree char *text = demangled_name(name);
  key = profile_intern(dwarf->names->profile, is_mangled(name) ? text : bare_name(text));
  g_hash_table_insert(dwarf->key_of, (void *)name, (void *)key);
  return key;
}

static const struct function *nearest_callee(const struct dwarf_names *dwarf,
                                             const struct shape *caller, const char *key,
                                             uint32_t line) {
  const struct function *nearest = NULL;
  int least = INT_MAX;
  for (uint32_t i = 0; i < caller->call_count; i++) {
    const struct shape_call *call = &caller->calls[i];
    const int distance = abs((int16_t)(call->line - line));
    const struct function *callee =
        call->callee && distance < least ? todays_function(dwarf->names, call->callee) : NULL;
    if (callee && g_hash_table_lookup(dwarf->key_of, callee->name) == key) {
      nearest = callee;
      least = distance;
    }
  }
  return nearest;
}

const struct function *function_of_inlinee(struct dwarf_names *dwarf, const struct context *inlinee,
                                           const struct function *caller) {
  const char *name = inlinee->function->name;
  if ((is_mangled(name) && !may_be_structor(name, "4")) ||
      g_hash_table_contains(dwarf->names->known, todays_name(dwarf->names, name)))
    return NULL;
  if (!dwarf->functions)
    index_functions(dwarf);
  const char *key = inlinee_key(dwarf, name);
  const GPtrArray *namesakes = g_hash_table_lookup(dwarf->functions, key);
  if (!namesakes || namesakes->len == 1)
    return namesakes ? namesakes->pdata[0] : NULL;
  return caller ? nearest_callee(dwarf, caller->shape, key, inlinee->callsite.offset) : NULL;
}
