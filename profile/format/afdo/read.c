#include "profile/format/afdo/afdo.h"

#include "profile/format/afdo/constants.h"
#include "profile/format/llvm/builder.h"
#include "profile/model/foreign_names.h"

#include <string.h>

/* The least bytes that one item takes. */
enum { CUTOFF_SIZE = 20, INSTANCE_SIZE = 16, LINE_SIZE = 16, TARGET_SIZE = 20 };

struct name {
  const char *text; /* In the file. */
  const char *file; /* NULL if unknown. */
  struct label *label;
  bool is_wanted;
};

struct reader {
  struct cursor in;
  uint32_t version;
  struct builder *builder;
  GArray *names;
  bool has_inlinees;

  /* These are for skimming, which builds nothing. */
  const struct foreign_names *today;
  struct summary_builder *tally;
  bool saw_wanted;
};

bool afdo_recognize(const void *data, size_t size) {
  struct cursor in = cursor_over(data, size);
  if (cursor_u32(&in) != AFDO_MAGIC)
    return false;
  const uint32_t version = cursor_u32(&in);
  const bool is_number = cursor_ok(&in) && version <= UINT8_MAX; /* A .gcda file's is letters. */
  cursor_u32(&in);
  return is_number || cursor_u32(&in) == AFDO_TAG_NAMES;
}

/* Blame the word that was just read. */
static void reject_word(struct cursor *in, const char *problem) {
  if (!cursor_ok(in))
    return;
  in->at -= AFDO_WORD;
  cursor_fail(in, problem);
}

static void expect_word(struct cursor *in, uint32_t word, const char *problem) {
  if (cursor_u32(in) != word)
    reject_word(in, problem);
}

/* Writers disagree on the unit of a section's length, and no reader uses it. */
static void open_section(struct cursor *in, uint32_t tag, const char *problem) {
  expect_word(in, tag, problem);
  cursor_u32(in);
}

static uint32_t read_item_count(struct cursor *in, size_t item_size) {
  const uint32_t count = cursor_u32(in);
  if (count > cursor_remaining(in) / item_size)
    reject_word(in, "the file is truncated or damaged: it has no room for this many items");
  return cursor_ok(in) ? count : 0;
}

static uint64_t read_count(struct cursor *in) {
  const uint64_t count = cursor_u64(in);
  if (count > INT64_MAX)
    reject_word(in, "a count is negative");
  return count;
}

static struct location read_location(struct cursor *in) {
  const uint32_t word = cursor_u32(in);
  return (struct location){word >> AFDO_DISCRIMINATOR_BITS, word & AFDO_LOCATION_MAX};
}

/* UNIT is what its length counts: bytes or words. */
static const char *read_string(struct cursor *in, size_t unit) {
  const uint64_t size = (uint64_t)cursor_u32(in) * unit;
  const char *text = cursor_bytes(in, size);
  if (text && size && text[size - 1])
    cursor_fail(in, "a name does not end in NUL");
  return cursor_ok(in) && size ? text : "";
}

/* The summary is derived from the counts anew. */
static void skip_summary(struct cursor *in) {
  enum { TOTALS = 5 };
  expect_word(in, AFDO_TAG_SUMMARY, "expected the summary that version 3 opens with");
  cursor_bytes(in, TOTALS * sizeof(uint64_t));
  cursor_bytes(in, count_multiply(cursor_u64(in), CUTOFF_SIZE));
}

static void read_names(struct reader *reader, size_t unit) {
  struct cursor *in = &reader->in;
  const bool has_files = reader->version == AFDO_VERSION_3;
  g_autoptr(GPtrArray) files = g_ptr_array_new();
  for (uint32_t left = has_files ? read_item_count(in, AFDO_WORD) : 0; left; left--)
    g_ptr_array_add(files, (void *)read_string(in, unit));
  g_array_set_size(reader->names, 0);
  for (uint32_t left = read_item_count(in, AFDO_WORD); left && cursor_ok(in); left--) {
    struct name name = {.text = read_string(in, unit)};
    const uint32_t file = has_files ? cursor_u32(in) : AFDO_NO_FILE;
    name.file = file < files->len ? files->pdata[file] : NULL;
    g_array_append_val(reader->names, name);
  }
  open_section(in, AFDO_TAG_FUNCTIONS, "expected the functions after the names");
}

