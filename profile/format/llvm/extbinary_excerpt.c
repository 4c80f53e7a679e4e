/* The offset table leads to the records that are wanted.  It cannot tell where a function was
   inlined, nor how the probes vote: for those all records are walked, though not built.  Problems
   need no words: the reader of the whole file has them. */
#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/lines.h"
#include "profile/format/llvm/excerpt.h"
#include "profile/format/llvm/extbinary_sections.h"
#include "profile/model/guid.h"

/* The sections that are cut down, in the order of the excerpt. */
enum part { SUMMARY, NAMES, CONTEXTS, RECORDS, METADATA, NOTES, OFFSETS, PART_COUNT };
static const enum section_type part_types[PART_COUNT] = {
    SECTION_SUMMARY,  SECTION_NAMES, SECTION_CONTEXTS, SECTION_RECORDS,
    SECTION_METADATA, SECTION_NOTES, SECTION_OFFSETS};

struct name {
  const uint8_t *bytes; /* As stored. */
  uint32_t size;
  uint32_t number;         /* One more than its index in the excerpt, or 0. */
  struct mention *mention; /* Made on first use. */
};

/* What a top-level record is known by: a context, or else a name. */
struct key {
  struct mention *function;
  uint32_t number; /* One more than its index in the excerpt; 0 if its record is left out. */
};

struct cutter {
  struct excerpt *excerpt;
  struct file_facts *facts;
  struct section in[PART_COUNT];
  void *expanded[PART_COUNT];
  GString *out[PART_COUNT];
  GArray *names, *keys;
  uint32_t names_kept, contexts_kept;
  bool is_cs, is_voting;
  uint32_t next_record; /* Records and inlinees are numbered for our notes. */
  GArray *kept_records; /* uint32_t: the numbers of those in the excerpt, ascending. */
};

/* A pass over a part of a section.  With OUT it copies what it passes. */
struct walk {
  struct cutter *cutter;
  struct cursor *in;
  GString *out;
  bool is_voting, has_met_wanted;
};

static uint64_t pass_number(const struct walk *walk) {
  const uint64_t number = cursor_uleb(walk->in);
  if (walk->out)
    buffer_uleb(walk->out, number);
  return number;
}

static struct location pass_location(const struct walk *walk) {
  const uint32_t offset = pass_number(walk);
  return (struct location){offset, pass_number(walk)};
}

/* NULL on failure. */
static struct name *pass_name(const struct walk *walk) {
  struct cutter *cutter = walk->cutter;
  const uint32_t index = cursor_index(walk->in, cutter->names->len);
  if (!cursor_ok(walk->in))
    return NULL;
  struct name *name = &g_array_index(cutter->names, struct name, index);
  if (walk->out && !name->number) {
    name->number = ++cutter->names_kept;
    buffer_bytes(cutter->out[NAMES], name->bytes, name->size);
  }
  if (walk->out)
    buffer_uleb(walk->out, name->number - 1);
  return name;
}

static struct mention *mention_of(const struct cutter *cutter, const struct name *name) {
  const uint32_t flags = cutter->in[NAMES].flags;
  if (!(flags & NAMES_MD5))
    return excerpt_mention(cutter->excerpt, name->bytes, name->size - 1);
  struct cursor in = cursor_over(name->bytes, name->size);
  const char *text = guid_name(cutter->excerpt->today,
                               flags & NAMES_FIXED_LENGTH ? cursor_u64(&in) : cursor_uleb(&in));
  return excerpt_mention(cutter->excerpt, text, strlen(text));
}

/* NULL on failure. */
static struct mention *pass_function(const struct walk *walk) {
  struct name *name = pass_name(walk);
  if (!name)
    return NULL;
  if (!name->mention)
    name->mention = mention_of(walk->cutter, name);
  name->mention->is_quoted |= walk->out != NULL;
  return name->mention;
}

static bool cut_summary(struct cutter *cutter) {
  struct cursor *in = &cutter->in[SUMMARY].content;
  struct summary *summary = &cutter->facts->summary;
  buffer_bytes(cutter->out[SUMMARY], in->at, cursor_remaining(in));
  summary->total_count = cursor_uleb(in);
  summary->max_block_count = cursor_uleb(in);
  summary->max_function_count = cursor_uleb(in);
  summary->blocks = cursor_uleb(in);
  summary->functions = cursor_uleb(in);
  if (cursor_uleb(in) != SUMMARY_CUTOFFS)
    return false;
  for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
    summary->cutoffs[i].per_million = cursor_uleb32(in);
    summary->cutoffs[i].min_count = cursor_uleb(in);
    summary->cutoffs[i].blocks = cursor_uleb(in);
  }
  cutter->is_cs = cutter->in[SUMMARY].flags & SUMMARY_CS;
  return summary_has_usual_cutoffs(summary) && !(cutter->in[SUMMARY].flags & SUMMARY_HAS_VTABLES);
}

