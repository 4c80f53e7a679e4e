#include "profile/format/lines/by_line.h"

#include "profile/format/lines/bodies.h"
#include "profile/format/lines/foreign.h"
#include "profile/model/guid.h"
#include "profile/model/layout.h"

#define USE_ONTO "; 'profgen-lite merge --onto' a profile of today's build gives it them"

struct lowering {
  struct line_output *output;
  const struct bodies *bodies;
  enum line_reader reader;
  bool is_exact;
};

static struct location place(const struct lowering *lowering, uint16_t line,
                             uint16_t discriminator) {
  return (struct location){line, lowering->reader == READER_GCC ? discriminator : 0};
}

static struct location call_place(const struct lowering *lowering, const struct shape *shape,
                                  struct location probe) {
  const struct shape_call *call = &shape->calls[shape_find_probe(shape, probe.offset).call];
  return place(lowering, call->line, call->discriminator);
}

static void raise_count(struct context *record, struct location location, uint64_t count) {
  context_add_count(record, location, count_subtract(count, context_count(record, location)));
}

/* Samples may have seen a block's calls and not the block.  NULL if they saw neither. */
static const struct location_count *block_count(const struct context *record, uint32_t block) {
  const struct shape *shape = record->function->shape;
  const uint32_t probe = shape_block_probe(shape, block);
  const struct location_count *found = context_find_count(record, probe_location(probe));
  return found || !shape->blocks[block].call_count
             ? found
             : context_find_count(record, probe_location(probe + 1));
}

/* A line counts as its hottest block.  Offset 0, the prologue, tells how often an inlinee ran. */
static void add_lines(const struct lowering *lowering, struct context *lines,
                      const struct context *record) {
  const struct shape *shape = record->function->shape;
  if (record->head)
    raise_count(lines, place(lowering, 0, 0), record->head);
  for (uint32_t i = 0; i < shape->line_count; i++) {
    const struct block_line *line = &shape->lines[i];
    const struct location_count *count = block_count(record, line->block);
    if (count || lowering->is_exact)
      raise_count(lines, place(lowering, line->line, line->discriminator),
                  count ? count->count : 0);
  }
}

/* A compiler takes all the targets at the location of an indirect call for that call's. */
static bool lists_targets(const struct lowering *lowering, const struct context *record,
                          struct location probe) {
  const struct body *body = g_hash_table_lookup(lowering->bodies->body_of, record->function);
  const struct shape *shape = body->function->shape;
  const uint32_t call = shape_find_probe(shape, probe.offset).call;
  uint32_t first;
  if (call == NO_INDEX || context_children_at(record, probe, &first))
    return false;
  return shape->calls[call].callee ? !body->looks_indirect[call]
                                   : lowering->reader != READER_GCC_11;
}

static void add_targets(const struct lowering *lowering, struct context *lines,
                        const struct context *record) {
  FOR_EACH_ELEMENT (const struct call_target, target, record->targets) {
    if (!target->count || !lists_targets(lowering, record, target->location))
      continue;
    const struct location location =
        call_place(lowering, record->function->shape, target->location);
    raise_count(lines, location, target->count);
    context_add_target(lines, location, target->callee, target->count);
  }
}

static void lower_tree(const struct lowering *lowering, struct context *into,
                       const struct context *record) {
  struct context *lines = context_new(into->function);
  add_lines(lowering, lines, record);
  add_targets(lowering, lines, record);
  context_add_record(into, lines, 1);
  context_free(lines);
  FOR_EACH_POINTER (const struct context, inlinee, record->children)
    lower_tree(lowering,
               context_child(into, call_place(lowering, record->function->shape, inlinee->callsite),
                             line_output_function(lowering->output, inlinee->function->name)),
               inlinee);
}

static bool has_namesake_elsewhere(const struct bodies *bodies, const struct function *function) {
  const GPtrArray *namesakes = g_hash_table_lookup(bodies->named, function->name);
  FOR_EACH_POINTER (const struct body, other, namesakes)
    if (other->function->shape->file != function->shape->file)
      return true;
  return false;
}

struct shares {
  const struct bodies *bodies;
  double all, lineless;
};

static void weigh_context(struct context *context, void *data) {
  struct shares *shares = data;
  shares->all += (double)context->total;
  if (!g_hash_table_lookup(shares->bodies->body_of, context->function))
    shares->lineless += (double)context->total;
}

static void add_own_records(struct line_output *output, const struct profile *profile,
                            enum line_reader reader) {
  g_auto(bodies_t) bodies = bodies_new(profile, reader == READER_GCC);
  const struct lowering lowering = {output, &bodies, reader, profile->source == SOURCE_COUNTERS};
  nest_bodies(&bodies, profile);
  FOR_EACH_POINTER (const struct body, body, bodies.all) {
    if (!body->root || !context_has_samples(body->root))
      continue;
    const struct function *function = body->function;
    struct context *root = context_new(line_output_function(output, function->name));
    root->head = body->root->head;
    lower_tree(&lowering, root, body->root);
    if (line_output_add(output, root) && function->shape->file &&
        has_namesake_elsewhere(&bodies, function))
      g_hash_table_insert(output->files, (void *)function->name, (void *)function->shape->file);
  }
  struct shares shares = {.bodies = &bodies};
  profile_walk(profile, weigh_context, &shares);
  output->lineless = shares.lineless ? shares.lineless / shares.all : 0;
}

bool profile_by_line(const struct profile *profile, enum line_reader reader,
                     struct line_output *output, GError **error) {
  *output = line_output_new(profile->names);
  if (profile->source == SOURCE_FOREIGN && profile->probe_based)
    return fail(error, "a probe-based profile from another tool has no source lines" USE_ONTO);
  if (profile_has_guids(profile))
    return fail(error, "the profile has hashes and no names" USE_ONTO);
  if (profile->source == SOURCE_FOREIGN) {
    add_foreign_records(output, profile);
  } else {
    g_autoptr(profile_t) contexts = profile->layout == LAYOUT_CS ? NULL : profile_to_cs(profile);
    add_own_records(output, contexts ? contexts : profile, reader);
  }
  if (output->kept)
    return true;
  return output->lineless
             ? fail(error, "the profile is of format version 1, which has no source lines" USE_ONTO)
             : fail(error, "no usable samples: no line of the profile has a count");
}
