#include "profile/format/llvm/notes.h"

#include "profile/model/words.h"

#include <inttypes.h>

const char *const note_flags[] = {"partial", "flow-sensitive", "keeps-calls", "hashed-uniq-names",
                                  NULL};
const char *const note_branches[] = {"goto",    "true",     "false",     "case",
                                     "default", "computed", "exception", NULL};
const char *const note_inline_attributes[] = {"unspecified", "always", "never", NULL};

bool notes_needed(const struct spelling *spelling) {
  const struct profile *profile = spelling->profile;
  return profile->source != SOURCE_FOREIGN || profile->probe_order != PROBE_ORDER_UNKNOWN ||
         (profile->flags & PROFILE_KEEPS_CALLS) || g_hash_table_size(spelling->aliases);
}

static void write_name(GString *out, const char *name) {
  g_string_append_c(out, ' ');
  if (name && *name)
    g_string_append_uri_escaped(out, name, "$&'()+,:<=>@", true);
  else
    g_string_append(out, name ? "\"\"" : "*");
}

static void write_block(GString *out, const struct shape *shape, uint32_t index) {
  const struct shape_block *block = &shape->blocks[index];
  g_string_append_printf(out, "#|  block %u %04x%04x%04x%04x", shape_block_probe(shape, index),
                         block->strict_hash, block->loose_hash, block->test_hash, block->sketch);
  for (uint32_t i = 0; i < block->call_count; i++) {
    g_string_append(out, " call");
    write_name(out, shape->calls[block->first_call + i].callee);
  }
  for (uint32_t i = 0; i < block->edge_count; i++) {
    const struct shape_edge *edge = &shape->edges[block->first_edge + i];
    g_string_append_printf(out, " %s %u", note_branches[edge->kind],
                           shape_block_probe(shape, edge->target));
    if (edge->case_hash)
      g_string_append_printf(out, "=%u", edge->case_hash);
  }
  g_string_append(out, block->returns ? " return\n" : "\n");
}

static void write_line(GString *out, uint16_t line, uint16_t discriminator) {
  g_string_append_printf(out, discriminator ? " %u.%u" : " %u", line, discriminator);
}

/* *NEXT indexes the shape's lines. */
static void write_lines(GString *out, const struct shape *shape, uint32_t index, uint32_t *next) {
  const struct shape_block *block = &shape->blocks[index];
  g_string_append(out, "#|   lines");
  for (; *next < shape->line_count && shape->lines[*next].block == index; ++*next)
    write_line(out, shape->lines[*next].line, shape->lines[*next].discriminator);
  if (block->call_count)
    g_string_append(out, " calls");
  for (uint32_t i = block->first_call; i < block->first_call + block->call_count; i++)
    write_line(out, shape->calls[i].line, shape->calls[i].discriminator);
  g_string_append_c(out, '\n');
}

static void write_shape(GString *out, const struct shape *shape) {
  g_string_append(out, "#|  file");
  write_name(out, shape->file);
  g_string_append_c(out, '\n');
  if (shape->inline_attribute)
    g_string_append_printf(out, "#|  inline %s\n", note_inline_attributes[shape->inline_attribute]);
  for (uint32_t i = 0, line = 0; i < shape->block_count; i++) {
    write_block(out, shape, i);
    if (shape->has_lines)
      write_lines(out, shape, i, &line);
  }
  for (uint32_t i = 0; i < shape->line_constant_count; i++) {
    const struct line_constant *constant = &shape->line_constants[i];
    g_string_append_printf(out, "#|  constant %u line %u value %" PRIu64 "\n", constant->ordinal,
                           constant->line, constant->value);
  }
}

static void free_string(void *string) {
  g_string_free(string, true);
}

/* Returns, for each function that some unit defines, the words that say which. */
static GHashTable *write_units(GString *out, const struct profile *profile) {
  GHashTable *homes = g_hash_table_new_full(NULL, NULL, NULL, free_string);
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  uint32_t number = 0;
  FOR_EACH_POINTER (const struct unit, unit, units) {
    g_string_append_printf(out, "#| unit %u", ++number);
    write_name(out, unit->name);
    FOR_EACH_POINTER (const char, symbol, unit->symbols)
      write_name(out, symbol);
    g_string_append_c(out, '\n');

    FOR_EACH_FUNCTION_OF (struct function, function, unit) {
      GString *words = g_hash_table_lookup(homes, function);
      if (!words)
        g_hash_table_insert(homes, function, words = g_string_new(NULL));
      g_string_append_printf(words, " %s %u", function->unit == unit ? "unit" : "shared", number);
    }
  }
  return homes;
}

