#include "profile/format/llvm/extbinary.h"

#include "profile/format/bytes/lines.h"
#include "profile/format/llvm/extbinary_sections.h"
#include "profile/format/llvm/notes.h"
#include "profile/model/guid.h"

struct reader {
  const char *origin;
  struct builder *builder;
  struct notes_reader *notes;
  GPtrArray *labels;   /* The name table. */
  GPtrArray *contexts; /* The table of contexts. */
  GPtrArray *records;  /* Inlinees too, in the order of the file.  Kept only for our notes. */
  bool has_vtables;
  uint64_t max_contexts;
  uint64_t expansion_left; /* In bytes, for all sections together. */
};

bool extbinary_recognize(const void *data, size_t size) {
  struct cursor in = cursor_over(data, size);
  const uint64_t magic = cursor_uleb(&in);
  return magic == EXTBINARY_MAGIC || magic == RAW_BINARY_MAGIC;
}

static void *read_member(struct cursor *in, const GPtrArray *table) {
  const uint32_t index = cursor_index(in, table->len);
  return cursor_ok(in) ? table->pdata[index] : NULL;
}

static struct location read_location(struct cursor *in) {
  const uint32_t offset = cursor_uleb32(in);
  return (struct location){offset, cursor_uleb32(in)};
}

static void skip_summary(struct cursor *in) {
  for (int i = 0; i < 5; i++)
    cursor_uleb(in);
  for (uint64_t numbers = UINT64_C(3) * cursor_count(in, 3); numbers; numbers--)
    cursor_uleb(in);
}

static void read_summary(struct reader *reader, struct cursor *in, uint32_t flags) {
  struct profile *profile = reader->builder->profile;
  skip_summary(in);
  if (reader->contexts->len || reader->builder->checksums->len ||
      (reader->notes->has_begun && !(flags & SUMMARY_CS) != (profile->layout != LAYOUT_CS)))
    cursor_fail(in, "the summary is at odds with the other sections");
  if (flags & SUMMARY_CS)
    profile->layout = LAYOUT_CS;
  profile->flags |= (flags & SUMMARY_PARTIAL ? PROFILE_PARTIAL : 0) |
                    (flags & SUMMARY_FLOW_SENSITIVE ? PROFILE_FLOW_SENSITIVE : 0);
  reader->has_vtables = flags & SUMMARY_HAS_VTABLES;
}

static void read_names(const struct reader *reader, struct cursor *in, uint32_t flags) {
  struct profile *profile = reader->builder->profile;
  for (uint32_t count = cursor_count(in, 1); count && cursor_ok(in); count--) {
    const char *name =
        flags & NAMES_MD5
            ? guid_name(profile, flags & NAMES_FIXED_LENGTH ? cursor_u64(in) : cursor_uleb(in))
            : cursor_string(in);
    g_ptr_array_add(reader->labels, builder_label(reader->builder, name, strlen(name)));
  }
  if (flags & NAMES_MD5 && flags & NAMES_HAVE_UNIQ && profile->source == SOURCE_FOREIGN)
    profile->flags |= PROFILE_HASHED_UNIQ_NAMES;
}

/* The context of the label that comes next, as builder_context gives it. */
static struct context *read_frame(const struct reader *reader, struct cursor *in,
                                  struct context *parent, struct location callsite,
                                  uint32_t depth) {
  struct context *context = builder_context(reader->builder, in, parent, callsite,
                                            read_member(in, reader->labels), depth);
  if (reader->builder->context_count <= reader->max_contexts)
    return context;
  cursor_fail(in, "the contexts are past the limit of 4 for each byte of the file");
  return NULL;
}

static void read_contexts(const struct reader *reader, struct cursor *in) {
  for (uint32_t count = cursor_count(in, 4); count && cursor_ok(in); count--) {
    const uint32_t frames = cursor_count(in, 3);
    struct context *context = NULL;
    struct location callsite = {0, 0};
    if (!frames || reader->builder->profile->layout != LAYOUT_CS)
      cursor_fail(in, frames ? "the profile is not context-sensitive" : "a context has no frames");
    for (uint32_t depth = 0; depth < frames && cursor_ok(in); depth++) {
      context = read_frame(reader, in, context, callsite, depth);
      callsite = read_location(in);
    }
    g_ptr_array_add(reader->contexts, context);
  }
}

