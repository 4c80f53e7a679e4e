#include "profile/collect/elf/probe_table.h"

#include "profile/collect/elf/merged_tests.h"
#include "profile/collect/elf/probe_section.h"
#include "profile/format/native/native.h"

struct placed_call {
  uint64_t line; /* Sorted and searched like an address. */
  uint32_t column, probe;
  uint32_t callee; /* Its function_name_hash, or 0 for an indirect call. */
};

struct known_function {
  uint64_t id;
  struct function *function;
  GArray *calls; /* struct placed_call */
};

struct reader {
  struct code *code;
  const struct binary *binary;
  const GArray *symbols;
  GHashTable *by_id;        /* Owns each struct known_function. */
  GHashTable *by_name_hash; /* To one, or to NULL if several have the name. */
  GPtrArray
      *scope_functions; /* The struct known_function, or NULL, of this binary function's scopes. */
};

/* A SITE as the section has it. */
struct stated_call_site {
  uint32_t scope, line, column, last_probe;
};

static void free_known_function(void *data) {
  struct known_function *known = data;
  g_array_unref(known->calls);
  g_free(known);
}

static struct cursor next_record(struct cursor *in) {
  if (cursor_u8(in) != PROBE_SECTION_VERSION)
    cursor_fail(in, "a record of an unknown version; was it written by a newer csspgo?");
  return cursor_take(in, cursor_u32(in));
}

static void add_known_functions(struct reader *reader, const struct profile *unit) {
  FOR_EACH_FUNCTION_OF (const struct function, function, unit) {
    const uint64_t id = function_id(function);
    if (!function->shape || g_hash_table_contains(reader->by_id, &id))
      continue;
    struct known_function *known = g_new(struct known_function, 1);
    *known = (struct known_function){id, profile_import_function(reader->code->build, function),
                                     g_array_new(false, false, sizeof(struct placed_call))};
    g_hash_table_insert(reader->by_id, &known->id, known);
    void *name = GUINT_TO_POINTER(function_name_hash(function->name));
    g_hash_table_insert(reader->by_name_hash, name,
                        g_hash_table_contains(reader->by_name_hash, name) ? NULL : known);
  }
}

/* Of the units that share a function, the first says where its calls are. */
static void read_call_positions(struct reader *reader, struct cursor *in) {
  const uint64_t id = cursor_u64(in);
  const struct known_function *known = g_hash_table_lookup(reader->by_id, &id);
  if (!known || cursor_count(in, 2) != known->function->shape->call_count) {
    cursor_fail(in, "call positions that fit no function");
    return;
  }
  const struct shape *shape = known->function->shape;
  const bool is_first = known->calls->len == 0;
  for (uint32_t block = 0, call = 0; block < shape->block_count; block++)
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++) {
      const char *callee = shape->calls[call].callee;
      struct placed_call placed = {.probe = shape_call_probe(block, call),
                                   .callee = callee ? function_name_hash(callee) : 0};
      placed.line = cursor_uleb32(in);
      placed.column = cursor_uleb32(in);
      if (is_first)
        g_array_append_val(known->calls, placed);
    }
  sort_by_address(known->calls);
}

static bool read_units(struct reader *reader, struct cursor *in, GError **error) {
  g_autofree char *origin = g_strdup_printf("%s (%s)", reader->binary->path, UNITS_SECTION);
  while (cursor_remaining(in)) {
    struct cursor record = next_record(in);
    const uint64_t size = cursor_uleb(&record);
    const void *description = cursor_bytes(&record, size);
    if (!cursor_join(in, &record))
      break;
    g_autoptr(profile_t) unit =
        native_decode(description, size, origin, reader->code->build->names, error);
    if (!unit)
      return false;
    profile_add_description(reader->code->build, unit);
    add_known_functions(reader, unit);
    while (cursor_remaining(&record))
      read_call_positions(reader, &record);
    cursor_join(in, &record);
  }
  code_index_functions(reader->code);
  return cursor_check(in, reader->binary->path, UNITS_SECTION, error);
}

static struct stated_call_site read_site(struct cursor *in, uint32_t scope_count) {
  struct stated_call_site site;
  site.scope = cursor_index(in, scope_count);
  site.line = cursor_uleb32(in);
  site.column = cursor_uleb32(in);
  site.last_probe = cursor_uleb32(in);
  return site;
}

