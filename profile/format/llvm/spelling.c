#include "profile/format/llvm/spelling.h"

#include "profile/format/bytes/mistaken.h"
#include "profile/model/guid.h"

#include <inttypes.h>
#include <string.h>

struct survey {
  GHashTable *colliding; /* Names that stand for several functions. */
  GHashTable *targets;
};

/* In text, a target ends at the first colon that only digits follow. */
static bool is_awkward_target(const char *name) {
  if (!*name || *name == ' ' || *name == ':')
    return true;
  for (const char *at = name; *at; at++) {
    const size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
    if (g_ascii_iscntrl(*at) || (digits && at[1 + digits] == ' '))
      return true;
  }
  return false;
}

/* Whether a file that opens with NAME would be taken for another kind, or lose its start. */
static bool resembles_magic(const char *name) {
  const gunichar first = g_utf8_get_char_validated(name, -1);
  return !g_unichar_validate(first) || first == 0xFEFF || mistaken_kind(name, strlen(name));
}

static bool is_awkward_function(const char *name, enum profile_layout layout) {
  if (is_awkward_target(name) || *name == '[' || *name == '#' || resembles_magic(name))
    return true;
  if (layout == LAYOUT_NESTED)
    return (g_ascii_isdigit(*name) && !name_is_guid(name)) || g_str_has_prefix(name, "vtables ");
  return layout == LAYOUT_CS && (strchr(name, ':') || strstr(name, " @"));
}

static const char *unique_label(const struct profile *profile, const char *name, bool is_awkward,
                                uint64_t id) {
  g_autofree char *stem = g_strconcat(is_awkward ? "_" : "", name, NULL);
  if (is_awkward)
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
  g_autofree char *label = g_strdup_printf("%s.__uniq.%" PRIu64, stem, id);
  return profile_intern(profile, label);
}

static void survey_context(struct context *context, void *data) {
  struct survey *survey = data;
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    g_hash_table_add(survey->targets, (void *)target->callee);
  for (uint32_t i = 1; i < context->children->len; i++) {
    const struct context *a = context->children->pdata[i - 1], *b = context->children->pdata[i];
    if (a->function->name == b->function->name && location_compare(a->callsite, b->callsite) == 0)
      g_hash_table_add(survey->colliding, (void *)a->function->name);
  }
}

/* Each record of a foreign profile has its own checksum, so there versions only collide where they
   would take the same place. */
static void survey_profile(struct survey *survey, const struct profile *profile) {
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct function, function, profile->functions) {
    if ((function->root || profile->source != SOURCE_FOREIGN) &&
        !g_hash_table_add(taken, (void *)function->name))
      g_hash_table_add(survey->colliding, (void *)function->name);
    if (function->root)
      context_walk(function->root, survey_context, survey);
  }
}

/* Record in TABLE that KEY, called NAME, goes by LABEL or its GUID. */
static void assign(struct spelling *spelling, enum alphabet alphabet, GHashTable *table,
                   const void *key, const char *name, const char *label) {
  /* A foreign profile is given MD5 names in order to be rid of the real ones. */
  const bool keep_name = label != name || spelling->profile->source != SOURCE_FOREIGN;
  if (alphabet == ALPHABET_GUIDS)
    label = guid_name(spelling->profile, name_guid(label));
  if (label == name)
    return;
  g_hash_table_insert(table, (void *)key, (void *)label);
  if (keep_name)
    g_hash_table_insert(spelling->aliases, (void *)label, (void *)name);
}

struct spelling spelling_new(const struct profile *profile, enum alphabet alphabet) {
  struct spelling spelling = {profile, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL)};
  g_autoptr(GHashTable) colliding = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
  survey_profile(&(struct survey){colliding, targets}, profile);

  const bool is_text = alphabet == ALPHABET_TEXT;
  FOR_EACH_KEY (const struct function, function, profile->functions) {
    const char *name = function->name, *label = name;
    const bool is_awkward = is_text && is_awkward_function(name, profile->layout);
    if (is_awkward || g_hash_table_contains(colliding, name))
      label = unique_label(profile, name, is_awkward, function_id(function));
    assign(&spelling, alphabet, spelling.functions, function, name, label);
  }
  FOR_EACH_KEY (void, member, targets) {
    const char *name = member, *label = name;
    if (is_text && is_awkward_target(name))
      label = unique_label(profile, name, true, name_guid(name));
    assign(&spelling, alphabet, spelling.targets, name, name, label);
  }
  return spelling;
}

void spelling_clear(struct spelling *spelling) {
  g_hash_table_unref(spelling->functions);
  g_hash_table_unref(spelling->targets);
  g_hash_table_unref(spelling->aliases);
}

static const char *look_up(GHashTable *labels, const void *key, const char *name) {
  const char *label = g_hash_table_size(labels) ? g_hash_table_lookup(labels, key) : NULL;
  return label ? label : name;
}

const char *spell_function(const struct spelling *spelling, const struct function *function) {
  return look_up(spelling->functions, function, function->name);
}

const char *spell_target(const struct spelling *spelling, const char *name) {
  return look_up(spelling->targets, name, name);
}