static void write_functions(GString *out, const struct spelling *spelling) {
  const struct profile *profile = spelling->profile;
  g_autoptr(GHashTable) homes = write_units(out, profile);
  FOR_EACH_FUNCTION_OF (const struct function, function, profile) {
    const char *label = spell_function(spelling, function);
    if (profile->source == SOURCE_FOREIGN && !g_hash_table_contains(spelling->aliases, label))
      continue;
    const GString *home = g_hash_table_lookup(homes, function);
    g_string_append(out, "#| function");
    write_name(out, label);
    g_string_append_printf(out, " checksum %" PRIu64 "%s%s\n", function->checksum,
                           function->is_static ? " static" : "", home ? home->str : "");
    if (function->shape)
      write_shape(out, function->shape);
  }
}

static int version_needed(const struct profile *profile) {
  FOR_EACH_KEY (const struct function, function, profile->functions)
    if (function->shape && function->shape->has_lines)
      return NOTES_VERSION;
  return 1;
}

void notes_write_description(GString *out, const struct spelling *spelling) {
  const struct profile *profile = spelling->profile;
  g_string_append_printf(out, "#| csspgo-profile %d\n#| source %s\n#| layout %s\n",
                         version_needed(profile), source_words[profile->source],
                         layout_words[profile->layout]);
  if (profile->probe_based)
    g_string_append_printf(out, "#| probes %s\n", probe_order_names[profile->probe_order]);
  for (uint32_t bit = 0; note_flags[bit]; bit++)
    if (profile->flags & 1U << bit)
      g_string_append_printf(out, "#| flag %s\n", note_flags[bit]);

  g_autoptr(GPtrArray) labels = sorted_names(spelling->aliases);
  FOR_EACH_POINTER (const char, label, labels) {
    g_string_append(out, "#| alias");
    write_name(out, label);
    write_name(out, g_hash_table_lookup(spelling->aliases, label));
    g_string_append_c(out, '\n');
  }
  write_functions(out, spelling);
}

void notes_write_symbols(GString *out, const struct profile *profile) {
  g_autoptr(GPtrArray) symbols = sorted_names(profile->symbol_list);
  FOR_EACH_POINTER (const char, symbol, symbols) {
    g_string_append(out, "#| symbol");
    write_name(out, symbol);
    g_string_append_c(out, '\n');
  }
}

/* What is left of COUNT for the one critical edge out of BLOCK; nothing if there are more. */
static struct edge_count remaining_edge(const struct context *record, uint32_t block,
                                        uint64_t count) {
  const struct shape *shape = record->function->shape;
  const struct shape_block *from = &shape->blocks[block];
  uint32_t critical = NO_INDEX;
  for (uint32_t edge = from->first_edge; edge < from->first_edge + from->edge_count; edge++) {
    if (!shape_edge_is_critical(shape, block, edge))
      count = count_subtract(count, context_branch_count(record, block, edge));
    else if (critical == NO_INDEX)
      critical = edge;
    else
      return (struct edge_count){NO_INDEX, 0};
  }
  return (struct edge_count){critical, critical == NO_INDEX ? 0 : count};
}

GArray *implied_edges(const struct profile *profile, const struct context *record) {
  GArray *edges = g_array_new(false, false, sizeof(struct edge_count));
  const struct shape *shape = record->function->shape;
  if (!shape || profile->source != SOURCE_COUNTERS)
    return edges;
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    const struct probe_place place = shape_find_probe(shape, line->location.offset);
    if (place.block == NO_INDEX || place.call != NO_INDEX)
      continue;
    const struct edge_count edge = remaining_edge(record, place.block, line->count);
    if (edge.count)
      g_array_append_val(edges, edge);
  }
  return edges;
}

static void write_edge(GString *out, uint32_t edge, uint64_t count) {
  g_string_append_printf(out, "#| edge %u %" PRIu64 "\n", edge, count);
}

void notes_write_record(GString *out, const struct profile *profile, const struct context *record) {
  if (profile->layout != LAYOUT_CS && record->parent && record->head)
    g_string_append_printf(out, "#| head %" PRIu64 "\n", record->head);
  if (!record->function->shape)
    return;

  g_autoptr(GArray) implied = implied_edges(profile, record);
  const struct edge_count *guesses = (const void *)implied->data;
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const struct edge_count, edge, record->edges) {
    for (; next < implied->len && guesses[next].edge < edge->edge; next++)
      write_edge(out, guesses[next].edge, 0);
    const bool is_implied = next < implied->len && guesses[next].edge == edge->edge;
    const uint64_t expected = is_implied ? guesses[next++].count : 0;
    if (edge->count != expected || profile->source != SOURCE_COUNTERS)
      write_edge(out, edge->edge, edge->count);
  }
  for (; next < implied->len; next++)
    write_edge(out, guesses[next].edge, 0);
}

void notes_write_end(GString *out) {
  g_string_append(out, "#| end\n");
}
