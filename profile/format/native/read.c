/* Reads the selected entries of a native file: first the units, which select their functions. */
#include "profile/format/native/native.h"

#include "profile/format/native/forest.h"
#include "profile/format/native/index.h"
#include "profile/format/native/record.h"
#include "profile/format/native/shape_codec.h"
#include "profile/model/gather.h"

#include <string.h>

struct membership {
  struct unit *unit;
  uint32_t entry; /* Of a shared function. */
};

struct reader {
  struct native_input file;
  struct profile *profile;
  uint8_t *selected;              /* For each entry. */
  struct loaded_function *loaded; /* Likewise. */
  struct unit **units;
  GArray *memberships, *nodes;
  struct context *scratch;
  struct gatherer orphans;
  uint32_t contexts_left;
};

struct open_chunk {
  const struct chunk *chunk;
  GBytes *bytes;
  struct column_reader in; /* Its first names are those of the entries. */
};

static void close_chunk(void *data) {
  struct open_chunk *open = data;
  if (!open)
    return;
  column_reader_clear(&open->in);
  g_bytes_unref(open->bytes);
  g_free(open);
}

static struct open_chunk *open_chunk(struct reader *reader, const struct chunk *chunk,
                                     GError **error) {
  GBytes *bytes = native_input_chunk(&reader->file, chunk, error);
  if (!bytes)
    return NULL;
  struct open_chunk *open = g_new(struct open_chunk, 1);
  struct cursor columns = cursor_over_bytes(bytes);
  open->chunk = chunk;
  open->bytes = bytes;
  column_reader_init_version(&open->in, &columns, reader->file.version);
  for (uint32_t i = 0; i < chunk->entry_count; i++)
    column_get_new_name(&open->in);
  return open;
}

static bool check_chunk(const struct reader *reader, const struct open_chunk *open,
                        GError **error) {
  const struct cursor *failure = column_failure(&open->in);
  g_autofree char *part =
      failure ? g_strdup_printf("the chunk at %" G_GUINT64_FORMAT, open->chunk->offset) : NULL;
  return !failure || cursor_check(failure, reader->file.source.origin, part, error);
}

/* Names are interned only for an entry that is kept. */
static const char *begin_entry(const struct reader *reader, struct open_chunk *open,
                               uint32_t entry) {
  open->in.pool = reader->selected[entry] ? reader->profile->names : NULL;
  return column_name(&open->in, entry - open->chunk->first_entry);
}

static void get_shared_functions(struct reader *reader, struct cursor *in, struct unit *unit,
                                 bool select) {
  const struct native_head *head = &reader->file.head;
  const uint32_t first_shared = native_unit_entry(head, head->unit_entries->len - 1);
  uint32_t entry = 0;
  for (uint32_t count = cursor_count(in, 1); count; count--, entry++) {
    entry += cursor_index(in, head->entry_count - entry);
    if (entry < first_shared)
      cursor_fail(in, "a unit shares what is not a shared function");
    if (!cursor_ok(in))
      return;
    if (unit)
      g_array_append_vals(reader->memberships, &(struct membership){unit, entry}, 1);
    if (select)
      reader->selected[entry] = SELECT_ENTRY;
  }
}

static void get_unit(struct reader *reader, struct open_chunk *open, uint32_t number) {
  struct column_reader *in = &open->in;
  const uint32_t entry = native_unit_entry(&reader->file.head, number);
  const char *name = begin_entry(reader, open, entry);
  g_autoptr(GPtrArray) symbols = g_ptr_array_new();
  for (uint32_t count = cursor_uleb32(&in->columns[COLUMN_ENTRIES]); count && !column_failure(in);
       count--)
    g_ptr_array_add(symbols, (void *)column_get_required_name(in));
  if (reader->selected[entry])
    reader->units[number] =
        profile_unit(reader->profile, name, (const char *const *)symbols->pdata, symbols->len);
  const bool with_functions = reader->selected[entry] == SELECT_WITH_FUNCTIONS;
  get_shared_functions(reader, &in->columns[COLUMN_ENTRIES], reader->units[number], with_functions);
  if (with_functions)
    memset(reader->selected + entry + 1, SELECT_ENTRY,
           native_unit_entry(&reader->file.head, number + 1) - entry - 1);
}