/* create_gcov 0.19 pads its strings whatever version it is told to write. */
static void read_names_of_version_2(struct reader *reader) {
  const struct cursor start = reader->in;
  read_names(reader, 1);
  if (cursor_ok(&reader->in))
    return;
  const struct cursor failed = reader->in;
  reader->in = start;
  read_names(reader, AFDO_WORD);
  if (!cursor_ok(&reader->in))
    reader->in = failed;
}

/* Statics of one name from several files are told apart as Clang does it. */
static void label_names(struct reader *reader) {
  const struct profile *profile = reader->builder->profile;
  g_autoptr(GHashTable) file_of = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) ambiguous = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_ELEMENT (const struct name, name, reader->names) {
    const char *other = name->file ? g_hash_table_lookup(file_of, name->text) : NULL;
    if (other && strcmp(other, name->file) != 0)
      g_hash_table_add(ambiguous, (void *)name->text);
    else if (name->file)
      g_hash_table_insert(file_of, (void *)name->text, (void *)name->file);
  }
  FOR_EACH_ELEMENT (struct name, name, reader->names) {
    g_autofree char *unique = NULL;
    if (name->file && g_hash_table_contains(ambiguous, name->text)) {
      g_autofree char *base = g_path_get_basename(name->file);
      unique = g_strconcat(name->text, ".__uniq.", clang_unique_number(profile, base), NULL);
    }
    const char *text = unique ? unique : name->text;
    name->label = builder_label(reader->builder, text, strlen(text));
    name->is_wanted = reader->today && foreign_name_matters(reader->today, name->label->text);
  }
}

/* NULL on failure. */
static const struct name *name_at(struct reader *reader, uint64_t index) {
  if (index >= reader->names->len)
    reject_word(&reader->in, "no name has this index");
  return cursor_ok(&reader->in) ? &g_array_index(reader->names, struct name, index) : NULL;
}

/* Returns the line's count.  RECORD is NULL when skimming. */
static uint64_t read_line(struct reader *reader, struct context *record) {
  struct cursor *in = &reader->in;
  const struct location location = read_location(in);
  const uint32_t targets = read_item_count(in, TARGET_SIZE);
  const uint64_t count = read_count(in);
  if (record)
    builder_add_count(in, record, location, count);
  else
    summary_add_count(reader->tally, count);
  for (uint32_t i = 0; i < targets && cursor_ok(in); i++) {
    cursor_u32(in); /* GCC takes any kind of value for a call target. */
    const struct name *callee = name_at(reader, cursor_u64(in));
    const uint64_t calls = read_count(in);
    if (record && callee)
      builder_add_target(record, location, callee->label, calls);
  }
  return count;
}

struct instance_place {
  struct context *parent;
  struct location callsite;
  uint32_t depth;
  uint64_t head;
};

/* Returns the instance's total, which the file does not store. */
static uint64_t read_instance(struct reader *reader, struct instance_place place, bool builds) {
  struct cursor *in = &reader->in;
  const struct name *name = name_at(reader, cursor_u32(in));
  const uint32_t lines = read_item_count(in, LINE_SIZE);
  const uint32_t inlinees = read_item_count(in, INSTANCE_SIZE);
  if (place.depth >= MAX_CONTEXT_DEPTH)
    cursor_fail(in, "this inlinee is deeper than the limit of 2000 frames");
  if (!name || !cursor_ok(in))
    return 0;
  struct context *record = builds ? builder_context(reader->builder, in, place.parent,
                                                    place.callsite, name->label, place.depth)
                                  : NULL;
  reader->saw_wanted |= name->is_wanted;
  reader->has_inlinees |= inlinees > 0;
  uint64_t total = 0;
  for (uint32_t i = 0; i < lines && cursor_ok(in); i++)
    total = count_add(total, read_line(reader, record));
  for (uint32_t i = 0; i < inlinees && cursor_ok(in); i++) {
    const struct instance_place inner = {record, read_location(in), place.depth + 1, 0};
    total = count_add(total, read_instance(reader, inner, builds));
  }
  if (record)
    builder_add_record(reader->builder, record, total, place.head);
  return total;
}

