#include "profile/format/llvm/excerpt.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/lines.h"
#include "profile/format/llvm/notes.h"
#include "profile/model/demangle.h"
#include "profile/model/units.h"

#include <xxhash.h>

static unsigned hash_mention(const void *data) {
  const struct mention *mention = data;
  return (unsigned)XXH3_64bits(mention->text, mention->length);
}

static gboolean equal_mentions(const void *a, const void *b) {
  const struct mention *x = a, *y = b;
  return x->length == y->length && memcmp(x->text, y->text, x->length) == 0;
}

static void free_mention(void *mention) {
  ballot_clear(&((struct mention *)mention)->ballot);
  g_free(mention);
}

struct excerpt excerpt_new(const struct profile *today) {
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  const struct unit *unit = units->pdata[0];
  const struct excerpt excerpt = {
      .today = today,
      .unit = unit,
      .names = foreign_names_new(today, unit, true),
      .symbols = g_hash_table_new(g_str_hash, g_str_equal),
      .mentions = g_hash_table_new_full(hash_mention, equal_mentions, free_mention, NULL),
      .described = g_ptr_array_new(),
      .general_notes = buffer_new(),
      .is_likely_unit = g_byte_array_new(),
      .last_kept = g_array_new(false, false, sizeof(struct excerpt_frame)),
      .is_foreign = true};
  FOR_EACH_POINTER (char, symbol, unit->symbols)
    g_hash_table_add(excerpt.symbols, symbol);
  return excerpt;
}

void excerpt_clear(struct excerpt *excerpt) {
  foreign_names_clear(&excerpt->names);
  g_hash_table_unref(excerpt->symbols);
  g_clear_pointer(&excerpt->version_free_names, g_hash_table_unref);
  g_hash_table_unref(excerpt->mentions);
  g_ptr_array_unref(excerpt->described);
  g_string_free(excerpt->general_notes, true);
  g_byte_array_unref(excerpt->is_likely_unit);
  g_array_unref(excerpt->last_kept);
}

struct mention *excerpt_mention(struct excerpt *excerpt, const void *text, size_t length) {
  struct mention key;
  key.text = text;
  key.length = length;
  struct mention *mention = g_hash_table_lookup(excerpt->mentions, &key);
  if (!mention) {
    mention = g_memdup2(&(struct mention){.text = text, .length = length}, sizeof *mention);
    g_hash_table_add(excerpt->mentions, mention);
  }
  return mention;
}

static const char *read_name(const struct excerpt *excerpt, struct cursor *in) {
  return notes_read_name(excerpt->today, in);
}

static struct mention *read_mention(struct excerpt *excerpt, struct cursor *in) {
  const char *label = read_name(excerpt, in);
  return excerpt_mention(excerpt, label, strlen(label));
}

/* Matching looks for today's unit among those with its stem or one of its symbols. */
static void read_unit(const struct excerpt *excerpt, struct cursor *in) {
  scan_number(in, UINT32_MAX, "");
  uint8_t is_likely = have_same_stem(read_name(excerpt, in), excerpt->unit->name);
  while (cursor_remaining(in) && !is_likely)
    is_likely = g_hash_table_contains(excerpt->symbols, read_name(excerpt, in));
  g_byte_array_append(excerpt->is_likely_unit, &is_likely, 1);
}

static void read_function(struct excerpt *excerpt, struct cursor *in) {
  struct mention *function = excerpt->describing = read_mention(excerpt, in);
  if (function->description.at || !scan_literal(in, " checksum "))
    cursor_fail(in, "");
  function->description = cursor_over(in->start, in->end - in->start);
  function->checksum = scan_number(in, UINT64_MAX, "");
  function->is_static = scan_literal(in, " static");
  while (scan_literal(in, " unit ") || scan_literal(in, " shared ")) {
    const uint64_t number = scan_number(in, excerpt->is_likely_unit->len, "");
    function->is_of_likely_unit |= number && excerpt->is_likely_unit->data[number - 1];
  }
  scan_end(in, "");
  g_ptr_array_add(excerpt->described, function);
}

static void read_general_note(struct excerpt *excerpt, struct cursor *in) {
  buffer_bytes(excerpt->general_notes, in->start, in->end - in->start);
  buffer_u8(excerpt->general_notes, '\n');
  if (scan_literal(in, "unit ")) {
    read_unit(excerpt, in);
  } else if (scan_literal(in, "alias ")) {
    struct mention *function = read_mention(excerpt, in);
    function->alias = read_name(excerpt, in);
  } else if (scan_literal(in, "source ")) {
    scan_spaces(in);
    excerpt->is_foreign = scan_literal(in, "foreign");
  } else if (scan_literal(in, "probes ")) {
    scan_spaces(in);
    excerpt->states_order = !scan_literal(in, probe_order_names[PROBE_ORDER_UNKNOWN]);
  } else if (scan_literal(in, "layout ")) {
    excerpt->states_flat = scan_literal(in, "flat");
  } else if (scan_literal(in, "csspgo-profile ")) {
    excerpt->has_notes = true;
  }
}