/* The call at SITE's position.  Where a macro has put several there, the best is the one to CALLEE
   (a name hash, or 0), and then the one whose probe came just before. */
static const struct placed_call *find_call(const struct reader *reader,
                                           struct stated_call_site site, uint32_t callee) {
  const struct known_function *caller = reader->scope_functions->pdata[site.scope];
  if (!caller)
    return NULL;
  const struct placed_call *best = NULL;
  int best_score = -1;
  for (uint32_t i = count_before(caller->calls, site.line); i < caller->calls->len; i++) {
    const struct placed_call *call = &g_array_index(caller->calls, struct placed_call, i);
    if (call->line != site.line)
      break;
    const int score = 2 * (callee && call->callee == callee) + (call->probe == site.last_probe);
    if ((call->column == site.column || !site.column) && score > best_score) {
      best = call;
      best_score = score;
    }
  }
  return best;
}

static const struct known_function *known_callee(const struct reader *reader,
                                                 const struct function *caller, uint32_t probe) {
  const struct function *callee = code_callee(reader->code, caller, probe_location(probe));
  const uint64_t id = callee ? function_id(callee) : 0;
  return g_hash_table_lookup(reader->by_id, &id);
}

static struct inline_frame read_scope(struct reader *reader, struct cursor *in) {
  const uint64_t id = cursor_u64(in);
  uint32_t name = cursor_u32(in);
  const struct known_function *known =
      id ? g_hash_table_lookup(reader->by_id, &id)
         : g_hash_table_lookup(reader->by_name_hash, GUINT_TO_POINTER(name));
  if (known)
    name = function_name_hash(known->function->name);

  struct inline_frame scope = {.link = FRAME_DETACHED};
  if (reader->scope_functions->len) {
    const struct stated_call_site site = read_site(in, reader->scope_functions->len);
    const struct known_function *caller = reader->scope_functions->pdata[site.scope];
    const struct placed_call *call = find_call(reader, site, name);
    scope.parent = site.scope;
    if (known && known == caller && (!call || (call->callee && call->callee != name))) {
      scope.link = FRAME_REJOINED;
    } else if (call) {
      scope.link = FRAME_INLINED;
      scope.callsite = probe_location(call->probe);
      known = known ? known : known_callee(reader, caller->function, call->probe);
    }
  }
  scope.function = known ? known->function : NULL;
  g_ptr_array_add(reader->scope_functions, (void *)known);
  return scope;
}

/* The events of one part of a binary function, between EVENT_START and EVENT_END. */
struct part {
  struct binary_function *compiled;
  uint64_t start, block, address;
};

static uint64_t read_step(struct cursor *in, struct part *part) {
  return part->address += cursor_uleb32(in);
}

/* The probes of a block that the assembler left empty would count the next block's runs. */
static void end_block(struct part *part) {
  GArray *points = part->compiled->points;
  while (part->address == part->block && points->len &&
         g_array_index(points, struct point, points->len - 1).address == part->block)
    g_array_set_size(points, points->len - 1);
}

static void read_block(struct cursor *in, struct part *part) {
  struct machine_block block = {.address = read_step(in, part)};
  block.instructions = cursor_uleb32(in);
  end_block(part);
  part->block = block.address;
  g_array_append_val(part->compiled->blocks, block);
}

static void read_probe(struct cursor *in, struct part *part) {
  struct point point = {.address = part->block};
  point.scope = cursor_index(in, part->compiled->scopes->len);
  point.location = probe_location(cursor_uleb32(in));
  const struct function *function =
      g_array_index(part->compiled->scopes, struct inline_frame, point.scope).function;
  if (function && shape_find_probe(function->shape, point.location.offset).block == NO_INDEX)
    cursor_fail(in, "a probe that its function does not have");
  else if (function)
    g_array_append_val(part->compiled->points, point);
}

