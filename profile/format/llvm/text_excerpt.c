/* Text has no index and no summary, so every line is looked at; but of other functions' records
   only the names and the counts are read.  Problems need no words: the reader of the whole file has
   them. */
#include "profile/format/bytes/buffer.h"
#include "profile/format/llvm/excerpt.h"
#include "profile/format/llvm/text_syntax.h"

/* A record or an inlinee whose lines are being read. */
struct open_record {
  struct mention *function;
  uint64_t checksum;
  uint32_t first_count; /* Where its counts, and its inlinees', start among the top record's. */
  struct location last_location;
  bool has_counts, is_duplicate;
  struct excerpt_frame last_inlinee;
};

/* The sum of the contexts of a function with one checksum, for the summary. */
struct version {
  uint64_t checksum;
  struct context *sum;
  struct version *next;
};

struct skimmer {
  struct excerpt *excerpt;
  struct file_facts *facts;
  struct cursor *line;
  struct summary_builder summary;
  GHashTable *versions; /* By mention.  Without contexts, the set of those that have a record. */
  GString *kept;
  bool is_cs, has_ended;
  /* Of the top record. */
  const uint8_t *start;
  uint64_t head;
  bool is_kept;
  GArray *frames; /* struct excerpt_frame: its context, or itself and all its inlinees. */
  GArray *open;   /* struct open_record, outermost first. */
  GArray *counts; /* struct location_count */
};

static void free_versions(void *first) {
  for (struct version *version = first, *next; version; version = next) {
    next = version->next;
    context_free(version->sum);
    g_free(version);
  }
}

static struct open_record *innermost(const struct skimmer *skimmer) {
  return &g_array_index(skimmer->open, struct open_record, skimmer->open->len - 1);
}

static void close_inlinees(const struct skimmer *skimmer, size_t depth) {
  for (; skimmer->open->len > depth; g_array_set_size(skimmer->open, skimmer->open->len - 1))
    if (innermost(skimmer)->is_duplicate)
      g_array_set_size(skimmer->counts, innermost(skimmer)->first_count);
}

static void add_context(const struct skimmer *skimmer, const struct open_record *record) {
  struct version *first = g_hash_table_lookup(skimmer->versions, record->function);
  struct version *version = first;
  while (version && version->checksum != record->checksum)
    version = version->next;
  if (!version) {
    version =
        g_memdup2(&(struct version){record->checksum, context_new(NULL), first}, sizeof *version);
    g_hash_table_steal(skimmer->versions, record->function);
    g_hash_table_insert(skimmer->versions, record->function, version);
  }
  version->sum->head = count_add(version->sum->head, skimmer->head);
  context_add_counts(version->sum, skimmer->counts);
}

static void tally(struct summary_builder *summary, uint64_t head, const GArray *counts) {
  summary_add_function(summary, head);
  FOR_EACH_ELEMENT (const struct location_count, line, counts)
    summary_add_count(summary, line->count);
}

static void tally_versions(void *mention G_GNUC_UNUSED, void *first, void *summary) {
  for (const struct version *version = first; version; version = version->next)
    tally(summary, version->sum->head, version->sum->counts);
}

/* The top record, if there is one, ends before END. */
static void close_record(struct skimmer *skimmer, const uint8_t *end) {
  if (!skimmer->open->len)
    return;
  close_inlinees(skimmer, 1);
  if (skimmer->is_cs)
    add_context(skimmer, innermost(skimmer));
  else
    tally(&skimmer->summary, skimmer->head, skimmer->counts);
  if (skimmer->is_kept) {
    buffer_bytes(skimmer->kept, skimmer->start, end - skimmer->start);
    FOR_EACH_ELEMENT (const struct excerpt_frame, frame, skimmer->frames)
      frame->function->is_quoted = true;
  }
  g_array_set_size(skimmer->open, 0);
  g_array_set_size(skimmer->frames, 0);
  g_array_set_size(skimmer->counts, 0);
}