static bool is_unit(const struct reader *reader, uint32_t entry, uint32_t unit) {
  return unit != NO_INDEX && native_unit_entry(&reader->file.head, unit) == entry;
}

static void get_units(struct reader *reader, struct open_chunk *open) {
  const uint32_t end = open->chunk->first_entry + open->chunk->entry_count;
  for (uint32_t entry = open->chunk->first_entry; entry < end && !column_failure(&open->in);) {
    const uint32_t unit = native_unit_of(&reader->file.head, entry);
    if (unit == NO_INDEX)
      return;
    if (is_unit(reader, entry, unit))
      get_unit(reader, open, unit);
    entry = native_unit_entry(&reader->file.head, unit + 1);
  }
}

/* CALLER is one more than the parent's entry, or 0 at a root. */
static void keep_context(struct reader *reader, struct column_reader *in, struct function *function,
                         uint32_t caller, uint32_t ordinal) {
  struct forest_node node = {function, NULL, NO_INDEX, ordinal};
  if (!caller) {
    node.context = function_root(function);
  } else if (reader->selected[caller - 1]) {
    node.context = context_new(function);
    node.parent_entry = caller - 1;
  }
  record_get(in, function->shape, node.context ? node.context : reader->scratch);
  if (!node.context && reader->scratch->has_record && !column_failure(in))
    gather_record(&reader->orphans, function_root(function), reader->scratch);
  g_array_append_val(reader->nodes, node);
}

/* Skips them if FUNCTION is NULL. */
static void get_contexts(struct reader *reader, struct column_reader *in, struct function *function,
                         const struct shape *shape) {
  struct cursor *parents = &in->columns[COLUMN_PARENTS];
  const uint32_t count = cursor_index(&in->columns[COLUMN_ENTRIES], reader->contexts_left + 1);
  reader->contexts_left -= count;
  uint32_t caller = 0, ordinal = 0;
  for (uint32_t i = 0; i < count && !column_failure(in); i++) {
    const uint32_t distance = cursor_index(parents, reader->file.head.entry_count + 1 - caller);
    caller += distance;
    if (caller)
      ordinal = (distance ? 0 : ordinal) + (uint32_t)cursor_sleb(parents);
    if (!caller && i > 0)
      cursor_fail(parents, "a function has two roots");
    else if (caller && reader->profile->layout == LAYOUT_FLAT)
      cursor_fail(parents, "a flat profile has a context");
    else if (function)
      keep_context(reader, in, function, caller, ordinal);
    else
      record_get(in, shape, reader->scratch);
  }
}

static struct function *new_function(struct reader *reader, struct cursor *in, const char *name,
                                     uint32_t unit, uint64_t checksum) {
  const unsigned known = g_hash_table_size(reader->profile->functions);
  struct function *function = profile_function(
      reader->profile, name, unit == NO_INDEX ? NULL : reader->units[unit], checksum);
  if (g_hash_table_size(reader->profile->functions) > known)
    return function;
  cursor_fail(in, "a function is stored twice");
  return NULL;
}

static void get_function(struct reader *reader, struct open_chunk *open, uint32_t entry,
                         uint32_t unit) {
  struct column_reader *in = &open->in;
  const char *name = begin_entry(reader, open, entry);
  const unsigned flags = cursor_index(&in->columns[COLUMN_ENTRIES], 2 * FUNCTION_HAS_CHECKSUM);
  const uint64_t checksum =
      flags & FUNCTION_HAS_CHECKSUM ? cursor_u64(&in->columns[COLUMN_HASHES]) : 0;
  struct shape *shape = flags & FUNCTION_HAS_SHAPE ? shape_get(in) : NULL;
  struct function *function =
      reader->selected[entry]
          ? new_function(reader, &in->columns[COLUMN_ENTRIES], name, unit, checksum)
          : NULL;
  if (!function) {
    get_contexts(reader, in, NULL, shape);
    shape_free(shape);
    return;
  }
  function->is_static = flags & FUNCTION_IS_STATIC;
  function->shape = shape;
  const uint32_t first = reader->nodes->len;
  get_contexts(reader, in, function, shape);
  reader->loaded[entry] = (struct loaded_function){function, first, reader->nodes->len - first};
}