static void read_insn(const struct reader *reader, struct cursor *in, struct part *part,
                      enum insn_kind kind) {
  struct branch_insn site = {
      .address = read_step(in, part), .kind = kind, .compiled = part->compiled};
  site.end = read_step(in, part);
  if (kind != INSN_RETURN) {
    const struct stated_call_site stated = read_site(in, part->compiled->scopes->len);
    site.scope = stated.scope;
    site.callee = cursor_u32(in);
    const struct placed_call *call = find_call(reader, stated, site.callee);
    site.is_located = call != NULL;
    site.location = probe_location(call ? call->probe : 0);
  }
  g_array_append_val(part->compiled->insns, site);
}

/* Linkers give discarded code the address 0, to which gold adds its offset in its section.  So code
   that overlaps a function symbol must be that function. */
static bool is_linked(const struct reader *reader, uint64_t start, uint64_t end) {
  if (!start || start >= end || !binary_segment_at(reader->binary, start) ||
      !binary_segment_at(reader->binary, end - 1))
    return false;
  const uint32_t count = count_before(reader->symbols, end);
  const struct extent *symbol =
      count ? &g_array_index(reader->symbols, struct extent, count - 1) : NULL;
  return !symbol || symbol->end <= start || symbol->start == start ||
         (symbol->start < start && symbol->end == end);
}

static void read_part(struct reader *reader, struct cursor *in, struct binary_function *compiled) {
  if (cursor_u8(in) != EVENT_START)
    cursor_fail(in, "an event outside any code");
  const uint64_t base = reader->binary->base, start = cursor_u64(in);
  struct part part = {compiled, base + start, base + start, base + start};
  const uint32_t blocks = compiled->blocks->len, points = compiled->points->len,
                 insns = compiled->insns->len;
  for (uint8_t event; (event = cursor_u8(in)) != EVENT_END && cursor_ok(in);) {
    if (event == EVENT_BLOCK)
      read_block(in, &part);
    else if (event == EVENT_PROBE)
      read_probe(in, &part);
    else if (event == EVENT_CALL || event == EVENT_TAIL_CALL)
      read_insn(reader, in, &part, event == EVENT_CALL ? INSN_CALL : INSN_TAIL_CALL);
    else if (event == EVENT_RETURN)
      read_insn(reader, in, &part, INSN_RETURN);
    else
      cursor_fail(in, "an unknown event");
  }
  const struct extent extent = {part.start, read_step(in, &part), compiled};
  end_block(&part);
  if (is_linked(reader, start, extent.end - base)) {
    compiled->entry = compiled->entry ? compiled->entry : extent.start;
    g_array_append_val(reader->code->extents, extent);
  } else {
    g_array_set_size(compiled->blocks, blocks);
    g_array_set_size(compiled->points, MIN(points, compiled->points->len));
    g_array_set_size(compiled->insns, insns);
  }
}

static void read_binary_function(struct reader *reader, struct cursor *in) {
  struct binary_function *compiled = code_add_function(reader->code, 0, cursor_u32(in));
  compiled->is_part = cursor_u8(in);
  g_ptr_array_set_size(reader->scope_functions, 0);
  for (uint32_t left = cursor_count(in, sizeof(uint64_t)); left && cursor_ok(in); left--) {
    const struct inline_frame scope = read_scope(reader, in);
    g_array_append_val(compiled->scopes, scope);
  }
  if (!compiled->scopes->len)
    cursor_fail(in, "code without a scope");
  while (cursor_remaining(in))
    read_part(reader, in, compiled);
  sort_by_address(compiled->blocks);
  sort_by_address(compiled->points);
  sort_by_address(compiled->insns);
  drop_merged_tests(compiled);
}

static bool read_binary_functions(struct reader *reader, struct cursor *in, GError **error) {
  while (cursor_remaining(in)) {
    struct cursor record = next_record(in);
    read_binary_function(reader, &record);
    cursor_join(in, &record);
  }
  code_index_extents(reader->code);
  return cursor_check(in, reader->binary->path, PROBES_SECTION, error);
}

bool probe_table_read(struct code *code, const struct binary *binary,
                      struct probe_sections sections, GError **error) {
  g_autoptr(GHashTable) by_id =
      g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_known_function);
  g_autoptr(GHashTable) by_name_hash = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) scope_functions = g_ptr_array_new();
  struct reader reader = {code, binary, sections.symbols, by_id, by_name_hash, scope_functions};
  return read_units(&reader, &sections.units, error) &&
         read_binary_functions(&reader, &sections.probes, error);
}
