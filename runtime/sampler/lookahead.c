/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/lookahead.h"

enum { MAX_STRING_BYTES = 16 << 10, STRING_BYTES_PER_COST = 8, STRING_START_COST = 40 };

/* How far past its cost a sample goes in search of a jump to end on.  After a call or a return the
   stack is in a prologue, and llvm-profgen drops such samples. */
enum { OVERRUN_COST = 200 };

static uint64_t operand_address(const struct machine *machine, const struct step *step) {
  const uint64_t *registers = machine->registers;
  return registers[step->thread_local ? FS_BASE : ZERO] + registers[step->base] +
         (registers[step->index] << step->shift) + step->displacement;
}

static bool operand_word(const struct lookahead *lookahead, const struct step *step,
                         uint64_t *value) {
  *value = operand_address(lookahead->machine, step);
  return !step->in_memory || snapshot_read_word(lookahead->data, *value, value);
}

/* Whole words are quicker to move than their parts, and storing the rest back changes nothing. */
static void copy_words(uint8_t *to, const uint8_t *from, size_t size) {
  size_t i = 0;
  do {
    __builtin_memcpy(to + i, from + i, sizeof(uint64_t));
    i += sizeof(uint64_t);
  } while (i < size);
}

static bool run_on_memory(const struct lookahead *lookahead, const struct step *step) {
  struct machine *machine = lookahead->machine;
  uint64_t address = operand_address(machine, step);
  uint8_t *copy = snapshot_find(lookahead->data, address, (step->size + 7U) & ~7U);
  if (copy)
    copy_words(machine->operand, copy, step->size);
  else if (!snapshot_read(lookahead->data, address, machine->operand, step->size))
    return false;
  machine_run(machine, step->piece);
  if (step->kind == STEP_RUN_READ)
    return true;
  if (copy)
    copy_words(copy, machine->operand, step->size);
  return copy || snapshot_write(lookahead->data, address, machine->operand, step->size);
}

static bool push(const struct lookahead *lookahead, uint64_t value) {
  uint64_t *stack = &lookahead->machine->registers[RSP];
  if (!snapshot_write_word(lookahead->data, *stack - sizeof value, value))
    return false;
  *stack -= sizeof value;
  return true;
}

static bool pop_from(const struct lookahead *lookahead, uint64_t top, uint64_t *target) {
  uint64_t value;
  if (!snapshot_read_word(lookahead->data, top, &value))
    return false;
  lookahead->machine->registers[RSP] = top + sizeof value;
  *target = value;
  return true;
}

static uint64_t low_bits(uint64_t value, unsigned bits) {
  return value & (UINT64_MAX >> (64 - bits));
}

/* A signed dividend passes only if its upper half is all sign, as compilers make it. */
static bool can_divide(const struct lookahead *lookahead, const struct step *step) {
  const uint64_t *registers = lookahead->machine->registers;
  unsigned bits = 8 * step->size;
  uint64_t divisor = operand_address(lookahead->machine, step);
  if (step->in_memory && !snapshot_read(lookahead->data, divisor, &divisor, step->size))
    return false;
  divisor = low_bits(divisor, bits);
  uint64_t low = low_bits(registers[RAX], bits);
  uint64_t high = low_bits(bits == 8 ? registers[RAX] >> 8 : registers[RDX], bits);
  if (step->kind == STEP_CHECK_DIVIDE)
    return high < divisor;
  uint64_t sign = (uint64_t)1 << (bits - 1), minus_one = low_bits(UINT64_MAX, bits);
  return divisor != 0 && high == (low & sign ? minus_one : 0) &&
         !(low == sign && divisor == minus_one);
}

static bool copy_string(struct snapshot *data, uint64_t to, uint64_t from, uint64_t size) {
  if (to - from < size) /* The copy would read what it has written. */
    return false;
  while (size) {
    size_t room = CHUNK_BYTES - from % CHUNK_BYTES, piece = size < room ? size : room;
    const uint8_t *source = snapshot_find(data, from, piece);
    if (!source || !snapshot_write(data, to, source, piece))
      return false;
    to += piece, from += piece, size -= piece;
  }
  return true;
}

static bool fill_string(struct snapshot *data, uint64_t to, uint64_t element, unsigned width,
                        uint64_t size) {
  uint64_t word = low_bits(element, 8 * width);
  for (; width < sizeof word; width *= 2)
    word |= word << (8 * width);
  for (; size >= sizeof word; to += sizeof word, size -= sizeof word)
    if (!snapshot_write_word(data, to, word))
      return false;
  return snapshot_write(data, to, &word, size);
}