/* These two return NULL on failure. */
static struct context *read_key(const struct reader *reader, struct cursor *in) {
  if (reader->builder->profile->layout == LAYOUT_CS)
    return read_member(in, reader->contexts);
  return read_frame(reader, in, NULL, probe_location(0), 0);
}

static struct context *read_inlinee(const struct reader *reader, struct cursor *in,
                                    struct context *parent, uint32_t depth) {
  struct profile *profile = reader->builder->profile;
  if (profile->layout == LAYOUT_CS)
    cursor_fail(in, "a context has inlinees");
  else
    profile->layout = LAYOUT_NESTED;
  const struct location callsite = read_location(in);
  return read_frame(reader, in, parent, callsite, depth);
}

static void read_counts(const struct reader *reader, struct cursor *in, struct context *record) {
  for (uint32_t lines = cursor_count(in, 4); lines && cursor_ok(in); lines--) {
    const struct location location = read_location(in);
    builder_add_count(in, record, location, cursor_uleb(in));
    for (uint32_t targets = cursor_count(in, 2); targets && cursor_ok(in); targets--) {
      const struct label *callee = read_member(in, reader->labels);
      if (callee)
        builder_add_target(record, location, callee, cursor_uleb(in));
    }
  }
}

static void skip_vtables(struct cursor *in) {
  for (uint32_t sites = cursor_count(in, 3); sites && cursor_ok(in); sites--) {
    read_location(in);
    for (uint64_t numbers = UINT64_C(2) * cursor_count(in, 2); numbers; numbers--)
      cursor_uleb(in);
  }
}

static void read_body(const struct reader *reader, struct cursor *in, struct context *record,
                      uint64_t head, uint32_t depth) {
  if (!record)
    return;
  builder_add_record(reader->builder, record, cursor_uleb(in), head);
  if (reader->notes->has_begun)
    g_ptr_array_add(reader->records, record);
  read_counts(reader, in, record);
  for (uint32_t count = cursor_count(in, 6); count && cursor_ok(in); count--)
    read_body(reader, in, read_inlinee(reader, in, record, depth + 1), 0, depth + 1);
  if (reader->has_vtables)
    skip_vtables(in);
}

static void read_records(const struct reader *reader, struct cursor *in) {
  while (cursor_remaining(in)) {
    const uint64_t head = cursor_uleb(in);
    read_body(reader, in, read_key(reader, in), head, 0);
  }
}

static void read_record_metadata(const struct reader *reader, struct cursor *in, uint32_t flags,
                                 struct context *record, uint32_t depth) {
  if (!record || !record->has_record) {
    cursor_fail(in, "there is metadata for a record that does not exist");
    return;
  }
  if (flags & METADATA_CHECKSUMS)
    builder_set_checksum(reader->builder, record, cursor_uleb(in));
  if (flags & METADATA_ATTRIBUTES)
    record->attributes |= cursor_uleb32(in);
  if (reader->builder->profile->layout != LAYOUT_CS)
    for (uint32_t count = cursor_count(in, 4); count && cursor_ok(in); count--)
      read_record_metadata(reader, in, flags, read_inlinee(reader, in, record, depth + 1),
                           depth + 1);
}

static void read_metadata(const struct reader *reader, struct cursor *in, uint32_t flags) {
  while (flags && cursor_remaining(in))
    read_record_metadata(reader, in, flags, read_key(reader, in), 0);
}

static void read_symbol_list(struct profile *profile, struct cursor *in) {
  while (cursor_remaining(in))
    g_hash_table_add(profile->symbol_list, (void *)profile_intern(profile, cursor_string(in)));
}

static bool check_section(const struct reader *reader, const struct section *section,
                          bool is_expanded, GError **error) {
  return cursor_check(&section->content, reader->origin,
                      is_expanded ? "a compressed section" : NULL, error);
}