static struct excerpt_frame add_frame(const struct skimmer *skimmer, const uint8_t *name,
                                      const uint8_t *end, struct location callsite) {
  const struct excerpt_frame frame = {excerpt_mention(skimmer->excerpt, name, end - name),
                                      callsite};
  g_array_append_val(skimmer->frames, frame);
  return frame;
}

static void open_record(const struct skimmer *skimmer, struct mention *function) {
  const struct open_record record = {
      .function = function, .checksum = function->checksum, .first_count = skimmer->counts->len};
  g_array_append_val(skimmer->open, record);
}

static void mark(const struct skimmer *skimmer, struct mention *function, struct location location,
                 bool is_call) {
  if (excerpt_needs_vote(skimmer->excerpt))
    ballot_mark(&function->ballot, location.offset, is_call);
}

/* "main:3 @ foo", from AT to END.  Returns the last function. */
static struct mention *skim_frames(const struct skimmer *skimmer, const uint8_t *at,
                                   const uint8_t *end) {
  for (struct location callsite = {0, 0}, next;; callsite = next) {
    const uint8_t *separator = text_find_separator(at, end);
    const struct cursor frame = cursor_over(at, (separator ? separator : end) - at);
    struct mention *function =
        add_frame(skimmer, at, text_split_frame(&frame, &next), callsite).function;
    if (!separator)
      return function;
    mark(skimmer, function, next, true);
    at = separator + strlen(FRAME_SEPARATOR);
  }
}

static void skim_header(struct skimmer *skimmer) {
  struct cursor *in = skimmer->line;
  const bool is_first = !skimmer->start, is_cs = *in->at == '[';
  close_record(skimmer, in->start);
  if (is_first)
    excerpt_end_description(skimmer->excerpt);
  const uint8_t *name = in->at, *name_end = text_last_colon(in, text_last_colon(in, in->end));
  if (!name_end || name_end == name || (!is_first && is_cs != skimmer->is_cs) ||
      (is_cs && name_end[-1] != ']')) {
    cursor_fail(in, "");
    return;
  }
  skimmer->is_cs = is_cs;
  skimmer->start = in->start;
  struct mention *function = is_cs ? skim_frames(skimmer, name + 1, name_end - 1)
                                   : add_frame(skimmer, name, name_end, probe_location(0)).function;
  open_record(skimmer, function);
  skimmer->is_kept = excerpt_keeps_context(skimmer->excerpt, skimmer->frames);
  in->at = name_end + 1;
  scan_number(in, UINT64_MAX, "");
  scan_literal(in, ":");
  skimmer->head = scan_number(in, UINT64_MAX, "");
  scan_end(in, "");
  if ((!is_cs && !g_hash_table_insert(skimmer->versions, function, NULL)) ||
      (!skimmer->excerpt->is_foreign && !function->description.at))
    cursor_fail(in, "");
}

/* Lines that repeat would have to be added up for the summary. */
static void skim_count(const struct skimmer *skimmer, struct location location) {
  struct cursor *in = skimmer->line;
  struct open_record *record = innermost(skimmer);
  const struct location_count line = {location, scan_number(in, UINT64_MAX, "")};
  const bool has_targets = cursor_remaining(in);
  if ((has_targets && (*in->at != ' ' || !g_ascii_isdigit(in->end[-1]))) ||
      (record->has_counts && location_compare(record->last_location, location) >= 0))
    cursor_fail(in, "");
  record->has_counts = true;
  record->last_location = location;
  mark(skimmer, record->function, location, has_targets);
  g_array_append_val(skimmer->counts, line);
}

static void skim_inlinee(struct skimmer *skimmer, struct location callsite) {
  struct cursor *in = skimmer->line;
  struct open_record *parent = innermost(skimmer);
  const uint8_t *colon = text_last_colon(in, in->end);
  if (!colon || skimmer->is_cs) {
    cursor_fail(in, "");
    return;
  }
  const struct excerpt_frame frame = add_frame(skimmer, in->at, colon, callsite);
  const int order = location_compare(parent->last_inlinee.callsite, callsite);
  if (order > 0 || (order == 0 && parent->last_inlinee.function == frame.function))
    cursor_fail(in, "");
  parent->last_inlinee = frame;
  mark(skimmer, parent->function, callsite, true);
  skimmer->is_kept |= excerpt_wants(skimmer->excerpt, frame.function);
  skimmer->facts->has_inlinees = true;
  open_record(skimmer, frame.function);
}

