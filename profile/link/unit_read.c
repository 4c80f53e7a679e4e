#include "profile/link/unit_summary.h"

#include "profile/format/bytes/cursor.h"
#include "profile/format/native/native.h"

#include <string.h>

static const char PART[] = "csspgo's summary";

static float get_guess(struct cursor *in) {
  const uint32_t steps = cursor_index(in, GUESS_STEPS + 2);
  return steps ? (float)(steps - 1) / GUESS_STEPS : -1;
}

static uint32_t get_optional(struct cursor *in, uint32_t count) {
  return cursor_index(in, count + 1) - 1;
}

static void skip_part(struct cursor *in, GArray *offsets) {
  const uint32_t size = cursor_count(in, 1), offset = (uint32_t)cursor_offset(in);
  g_array_append_val(offsets, offset);
  cursor_bytes(in, size);
}

static struct cursor part_at(const struct unit_summary *unit, const GArray *offsets,
                             uint32_t index) {
  struct cursor in = cursor_over_bytes(unit->bytes);
  cursor_bytes(&in, g_array_index(offsets, uint32_t, index));
  return in;
}

static void get_use(struct cursor *in, struct profile_use *use) {
  use->hash = cursor_u64(in);
  use->path = cursor_string(in);
  use->full_path = cursor_string(in);
  for (uint32_t left = cursor_count(in, 1); left; left--)
    g_ptr_array_add(use->arguments, (void *)cursor_string(in));
}

static void get_head(struct cursor *in, struct unit_summary *unit, const struct profile *own,
                     GHashTable *aliases) {
  get_use(in, &unit->use);
  for (uint32_t left = cursor_count(in, sizeof(uint64_t)); left; left--) {
    const uint64_t id = cursor_u64(in);
    g_array_append_val(unit->old_units, id);
  }
  for (uint32_t left = cursor_count(in, 2); left; left--) {
    const char *name = profile_intern(own, cursor_string(in));
    g_hash_table_insert(aliases, (void *)name, (void *)profile_intern(own, cursor_string(in)));
  }
  if (g_hash_table_size(own->units) != 1)
    cursor_fail(in, "it does not describe one unit");
  FOR_EACH_FUNCTION_OF (const struct function, function, own) {
    if (!function->shape)
      cursor_fail(in, "a function has no shape");
    for (uint32_t i = 0; function->shape && i < function->shape->edge_count; i++)
      function->shape->edges[i].guess = get_guess(in);
  }
}

static void get_contents(struct cursor *in, struct unit_summary *unit, uint32_t function_count) {
  for (uint32_t left = cursor_count(in, 1); left; left--) {
    skip_part(in, unit->summary_offsets);
    struct cursor summary = part_at(unit, unit->summary_offsets, unit->summary_offsets->len - 1);
    cursor_index(&summary, function_count);
    cursor_join(in, &summary);
  }
  for (uint32_t left = cursor_count(in, 4); left; left--) {
    struct body_label label = {.symbol = cursor_uleb32(in)};
    label.summary = cursor_index(in, unit->summary_offsets->len);
    label.role = cursor_index(in, BODY_PART + 1);
    g_array_append_val(unit->labels, label);
    skip_part(in, unit->body_offsets);
  }
}

static void add_description(struct unit_summary *unit, const struct profile *own,
                            struct profile *today) {
  FOR_EACH_KEY (const struct unit, only, own->units)
    unit->unit = profile_import_unit(today, only);
  FOR_EACH_FUNCTION_OF (const struct function, function, own) {
    struct function *ours = profile_counterpart(today, function);
    g_hash_table_add(unit->unit->functions, ours);
    g_ptr_array_add(unit->functions, ours);
  }
}

bool unit_summary_is_current(const void *data, size_t size) {
  return size && *(const uint8_t *)data == UNIT_SUMMARY_VERSION;
}