/* One past the last selected entry of CHUNK, or its first entry if there is none. */
static uint32_t selection_end(const struct reader *reader, const struct chunk *chunk) {
  uint32_t end = chunk->first_entry + chunk->entry_count;
  while (end > chunk->first_entry && !reader->selected[end - 1])
    end--;
  return end;
}

static void get_functions(struct reader *reader, struct open_chunk *open) {
  const uint32_t end = selection_end(reader, open->chunk);
  for (uint32_t entry = open->chunk->first_entry; entry < end && !column_failure(&open->in);
       entry++) {
    const uint32_t unit = native_unit_of(&reader->file.head, entry);
    if (!is_unit(reader, entry, unit))
      get_function(reader, open, entry, unit);
  }
}

/* Whether a context is an orphan is known only once every unit has selected its functions, so the
   chunks with units stay open until then. */
static bool get_entries(struct reader *reader, GError **error) {
  const GArray *chunks = reader->file.head.chunks;
  g_autoptr(GPtrArray) opened = g_ptr_array_new_with_free_func(close_chunk);
  g_ptr_array_set_size(opened, (int)chunks->len);
  for (int with_functions = 0; with_functions <= 1; with_functions++)
    for (uint32_t i = 0; i < chunks->len; i++) {
      const struct chunk *chunk = &g_array_index(chunks, struct chunk, i);
      if (selection_end(reader, chunk) == chunk->first_entry)
        continue;
      if (!with_functions && native_unit_of(&reader->file.head, chunk->first_entry) == NO_INDEX)
        break;
      if (!opened->pdata[i] && !(opened->pdata[i] = open_chunk(reader, chunk, error)))
        return false;
      (with_functions ? get_functions : get_units)(reader, opened->pdata[i]);
      if (!check_chunk(reader, opened->pdata[i], error))
        return false;
      if (with_functions)
        close_chunk(g_steal_pointer(&opened->pdata[i]));
    }
  return true;
}

static GHashTable *function_names(const struct profile *profile) {
  GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_KEY (struct function, function, profile->functions)
    g_hash_table_add(names, (void *)function->name);
  return names;
}

static bool get_symbol_list(struct reader *reader, const struct profile *today, GError **error) {
  const GArray *chunks = reader->file.head.chunks;
  if (!chunks->len || g_array_index(chunks, struct chunk, chunks->len - 1).entry_count)
    return true;
  struct open_chunk *open =
      open_chunk(reader, &g_array_index(chunks, struct chunk, chunks->len - 1), error);
  if (!open)
    return false;
  g_autoptr(GHashTable) wanted = today ? function_names(today) : NULL;
  for (struct cursor *in = &open->in.columns[COLUMN_NAMES]; cursor_remaining(in);) {
    const char *symbol = cursor_string(in);
    if (!wanted || g_hash_table_contains(wanted, symbol))
      g_hash_table_add(reader->profile->symbol_list,
                       (void *)profile_intern(reader->profile, symbol));
  }
  const bool is_read = check_chunk(reader, open, error);
  close_chunk(open);
  return is_read;
}

static bool select_entries(struct reader *reader, struct index_search *search, GError **error) {
  const struct native_head *head = &reader->file.head;
  if (!search->today || !head->index_size) {
    memset(reader->selected, SELECT_ENTRY, head->entry_count);
    return true;
  }
  g_autoptr(GBytes) bytes = native_input_index(&reader->file, error);
  if (!bytes)
    return false;
  struct cursor index = cursor_over_bytes(bytes);
  search->head = head;
  search->has_foreign_names = reader->profile->source == SOURCE_FOREIGN;
  g_autoptr(GArray) hits = index_search_bytes(search, &index);
  FOR_EACH_ELEMENT (const struct index_hit, hit, hits)
    reader->selected[hit->entry] = MAX(reader->selected[hit->entry], hit->selection);
  return cursor_check(&index, reader->file.source.origin, "the index", error);
}

