#include "profile/model/foreign_names.h"

#include "profile/model/demangle.h"
#include "profile/model/guid.h"

#include <md5.h>
#include <stdlib.h>
#include <string.h>

#define UNIQUE_SUFFIX ".__uniq."

const char *clang_unique_number(const struct profile *profile, const char *path) {
  MD5_CTX md5;
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Init(&md5);
  MD5Update(&md5, (const uint8_t *)path, strlen(path));
  MD5Final(digest, &md5);
  __uint128_t number = 0;
  for (size_t i = 0; i < sizeof digest; i++)
    number = number << 8 | digest[i];
  g_autoptr(GString) digits = g_string_new(NULL);
  do
    g_string_prepend_c(digits, (char)('0' + number % 10));
  while (number /= 10);
  return profile_intern(profile, digits->str);
}

const char *unique_number(const struct foreign_names *names, const char *name) {
  const char *suffix = strstr(name, UNIQUE_SUFFIX);
  if (!suffix)
    return NULL;
  suffix += strlen(UNIQUE_SUFFIX);
  g_autofree char *digits = g_strndup(suffix, strspn(suffix, G_CSET_DIGITS));
  return profile_intern(names->profile, digits);
}

bool name_is_fragment(const char *name) {
  return strstr(name, ".part.") || strstr(name, ".cold") || strstr(name, ".__part.");
}

static void add_spelling(const struct foreign_names *names, const char *spelling,
                         const char *name) {
  if (!g_hash_table_contains(names->known, spelling))
    g_hash_table_insert(names->known, (void *)spelling, (void *)name);
}

static void add_name(const struct foreign_names *names, const char *spelling, const char *name,
                     bool has_guids) {
  add_spelling(names, spelling, name);
  if (has_guids)
    add_spelling(names, guid_name(names->profile, name_guid(spelling)), name);
}

/* Versions of a library differ in the digits of a namespace, and this is far quicker than
 * demangling. */
static void *hash_letters(const char *name) {
  size_t hash = 0;
  for (; *name && *name != '.'; name++)
    hash = g_ascii_isalpha(*name) ? hash * 33 + *name : hash;
  return GSIZE_TO_POINTER(hash);
}

struct foreign_names foreign_names_new(const struct profile *profile, const struct unit *unit,
                                       bool has_guids) {
  const struct foreign_names names = {profile,
                                      g_hash_table_new(NULL, NULL),
                                      g_hash_table_new(g_str_hash, g_str_equal),
                                      g_hash_table_new(NULL, NULL),
                                      g_hash_table_new(NULL, NULL),
                                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  const char *number = clang_unique_number(profile, unit->name);
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    if (function->shape)
      g_hash_table_insert(names.defined, (void *)function->name, function);
    g_hash_table_add(names.lettered, hash_letters(function->name));
    add_name(&names, function->name, function->name, has_guids);
    if (has_guids && function->is_static) {
      g_autofree char *unique = g_strconcat(function->name, UNIQUE_SUFFIX, number, NULL);
      add_spelling(&names, guid_name(profile, name_guid(unique)), function->name);
    }
  }
  FOR_EACH_POINTER (const struct function, function, functions)
    for (uint32_t i = 0; function->shape && i < function->shape->call_count; i++) {
      const char *callee = function->shape->calls[i].callee;
      if (!callee || g_hash_table_contains(names.known, callee))
        continue;
      const char *base = structor_name(callee, STRUCTOR_BASE, profile->names);
      const char *name = base ? base : callee;
      add_name(&names, callee, name, has_guids);
      add_name(&names, name, name, has_guids);
    }
  return names;
}

void foreign_names_clear(struct foreign_names *names) {
  g_hash_table_unref(names->defined);
  g_hash_table_unref(names->known);
  g_hash_table_unref(names->resolved);
  g_hash_table_unref(names->lettered);
  g_hash_table_unref(names->version_free);
}

/* Cut off NAME's last suffix, if it is one that a compiler adds to a copy or a piece. */
static bool strip_suffix(char *name) {
  static const char *const suffixes[] = {".isra",   ".part",   ".constprop",   ".cold",
                                         ".llvm",   ".__uniq", ".localalias",  ".lto_priv",
                                         ".__part", ".clone",  ".specialized", NULL};
  char *dot = strrchr(name, '.');
  if (!dot || dot == name)
    return false;
  size_t length = strlen(dot);
  if (g_ascii_isdigit(dot[1])) {
    const char *number = dot;
    dot = memrchr(name, '.', number - name);
    length = dot ? number - dot : 0;
  }
  for (const char *const *suffix = suffixes; dot && *suffix; suffix++)
    if (strlen(*suffix) == length && memcmp(dot, *suffix, length) == 0) {
      *dot = '\0';
      return true;
    }
  return false;
}

const char *name_without_suffixes(const struct profile *profile, const char *name) {
  g_autofree char *stem = g_strdup(name);
  while (strip_suffix(stem))
    continue;
  return profile_intern(profile, stem);
}

/* The static "helper" that Clang, even in C, calls "_ZL6helperi". */
static const char *c_static(const struct foreign_names *names, const char *mangled) {
  if (!g_str_has_prefix(mangled, "_ZL"))
    return NULL;
  char *identifier;
  const size_t length = strtoul(mangled + 3, &identifier, 10);
  g_autofree char *plain = g_strndup(identifier, MIN(length, strlen(identifier)));
  const struct function *function =
      g_hash_table_lookup(names->defined, g_hash_table_lookup(names->known, plain));
  return function && function->is_static ? function->name : NULL;
}