struct unit_summary *unit_summary_read(const void *data, size_t size, const char *origin,
                                       struct profile *today, GHashTable *aliases, GError **error) {
  if (!unit_summary_is_current(data, size)) {
    fail(error, "%s: %s is of another version", origin, PART);
    return NULL;
  }
  const uint8_t *native = (const uint8_t *)data + 1;
  g_autoptr(profile_t) own = native_decode(native, size - 1, origin, today->names, error);
  GBytes *bytes = own ? native_attachment(native, size - 1, origin, today->names, error) : NULL;
  if (!bytes)
    return NULL;

  struct unit_summary *unit = g_new(struct unit_summary, 1);
  *unit = (struct unit_summary){.origin = profile_intern(today, origin),
                                .use.arguments = g_ptr_array_new(),
                                .functions = g_ptr_array_new(),
                                .old_units = g_array_new(false, false, sizeof(uint64_t)),
                                .labels = g_array_new(false, false, sizeof(struct body_label)),
                                .summary_offsets = g_array_new(false, false, sizeof(uint32_t)),
                                .body_offsets = g_array_new(false, false, sizeof(uint32_t)),
                                .bytes = bytes};
  struct cursor in = cursor_over_bytes(bytes);
  get_head(&in, unit, own, aliases);
  get_contents(&in, unit, g_hash_table_size(own->functions));
  if (!cursor_check(&in, origin, PART, error)) {
    unit_summary_free(unit);
    return NULL;
  }
  add_description(unit, own, today);
  return unit;
}

void unit_summary_free(struct unit_summary *unit) {
  g_ptr_array_unref(unit->use.arguments);
  g_ptr_array_unref(unit->functions);
  g_array_unref(unit->old_units);
  g_array_unref(unit->labels);
  g_array_unref(unit->summary_offsets);
  g_array_unref(unit->body_offsets);
  g_bytes_unref(unit->bytes);
  g_free(unit);
}

/* Inline summaries */

static const struct function *get_function(struct cursor *in, const struct unit_summary *unit) {
  return unit->functions->pdata[cursor_index(in, unit->functions->len)];
}

const struct function *unit_summary_function(const struct unit_summary *unit, uint32_t index) {
  struct cursor in = part_at(unit, unit->summary_offsets, index);
  return get_function(&in, unit);
}

static const char *get_obstacle(struct cursor *in, GStringChunk *names) {
  const char *text = cursor_string(in);
  return *text ? g_string_chunk_insert_const(names, text) : NULL;
}

static struct function_traits get_traits(struct cursor *in, GStringChunk *names) {
  struct function_traits traits = {.signature = cursor_u64(in)};
  traits.stack_size = cursor_uleb(in);
  traits.options = cursor_u32(in);
  traits.copy_obstacle = get_obstacle(in, names);
  traits.frame_obstacle = get_obstacle(in, names);
  const uint8_t flags = cursor_u8(in);
  traits.may_be_target = flags & 1;
  traits.warns_of_clobbering = flags & 2;
  return traits;
}

static const struct shape *shape_of(const struct inline_summary *summary, uint32_t frame) {
  return summary_function(summary, frame)->shape;
}

static uint32_t get_call_probe(struct cursor *in, const struct shape *shape) {
  const uint32_t probe = cursor_uleb32(in);
  if (shape_find_probe(shape, probe).call == NO_INDEX)
    cursor_fail(in, "a probe is not that of a call");
  return probe;
}

static struct summary_call get_call(struct cursor *in, const struct inline_summary *summary) {
  struct summary_call call = {.frame = cursor_index(in, summary->frames->len)};
  call.probe = get_call_probe(in, shape_of(summary, call.frame));
  call.traits.signature = cursor_u64(in);
  call.traits.constant_arguments = cursor_uleb32(in);
  const uint8_t flags = cursor_u8(in);
  call.traits.is_indirect = flags & 1;
  call.traits.may_be_promoted = flags & 2;
  call.traits.may_be_dropped = flags & 4;
  return call;
}