static void list_names(const struct cutter *cutter, struct cursor *in, uint32_t flags) {
  for (uint32_t count = cursor_count(in, 1); count && cursor_ok(in); count--) {
    struct name name = {.bytes = in->at};
    if (!(flags & NAMES_MD5))
      cursor_string(in);
    else if (flags & NAMES_FIXED_LENGTH)
      cursor_u64(in);
    else
      cursor_uleb(in);
    name.size = in->at - name.bytes;
    g_array_append_val(cutter->names, name);
  }
}

static void pass_context(const struct walk *walk, GArray *frames) {
  struct excerpt_frame frame = {0};
  g_array_set_size(frames, 0);
  for (uint64_t count = pass_number(walk); count && (frame.function = pass_function(walk));
       count--) {
    g_array_append_val(frames, frame);
    frame.callsite = pass_location(walk);
    if (walk->is_voting && count > 1)
      ballot_mark(&frame.function->ballot, frame.callsite.offset, true);
  }
  if (!frames->len)
    cursor_fail(walk->in, "");
}

static void cut_contexts(struct cutter *cutter, struct cursor *in) {
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct excerpt_frame));
  for (uint32_t count = cursor_count(in, 4); count; count--) {
    struct cursor again = *in;
    pass_context(&(struct walk){cutter, in, NULL, cutter->is_voting, false}, frames);
    if (!cursor_ok(in))
      return;
    struct key key = {g_array_index(frames, struct excerpt_frame, frames->len - 1).function, 0};
    if (excerpt_keeps_context(cutter->excerpt, frames)) {
      key.number = ++cutter->contexts_kept;
      pass_context(&(struct walk){cutter, &again, cutter->out[CONTEXTS], false, false}, frames);
    }
    g_array_append_val(cutter->keys, key);
  }
}

/* NULL on failure. */
static struct key *pass_key(const struct walk *walk) {
  struct cursor after = *walk->in;
  const uint32_t index = cursor_index(&after, walk->cutter->keys->len);
  if (!cursor_join(walk->in, &after))
    return NULL;
  struct key *key = &g_array_index(walk->cutter->keys, struct key, index);
  if (!walk->cutter->is_cs)
    key->function = pass_function(walk);
  else if (walk->out)
    buffer_uleb(walk->out, key->number - 1);
  *walk->in = after;
  return key;
}

static void pass_counts(const struct walk *walk, struct mention *function) {
  for (uint64_t lines = pass_number(walk); lines && cursor_ok(walk->in); lines--) {
    const struct location location = pass_location(walk);
    pass_number(walk);
    uint64_t targets = pass_number(walk);
    if (walk->is_voting)
      ballot_mark(&function->ballot, location.offset, targets);
    for (; targets && pass_name(walk); targets--)
      pass_number(walk);
  }
}

static void pass_body(struct walk *walk, struct mention *function, uint32_t depth) {
  struct cutter *cutter = walk->cutter;
  if (!function || depth >= MAX_CONTEXT_DEPTH) {
    cursor_fail(walk->in, "");
    return;
  }
  walk->has_met_wanted |= excerpt_wants(cutter->excerpt, function);
  cutter->facts->has_inlinees |= depth > 0;
  if (walk->out)
    g_array_append_val(cutter->kept_records, cutter->next_record);
  cutter->next_record++;
  pass_number(walk);
  pass_counts(walk, function);
  for (uint64_t count = pass_number(walk); count && cursor_ok(walk->in); count--) {
    const struct location callsite = pass_location(walk);
    if (walk->is_voting)
      ballot_mark(&function->ballot, callsite.offset, true);
    pass_body(walk, pass_function(walk), depth + 1);
  }
}

static struct key *pass_record(struct walk *walk) {
  pass_number(walk);
  struct key *key = pass_key(walk);
  pass_body(walk, key ? key->function : NULL, 0);
  return cursor_ok(walk->in) ? key : NULL;
}

static struct key *copy_record(struct cutter *cutter, struct cursor *in, uint32_t number) {
  cutter->next_record = number;
  return pass_record(&(struct walk){cutter, in, cutter->out[RECORDS], false, false});
}