static bool read_section(struct reader *reader, struct section *section, GError **error) {
  struct cursor *in = &section->content;
  if (!cursor_remaining(in) || section->type == SECTION_OFFSETS || section->type > SECTION_RECORDS)
    return true;
  g_autofree void *plain = section_expand(section, &reader->expansion_left);
  switch (section->type) {
  case SECTION_SUMMARY:
    read_summary(reader, in, section->flags);
    break;
  case SECTION_NAMES:
    read_names(reader, in, section->flags);
    break;
  case SECTION_CONTEXTS:
    read_contexts(reader, in);
    break;
  case SECTION_RECORDS:
    read_records(reader, in);
    break;
  case SECTION_SYMBOL_LIST:
    read_symbol_list(reader->builder->profile, in);
    break;
  case SECTION_METADATA:
    read_metadata(reader, in, section->flags);
    break;
  default:
    break;
  }
  return check_section(reader, section, plain && in->start == plain, error);
}

/* Read the notes that come before the first about a record; LINES stays at that one. */
static void read_description(const struct reader *reader, struct lines *lines) {
  struct lines before = *lines;
  for (; lines_next(lines); before = *lines) {
    if (scan_literal(&lines->line, RECORD_NOTE)) {
      *lines = before;
      break;
    }
    notes_read(reader->notes, &lines->line, NULL);
  }
  notes_end_description(reader->notes, &lines->line);
}

static void read_record_notes(const struct reader *reader, struct lines *lines) {
  struct context *record = NULL;
  while (lines_next(lines)) {
    if (!scan_literal(&lines->line, RECORD_NOTE)) {
      notes_read(reader->notes, &lines->line, record);
      continue;
    }
    const uint64_t number = scan_number(&lines->line, UINT32_MAX, "expected a number");
    if (number < reader->records->len)
      record = reader->records->pdata[number];
    else
      cursor_fail(&lines->line, "there is no such record");
  }
}

static bool read_sections(struct reader *reader, GArray *sections, GError **error) {
  struct section notes = {.content = cursor_over(NULL, 0)};
  FOR_EACH_ELEMENT (const struct section, section, sections)
    if (section->type == SECTION_NOTES)
      notes = *section;
  g_autofree void *plain G_GNUC_UNUSED = section_expand(&notes, &reader->expansion_left);
  if (!check_section(reader, &notes, false, error))
    return false;
  g_autofree char *origin = g_strconcat(reader->origin, ": csspgo's section", NULL);
  struct lines lines = lines_over(notes.content.at, cursor_remaining(&notes.content));
  read_description(reader, &lines);
  if (!lines_check(&lines, origin, error))
    return false;
  FOR_EACH_ELEMENT (struct section, section, sections)
    if (!read_section(reader, section, error))
      return false;
  read_record_notes(reader, &lines);
  return lines_check(&lines, origin, error);
}

struct profile *extbinary_decode(const void *data, size_t size, const char *origin,
                                 GStringChunk *names, GError **error) {
  g_auto(builder_t) builder = builder_new(names);
  g_auto(notes_reader_t) notes = notes_reader_new(&builder);
  g_autoptr(GPtrArray) labels = g_ptr_array_new();
  g_autoptr(GPtrArray) contexts = g_ptr_array_new();
  g_autoptr(GPtrArray) records = g_ptr_array_new();
  g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
  struct reader reader = {.origin = origin,
                          .builder = &builder,
                          .notes = &notes,
                          .labels = labels,
                          .contexts = contexts,
                          .records = records,
                          .max_contexts =
                              MAX(ALWAYS_CONTEXTS, count_multiply(size, CONTEXTS_PER_BYTE)),
                          .expansion_left = most_expansion(size)};

  struct cursor in = cursor_over(data, size);
  const uint64_t magic = cursor_uleb(&in);
  if (cursor_uleb(&in) != EXTBINARY_VERSION)
    cursor_fail(&in, "only version 103 of LLVM's binary formats is known");
  if (magic == RAW_BINARY_MAGIC) {
    skip_summary(&in);
    read_names(&reader, &in, 0);
    read_records(&reader, &in);
  } else {
    read_section_table(&in, sections);
  }
  if (!cursor_check(&in, origin, NULL, error) || !read_sections(&reader, sections, error))
    return NULL;
  return notes_finish(&notes, origin, error);
}