static bool run_string(const struct lookahead *lookahead, const struct step *step, int64_t *cost) {
  uint64_t *registers = lookahead->machine->registers;
  uint64_t count = step->repeats ? registers[RCX] : 1, size = count * step->size;
  bool copies = step->kind == STEP_COPY_STRING;
  if (count > MAX_STRING_BYTES || size > MAX_STRING_BYTES ||
      !(copies ? copy_string(lookahead->data, registers[RDI], registers[RSI], size)
               : fill_string(lookahead->data, registers[RDI], registers[RAX], step->size, size)))
    return false;
  registers[RDI] += size;
  registers[RSI] += copies ? size : 0;
  registers[RCX] -= step->repeats ? count : 0;
  *cost -= STRING_START_COST + size / STRING_BYTES_PER_COST;
  return true;
}

static bool run_step(const struct lookahead *lookahead, const struct step *step, int64_t *cost) {
  uint64_t *registers = lookahead->machine->registers;
  uint64_t value;
  switch (step->kind) {
  case STEP_RUN:
    machine_run(lookahead->machine, step->piece);
    return true;
  case STEP_RUN_READ:
  case STEP_RUN_UPDATE:
    return run_on_memory(lookahead, step);
  case STEP_PUSH:
    return operand_word(lookahead, step, &value) && push(lookahead, value);
  case STEP_POP:
    return pop_from(lookahead, registers[RSP], &registers[step->base]);
  case STEP_LEAVE:
    return pop_from(lookahead, registers[RBP], &registers[RBP]);
  case STEP_CHECK_DIVIDE:
  case STEP_CHECK_SIGNED_DIVIDE:
    return can_divide(lookahead, step);
  default:
    return run_string(lookahead, step, cost);
  }
}

/* Conditions come in pairs, the odd one being the even one negated. */
static bool holds(unsigned condition, uint64_t flags) {
  enum { LESS = 1 << 1 };
  static const uint16_t tested[] = {FLAG_OVERFLOW, FLAG_CARRY,  FLAG_ZERO, FLAG_CARRY | FLAG_ZERO,
                                    FLAG_SIGN,     FLAG_PARITY, LESS,      LESS | FLAG_ZERO};
  flags |= !(flags & FLAG_SIGN) != !(flags & FLAG_OVERFLOW) ? LESS : 0;
  return !!(flags & tested[condition / 2]) != condition % 2;
}

enum outcome { NOT_TAKEN, TAKEN, STOPPED };

/* Run a block's last step, which sets the machine's pc. */
static enum outcome run_branch(const struct lookahead *lookahead, const struct step *step) {
  struct machine *machine = lookahead->machine;
  uint64_t next = step->address + step->length, target;
  switch (step->kind) {
  case STEP_CONTINUE:
    return NOT_TAKEN;
  case STEP_JUMP_IF: {
    bool taken = holds(step->condition, machine->flags);
    machine->pc = taken ? step->displacement : next;
    return taken ? TAKEN : NOT_TAKEN;
  }
  case STEP_JUMP:
  case STEP_CALL:
    if (!operand_word(lookahead, step, &target) ||
        (step->kind == STEP_CALL && !push(lookahead, next)))
      return STOPPED;
    machine->pc = target;
    return TAKEN;
  case STEP_RETURN:
    return pop_from(lookahead, machine->registers[RSP], &machine->pc) ? TAKEN : STOPPED;
  default:
    return STOPPED;
  }
}

static uint32_t find_block(const struct lookahead *lookahead) {
  struct machine *machine = lookahead->machine;
  uint32_t block = translations_find(lookahead->translations, machine->pc);
  if (block != NO_STEP)
    return block;
  machine_save_vectors(machine);
  if (modules_find(lookahead->modules, machine->pc))
    block = translations_add(lookahead->translations, machine, &lookahead->modules->images,
                             machine->pc);
  machine_restore_vectors(machine);
  return block;
}

static bool run_blocks(const struct lookahead *lookahead, int64_t cost, struct sample *sample) {
  struct machine *machine = lookahead->machine;
  struct step *steps = lookahead->translations->steps;
  for (uint32_t block = find_block(lookahead); block != NO_STEP;) {
    struct step *step = &steps[block];
    for (; step->kind < STEP_STOP; cost -= step->cost, step++)
      if (!run_step(lookahead, step, &cost)) {
        machine->pc = step->address;
        return false;
      }
    machine->pc = step->address;
    enum outcome outcome = run_branch(lookahead, step);
    if (outcome == STOPPED)
      return false;
    cost -= step->cost;
    if (outcome == TAKEN) {
      sample->branches[sample->branch_count++] = (struct branch){step->address, machine->pc};
      if (cost <= (step->kind == STEP_JUMP_IF ? 0 : -OVERRUN_COST) ||
          sample->branch_count == MAX_BRANCHES)
        return true;
    }
    if (steps[step->successors[outcome]].address != machine->pc)
      step->successors[outcome] = find_block(lookahead);
    block = step->successors[outcome];
  }
  return false;
}

bool look_ahead(const struct lookahead *lookahead, int64_t cost, struct sample *sample) {
  sample->branch_count = 0;
  machine_restore_vectors(lookahead->machine);
  bool finished = run_blocks(lookahead, cost, sample);
  machine_save_vectors(lookahead->machine);
  return finished;
}
