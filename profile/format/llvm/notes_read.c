#include "profile/format/llvm/notes.h"

#include "profile/format/bytes/lines.h"
#include "profile/model/words.h"

struct notes_reader notes_reader_new(struct builder *builder) {
  return (struct notes_reader){
      .builder = builder,
      .units = g_ptr_array_new(),
      .blocks = g_array_new(false, false, sizeof(struct shape_block)),
      .edges = g_array_new(false, false, sizeof(struct shape_edge)),
      .calls = g_array_new(false, false, sizeof(struct shape_call)),
      .line_constants = g_array_new(false, false, sizeof(struct line_constant)),
      .lines = g_array_new(false, false, sizeof(struct block_line)),
  };
}

void notes_reader_clear(struct notes_reader *reader) {
  g_ptr_array_unref(reader->units);
  g_array_unref(reader->blocks);
  g_array_unref(reader->edges);
  g_array_unref(reader->calls);
  g_array_unref(reader->line_constants);
  g_array_unref(reader->lines);
}

/* Skip WORD if it is the next one. */
static bool accept(struct cursor *in, const char *word) {
  scan_spaces(in);
  struct cursor after = *in;
  if (!scan_literal(&after, word) || (cursor_remaining(&after) && *after.at != ' '))
    return false;
  *in = after;
  return true;
}

static void expect(struct cursor *in, const char *word) {
  if (!accept(in, word))
    cursor_fail(in, "this note lacks a word here");
}

/* The index of the next word in WORDS. */
static uint32_t read_choice(struct cursor *in, const char *const *words) {
  for (uint32_t i = 0; words[i]; i++)
    if (accept(in, words[i]))
      return i;
  return cursor_fail(in, "this word is unknown here");
}

static uint64_t read_number(struct cursor *in, uint64_t limit) {
  scan_spaces(in);
  return scan_number(in, limit, "expected a number");
}

const char *notes_read_name(const struct profile *profile, struct cursor *in) {
  if (accept(in, "\"\""))
    return profile_intern(profile, "");
  const uint8_t *end = in->at;
  while (end != in->end && *end > ' ')
    end++;
  g_autofree char *name =
      end > in->at ? g_uri_unescape_segment((const char *)in->at, (const char *)end, NULL) : NULL;
  if (name)
    in->at = end;
  else
    cursor_fail(in, "expected a name");
  return profile_intern(profile, name ? name : "");
}

static const char *read_name(const struct notes_reader *reader, struct cursor *in) {
  return notes_read_name(reader->builder->profile, in);
}

static const char *read_optional_name(const struct notes_reader *reader, struct cursor *in) {
  return accept(in, "*") ? NULL : read_name(reader, in);
}

static struct label *read_label(const struct notes_reader *reader, struct cursor *in) {
  const char *text = read_name(reader, in);
  return builder_label(reader->builder, text, strlen(text));
}

static void read_unit(struct notes_reader *reader, struct cursor *in) {
  if (read_number(in, UINT32_MAX) != reader->units->len + 1)
    cursor_fail(in, "units are not numbered in order");
  const char *name = read_name(reader, in);
  g_autoptr(GPtrArray) symbols = g_ptr_array_new();
  while (cursor_remaining(in))
    g_ptr_array_add(symbols, (void *)read_name(reader, in));
  g_ptr_array_add(reader->units, profile_unit(reader->builder->profile, name,
                                              (const char *const *)symbols->pdata, symbols->len));
}

static struct unit *read_unit_number(const struct notes_reader *reader, struct cursor *in) {
  const uint64_t number = read_number(in, UINT32_MAX);
  if (number >= 1 && number <= reader->units->len)
    return reader->units->pdata[number - 1];
  cursor_fail(in, "there is no such unit");
  return NULL;
}

static void read_function(struct notes_reader *reader, struct cursor *in) {
  struct label *label = reader->function = read_label(reader, in);
  if (label->is_described)
    cursor_fail(in, "this function is described twice");
  label->is_described = true;
  reader->inline_attribute = INLINE_UNSPECIFIED;
  expect(in, "checksum");
  label->stand_in.checksum = read_number(in, UINT64_MAX);
  label->stand_in.is_static = accept(in, "static");
  if (accept(in, "unit"))
    label->stand_in.unit = read_unit_number(reader, in);
  while (!label->stand_in.unit && accept(in, "shared")) {
    if (!label->shared_by)
      label->shared_by = g_ptr_array_new();
    g_ptr_array_add(label->shared_by, read_unit_number(reader, in));
  }
}

