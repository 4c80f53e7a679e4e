#include "profile/format/llvm/text.h"

#include "profile/format/llvm/notes.h"
#include "profile/format/llvm/text_syntax.h"

struct reader {
  struct builder *builder;
  struct notes_reader *notes;
  struct cursor *line;
  GPtrArray *open; /* The record being read and the inlinees open in it, outermost first. */
  struct context *latest;
};

static const char expected_header[] = "expected a function's first line, NAME:TOTAL:HEAD";

static bool is_utf16(const void *data, size_t size) {
  return size >= 2 && (!memcmp(data, "\xFF\xFE", 2) || !memcmp(data, "\xFE\xFF", 2));
}

bool text_recognize(const void *data, size_t size) {
  return is_utf16(data, size) || (size && !memchr(data, '\0', MIN(size, 1024)));
}

/* Take what lies before END as a name.  NULL on failure. */
static struct label *read_label(const struct reader *reader, struct cursor *in,
                                const uint8_t *end) {
  const uint8_t *name = in->at;
  if (end <= name)
    cursor_fail(in, "expected a function's name");
  else if (memchr(name, '\0', end - name))
    cursor_fail(in, "a name holds a NUL byte");
  if (!cursor_ok(in))
    return NULL;
  in->at = end;
  return builder_label(reader->builder, name, end - name);
}

/* "[main:3 @ foo]", which ends at END. */
static struct context *read_frames(const struct reader *reader, const uint8_t *end) {
  struct cursor *in = reader->line;
  if (end - in->at < 2 || end[-1] != ']') {
    cursor_fail(in, "this context lacks its \"]\"");
    return NULL;
  }
  struct context *context = NULL;
  struct location callsite = {0, 0}, next_callsite;
  const uint8_t *separator;
  uint32_t depth = 0;
  in->at++;
  do {
    separator = text_find_separator(in->at, end - 1);
    struct cursor frame = cursor_take(in, (separator ? separator : end - 1) - in->at);
    struct label *label = read_label(reader, &frame, text_split_frame(&frame, &next_callsite));
    context = builder_context(reader->builder, &frame, context, callsite, label, depth++);
    callsite = next_callsite;
    if (!cursor_join(in, &frame))
      return NULL;
    in->at = separator ? separator + strlen(FRAME_SEPARATOR) : end;
  } while (separator);
  return context;
}

static void check_layout(const struct reader *reader, bool is_cs) {
  struct profile *profile = reader->builder->profile;
  if (!reader->latest && !reader->notes->has_begun && is_cs)
    profile->layout = LAYOUT_CS;
  if (is_cs != (profile->layout == LAYOUT_CS))
    cursor_fail(reader->line, "records with and without a [context] are mixed");
}

static void open_record(struct reader *reader, struct context *context, uint64_t total,
                        uint64_t head) {
  builder_add_record(reader->builder, context, total, head);
  g_ptr_array_add(reader->open, context);
  reader->latest = context;
}

static void read_header(struct reader *reader) {
  struct cursor *in = reader->line;
  notes_end_description(reader->notes, in);
  const uint8_t *name_end = text_last_colon(in, text_last_colon(in, in->end));
  if (!name_end) {
    cursor_fail(in, expected_header);
    return;
  }
  const bool is_cs = *in->at == '[';
  check_layout(reader, is_cs);
  struct context *context = is_cs ? read_frames(reader, name_end)
                                  : builder_context(reader->builder, in, NULL, probe_location(0),
                                                    read_label(reader, in, name_end), 0);
  scan_literal(in, ":");
  const uint64_t total = scan_number(in, UINT64_MAX, "expected the total count of NAME:TOTAL:HEAD");
  if (!scan_literal(in, ":"))
    cursor_fail(in, expected_header);
  const uint64_t head = scan_number(in, UINT64_MAX, "expected the head count of NAME:TOTAL:HEAD");
  g_ptr_array_set_size(reader->open, 0);
  if (scan_end(in, "unexpected text after the head count"))
    open_record(reader, context, total, head);
}

/* The first colon that is followed by a word of digits. */
static const uint8_t *find_count(const struct cursor *in) {
  const uint8_t *colon, *at = in->at;
  while ((colon = memchr(at, ':', in->end - at))) {
    for (at = colon + 1; at < in->end && g_ascii_isdigit(*at);)
      at++;
    if (at > colon + 1 && (at == in->end || *at == ' '))
      break;
  }
  return colon;
}