static void cut_all_records(struct cutter *cutter, struct cursor *in) {
  while (cursor_remaining(in)) {
    struct cursor again = *in;
    const uint32_t number = cutter->next_record;
    struct walk walk = {cutter, in, NULL, cutter->is_voting, false};
    struct key *key = pass_record(&walk);
    if (key && !cutter->is_cs && (walk.has_met_wanted || !number))
      key->number = 1;
    if (key && key->number)
      copy_record(cutter, &again, number);
  }
}

struct listed_record {
  uint64_t offset;
  struct key *key;
};

static int compare_offsets(const void *a, const void *b) {
  return COMPARE(((const struct listed_record *)a)->offset,
                 ((const struct listed_record *)b)->offset);
}

static void cut_listed_records(struct cutter *cutter, struct cursor *table) {
  g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct listed_record));
  const struct walk walk = {cutter, table, NULL, false, false};
  uint64_t last = 0;
  bool is_ascending = true;
  for (uint32_t count = cursor_count(table, 2); count && cursor_ok(table); count--) {
    struct listed_record record = {.key = pass_key(&walk)};
    record.offset = cursor_uleb(table);
    is_ascending &= record.offset >= last;
    last = record.offset;
    g_array_append_val(records, record);
  }
  if (!is_ascending)
    g_array_sort(records, compare_offsets);
  for (uint32_t i = 0; i < records->len && cursor_ok(table); i++) {
    const struct listed_record *record = &g_array_index(records, struct listed_record, i);
    if (!cutter->is_cs && (!i || excerpt_wants(cutter->excerpt, record->key->function)))
      record->key->number = 1;
    if (!record->key->number)
      continue;
    struct cursor in = cutter->in[RECORDS].content;
    const size_t size = cursor_remaining(&in);
    cursor_bytes(&in, record->offset);
    if (copy_record(cutter, &in, i) != record->key ||
        size - cursor_remaining(&in) != (i + 1 < records->len ? record[1].offset : size))
      cursor_fail(table, "");
  }
}

static void pass_metadata(const struct walk *walk, uint32_t depth) {
  struct cutter *cutter = walk->cutter;
  if (cutter->in[METADATA].flags & METADATA_CHECKSUMS)
    cutter->facts->has_checksums |= pass_number(walk) != 0;
  if (cutter->in[METADATA].flags & METADATA_ATTRIBUTES)
    pass_number(walk);
  if (depth >= MAX_CONTEXT_DEPTH)
    cursor_fail(walk->in, "");
  for (uint64_t count = cutter->is_cs ? 0 : pass_number(walk); count && cursor_ok(walk->in);
       count--) {
    pass_location(walk);
    pass_name(walk);
    pass_metadata(walk, depth + 1);
  }
}

static void cut_metadata(struct cutter *cutter, struct cursor *in) {
  while (cutter->in[METADATA].flags && cursor_remaining(in)) {
    struct cursor ahead = *in;
    const struct key *key = pass_key(&(struct walk){cutter, &ahead, NULL, false, false});
    const struct walk walk = {cutter, in, key && key->number ? cutter->out[METADATA] : NULL, false,
                              false};
    pass_key(&walk);
    pass_metadata(&walk, 0);
  }
}

static bool sees_note_on_records(struct cursor line) {
  return scan_literal(&line, RECORD_NOTE) || scan_literal(&line, "#| end");
}

/* LINES stays at the first note that is not of the description. */
static void skim_description(struct excerpt *excerpt, struct lines *lines) {
  struct lines before = *lines;
  for (; lines_next(lines); before = *lines) {
    if (sees_note_on_records(lines->line)) {
      *lines = before;
      break;
    }
    excerpt_note(excerpt, &lines->line);
  }
  excerpt_end_description(excerpt);
}

static void cut_notes(const struct cutter *cutter, struct lines *lines) {
  GString *out = cutter->out[NOTES];
  excerpt_put_description(cutter->excerpt, out);
  for (bool is_kept = false; lines_next(lines);) {
    struct cursor *line = &lines->line;
    if (scan_literal(line, RECORD_NOTE)) {
      const uint32_t number = scan_number(line, UINT32_MAX, "");
      unsigned index;
      is_kept = g_array_binary_search(cutter->kept_records, &number, uint32_compare, &index);
      if (is_kept)
        g_string_append_printf(out, RECORD_NOTE "%u\n", index);
    } else if (is_kept || sees_note_on_records(*line)) {
      buffer_bytes(out, line->at, cursor_remaining(line));
      buffer_u8(out, '\n');
    }
  }
}