static uint16_t read_hash(struct cursor *in) {
  uint16_t hash = 0;
  for (int i = 0; i < 4; i++) {
    if (!cursor_remaining(in) || !g_ascii_isxdigit(*in->at))
      return cursor_fail(in, "expected 16 hexadecimal digits");
    hash = hash << 4 | g_ascii_xdigit_value((char)*in->at++);
  }
  return hash;
}

/* Until the shape is complete, an edge's target is a probe id. */
static void read_edge(struct notes_reader *reader, struct cursor *in) {
  struct shape_edge edge = {.kind = read_choice(in, note_branches), .guess = -1};
  edge.target = read_number(in, UINT32_MAX);
  if (scan_literal(in, "="))
    edge.case_hash = read_number(in, UINT16_MAX);
  g_array_append_val(reader->edges, edge);
}

static void read_block(struct notes_reader *reader, struct cursor *in) {
  if (read_number(in, UINT32_MAX) != 1 + reader->blocks->len + reader->calls->len)
    cursor_fail(in, "this block does not have the next probe id");
  struct shape_block block = {.first_call = reader->calls->len};
  scan_spaces(in);
  block.strict_hash = read_hash(in);
  block.loose_hash = read_hash(in);
  block.test_hash = read_hash(in);
  block.sketch = read_hash(in);
  for (; accept(in, "call"); block.call_count++) {
    const struct shape_call call = {.callee = read_optional_name(reader, in)};
    g_array_append_val(reader->calls, call);
  }
  for (; cursor_remaining(in) && !(block.returns = accept(in, "return")); block.edge_count++)
    read_edge(reader, in);
  g_array_append_val(reader->blocks, block);
}

static uint16_t read_line(struct cursor *in, uint16_t *discriminator) {
  const uint16_t line = read_number(in, UINT16_MAX);
  *discriminator = scan_literal(in, ".") ? read_number(in, UINT16_MAX) : 0;
  return line;
}

static void read_lines(struct notes_reader *reader, struct cursor *in) {
  if (reader->blocks_with_lines + 1 != reader->blocks->len) {
    cursor_fail(in,
                "either each block of a function is followed by one \"lines\" note, or none is");
    return;
  }
  struct block_line line = {.block = reader->blocks_with_lines++};
  while (cursor_remaining(in) && !accept(in, "calls")) {
    line.line = read_line(in, &line.discriminator);
    g_array_append_val(reader->lines, line);
  }
  for (uint32_t i = g_array_index(reader->blocks, struct shape_block, line.block).first_call;
       i < reader->calls->len; i++) {
    struct shape_call *call = &g_array_index(reader->calls, struct shape_call, i);
    call->line = read_line(in, &call->discriminator);
  }
}

static void read_constant(struct notes_reader *reader, struct cursor *in) {
  struct line_constant constant = {.ordinal = read_number(in, UINT32_MAX)};
  expect(in, "line");
  constant.line = read_number(in, UINT32_MAX);
  expect(in, "value");
  constant.value = read_number(in, UINT64_MAX);
  g_array_append_val(reader->line_constants, constant);
}

static void *take_elements(GArray *array, uint32_t *count) {
  *count = array->len;
  void *elements = g_memdup2(array->data, (size_t)array->len * g_array_get_element_size(array));
  g_array_set_size(array, 0);
  return elements;
}

static void take_lines(struct notes_reader *reader, struct shape *shape, struct cursor *line) {
  shape->lines = take_elements(reader->lines, &shape->line_count);
  shape->has_lines = reader->blocks_with_lines;
  if (shape->has_lines)
    shape->inline_attribute = reader->inline_attribute;
  if (shape->has_lines && reader->blocks_with_lines != shape->block_count)
    cursor_fail(line, "the last block of the function described above lacks its \"lines\" note");
  reader->blocks_with_lines = 0;
}

void notes_end_description(struct notes_reader *reader, struct cursor *line) {
  struct label *label = g_steal_pointer(&reader->function);
  if (!label || (!reader->blocks->len && !reader->line_constants->len))
    return;
  struct shape *shape = g_new0(struct shape, 1);
  shape->file = g_steal_pointer(&reader->file);
  shape->blocks = take_elements(reader->blocks, &shape->block_count);
  shape->edges = take_elements(reader->edges, &shape->edge_count);
  shape->calls = take_elements(reader->calls, &shape->call_count);
  shape->line_constants = take_elements(reader->line_constants, &shape->line_constant_count);
  take_lines(reader, shape, line);
  for (uint32_t i = 0; i < shape->edge_count; i++) {
    const struct probe_place place = shape_find_probe(shape, shape->edges[i].target);
    shape->edges[i].target = place.call == NO_INDEX ? place.block : NO_INDEX;
  }
  if (shape_finish(shape)) {
    label->stand_in.shape = shape;
    reader->has_shapes = true;
  } else {
    shape_free(shape);
    cursor_fail(line, "a branch of the function described above leads to none of its blocks");
  }
}