static const char *resolve(const struct foreign_names *names, const char *name) {
  g_autofree char *stem = g_strdup(name);
  const char *known;
  while (!(known = g_hash_table_lookup(names->known, stem)) && strip_suffix(stem))
    continue;
  if (!known && strstr(name, UNIQUE_SUFFIX))
    known = c_static(names, stem);
  if (known)
    return known;
  /* A symbol table may give a constructor's code the name of its alias. */
  const char *base = structor_name(stem, STRUCTOR_BASE, names->profile->names);
  known = base ? g_hash_table_lookup(names->known, base) : NULL;
  return known ? known : base ? base : profile_intern(names->profile, stem);
}

const char *todays_name(const struct foreign_names *names, const char *name) {
  const char *resolved = g_hash_table_lookup(names->resolved, name);
  if (!resolved)
    g_hash_table_insert(names->resolved, (void *)name, (void *)(resolved = resolve(names, name)));
  return resolved;
}

const struct function *todays_function(const struct foreign_names *names, const char *name) {
  return g_hash_table_lookup(names->defined, todays_name(names, name));
}

bool foreign_name_matters(const struct foreign_names *names, const char *name) {
  if (todays_function(names, name))
    return true;
  if (!g_str_has_prefix(name, "_Z") || !g_hash_table_contains(names->lettered, hash_letters(name)))
    return false;
  if (!g_hash_table_size(names->version_free))
    FOR_EACH_KEY (const char, ours, names->defined)
      g_hash_table_add(names->version_free, version_free_name(ours));
  g_autofree char *version_free = version_free_name(name);
  return g_hash_table_contains(names->version_free, version_free);
}

struct callee_search {
  const struct foreign_names *names;
  GHashTable *recorded; /* The set of the names that the profile has. */
  GHashTable *callers;  /* Likewise, those that may call a renamed function. */
  GHashTable *orphans;
};

static bool note_callee(const struct callee_search *search, const struct context *caller,
                        struct location site, const char *callee) {
  enum { MAX_DIRECT_TARGETS = 4 }; /* More are an indirect call's, and may be half the program. */
  uint32_t targets;
  context_targets_at(caller, site, &targets);
  const char *name = todays_name(search->names, callee);
  if (targets > MAX_DIRECT_TARGETS || g_hash_table_contains(search->names->known, name))
    return false;
  g_hash_table_add(search->orphans, (void *)name);
  return true;
}

/* An inlinee is read with its caller, so following it costs no other reading. */
static void note_inlined_callees(const struct callee_search *search,
                                 const struct context *context) {
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    note_callee(search, context, target->location, target->callee);
  FOR_EACH_POINTER (const struct context, child, context->children)
    if (note_callee(search, context, child->callsite, child->function->name) &&
        search->names->profile->layout == LAYOUT_NESTED)
      note_inlined_callees(search, child);
}

static void note_callees(struct context *context, void *data) {
  const struct callee_search *search = data;
  if (g_hash_table_contains(search->callers, todays_name(search->names, context->function->name)))
    note_inlined_callees(search, context);
}

static bool calls_new_function(const struct callee_search *search, const struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++) {
    const struct function *callee =
        shape->calls[i].callee ? todays_function(search->names, shape->calls[i].callee) : NULL;
    if (callee && !g_hash_table_contains(search->recorded, callee->name))
      return true;
  }
  return false;
}

bool find_vanished_callees(const struct foreign_names *names, GHashTable *orphans) {
  g_autoptr(GHashTable) recorded = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
  struct callee_search search = {names, recorded, callers, orphans};
  FOR_EACH_KEY (const struct function, function, names->profile->functions)
    g_hash_table_add(recorded, (void *)todays_name(names, function->name));
  FOR_EACH_KEY (char, name, recorded) {
    const struct function *today = g_hash_table_lookup(names->defined, name);
    if (today ? calls_new_function(&search, today->shape)
              : g_hash_table_contains(orphans, name) || foreign_name_matters(names, name))
      g_hash_table_add(callers, name);
  }
  const unsigned known = g_hash_table_size(orphans);
  profile_walk_unordered(names->profile, note_callees, &search);
  return g_hash_table_size(orphans) > known;
}

struct profile *with_vanished_callees(const struct profile *today, const struct profile *found,
                                      int depth) {
  if (found->source != SOURCE_FOREIGN || depth > MAX_RENAME_DEPTH ||
      g_hash_table_size(today->units) != 1)
    return NULL;
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  struct foreign_names names = foreign_names_new(found, units->pdata[0], profile_has_guids(found));
  g_autoptr(GHashTable) orphans = g_hash_table_new(NULL, NULL);
  while (depth && find_vanished_callees(&names, orphans))
    depth--;
  foreign_names_clear(&names);
  if (depth)
    return NULL;
  struct profile *wider = profile_describe_unit(today, units->pdata[0]);
  const struct unit *unit = profile_import_unit(wider, units->pdata[0]);
  g_autoptr(GPtrArray) vanished = sorted_names(orphans);
  FOR_EACH_POINTER (const char, name, vanished) {
    struct function *function = profile_function(wider, name, NULL, 0);
    function->shape = shape_new(1, 0, 0);
    g_hash_table_add(unit->functions, function);
  }
  return wider;
}
