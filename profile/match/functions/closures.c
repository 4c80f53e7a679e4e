#include "profile/match/functions/closures.h"

#include "profile/match/functions/names.h"
#include "profile/match/functions/similarity.h"

#include <string.h>

static const double LEAST_SIMILARITY = 0.3;
/* Breaks ties, and keeps an edited lambda from trading places with one that resembles it. */
static const double SAME_NUMBER_BONUS = 0.05;
enum { MAX_COMPARISONS = 10000 };

struct closure {
  char *name; /* As the demangler prints its type: "main::{lambda(int)#2}". */
  const struct shape *body;
  const struct closure *partner;
};

/* The closures of one enclosing function. */
struct scope {
  GArray *old, *today;
};

static bool may_mention_closure(const char *name) {
  return g_str_has_prefix(name, "_Z") && strstr(name, "Ul");
}

/* The opening brace of the "{lambda...}" that CLOSE ends, or NULL. */
static const char *closure_start(const char *text, const char *close) {
  int depth = 0;
  for (const char *at = close; at >= text; at--)
    if ((depth += (*at == '}') - (*at == '{')) == 0)
      return g_str_has_prefix(at, "{lambda") ? at : NULL;
  return NULL;
}

/* Where TEXT starts past any return type, going back from END. */
static const char *name_start(const char *text, const char *end) {
  for (int depth = 0; end > text; end--) {
    depth += (strchr(">)}", end[-1]) != NULL) - (strchr("<({", end[-1]) != NULL);
    if (depth == 0 && end[-1] == ' ' && !g_str_has_prefix(end, "const::"))
      break;
  }
  return end;
}

static void clear_closure(void *closure) {
  g_free(((struct closure *)closure)->name);
}

static GArray *new_closures(void) {
  GArray *closures = g_array_new(false, false, sizeof(struct closure));
  g_array_set_clear_func(closures, clear_closure);
  return closures;
}

static void free_scope(void *data) {
  struct scope *scope = data;
  g_array_unref(scope->old);
  g_array_unref(scope->today);
  g_free(scope);
}

static void note_body(GHashTable *scopes, GHashTable *names, const struct function *function,
                      bool is_old) {
  if (!may_mention_closure(function->name))
    return;
  const struct name_parts *parts = name_parts(names, function->name);
  const char *text = parts->version_free, *close = g_strrstr(text, "}::operator()");
  const char *open = close ? closure_start(text, close) : NULL;
  if (!open || strcmp(parts->base, "operator()") != 0)
    return;
  const char *start = name_start(text, open);
  g_autofree char *key = g_strndup(start, open - start);
  struct scope *scope = g_hash_table_lookup(scopes, key);
  if (!scope) {
    scope = g_new(struct scope, 1);
    *scope = (struct scope){new_closures(), new_closures()};
    g_hash_table_insert(scopes, g_steal_pointer(&key), scope);
  }
  GArray *closures = is_old ? scope->old : scope->today;
  struct closure closure = {g_strndup(start, close + 1 - start), function->shape, NULL};
  /* A generic lambda has several bodies, which follow one another. */
  if (closures->len &&
      strcmp(g_array_index(closures, struct closure, closures->len - 1).name, closure.name) == 0)
    clear_closure(&closure);
  else
    g_array_append_val(closures, closure);
}

struct couple {
  double score;
  struct closure *old, *today;
};

static int compare_couples(const void *a, const void *b) {
  return COMPARE(((const struct couple *)b)->score, ((const struct couple *)a)->score);
}

/* The best similarityes first; what is left keeps its number. */
static void pair_closures(const struct scope *scope) {
  g_autoptr(GArray) couples = g_array_new(false, false, sizeof(struct couple));
  FOR_EACH_ELEMENT (struct closure, old, scope->old)
    FOR_EACH_ELEMENT (struct closure, today, scope->today) {
      const bool same_number = strcmp(old->name, today->name) == 0;
      const double similarity = shape_similarity(old->body, today->body);
      const struct couple couple = {similarity + same_number * SAME_NUMBER_BONUS, old, today};
      if (same_number || similarity >= LEAST_SIMILARITY)
        g_array_append_val(couples, couple);
    }
  g_array_sort(couples, compare_couples);
  FOR_EACH_ELEMENT (const struct couple, couple, couples)
    if (!couple->old->partner && !couple->today->partner) {
      couple->old->partner = couple->today;
      couple->today->partner = couple->old;
    }
}

/* Closures that can be found by the names that mention them, however many there are. */
struct shifts {
  GPtrArray *closures;
  GHashTable *by_hash; /* From the hash_backwards of a name to the numbers of its closures. */
};

static uint64_t hash_backwards(uint64_t hash, char earlier) {
  return hash * 1000003 + (unsigned char)earlier;
}