static void read_count(const struct reader *reader, struct context *record,
                       struct location location) {
  struct cursor *in = reader->line;
  builder_add_count(in, record, location, scan_number(in, UINT64_MAX, "expected a sample count"));
  while (scan_spaces(in)) {
    const uint8_t *colon = find_count(in);
    if (!colon)
      cursor_fail(in, "expected a call target, NAME:COUNT");
    const struct label *callee = colon ? read_label(reader, in, colon) : NULL;
    if (scan_literal(in, ":"))
      builder_add_target(record, location, callee, scan_number(in, UINT64_MAX, ""));
  }
  scan_end(in, "a sample count is a whole number in digits alone");
}

static void read_inlinee(struct reader *reader, struct context *parent, struct location callsite) {
  struct cursor *in = reader->line;
  struct profile *profile = reader->builder->profile;
  const uint8_t *colon = text_last_colon(in, in->end);
  if (!colon || profile->layout == LAYOUT_CS) {
    cursor_fail(in, colon ? "a [context] cannot have inlinees"
                          : "expected a sample count, or an inlinee's NAME:TOTAL");
    return;
  }
  profile->layout = LAYOUT_NESTED;
  struct context *inlinee = builder_context(reader->builder, in, parent, callsite,
                                            read_label(reader, in, colon), reader->open->len);
  scan_literal(in, ":");
  const uint64_t total = scan_number(in, UINT64_MAX, "expected the inlinee's total count");
  if (scan_end(in, "unexpected text after the inlinee's total count"))
    open_record(reader, inlinee, total, 0);
}

static void read_metadata(const struct reader *reader, struct context *record) {
  struct cursor *in = reader->line;
  if (scan_literal(in, "!CFGChecksum:")) {
    scan_spaces(in);
    builder_set_checksum(reader->builder, record,
                         scan_number(in, UINT64_MAX, "expected a checksum"));
  } else if (scan_literal(in, "!Attributes:")) {
    scan_spaces(in);
    record->attributes |= scan_number(in, UINT32_MAX, "expected the attributes as a number");
  } else if (!scan_literal(in, "!Flat")) {
    cursor_fail(in, "expected !CFGChecksum, !Attributes or !Flat");
  }
  scan_end(in, "unexpected text at the end of the line");
}

static void read_body_line(struct reader *reader, size_t depth) {
  struct cursor *in = reader->line;
  if (!reader->open->len) {
    cursor_fail(in, "an indented line comes before any function's NAME:TOTAL:HEAD");
    return;
  }
  if (depth < reader->open->len)
    g_ptr_array_set_size(reader->open, (int)depth);
  struct context *record = reader->open->pdata[reader->open->len - 1];
  if (*in->at == '!') {
    read_metadata(reader, record);
    return;
  }
  const struct location location = text_read_location(in);
  if (text_sees_count(*in))
    read_count(reader, record, location);
  else if (!scan_literal(in, "vtables "))
    read_inlinee(reader, record, location);
}

static void read_line(struct reader *reader) {
  struct cursor *in = reader->line;
  const size_t depth = scan_spaces(in);
  const bool is_comment = *in->at == '#';
  if ((is_comment || !depth) && memchr(in->at, '\r', cursor_remaining(in)))
    cursor_fail(in, "lines end in a carriage return alone; save the file with line feeds");
  else if (*in->at == '\t')
    cursor_fail(in, "lines are indented with spaces, not tabs");
  else if (is_comment)
    notes_read(reader->notes, in, reader->latest);
  else if (depth)
    read_body_line(reader, depth);
  else
    read_header(reader);
}

struct profile *text_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                            GError **error) {
  if (is_utf16(data, size)) {
    fail(error, "%s: the file is in UTF-16; save it as UTF-8", origin);
    return NULL;
  }
  g_auto(builder_t) builder = builder_new(names);
  g_auto(notes_reader_t) notes = notes_reader_new(&builder);
  g_autoptr(GPtrArray) open = g_ptr_array_new();
  struct lines lines = lines_over(data, size);
  struct reader reader = {&builder, &notes, &lines.line, open, NULL};
  while (lines_next(&lines))
    read_line(&reader);
  if (!lines_check(&lines, origin, error))
    return NULL;
  if (!reader.latest && !notes.has_begun) {
    fail(error, "%s: the profile is empty: it has only blank lines and comments", origin);
    return NULL;
  }
  return notes_finish(&notes, origin, error);
}