static void read_function(struct reader *reader) {
  const struct instance_place root = {.head = read_count(&reader->in)};
  if (reader->version == AFDO_VERSION_3)
    cursor_u64(&reader->in); /* When it was first sampled. */
  if (reader->today) {
    const struct cursor start = reader->in;
    summary_add_function(reader->tally, root.head);
    reader->saw_wanted = false;
    read_instance(reader, root, false);
    if (!reader->saw_wanted || !cursor_ok(&reader->in))
      return;
    reader->in = start;
  }
  read_instance(reader, root, true);
}

/* GCC never reads the working sets, and writers give them various lengths or leave them out. */
static void read_end(struct cursor *in) {
  open_section(in, AFDO_TAG_MODULES, "expected the end of the functions");
  expect_word(in, 0, "the profile has the module groups of LIPO, which no GCC release reads");
  if (cursor_remaining(in))
    open_section(in, AFDO_TAG_WORKING_SETS, "more data follows the end of the profile");
  if (cursor_remaining(in) > (size_t)AFDO_WORKING_SETS * AFDO_WORKING_SET_WORDS * AFDO_WORD)
    cursor_fail(in, "more data follows the end of the profile");
}

static void read_file(struct reader *reader) {
  struct cursor *in = &reader->in;
  expect_word(in, AFDO_MAGIC, "not an AutoFDO profile");
  reader->version = cursor_u32(in);
  if (reader->version == AFDO_VERSION_OF_GCC_4_7)
    reader->version = AFDO_VERSION_1;
  if (reader->version < AFDO_VERSION_1 || reader->version > AFDO_VERSION_3)
    reject_word(in, "this version of AutoFDO's format is unknown; 1, 2 and 3 can be read");
  cursor_u32(in);
  if (reader->version == AFDO_VERSION_3)
    skip_summary(in);
  open_section(in, AFDO_TAG_NAMES, "expected the table of names");
  if (reader->version == AFDO_VERSION_2)
    read_names_of_version_2(reader);
  else
    read_names(reader, reader->version == AFDO_VERSION_1 ? AFDO_WORD : 1);
  label_names(reader);
  for (uint32_t left = read_item_count(in, INSTANCE_SIZE); left && cursor_ok(in); left--)
    read_function(reader);
  read_end(in);
}

static struct profile *decode(struct reader reader, const char *origin, GStringChunk *names,
                              GError **error) {
  g_auto(builder_t) builder = builder_new(names);
  g_autoptr(GArray) table = g_array_new(false, false, sizeof(struct name));
  reader.builder = &builder;
  reader.names = table;
  read_file(&reader);
  if (reader.has_inlinees)
    builder.profile->layout = LAYOUT_NESTED;
  return cursor_check(&reader.in, origin, NULL, error) ? builder_finish(&builder, origin, error)
                                                       : NULL;
}

struct profile *afdo_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                            GError **error) {
  g_autoptr(profile_t) profile =
      decode((struct reader){.in = cursor_over(data, size)}, origin, names, error);
  if (profile && !g_hash_table_size(profile->functions)) {
    fail(error,
         "%s: the AutoFDO profile has no functions; create_gcov writes such a file when the "
         "samples do not fit the binary, or when it cannot read the binary's DWARF",
         origin);
    return NULL;
  }
  return g_steal_pointer(&profile);
}

struct profile *afdo_decode_for_unit(const void *data, size_t size, const struct profile *today,
                                     struct summary *summary) {
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  struct foreign_names names = foreign_names_new(today, units->pdata[0], false);
  struct summary_builder tally = summary_builder_new();
  const struct reader reader = {.in = cursor_over(data, size), .today = &names, .tally = &tally};
  g_autoptr(profile_t) profile = decode(reader, "", today->names, NULL);
  *summary = summary_finish(&tally);
  summary_builder_clear(&tally);
  foreign_names_clear(&names);
  return summary->functions ? g_steal_pointer(&profile) : NULL;
}