void excerpt_note(struct excerpt *excerpt, struct cursor *line) {
  if (!scan_literal(line, "#|"))
    return;
  scan_spaces(line);
  if (excerpt->describing && (scan_literal(line, "block ") || scan_literal(line, "lines") ||
                              scan_literal(line, "inline ") || scan_literal(line, "file ") ||
                              scan_literal(line, "constant "))) {
    excerpt->describing->description.end = line->end;
    return;
  }
  excerpt->describing = NULL;
  if (scan_literal(line, "function "))
    read_function(excerpt, line);
  else if (!scan_literal(line, "symbol "))
    read_general_note(excerpt, line);
  if (!excerpt->has_notes)
    cursor_fail(line, "");
}

static const char *name_of(const struct excerpt *excerpt, const struct mention *function) {
  if (function->alias)
    return function->alias;
  g_autofree char *text = g_strndup(function->text, function->length);
  return profile_intern(excerpt->today, text);
}

/* Only a function that has lost its record looks for one under another version of its name, and
   demangling all names is costly. */
void excerpt_end_description(struct excerpt *excerpt) {
  g_autoptr(GHashTable) unchanged = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const struct mention, old, excerpt->described) {
    struct function *today =
        old->is_of_likely_unit ? g_hash_table_lookup(excerpt->names.defined, name_of(excerpt, old))
                               : NULL;
    if (today && today->checksum == old->checksum)
      g_hash_table_add(unchanged, today);
  }
  if (g_hash_table_size(unchanged) == g_hash_table_size(excerpt->names.defined))
    return;
  excerpt->version_free_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  FOR_EACH_FUNCTION_OF (const struct function, function, excerpt->unit)
    g_hash_table_add(excerpt->version_free_names, version_free_name(function->name));
}

static bool may_be_paired(const struct excerpt *excerpt, const struct mention *function) {
  const char *name = name_of(excerpt, function);
  if (excerpt->is_foreign)
    return foreign_name_matters(&excerpt->names, name);
  if (function->is_of_likely_unit || g_hash_table_contains(excerpt->names.defined, name))
    return true;
  if (!excerpt->version_free_names || function->is_static)
    return false;
  g_autofree char *version_free = version_free_name(name);
  return g_hash_table_contains(excerpt->version_free_names, version_free);
}

bool excerpt_wants(struct excerpt *excerpt, struct mention *function) {
  if (!function->is_judged)
    function->is_wanted = may_be_paired(excerpt, function);
  function->is_judged = true;
  return function->is_wanted;
}

static struct excerpt_frame frame_at(const GArray *frames, uint32_t index) {
  return g_array_index(frames, struct excerpt_frame, index);
}

static bool start_alike(const GArray *a, const GArray *b, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (i >= a->len || i >= b->len || frame_at(a, i).function != frame_at(b, i).function ||
        location_compare(frame_at(a, i).callsite, frame_at(b, i).callsite) != 0)
      return false;
  return true;
}

/* A wanted function and its callees may be frames without a record, so one record that leads
   through them is kept too. */
bool excerpt_keeps_context(struct excerpt *excerpt, const GArray *frames) {
  uint32_t wanted = frames->len;
  while (wanted && !excerpt_wants(excerpt, frame_at(frames, wanted - 1).function))
    wanted--;
  const bool is_needed =
      wanted && (wanted + 1 >= frames->len || !start_alike(frames, excerpt->last_kept, wanted + 1));
  if (!is_needed && excerpt->last_kept->len)
    return false;
  g_array_append_vals(g_array_set_size(excerpt->last_kept, 0), frames->data, frames->len);
  FOR_EACH_ELEMENT (const struct excerpt_frame, frame, frames)
    frame->function->is_quoted = true;
  return true;
}

void excerpt_put_description(struct excerpt *excerpt, GString *out) {
  buffer_bytes(out, excerpt->general_notes->str, excerpt->general_notes->len);
  FOR_EACH_POINTER (struct mention, function, excerpt->described)
    if (function->is_quoted || excerpt_wants(excerpt, function)) {
      buffer_bytes(out, function->description.at, cursor_remaining(&function->description));
      buffer_u8(out, '\n');
    }
}

static void cast_ballot(void *mention, void *value G_GNUC_UNUSED, void *vote) {
  ballot_cast(&((const struct mention *)mention)->ballot, vote);
}

void excerpt_vote(const struct excerpt *excerpt, struct file_facts *facts) {
  struct probe_order_vote vote = {0, 0, PROBE_ORDER_UNKNOWN};
  facts->has_vote = facts->has_checksums && excerpt_needs_vote(excerpt);
  if (facts->has_vote)
    g_hash_table_foreach(excerpt->mentions, cast_ballot, &vote);
  facts->voted_order = vote.winner;
}
