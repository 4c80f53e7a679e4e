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

struct foreign_names foreign_names_new(const struct profile *profile, const struct unit *unit,
                                       bool has_guids) {
  const struct foreign_names names = {profile, g_hash_table_new(NULL, NULL),
                                      g_hash_table_new(g_str_hash, g_str_equal),
                                      g_hash_table_new(NULL, NULL)};
  const char *number = clang_unique_number(profile, unit->name);
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    if (function->shape)
      g_hash_table_insert(names.defined, (void *)function->name, function);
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
  return known ? known : profile_intern(names->profile, stem);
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