static void skim_metadata(const struct skimmer *skimmer) {
  struct cursor *in = skimmer->line;
  if (scan_literal(in, "!CFGChecksum: ")) {
    const uint64_t checksum = scan_number(in, UINT64_MAX, "");
    skimmer->facts->has_checksums |= checksum != 0;
    if (checksum)
      innermost(skimmer)->checksum = checksum;
  } else if (scan_literal(in, "!Attributes: ")) {
    if (scan_number(in, UINT32_MAX, "") & CONTEXT_DUPLICATED_INTO_BASE)
      innermost(skimmer)->is_duplicate = true;
  } else {
    scan_literal(in, "!Flat");
  }
  scan_end(in, "");
}

static void skim_body_line(struct skimmer *skimmer, size_t depth) {
  struct cursor *in = skimmer->line;
  close_inlinees(skimmer, depth);
  if (*in->at == '!') {
    skim_metadata(skimmer);
    return;
  }
  const struct location location = text_read_location(in);
  if (text_sees_count(*in))
    skim_count(skimmer, location);
  else if (!scan_literal(in, "vtables "))
    skim_inlinee(skimmer, location);
}

static void skim_comment(struct skimmer *skimmer) {
  struct cursor *in = skimmer->line;
  if (!skimmer->start) {
    excerpt_note(skimmer->excerpt, in);
  } else if (scan_literal(in, "#| end")) {
    close_record(skimmer, in->start);
    skimmer->has_ended = scan_end(in, "");
  } else if (scan_literal(in, "#|") && !scan_literal(in, " edge ") &&
             !(scan_literal(in, " head ") && skimmer->open->len > 1)) {
    cursor_fail(in, "");
  }
}

static void skim_line(struct skimmer *skimmer) {
  struct cursor *in = skimmer->line;
  const size_t depth = scan_spaces(in);
  if (*in->at == '#')
    skim_comment(skimmer);
  else if (*in->at == '\t' || skimmer->has_ended || (depth && !skimmer->open->len))
    cursor_fail(in, "");
  else if (depth)
    skim_body_line(skimmer, depth);
  else
    skim_header(skimmer);
}

static GBytes *assemble(struct skimmer *skimmer) {
  g_hash_table_foreach(skimmer->versions, tally_versions, &skimmer->summary);
  skimmer->facts->summary = summary_finish(&skimmer->summary);
  excerpt_vote(skimmer->excerpt, skimmer->facts);
  GString *out = buffer_new();
  excerpt_put_description(skimmer->excerpt, out);
  buffer_bytes(out, skimmer->kept->str, skimmer->kept->len);
  if (skimmer->has_ended)
    g_string_append(out, "#| end\n");
  return g_string_free_to_bytes(out);
}

GBytes *text_excerpt(GBytes *file, const struct profile *today, struct file_facts *facts) {
  g_auto(excerpt_t) excerpt = excerpt_new(today);
  g_autoptr(GHashTable) versions = g_hash_table_new_full(NULL, NULL, NULL, free_versions);
  g_autoptr(GString) kept = buffer_new();
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct excerpt_frame));
  g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct open_record));
  g_autoptr(GArray) counts = g_array_new(false, false, sizeof(struct location_count));
  struct lines lines = lines_over(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
  struct skimmer skimmer = {.excerpt = &excerpt,
                            .facts = facts,
                            .line = &lines.line,
                            .summary = summary_builder_new(),
                            .versions = versions,
                            .kept = kept,
                            .frames = frames,
                            .open = open,
                            .counts = counts};
  while (lines_next(&lines))
    skim_line(&skimmer);
  close_record(&skimmer, lines.rest.end);
  GBytes *bytes = cursor_ok(&lines.line) && skimmer.start ? assemble(&skimmer) : NULL;
  summary_builder_clear(&skimmer.summary);
  return bytes;
}