static bool get_profile(struct reader *reader, struct index_search *search, GError **error) {
  const bool is_read = select_entries(reader, search, error) && get_entries(reader, error) &&
                       get_symbol_list(reader, search->today, error);
  gather_finish(&reader->orphans);
  if (!is_read) {
    forest_discard(reader->nodes);
    return false;
  }
  FOR_EACH_ELEMENT (const struct membership, member, reader->memberships)
    if (reader->loaded[member->entry].function)
      g_hash_table_add(member->unit->functions, reader->loaded[member->entry].function);
  const char *problem = forest_link(reader->nodes, reader->loaded);
  return !problem || fail(error, "%s: %s", reader->file.source.origin, problem);
}

static void prepare(struct reader *reader) {
  const struct native_head *head = &reader->file.head;
  reader->selected = g_new0(uint8_t, head->entry_count + 1);
  reader->loaded = g_new0(struct loaded_function, head->entry_count);
  reader->units = g_new0(struct unit *, head->unit_entries->len);
  reader->memberships = g_array_new(false, false, sizeof(struct membership));
  reader->nodes = g_array_new(false, false, sizeof(struct forest_node));
  reader->scratch = context_new(NULL);
  reader->contexts_left = head->context_count;
}

static void release(struct reader *reader) {
  g_free(reader->selected);
  g_free(reader->loaded);
  g_free(reader->units);
  g_array_unref(reader->memberships);
  g_array_unref(reader->nodes);
  context_free(reader->scratch);
}

/* All of SOURCE if SEARCH is for no unit. */
static bool read_file(struct native_source source, GStringChunk *names, struct index_search *search,
                      struct profile_extract *extract, GError **error) {
  g_autoptr(profile_t) profile = profile_new(names);
  struct reader reader = {.file.source = source, .profile = profile};
  bool is_read = native_input_open(&reader.file, profile, error);
  if (is_read) {
    prepare(&reader);
    is_read = get_profile(&reader, search, error);
    release(&reader);
  }
  if (is_read)
    *extract = (struct profile_extract){.profile = g_steal_pointer(&profile),
                                        .is_whole = !reader.file.head.index_size,
                                        .summary = reader.file.head.summary,
                                        .file_hash = reader.file.file_hash,
                                        .all_units = g_array_ref(reader.file.head.unit_labels)};
  native_input_clear(&reader.file);
  return is_read;
}

struct profile *native_decode(const void *data, size_t size, const char *origin,
                              GStringChunk *names, GError **error) {
  struct profile_extract whole = {0};
  read_file((struct native_source){.origin = origin, .data = data, .size = size}, names,
            &(struct index_search){0}, &whole, error);
  struct profile *profile = g_steal_pointer(&whole.profile);
  profile_extract_clear(&whole);
  return profile;
}

GBytes *native_attachment(const void *data, size_t size, const char *origin, GStringChunk *names,
                          GError **error) {
  g_autoptr(profile_t) kind = profile_new(names);
  struct native_input file = {.source = {.origin = origin, .data = data, .size = size}};
  GBytes *attachment = native_input_open(&file, kind, error)
                           ? g_string_free_to_bytes(g_steal_pointer(&file.head.attachment))
                           : NULL;
  native_input_clear(&file);
  return attachment;
}

bool native_extract(struct native_source source, const struct profile *today,
                    struct profile_extract *extract, GError **error) {
  struct index_search search = {.today = today};
  if (!read_file(source, today->names, &search, extract, error))
    return false;
  if (!index_search_widen(&search, extract->profile))
    return true;
  profile_extract_clear(extract);
  return read_file(source, today->names, &search, extract, error);
}