struct inline_summary *unit_summary_get(const struct unit_summary *unit, uint32_t index,
                                        GStringChunk *names, GError **error) {
  struct cursor in = part_at(unit, unit->summary_offsets, index);
  struct inline_summary *summary = inline_summary_new();
  struct inline_frame frame = frame_inlined_at(get_function(&in, unit), NO_INDEX, 0);
  g_array_append_val(summary->frames, frame);
  summary->traits = get_traits(&in, names);
  for (uint32_t left = cursor_count(&in, 3); left; left--) {
    frame.function = get_function(&in, unit);
    frame.parent = cursor_index(&in, summary->frames->len);
    frame.callsite = probe_location(get_call_probe(&in, shape_of(summary, frame.parent)));
    g_array_append_val(summary->frames, frame);
  }
  for (uint32_t left = cursor_count(&in, sizeof(uint64_t)); left; left--) {
    const struct summary_call call = get_call(&in, summary);
    g_array_append_val(summary->calls, call);
  }
  for (uint32_t left = cursor_count(&in, 2); left; left--) {
    struct branch_probe branch = {.frame = cursor_index(&in, summary->frames->len)};
    branch.block = cursor_index(&in, shape_of(summary, branch.frame)->block_count);
    g_array_append_val(summary->branches, branch);
  }
  if (!cursor_check(&in, unit->origin, PART, error))
    g_clear_pointer(&summary, inline_summary_free);
  return summary;
}

/* Bodies */

static void get_graph(struct cursor *in, struct body *body) {
  g_array_set_size(body->blocks, cursor_count(in, 2));
  if (!body->blocks->len)
    cursor_fail(in, "a body has no entry");
  FOR_EACH_ELEMENT (struct body_block, block, body->blocks) {
    const uint32_t size = cursor_uleb32(in);
    *block = (struct body_block){body->edges->len, cursor_count(in, 3), size >> 1, size & 1};
    for (uint32_t i = 0; i < block->edge_count; i++) {
      struct body_edge edge = {.target = cursor_index(in, body->blocks->len)};
      if (!edge.target)
        cursor_fail(in, "an edge leads to the entry");
      edge.kind = cursor_index(in, BRANCH_EXCEPTION + 1);
      edge.guess = get_guess(in);
      g_array_append_val(body->edges, edge);
    }
  }
}

static struct body_call get_body_call(struct cursor *in, const struct body *body,
                                      const struct inline_summary *summary) {
  struct body_call call = {.block = cursor_index(in, body->blocks->len)};
  call.statement = cursor_uleb32(in);
  call.call = get_optional(in, summary->calls->len);
  const uint8_t flags = cursor_u8(in);
  call.is_repeated = flags & 1;
  call.is_promoted = flags & 2 && call.call != NO_INDEX;
  return call;
}

static struct body_term get_term(struct cursor *in, const struct inline_summary *summary,
                                 uint32_t successors) {
  struct body_term term = {.frame = cursor_index(in, summary->frames->len)};
  const struct shape *shape = shape_of(summary, term.frame);
  term.edge = get_optional(in, shape->edge_count);
  term.place =
      cursor_index(in, term.edge == NO_INDEX ? shape_probe_count(shape) + 1 : shape->block_count);
  term.successor = cursor_index(in, successors);
  const uint64_t swapped = cursor_uleb(in), weight = GUINT64_SWAP_LE_BE(swapped);
  memcpy(&term.weight, &weight, sizeof weight);
  if (!(ABS(term.weight) <= UINT32_MAX))
    cursor_fail(in, "a weight is out of range");
  return term;
}

static void get_branch(struct cursor *in, struct body *body, const struct inline_summary *summary) {
  struct body_branch branch = {.block = cursor_index(in, body->blocks->len)};
  branch.is_repeated = cursor_u8(in);
  branch.term_count = cursor_count(in, 5);
  g_array_append_val(body->branches, branch);
  for (uint32_t i = 0; i < branch.term_count; i++) {
    const struct body_term term = get_term(
        in, summary, g_array_index(body->blocks, struct body_block, branch.block).edge_count);
    g_array_append_val(body->terms, term);
  }
}

struct body *unit_summary_get_body(const struct unit_summary *unit, uint32_t index,
                                   const struct inline_summary *summary, GError **error) {
  struct cursor in = part_at(unit, unit->body_offsets, index);
  struct body *body = body_new();
  get_graph(&in, body);
  for (uint32_t left = cursor_count(&in, 4); left; left--) {
    const struct body_call call = get_body_call(&in, body, summary);
    g_array_append_val(body->calls, call);
  }
  for (uint32_t left = cursor_count(&in, 3); left; left--)
    get_branch(&in, body, summary);
  if (!cursor_check(&in, unit->origin, PART, error))
    g_clear_pointer(&body, body_free);
  return body;
}
