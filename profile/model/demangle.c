#include "profile/model/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* Back-references let a short name stand for an exponentially long one. */
enum { MAX_DEMANGLED_SIZE = 1 << 16 };

struct demangling {
  GString *text;
  jmp_buf too_long;
};

static void append_piece(const char *piece, size_t size, void *data) {
  struct demangling *demangling = data;
  if (demangling->text->len + size > MAX_DEMANGLED_SIZE)
    longjmp(demangling->too_long, 1); /* This form of the demangler allocates nothing. */
  g_string_append_len(demangling->text, piece, (gssize)size);
}

static bool demangle_into(struct demangling *demangling, const char *name) {
  if (setjmp(demangling->too_long))
    return false;
  return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append_piece, demangling);
}

char *demangled_name(const char *name) {
  if (!g_str_has_prefix(name, "_Z"))
    return g_strdup(name);
  struct demangling demangling = {.text = g_string_new(NULL)};
  if (!demangle_into(&demangling, name))
    g_string_assign(demangling.text, name);
  return g_string_free(demangling.text, false);
}

static size_t identifier_length(const char *text) {
  size_t length = 0;
  while (g_ascii_isalnum(text[length]) || text[length] == '_')
    length++;
  return length;
}

static bool is_version(const char *identifier, size_t length) {
  static const char *const stems[] = {"v", "V", "_v", "_V", "v_", "__", "__cxx", "__ndk", "lts_"};
  for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
    const size_t stem = strlen(stems[i]);
    if (strncmp(identifier, stems[i], stem) == 0 && g_ascii_isdigit(identifier[stem]) &&
        stem + strspn(identifier + stem, "0123456789_") == length)
      return true;
  }
  return strncmp(identifier, "json_abi", strlen("json_abi")) == 0;
}

/* How much of TEXT to leave out: "[abi:tag]", or "::version" before another "::". */
static size_t versioned_length(const char *text) {
  if (text[0] == '[' && strncmp(text, "[abi:", strlen("[abi:")) == 0) {
    const char *end = strchr(text, ']');
    return end ? end + 1 - text : 0;
  }
  if (text[0] != ':' || text[1] != ':')
    return 0;
  const size_t length = identifier_length(text + 2);
  return strncmp(text + 2 + length, "::", 2) == 0 && is_version(text + 2, length) ? 2 + length : 0;
}

char *version_free_name(const char *name) {
  g_autofree char *stem = g_strndup(name, *name ? 1 + strcspn(name + 1, ".") : 0);
  char *text = demangled_name(stem), *end = text;
  for (const char *at = text; *at;) {
    const size_t versioned = versioned_length(at);
    if (versioned)
      at += versioned;
    else
      *end++ = *at++;
  }
  *end = '\0';
  return text;
}

/* Identifiers such as getC1 look like a variant, but only real ones demangle alike.  A name that
   defeats the demangler goes by its looks. */
static bool are_structor_variants(const char *a, const char *b) {
  g_autofree char *x = demangled_name(a);
  g_autofree char *y = demangled_name(b);
  return strcmp(x, y) == 0 || strcmp(x, a) == 0;
}

const char *structor_name(const char *name, enum structor wanted, GStringChunk *names) {
  if (!g_str_has_prefix(name, "_Z"))
    return NULL;
  const enum structor other = wanted == STRUCTOR_BASE ? STRUCTOR_COMPLETE : STRUCTOR_BASE;
  for (const char *at = name; (at = strchr(at + 1, other));) {
    if (!strchr("CD", at[-1]) || !at[1] || !strchr("EIB", at[1]))
      continue;
    g_autofree char *variant = g_strdup(name);
    variant[at - name] = (char)wanted;
    if (are_structor_variants(name, variant))
      return g_string_chunk_insert_const(names, variant);
  }
  return NULL;
}
