/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/cfi.h"

#include <dwarf.h>

enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RETURN_ADDRESS = 16, MAX_REMEMBERED = 8 };
enum { MAX_ENTRY_BYTES = 1 << 20, RELATIVE_32 = DW_EH_PE_pcrel | DW_EH_PE_sdata4 };

/* A bounded reader of the process's memory.  After a failure it gives zeros. */
struct reader {
  struct snapshot *images;
  uint64_t at, end;
  bool failed;
};

struct row {
  uint64_t frame_register;
  int64_t frame_offset, rbp_offset;
  bool frame_is_stored, is_outermost;
  enum saved_rbp rbp;
};

struct program {
  uint64_t code_factor, location;
  int64_t data_factor;
  struct row row, initial, remembered[MAX_REMEMBERED];
  size_t depth;
};

static uint64_t read_unsigned(struct reader *reader, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; i++) {
    const uint8_t *byte = snapshot_find(reader->images, reader->at, 1);
    reader->failed |= !byte || reader->at++ >= reader->end;
    if (reader->failed)
      return 0;
    value |= (uint64_t)*byte << (8 * i);
  }
  return value;
}

static uint64_t read_leb(struct reader *reader, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    uint64_t byte = read_unsigned(reader, 1);
    value |= (byte & 0x7f) << (shift - 7);
    if (!(byte & 0x80))
      return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
  }
  reader->failed = true;
  return 0;
}

static uint64_t read_uleb(struct reader *reader) {
  return read_leb(reader, false);
}

static int64_t read_sleb(struct reader *reader) {
  return (int64_t)read_leb(reader, true);
}

static int64_t read_int32(struct reader *reader) {
  return (int32_t)read_unsigned(reader, 4);
}

static void skip_block(struct reader *reader) {
  uint64_t size = read_uleb(reader);
  reader->failed |= size > reader->end - reader->at;
  reader->at += size;
}

/* A reader of what follows the length of the CIE or FDE at ADDRESS. */
static struct reader open_entry(struct snapshot *images, uint64_t address) {
  struct reader reader = {images, address, address + 4, false};
  uint64_t length = read_unsigned(&reader, 4);
  reader.end += length;
  reader.failed |= length > MAX_ENTRY_BYTES;
  return reader;
}