static struct shifts shifts_new(void) {
  return (struct shifts){g_ptr_array_new(),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
}

static void shifts_clear(struct shifts *shifts) {
  g_ptr_array_unref(shifts->closures);
  g_hash_table_unref(shifts->by_hash);
}

static void shifts_add(struct shifts *shifts, struct closure *closure) {
  uint64_t hash = 0;
  for (size_t i = strlen(closure->name); i-- > 0;)
    hash = hash_backwards(hash, closure->name[i]);
  GArray *numbers = g_hash_table_lookup(shifts->by_hash, GSIZE_TO_POINTER(hash));
  if (!numbers) {
    numbers = g_array_new(false, false, sizeof(uint32_t));
    g_hash_table_insert(shifts->by_hash, GSIZE_TO_POINTER(hash), numbers);
  }
  g_array_append_val(numbers, shifts->closures->len);
  g_ptr_array_add(shifts->closures, closure);
}

/* The closures of SHIFTS that FUNCTION's name mentions, in their order. */
static GPtrArray *mentioned(GHashTable *names, const struct function *function,
                            const struct shifts *shifts) {
  GPtrArray *closures = g_ptr_array_new();
  if (!may_mention_closure(function->name))
    return closures;
  const char *text = name_parts(names, function->name)->version_free;
  g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
  for (const char *close = text; (close = strchr(close, '}')); close++) {
    uint64_t hash = 0;
    for (const char *start = close + 1; start > text;) {
      hash = hash_backwards(hash, *--start);
      const GArray *numbers = g_hash_table_lookup(shifts->by_hash, GSIZE_TO_POINTER(hash));
      if (numbers)
        g_array_append_vals(found, numbers->data, numbers->len);
    }
  }
  g_array_sort(found, uint32_compare);
  uint32_t previous = NO_INDEX;
  FOR_EACH_ELEMENT (const uint32_t, number, found) {
    struct closure *closure = shifts->closures->pdata[*number];
    if (*number != previous && find_mention(text, 0, closure->name))
      g_ptr_array_add(closures, closure);
    previous = *number;
  }
  return closures;
}

/* The old closures that lost their number, and today's that do not match their namesakes. */
static void find_shifts(GHashTable *scopes, struct shifts *old, struct shifts *today) {
  g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(scopes), (GCompareFunc)strcmp);
  for (const GList *key = keys; key; key = key->next) {
    const struct scope *scope = g_hash_table_lookup(scopes, key->data);
    const uint64_t comparisons = (uint64_t)scope->old->len * scope->today->len;
    if (!comparisons || comparisons > MAX_COMPARISONS)
      continue;
    pair_closures(scope);
    for (int side = 0; side < 2; side++)
      FOR_EACH_ELEMENT (struct closure, closure, side ? scope->today : scope->old)
        if (!closure->partner || strcmp(closure->name, closure->partner->name) != 0)
          shifts_add(side ? today : old, closure);
  }
}

static const char *new_name(const struct closure *closure) {
  return closure->partner ? closure->partner->name : "{gone}";
}

/* TEXT with each of the SHIFTED closures under its new name. */
static char *substitute(const char *text, const GPtrArray *shifted) {
  const char settled = '\1'; /* Stands for '#' in what has been replaced. */
  g_autoptr(GString) result = g_string_new(text);
  FOR_EACH_POINTER (const struct closure, closure, shifted) {
    g_autofree char *name = g_strdup(new_name(closure));
    g_strdelimit(name, "#", settled);
    size_t from = 0;
    for (const char *at; (at = find_mention(result->str, from, closure->name));) {
      const gssize position = at - result->str;
      g_string_erase(result, position, (gssize)strlen(closure->name));
      g_string_insert(result, position, name);
      from = position + strlen(name);
    }
  }
  return g_strdelimit(g_strdup(result->str), (char[]){settled, '\0'}, '#');
}

static void deal_anew(struct matching *matching, GHashTable *names, const struct shifts *old,
                      const struct shifts *today) {
  g_autoptr(GHashTable) freed = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_POINTER (struct ir_function, ir, matching->ir_functions) {
    g_autoptr(GPtrArray) closures = mentioned(names, ir->function, today);
    if (closures->len) {
      matching_unpair(matching, ir);
      g_hash_table_insert(freed, name_parts(names, ir->function->name)->version_free, ir);
    }
  }
  FOR_EACH_POINTER (struct record, record, matching->records) {
    g_autoptr(GPtrArray) closures = mentioned(names, record->function, old);
    if (!closures->len)
      continue;
    record->closure = profile_intern(matching->profile, new_name(closures->pdata[0]));
    g_autofree char *name =
        substitute(name_parts(names, record->function->name)->version_free, closures);
    struct ir_function *ir = g_hash_table_lookup(freed, name);
    if (ir && !ir_record(ir) && record->once_defined && record_is_free(record))
      matching_pair(matching, ir, record);
  }
}

void renumber_closures(struct matching *matching, GHashTable *names) {
  g_autoptr(GHashTable) scopes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_scope);
  FOR_EACH_POINTER (const struct record, record, matching->records)
    if (record->once_defined && !record->superseded_for)
      note_body(scopes, names, record->function, true);
  FOR_EACH_POINTER (const struct ir_function, ir, matching->ir_functions)
    note_body(scopes, names, ir->function, false);
  struct shifts old = shifts_new(), today = shifts_new();
  find_shifts(scopes, &old, &today);
  if (old.closures->len || today.closures->len)
    deal_anew(matching, names, &old, &today);
  shifts_clear(&old);
  shifts_clear(&today);
}