static bool read_shape_note(struct notes_reader *reader, struct cursor *in) {
  if (accept(in, "block"))
    read_block(reader, in);
  else if (accept(in, "lines"))
    read_lines(reader, in);
  else if (accept(in, "inline"))
    reader->inline_attribute = read_choice(in, note_inline_attributes);
  else if (accept(in, "constant"))
    read_constant(reader, in);
  else if (accept(in, "file"))
    reader->file = read_optional_name(reader, in);
  else
    return false;
  return true;
}

static void read_description_note(struct notes_reader *reader, struct cursor *in) {
  struct profile *profile = reader->builder->profile;
  if (reader->function && read_shape_note(reader, in))
    return;
  notes_end_description(reader, in);
  if (accept(in, "function")) {
    read_function(reader, in);
  } else if (accept(in, "symbol")) {
    g_hash_table_add(profile->symbol_list, (void *)read_name(reader, in));
  } else if (accept(in, "unit")) {
    read_unit(reader, in);
  } else if (accept(in, "alias")) {
    struct label *label = read_label(reader, in);
    label->stand_in.name = read_name(reader, in);
  } else if (accept(in, "source")) {
    profile->source = read_choice(in, source_words);
  } else if (accept(in, "layout")) {
    profile->layout = read_choice(in, layout_words);
  } else if (accept(in, "probes")) {
    profile->probe_based = true;
    profile->probe_order = read_choice(in, probe_order_names);
  } else if (accept(in, "flag")) {
    profile->flags |= 1U << read_choice(in, note_flags);
  } else {
    cursor_fail(in, "this note is unknown, or not where it belongs");
  }
}

static void read_record_note(struct cursor *in, struct context *record) {
  const struct shape *shape = record->function->shape;
  if (accept(in, "head")) {
    record->head = count_add(record->head, read_number(in, UINT64_MAX));
  } else if (accept(in, "edge")) {
    const uint32_t edge = read_number(in, UINT32_MAX);
    if (shape && edge < shape->edge_count)
      context_add_edge(record, edge, read_number(in, UINT64_MAX));
    else
      cursor_fail(in, "the function's shape has no such edge");
  } else {
    cursor_fail(in, "only \"head\", \"edge\" and \"end\" notes may follow the first record");
  }
}

void notes_read(struct notes_reader *reader, struct cursor *line, struct context *record) {
  if (!scan_literal(line, "#|"))
    return;
  if (accept(line, "csspgo-profile")) {
    if (reader->has_begun || record)
      cursor_fail(line, "a second profile starts here; join profiles with profgen-lite merge");
    if (read_number(line, UINT32_MAX) > NOTES_VERSION)
      cursor_fail(line, "this version of the format needs a newer csspgo");
    reader->has_begun = true;
  } else if (!reader->has_begun) {
    return;
  } else if (accept(line, "end")) {
    notes_end_description(reader, line);
    reader->has_ended = true;
  } else if (record) {
    read_record_note(line, record);
  } else {
    read_description_note(reader, line);
  }
  scan_end(line, "unexpected text at the end of this note");
}

static void add_implied_edges(struct context *record, void *profile) {
  GArray *edges = record->edges;
  g_autoptr(GArray) stated = g_array_copy(edges);
  g_autoptr(GArray) implied = implied_edges(profile, record);
  g_array_set_size(edges, 0);
  FOR_EACH_ELEMENT (const struct edge_count, edge, implied)
    if (!g_array_binary_search(stated, edge, edge_count_compare, NULL))
      g_array_append_vals(edges, edge, 1);
  FOR_EACH_ELEMENT (const struct edge_count, edge, stated)
    if (edge->count)
      context_add_edge(record, edge->edge, edge->count);
}

struct profile *notes_finish(struct notes_reader *reader, const char *origin, GError **error) {
  if (reader->has_begun && !reader->has_ended) {
    fail(error, "%s: the profile is truncated: its \"#| end\" line is missing", origin);
    return NULL;
  }
  if (reader->has_shapes && reader->builder->profile->source == SOURCE_FOREIGN) {
    fail(error,
         "%s: the functions have shapes, so a \"#| source\" line must say counters or samples",
         origin);
    return NULL;
  }
  struct profile *profile = builder_finish(reader->builder, origin, error);
  if (profile && profile->source == SOURCE_COUNTERS)
    profile_walk(profile, add_implied_edges, profile);
  return profile;
}