static bool find_parts(struct cutter *cutter, GBytes *file) {
  struct cursor in = cursor_over_bytes(file);
  g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
  if (cursor_uleb(&in) != EXTBINARY_MAGIC || cursor_uleb(&in) != EXTBINARY_VERSION)
    return false;
  read_section_table(&in, sections);
  uint64_t expansion_left = most_expansion(g_bytes_get_size(file));
  FOR_EACH_ELEMENT (const struct section, section, sections)
    for (enum part part = 0; part < PART_COUNT && cursor_ok(&in); part++) {
      if (section->type != part_types[part] || !cursor_remaining(&section->content))
        continue;
      if (cutter->in[part].type)
        return false;
      cutter->in[part] = *section;
      cutter->expanded[part] = section_expand(&cutter->in[part], &expansion_left);
    }
  return cursor_ok(&in);
}

static bool cut_parts(struct cutter *cutter) {
  struct section *in = cutter->in;
  struct lines notes = lines_over(in[NOTES].content.at, cursor_remaining(&in[NOTES].content));
  if (!cut_summary(cutter))
    return false;
  skim_description(cutter->excerpt, &notes);
  cutter->is_voting =
      in[METADATA].flags & METADATA_CHECKSUMS && excerpt_needs_vote(cutter->excerpt);
  list_names(cutter, &in[NAMES].content, in[NAMES].flags);
  if (cutter->is_cs)
    cut_contexts(cutter, &in[CONTEXTS].content);
  else
    g_array_set_size(cutter->keys, cutter->names->len);
  if (in[OFFSETS].type && !cutter->is_voting && (cutter->is_cs || cutter->excerpt->states_flat))
    cut_listed_records(cutter, &in[OFFSETS].content);
  else
    cut_all_records(cutter, &in[RECORDS].content);
  cut_metadata(cutter, &in[METADATA].content);
  cut_notes(cutter, &notes);
  excerpt_vote(cutter->excerpt, cutter->facts);
  for (enum part part = 0; part < PART_COUNT; part++)
    if (!cursor_ok(&in[part].content))
      return false;
  return cursor_ok(&notes.line) && cutter->kept_records->len;
}

static void prepend_count(GString *section, uint32_t count) {
  g_autoptr(GString) number = buffer_new();
  buffer_uleb(number, count);
  g_string_prepend_len(section, number->str, (gssize)number->len);
}

static GBytes *assemble(const struct cutter *cutter) {
  prepend_count(cutter->out[NAMES], cutter->names_kept);
  prepend_count(cutter->out[CONTEXTS], cutter->contexts_kept);
  GString *file = buffer_new();
  buffer_uleb(file, EXTBINARY_MAGIC);
  buffer_uleb(file, EXTBINARY_VERSION);
  buffer_u64(file, PART_COUNT);
  uint64_t offset = file->len + (uint64_t)PART_COUNT * TABLE_ENTRY_SIZE;
  for (enum part part = 0; part < PART_COUNT; offset += cutter->out[part++]->len) {
    buffer_u64(file, part_types[part]);
    buffer_u64(file, (uint64_t)cutter->in[part].flags << 32);
    buffer_u64(file, offset);
    buffer_u64(file, cutter->out[part]->len);
  }
  for (enum part part = 0; part < PART_COUNT; part++)
    buffer_bytes(file, cutter->out[part]->str, cutter->out[part]->len);
  return g_string_free_to_bytes(file);
}

GBytes *extbinary_excerpt(GBytes *file, const struct profile *today, struct file_facts *facts) {
  g_auto(excerpt_t) excerpt = excerpt_new(today);
  g_autoptr(GArray) names = g_array_new(false, false, sizeof(struct name));
  g_autoptr(GArray) keys = g_array_new(false, true, sizeof(struct key));
  g_autoptr(GArray) kept_records = g_array_new(false, false, sizeof(uint32_t));
  struct cutter cutter = {.excerpt = &excerpt,
                          .facts = facts,
                          .names = names,
                          .keys = keys,
                          .kept_records = kept_records};
  for (enum part part = 0; part < PART_COUNT; part++) {
    cutter.in[part].content = cursor_over(NULL, 0);
    cutter.out[part] = buffer_new();
  }
  GBytes *bytes = find_parts(&cutter, file) && cut_parts(&cutter) ? assemble(&cutter) : NULL;
  for (enum part part = 0; part < PART_COUNT; part++) {
    g_free(cutter.expanded[part]);
    g_string_free(cutter.out[part], true);
  }
  return bytes;
}
