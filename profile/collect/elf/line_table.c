#include "profile/collect/elf/line_table.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>

enum { MAX_DIE_DEPTH = 1000, LINE_OFFSET_MASK = 0xffff };
enum { GNU_DISCRIMINATOR_ATTRIBUTE = 0x2136 }; /* dwarf.h lacks it. */

struct subprogram {
  struct code *code;
  const struct binary *binary;
  Dwarf_Die die, unit; /* UNIT has the line table. */
};

/* The work of describing one binary function. */
struct description {
  const struct subprogram *subprogram;
  struct binary_function *compiled;
  GArray *extents;
  GArray *block_starts; /* uint64_t */
  GArray *first_lines;  /* uint32_t, by scope. */
};

static uint32_t symbol_at(uint64_t entry) {
  return (uint32_t)(entry ^ entry >> 32);
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value;
  return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : 0;
}

static struct function *function_of(struct profile *build, Dwarf_Die *die) {
  static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
    if (name && *name)
      return profile_function(build, profile_intern(build, name), NULL, 0);
  }
  return NULL;
}

/* The ranges of DIE that were linked, in its own order, which has the entry first. */
static GArray *extents_of(const struct binary *binary, Dwarf_Die *die) {
  GArray *extents = g_array_new(false, false, sizeof(struct extent));
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
    const struct segment *segment = binary_segment_at(binary, start);
    const struct extent extent = {binary->base + start, binary->base + end, NULL};
    if (start && start < end && segment && segment->bytes &&
        segment == binary_segment_at(binary, end - 1))
      g_array_append_val(extents, extent);
  }
  return extents;
}

static bool is_inside(const GArray *extents, uint64_t address) {
  FOR_EACH_ELEMENT (const struct extent, extent, extents)
    if (extent->start <= address && address < extent->end)
      return true;
  return false;
}

static void add_transfer(struct description *work, uint64_t address,
                         const ZydisDecodedInstruction *instruction) {
  const ZydisInstructionCategory category = instruction->meta.category;
  const bool jumps = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_COND_BR;
  if (!jumps && category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_RET)
    return;
  struct branch_insn insn = {
      .address = address, .end = address + instruction->length, .compiled = work->compiled};
  insn.kind = jumps ? INSN_TAIL_CALL : category == ZYDIS_CATEGORY_CALL ? INSN_CALL : INSN_RETURN;
  if (insn.kind != INSN_CALL)
    g_array_append_val(work->block_starts, insn.end);
  if (instruction->raw.imm[0].is_relative) {
    const uint64_t target = insn.end + instruction->raw.imm[0].value.u;
    if (jumps && is_inside(work->extents, target)) {
      g_array_append_val(work->block_starts, target);
      return;
    }
    /* A call through the PLT may lead anywhere, like an indirect one. */
    if (g_hash_table_contains(work->subprogram->code->by_symbol,
                              GUINT_TO_POINTER(symbol_at(target))))
      insn.callee = symbol_at(target);
  }
  g_array_append_val(work->compiled->insns, insn);
}

static void disassemble(struct description *work, const struct extent *extent) {
  const struct binary *binary = work->subprogram->binary;
  const struct segment *segment = binary_segment_at(binary, extent->start - binary->base);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  g_array_append_val(work->block_starts, extent->start);
  for (uint64_t address = extent->start; address < extent->end;) {
    const uint8_t *bytes = segment->bytes + (address - binary->base - segment->address);
    ZydisDecodedInstruction instruction;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, extent->end - address,
                                                    &instruction))) {
      address++;
      continue;
    }
    const struct point point = {.address = address, .size = instruction.length};
    g_array_append_val(work->compiled->points, point);
    add_transfer(work, address, &instruction);
    address += instruction.length;
  }
}

static struct location locate(const struct description *work, uint32_t scope, uint32_t line,
                              uint32_t discriminator) {
  const uint32_t first_line = g_array_index(work->first_lines, uint32_t, scope);
  return (struct location){(line - first_line) & LINE_OFFSET_MASK, discriminator};
}

/* Give DIE's instructions to a new scope; those inlined into it will take theirs in turn. */
static uint32_t add_scope(struct description *work, Dwarf_Die *die, struct inline_frame scope) {
  const uint32_t index = work->compiled->scopes->len;
  const uint32_t first_line = number_attribute(die, DW_AT_decl_line);
  scope.function = function_of(work->subprogram->code->build, die);
  g_array_append_val(work->compiled->scopes, scope);
  g_array_append_val(work->first_lines, first_line);

  GArray *points = work->compiled->points;
  g_autoptr(GArray) extents = extents_of(work->subprogram->binary, die);
  FOR_EACH_ELEMENT (const struct extent, extent, extents) {
    const uint32_t end = count_before(points, extent->end);
    for (uint32_t i = count_before(points, extent->start); i < end; i++)
      g_array_index(points, struct point, i).scope = index;
  }
  return index;
}