/* The last FDE that starts at or before ADDRESS, or 0. */
static uint64_t find_entry(struct snapshot *images, uint64_t table, uint64_t address) {
  struct {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t pointer;
    uint32_t count;
  } header;
  if (!snapshot_read(images, table, &header, sizeof header) || header.version != 1 ||
      header.pointer_encoding != RELATIVE_32 || header.count_encoding != DW_EH_PE_udata4 ||
      header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    return 0;
  uint64_t found = 0;
  for (uint64_t low = 0, high = header.count; low < high;) {
    uint64_t middle = (low + high) / 2, pair;
    if (!snapshot_read_word(images, table + sizeof header + middle * sizeof pair, &pair))
      return 0;
    if (table + (int32_t)pair <= address) {
      found = table + (int32_t)(pair >> 32);
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

/* Leave READER at the CIE's instructions.  A signal's frame is refused: the stack ends there. */
static bool read_common_entry(struct reader *reader, struct program *program) {
  if (read_unsigned(reader, 4) != 0 || read_unsigned(reader, 1) > 3 ||
      read_unsigned(reader, 1) != 'z')
    return false;
  for (uint64_t letter; (letter = read_unsigned(reader, 1));)
    if (letter != 'P' && letter != 'L' && letter != 'R')
      return false;
  program->code_factor = read_uleb(reader);
  program->data_factor = read_sleb(reader);
  if (read_uleb(reader) != DWARF_RETURN_ADDRESS)
    return false;
  skip_block(reader);
  /* The data of 'R' comes last, and says how FDEs give addresses. */
  reader->at--;
  return read_unsigned(reader, 1) == RELATIVE_32;
}

/* The only expressions understood are those of GCC's realigned stacks: %rbp + OFFSET, and what is
   stored there. */
static bool read_rbp_expression(struct reader *reader, bool dereferenced, int64_t *offset) {
  struct reader expression = *reader;
  skip_block(reader);
  read_uleb(&expression);
  if (read_unsigned(&expression, 1) != DW_OP_breg6)
    return false;
  *offset = read_sleb(&expression);
  return (!dereferenced || read_unsigned(&expression, 1) == DW_OP_deref) &&
         expression.at == reader->at;
}

static void set_register(struct row *row, uint64_t reg, enum saved_rbp place, int64_t offset) {
  if (reg == DWARF_RBP) {
    row->rbp = place;
    row->rbp_offset = offset;
  } else if (reg == DWARF_RETURN_ADDRESS) {
    row->is_outermost = place != RBP_AT_FRAME || offset != -8;
  }
}

static void restore_register(struct program *program, uint64_t reg) {
  if (reg == DWARF_RBP)
    set_register(&program->row, reg, program->initial.rbp, program->initial.rbp_offset);
  else if (reg == DWARF_RETURN_ADDRESS)
    program->row.is_outermost = program->initial.is_outermost;
}

static bool run_register_rule(struct reader *reader, struct program *program, uint8_t opcode) {
  uint64_t reg = read_uleb(reader);
  int64_t offset = 0;
  enum saved_rbp place = RBP_LOST;
  switch (opcode) {
  case DW_CFA_offset_extended:
  case DW_CFA_offset_extended_sf:
    offset = read_leb(reader, opcode == DW_CFA_offset_extended_sf) * program->data_factor;
    place = RBP_AT_FRAME;
    break;
  case DW_CFA_restore_extended:
    restore_register(program, reg);
    return true;
  case DW_CFA_same_value:
    place = RBP_UNCHANGED;
    break;
  case DW_CFA_expression:
    place = read_rbp_expression(reader, false, &offset) ? RBP_AT_RBP : RBP_LOST;
    break;
  case DW_CFA_register:
    read_uleb(reader);
    break;
  default:
    if (opcode != DW_CFA_undefined)
      return false;
  }
  set_register(&program->row, reg, place, offset);
  return true;
}

static bool run_extended(struct reader *reader, struct program *program, uint8_t opcode) {
  struct row *row = &program->row;
  switch (opcode) {
  case DW_CFA_nop:
    return true;
  case DW_CFA_advance_loc1:
  case DW_CFA_advance_loc2:
  case DW_CFA_advance_loc4:
    program->location +=
        read_unsigned(reader, 1U << (opcode - DW_CFA_advance_loc1)) * program->code_factor;
    return true;
  case DW_CFA_def_cfa:
  case DW_CFA_def_cfa_register:
    row->frame_is_stored = false;
    row->frame_register = read_uleb(reader);
    if (opcode == DW_CFA_def_cfa)
      row->frame_offset = read_uleb(reader);
    return true;
  case DW_CFA_def_cfa_offset:
    row->frame_offset = read_uleb(reader);
    return true;
  case DW_CFA_def_cfa_expression:
    row->frame_is_stored = read_rbp_expression(reader, true, &row->frame_offset);
    row->frame_register = UINT64_MAX;
    return true;
  case DW_CFA_remember_state:
    if (program->depth == MAX_REMEMBERED)
      return false;
    program->remembered[program->depth++] = *row;
    return true;
  case DW_CFA_restore_state:
    if (program->depth == 0)
      return false;
    *row = program->remembered[--program->depth];
    return true;
  case DW_CFA_GNU_args_size:
    read_uleb(reader);
    return true;
  default:
    return run_register_rule(reader, program, opcode);
  }
}

/* Run the instructions that apply up to ADDRESS. */
static bool run(struct reader *reader, struct program *program, uint64_t address) {
  while (!reader->failed && reader->at < reader->end && program->location <= address) {
    uint8_t opcode = read_unsigned(reader, 1), argument = opcode % 64;
    if (opcode - argument == DW_CFA_advance_loc)
      program->location += argument * program->code_factor;
    else if (opcode - argument == DW_CFA_offset)
      set_register(&program->row, argument, RBP_AT_FRAME, read_uleb(reader) * program->data_factor);
    else if (opcode - argument == DW_CFA_restore)
      restore_register(program, argument);
    else if (!run_extended(reader, program, opcode))
      return false;
  }
  return !reader->failed;
}

static struct frame_rule rule_of(const struct row *row) {
  struct frame_rule rule = {row->frame_offset, row->rbp_offset, FRAME_UNKNOWN, row->rbp};
  if (rule.rbp_offset != row->rbp_offset)
    rule.rbp = RBP_LOST;
  if (row->is_outermost || rule.frame_offset != row->frame_offset)
    return rule;
  if (row->frame_is_stored)
    rule.base = FRAME_STORED_AT_RBP;
  else if (row->frame_register == DWARF_RSP)
    rule.base = FRAME_FROM_RSP;
  else if (row->frame_register == DWARF_RBP)
    rule.base = FRAME_FROM_RBP;
  return rule;
}

struct frame_rule cfi_find_rule(struct snapshot *images, uint64_t table, uint64_t address) {
  const struct frame_rule unknown = {0};
  uint64_t found = find_entry(images, table, address);
  if (!found)
    return unknown;
  struct reader entry = open_entry(images, found);
  struct reader common = open_entry(images, found + 4 - read_unsigned(&entry, 4));
  struct program program = {.row.is_outermost = true};
  if (!read_common_entry(&common, &program) || !run(&common, &program, address))
    return unknown;
  program.initial = program.row;
  program.location = entry.at;
  program.location += read_int32(&entry);
  if (address - program.location >= read_unsigned(&entry, 4))
    return unknown;
  skip_block(&entry);
  return run(&entry, &program, address) ? rule_of(&program.row) : unknown;
}
