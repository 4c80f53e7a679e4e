#include "profile/format/native/columns.h"

/* What a reference says; greater ones are numbers in the dictionary. */
enum { NEW_KEY, FIRST_KEY };
enum { NEW_NAME, NO_NAME, FIRST_NAME };

struct name {
  const char *text, *interned;
};

void column_writer_init(struct column_writer *out) {
  *out = (struct column_writer){0};
  for (int i = 0; i < COLUMN_COUNT; i++)
    out->columns[i] = buffer_new();
}

void column_writer_clear(struct column_writer *out) {
  for (int i = 0; i < COLUMN_COUNT; i++) {
    g_clear_pointer(&out->dictionaries[i], g_hash_table_unref);
    g_string_free(out->columns[i], true);
  }
}

void column_reader_init(struct column_reader *reader, struct cursor *in) {
  column_reader_init_version(reader, in, NATIVE_VERSION);
}

void column_reader_init_version(struct column_reader *reader, struct cursor *in, uint32_t version) {
  *reader = (struct column_reader){.names = g_array_new(false, false, sizeof(struct name)),
                                   .has_source_lines = version >= 2};
  uint64_t sizes[COLUMN_COUNT] = {0};
  for (int i = 0; i < (reader->has_source_lines ? COLUMN_COUNT : COLUMN_SOURCE_LINES); i++)
    sizes[i] = cursor_uleb(in);
  for (int i = 0; i < COLUMN_COUNT; i++)
    reader->columns[i] = cursor_take(in, sizes[i]);
}

void column_reader_clear(struct column_reader *in) {
  for (int i = 0; i < COLUMN_COUNT; i++)
    g_clear_pointer(&in->dictionaries[i], g_array_unref);
  g_array_unref(in->names);
}

const struct cursor *column_failure(const struct column_reader *in) {
  for (int i = 0; i < COLUMN_COUNT; i++)
    if (!cursor_ok(&in->columns[i]))
      return &in->columns[i];
  return NULL;
}

/* One more than KEY's number, or 0. */
static size_t look_up(const struct column_writer *out, enum column column, const void *key) {
  GHashTable *dictionary = out->dictionaries[column];
  return dictionary ? GPOINTER_TO_SIZE(g_hash_table_lookup(dictionary, key)) : 0;
}

static void define(struct column_writer *out, enum column column, const void *key) {
  if (!out->dictionaries[column])
    out->dictionaries[column] = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(out->dictionaries[column], (void *)key,
                      GUINT_TO_POINTER(++out->dictionary_sizes[column]));
}

bool column_put_key(struct column_writer *out, enum column column, uint64_t key) {
  const size_t known = look_up(out, column, GSIZE_TO_POINTER(key));
  buffer_uleb(out->columns[column], known ? FIRST_KEY + known - 1 : NEW_KEY);
  if (!known)
    define(out, column, GSIZE_TO_POINTER(key));
  return !known;
}

bool column_get_key(struct column_reader *in, enum column column, uint64_t *key) {
  const GArray *dictionary = in->dictionaries[column];
  const uint32_t reference =
      cursor_index(&in->columns[column], FIRST_KEY + (dictionary ? dictionary->len : 0));
  if (!dictionary || reference == NEW_KEY)
    return false;
  *key = g_array_index(dictionary, uint64_t, reference - FIRST_KEY);
  return true;
}

void column_define_key(struct column_reader *in, enum column column, uint64_t key) {
  if (!in->dictionaries[column])
    in->dictionaries[column] = g_array_new(false, false, sizeof key);
  g_array_append_val(in->dictionaries[column], key);
}

void column_put_new_name(struct column_writer *out, const char *name) {
  buffer_string(out->columns[COLUMN_NAMES], name);
  define(out, COLUMN_NAMES, name);
}

uint32_t column_get_new_name(struct column_reader *in) {
  const struct name name = {.text = cursor_string(&in->columns[COLUMN_NAMES])};
  g_array_append_val(in->names, name);
  return in->names->len - 1;
}

const char *column_name(struct column_reader *in, uint32_t number) {
  struct name *name = &g_array_index(in->names, struct name, number);
  if (!in->pool)
    return name->text;
  if (!name->interned)
    name->interned = g_string_chunk_insert_const(in->pool, name->text);
  return name->interned;
}

void column_put_name(struct column_writer *out, const char *name) {
  const size_t known = look_up(out, COLUMN_NAMES, name);
  buffer_uleb(out->columns[COLUMN_NAME_REFERENCES], known  ? FIRST_NAME + known - 1
                                                    : name ? NEW_NAME
                                                           : NO_NAME);
  if (name && !known)
    column_put_new_name(out, name);
}

const char *column_get_name(struct column_reader *in) {
  const uint32_t reference =
      cursor_index(&in->columns[COLUMN_NAME_REFERENCES], FIRST_NAME + in->names->len);
  if (reference == NO_NAME)
    return NULL;
  return column_name(in, reference == NEW_NAME ? column_get_new_name(in) : reference - FIRST_NAME);
}

const char *column_get_required_name(struct column_reader *in) {
  const char *name = column_get_name(in);
  if (!name)
    cursor_fail(&in->columns[COLUMN_NAME_REFERENCES], "a name is missing");
  return name ? name : "";
}