static void add_inlined_scopes(struct description *work, Dwarf_Die *die, uint32_t parent,
                               unsigned depth) {
  Dwarf_Die child;
  if (depth > MAX_DIE_DEPTH || dwarf_child(die, &child) != 0)
    return;
  do {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_inlined_subroutine) {
      const struct location callsite =
          locate(work, parent, number_attribute(&child, DW_AT_call_line),
                 number_attribute(&child, GNU_DISCRIMINATOR_ATTRIBUTE));
      const struct inline_frame scope = {
          .link = FRAME_INLINED, .parent = parent, .callsite = callsite};
      add_inlined_scopes(work, &child, add_scope(work, &child, scope), depth + 1);
    } else if (tag != DW_TAG_subprogram) {
      add_inlined_scopes(work, &child, parent, depth + 1);
    }
  } while (dwarf_siblingof(&child, &child) == 0);
}

static void locate_instructions(const struct description *work) {
  Dwarf_Die unit = work->subprogram->unit;
  FOR_EACH_ELEMENT (struct point, point, work->compiled->points) {
    Dwarf_Line *row = dwarf_getsrc_die(&unit, point->address - work->subprogram->binary->base);
    int line = 0;
    unsigned discriminator = 0;
    if (row && dwarf_lineno(row, &line) == 0 && line &&
        dwarf_linediscriminator(row, &discriminator) == 0)
      point->location = locate(work, point->scope, line, discriminator);
    else
      point->scope = NO_INDEX;
  }
  FOR_EACH_ELEMENT (struct branch_insn, insn, work->compiled->insns) {
    const GArray *points = work->compiled->points;
    const struct point *point =
        &g_array_index(points, struct point, count_before(points, insn->address));
    insn->is_located = point->scope != NO_INDEX;
    insn->scope = insn->is_located ? point->scope : 0;
    insn->location = point->location;
  }
}

static void add_blocks(const struct description *work) {
  sort_by_address(work->block_starts);
  const GArray *points = work->compiled->points, *starts = work->block_starts;
  for (uint32_t i = 0; i < starts->len; i++) {
    const uint64_t start = g_array_index(starts, uint64_t, i);
    const uint64_t end = i + 1 < starts->len ? g_array_index(starts, uint64_t, i + 1) : UINT64_MAX;
    const struct machine_block block = {start,
                                        count_before(points, end) - count_before(points, start)};
    if (block.instructions)
      g_array_append_val(work->compiled->blocks, block);
  }
}

static void describe_function(struct binary_function *compiled, void *detail) {
  struct subprogram *subprogram = detail;
  g_autoptr(GArray) extents = extents_of(subprogram->binary, &subprogram->die);
  g_autoptr(GArray) block_starts = g_array_new(false, false, sizeof(uint64_t));
  g_autoptr(GArray) first_lines = g_array_new(false, false, sizeof(uint32_t));
  struct description work = {subprogram, compiled, extents, block_starts, first_lines};
  FOR_EACH_ELEMENT (const struct extent, extent, extents)
    disassemble(&work, extent);
  sort_by_address(compiled->points);
  sort_by_address(compiled->insns);
  add_scope(&work, &subprogram->die, (struct inline_frame){.link = FRAME_DETACHED});
  add_inlined_scopes(&work, &subprogram->die, 0, 0);
  locate_instructions(&work);
  add_blocks(&work);
}

static void add_function(const struct subprogram *subprogram) {
  Dwarf_Die die = subprogram->die;
  g_autoptr(GArray) extents = extents_of(subprogram->binary, &die);
  if (!extents->len)
    return;
  const uint64_t entry = g_array_index(extents, struct extent, 0).start;
  struct binary_function *compiled = code_add_function(subprogram->code, entry, symbol_at(entry));
  compiled->describe = describe_function;
  compiled->detail = g_memdup2(subprogram, sizeof *subprogram);
  FOR_EACH_ELEMENT (struct extent, extent, extents)
    extent->compiled = compiled;
  g_array_append_vals(subprogram->code->extents, extents->data, extents->len);
}

/* Definitions may lie inside namespaces, classes and other functions. */
static void add_functions_below(struct subprogram parent, unsigned depth) {
  struct subprogram child = parent;
  if (depth > MAX_DIE_DEPTH || dwarf_child(&parent.die, &child.die) != 0)
    return;
  do {
    if (dwarf_tag(&child.die) == DW_TAG_subprogram)
      add_function(&child);
    add_functions_below(child, depth + 1);
  } while (dwarf_siblingof(&child.die, &child.die) == 0);
}

bool line_table_read(struct code *code, struct binary *binary, GError **error) {
  if (!binary->is_x86_64)
    return fail(error, "%s: without probes, only x86-64 code can be profiled", binary->path);
  if (!binary_has_code(binary))
    return fail(error, "%s: has no machine code; name the program too, with another --binary",
                binary->path);
  const uint32_t known_functions = code->functions->len;
  Dwarf_Die unit, split_unit;
  uint8_t type;
  for (Dwarf_CU *at = NULL;
       dwarf_get_units(binary->dwarf, at, &at, NULL, &type, &unit, &split_unit) == 0;) {
    const bool is_split = type == DW_UT_skeleton && split_unit.addr;
    add_functions_below((struct subprogram){code, binary, is_split ? split_unit : unit, unit}, 0);
  }
  code_index_extents(code);
  return code->functions->len > known_functions ||
         fail(error, "%s: its DWARF describes no function", binary->path);
}
