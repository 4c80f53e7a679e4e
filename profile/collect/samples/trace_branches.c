/* A branch is 0xFROM[FILE]/0xTO[FILE]/PREDICTION/TRANSACTION/ABORT/CYCLES[/TYPE[/SPECULATION]].
   FILE is a path in parentheses, before which newer versions of perf put a space. */
#include "profile/collect/samples/trace_branches.h"

#include "profile/collect/samples/trace_words.h"

#include <string.h>

#define ENDS_WITH(start, end, literal)                                                             \
  ((end) - (start) >= (ptrdiff_t)strlen(literal) &&                                                \
   memcmp((end)-strlen(literal), literal, strlen(literal)) == 0)

static inline bool starts_with_file(const char *at) {
  return at[at[0] == ' '] == '(';
}

/* A path may hold ")/" too, so its end is known by what follows. */
static char *skip_file(char *at, bool (*is_next)(char *text)) {
  while ((at = strstr(at + 1, ")/")) && !is_next(at + 2))
    continue;
  return at ? at + 1 : NULL;
}

static bool are_flags(char *at) {
  if (*at != 'P' && *at != 'M' && *at != '-')
    return false;
  at += 1 + (at[1] == 'N');
  return g_str_has_prefix(at, "/-/") || g_str_has_prefix(at, "/X/");
}

/* A name without a slash, such as that of a BPF program, can hold nothing that misleads. */
static bool is_target_with_file(char *at) {
  uint64_t address;
  if (!has_hex_prefix(at) || !(at = read_hex(at, &address)) || !starts_with_file(at))
    return false;
  char *const name = strchr(at, '(') + 1, *const slash = strchr(name, '/');
  return slash && (slash == name || (slash[-1] == ')' && are_flags(slash + 1)));
}

bool starts_with_branch(char *text) {
  uint64_t from;
  char *at = has_hex_prefix(text) ? read_hex(text, &from) : NULL;
  return at &&
         (*at == '/' || *at == '(' || (starts_with_file(at) && skip_file(at, is_target_with_file)));
}

/* Most of a trace is addresses that begin like the one before. */
static inline char *read_address(struct address_prefix *prefix, char *at, uint64_t *value) {
  if (!has_hex_prefix(at))
    return NULL;
  char *const start = at + 2;
  const size_t known = sizeof prefix->text;
  if (memcmp(start, prefix->text, known) == 0) {
    *value = prefix->value;
    char *end = read_digits(start + known, value);
    return end - start <= MAX_DIGITS ? end : NULL;
  }
  char *end = read_hex(at, value);
  if (end && end >= start + known) {
    memcpy(prefix->text, start, known);
    prefix->value = *value >> 4 * (end - start - known);
  }
  return end;
}

/* One end of a branch.  Returns what follows its slash, or NULL. */
static inline char *read_branch_end(struct address_prefix *prefix, char *at, uint64_t *address,
                                    bool (*is_next)(char *text)) {
  at = read_address(prefix, at, address);
  if (at && *at != '/')
    at = starts_with_file(at) ? skip_file(at, is_next) : NULL;
  return at ? at + 1 : NULL;
}

/* AMD also records what it ran ahead and threw away, and Arm a branch that fell through. */
static inline bool was_taken(const char *flags, const char *end) {
  return flags[1] != 'N' && !ENDS_WITH(flags, end, "/SPEC_WRONG_PATH");
}

const char *read_branches(char *text, const char *end, struct address_prefix *prefix,
                          struct trace_sample *sample) {
  /* The shortest is "0x0/0x0/ ". */
  GArray *array = g_array_set_size(sample->branches, (end - text) / 8 + 1);
  struct branch *const first = (void *)array->data, *branch = first;
  char *flags = NULL;
  for (char *at = text; *at;) {
    char *const to = read_branch_end(prefix, at, &branch->from, is_target_with_file);
    if (!to || !(flags = read_branch_end(prefix, to, &branch->to, are_flags)))
      return at;
    at = skip_word(flags);
    branch += was_taken(flags, at);
    at = skip_blanks(at);
  }
  g_array_set_size(array, branch - first);
  sample->omits_speculation = flags && *flags != '-' && !ENDS_WITH(flags, end, "_PATH");
  return NULL;
}
