/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/translate.h"

#include "runtime/sampler/vet.h"

enum {
  MAX_BLOCK_INSTRUCTIONS = 48,
  MAX_BLOCK_STEPS = 2 * MAX_BLOCK_INSTRUCTIONS + 1,
  MAX_BLOCK_CODE_BYTES = 32 * MAX_BLOCK_INSTRUCTIONS,
};
enum { PREFIX_DS = 0x3e, PREFIX_FS = 0x64, PREFIX_GS = 0x65 };
enum { MODRM_REGISTER_FIELD = 0x38, MODRM_RIP_RELATIVE = 5 };
enum { DIVIDE_COST = 20 };

struct block_builder {
  struct translations *translations;
  struct machine *machine;
  struct step *running; /* The step whose piece is unfinished, if any. */
};

bool translator_is_usable(void) {
  return ZydisGetVersion() >> 32 == ZYDIS_VERSION >> 32;
}

void translations_clear(struct translations *translations, struct machine *machine) {
  if (translations->block_count)
    __builtin_memset(translations->blocks, 0, sizeof translations->blocks);
  translations->block_count = 0;
  translations->steps[NO_STEP] = (struct step){.kind = STEP_STOP};
  translations->step_count = NO_STEP + 1;
  machine_forget_pieces(machine);
}

bool translations_are_full(const struct translations *translations, const struct machine *machine) {
  return translations->block_count == MAX_BLOCKS ||
         translations->step_count > MAX_STEPS - MAX_BLOCK_STEPS ||
         machine->end > MACHINE_CODE_BYTES - MAX_BLOCK_CODE_BYTES;
}

static size_t block_bucket(const struct translations *translations, uint64_t address) {
  size_t i = bucket_of(address, BLOCK_BUCKETS);
  while (translations->blocks[i] != NO_STEP &&
         translations->steps[translations->blocks[i]].address != address)
    i = (i + 1) % BLOCK_BUCKETS;
  return i;
}

uint32_t translations_find(const struct translations *translations, uint64_t address) {
  return translations->blocks[block_bucket(translations, address)];
}

static bool decode(struct snapshot *code, uint64_t address, struct instruction *instruction) {
  size_t size = sizeof instruction->bytes;
  if (!snapshot_read(code, address, instruction->bytes, size)) {
    size = CHUNK_BYTES - address % CHUNK_BYTES;
    if (size > sizeof instruction->bytes || !snapshot_chunk(code, address))
      return false;
  }
  instruction->address = address;
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size,
                                             &instruction->decoded, instruction->operands));
}

static uint64_t next_address(const struct instruction *instruction) {
  return instruction->address + instruction->decoded.length;
}

/* The machine's number for the general register whose low bits are REG. */
static bool find_register(ZydisRegister reg, uint8_t *number) {
  if (reg == ZYDIS_REGISTER_NONE)
    return true;
  ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15 ||
      (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH))
    return false;
  *number = whole - ZYDIS_REGISTER_RAX;
  return true;
}

static bool describe_address(struct step *step, const struct instruction *instruction,
                             const ZydisDecodedOperandMem *memory) {
  if (instruction->decoded.address_width != 64 || memory->segment == ZYDIS_REGISTER_GS)
    return false;
  step->in_memory = true;
  step->thread_local = memory->segment == ZYDIS_REGISTER_FS;
  step->displacement = memory->disp.value;
  step->shift = memory->scale ? __builtin_ctz(memory->scale) : 0;
  if (memory->base != ZYDIS_REGISTER_RIP)
    return find_register(memory->base, &step->base) && find_register(memory->index, &step->index);
  step->displacement += next_address(instruction);
  return true;
}

static bool describe_operand(struct step *step, const struct instruction *instruction,
                             const ZydisDecodedOperand *operand) {
  step->size = operand->size / 8;
  switch (operand->type) {
  case ZYDIS_OPERAND_TYPE_REGISTER:
    return find_register(operand->reg.value, &step->base);
  case ZYDIS_OPERAND_TYPE_MEMORY:
    return describe_address(step, instruction, &operand->mem);
  case ZYDIS_OPERAND_TYPE_IMMEDIATE:
    step->displacement =
        operand->imm.value.u + (operand->imm.is_relative ? next_address(instruction) : 0);
    return true;
  default:
    return false;
  }
}

static struct step new_step(enum step_kind kind, const struct instruction *instruction) {
  return (struct step){.address = instruction->address,
                       .kind = kind,
                       .base = ZERO,
                       .index = ZERO,
                       .length = instruction->decoded.length,
                       .cost = 1};
}

static struct step *add_step(struct block_builder *builder, struct step step) {
  if (builder->running)
    machine_finish_piece(builder->machine);
  struct step *added = &builder->translations->steps[builder->translations->step_count++];
  *added = step;
  builder->running = step.kind <= STEP_RUN_UPDATE ? added : NULL;
  if (builder->running)
    added->piece = builder->machine->end;
  return added;
}

/* Add a step of KIND on the instruction's first operand. */
static bool add_step_on_operand(struct block_builder *builder, enum step_kind kind,
                                const struct instruction *instruction) {
  struct step step = new_step(kind, instruction);
  if (!describe_operand(&step, instruction, &instruction->operands[0]))
    return false;
  step.condition = instruction->decoded.opcode % 16;
  add_step(builder, step);
  return true;
}

/* Instructions on registers alone join the piece before them. */
static void append_code(struct block_builder *builder, const struct instruction *instruction,
                        const void *bytes, size_t size) {
  if (builder->running)
    builder->running->cost++;
  else
    add_step(builder, new_step(STEP_RUN, instruction));
  machine_append(builder->machine, bytes, size);
}

static bool add_relative_lea(struct block_builder *builder, const struct instruction *instruction) {
  uint8_t target = 0;
  if (instruction->decoded.operand_width != 64 || instruction->decoded.address_width != 64 ||
      !find_register(instruction->operands[0].reg.value, &target))
    return false;
  uint8_t movabs[10] = {0x48 + target / 8, 0xb8 + target % 8};
  uint64_t value = next_address(instruction) + instruction->operands[1].mem.disp.value;
  __builtin_memcpy(movabs + 2, &value, sizeof value);
  append_code(builder, instruction, movabs, sizeof movabs);
  return true;
}

/* Copy the instruction with the machine's buffer in place of its memory operand. */
static bool add_on_buffer(struct block_builder *builder, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand) {
  const ZydisDecodedInstructionRaw *raw = &instruction->decoded.raw;
  size_t trailing = (raw->imm[0].size + raw->imm[1].size) / 8;
  bool stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  struct step step = new_step(stores ? STEP_RUN_UPDATE : STEP_RUN_READ, instruction);
  if (raw->modrm.offset + 1 + sizeof(int32_t) + trailing > ZYDIS_MAX_INSTRUCTION_LENGTH ||
      !describe_operand(&step, instruction, operand))
    return false;
  uint8_t head[ZYDIS_MAX_INSTRUCTION_LENGTH];
  __builtin_memcpy(head, instruction->bytes, sizeof head);
  for (size_t i = 0; i < raw->prefix_count; i++)
    if (head[i] == PREFIX_FS || head[i] == PREFIX_GS)
      head[i] = PREFIX_DS;
  head[raw->modrm.offset] = (head[raw->modrm.offset] & MODRM_REGISTER_FIELD) | MODRM_RIP_RELATIVE;
  add_step(builder, step);
  machine_append(builder->machine, head, raw->modrm.offset + 1);
  machine_append_reference(builder->machine, builder->machine->operand, trailing);
  machine_append(builder->machine, instruction->bytes + instruction->decoded.length - trailing,
                 trailing);
  return true;
}

static bool add_copy(struct block_builder *builder, const struct instruction *instruction) {
  if (!is_harmless(instruction))
    return false;
  const ZydisDecodedOperand *operand = memory_operand(instruction);
  if (operand && instruction->decoded.mnemonic != ZYDIS_MNEMONIC_LEA)
    return add_on_buffer(builder, instruction, operand);
  if (instruction->decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
    return add_relative_lea(builder, instruction);
  append_code(builder, instruction, instruction->bytes, instruction->decoded.length);
  return true;
}

static bool add_divide(struct block_builder *builder, const struct instruction *instruction) {
  bool is_signed = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_IDIV;
  if (!add_step_on_operand(builder, is_signed ? STEP_CHECK_SIGNED_DIVIDE : STEP_CHECK_DIVIDE,
                           instruction) ||
      !add_copy(builder, instruction))
    return false;
  builder->running->cost += DIVIDE_COST;
  return true;
}

static bool add_string(struct block_builder *builder, const struct instruction *instruction) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  bool copies = (decoded->opcode | 1) == 0xa5, fills = (decoded->opcode | 1) == 0xab;
  if (!(copies || fills) || decoded->address_width != 64 ||
      decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT)
    return false;
  struct step step = new_step(copies ? STEP_COPY_STRING : STEP_FILL_STRING, instruction);
  step.size = instruction->operands[0].size / 8;
  step.repeats = decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPNE);
  add_step(builder, step);
  return true;
}

/* Stack operations and branches are interpreted, in their usual forms. */
static bool add_interpreted(struct block_builder *builder, const struct instruction *instruction) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  if (decoded->operand_width != 64 || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
    return false;
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_PUSH:
    return add_step_on_operand(builder, STEP_PUSH, instruction);
  case ZYDIS_MNEMONIC_POP:
    return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           add_step_on_operand(builder, STEP_POP, instruction);
  case ZYDIS_MNEMONIC_LEAVE:
    return add_step(builder, new_step(STEP_LEAVE, instruction));
  case ZYDIS_MNEMONIC_CALL:
    return add_step_on_operand(builder, STEP_CALL, instruction);
  case ZYDIS_MNEMONIC_RET:
    return !decoded->operand_count_visible && add_step(builder, new_step(STEP_RETURN, instruction));
  case ZYDIS_MNEMONIC_JMP:
    return add_step_on_operand(builder, STEP_JUMP, instruction);
  default:
    return decoded->meta.category == ZYDIS_CATEGORY_COND_BR &&
           decoded->opcode / 16 == (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 7 : 8) &&
           add_step_on_operand(builder, STEP_JUMP_IF, instruction);
  }
}

static bool does_nothing(const ZydisDecodedInstruction *decoded) {
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_NOP:
  case ZYDIS_MNEMONIC_ENDBR64:
  case ZYDIS_MNEMONIC_LFENCE:
  case ZYDIS_MNEMONIC_SFENCE:
  case ZYDIS_MNEMONIC_MFENCE:
    return true;
  default:
    return decoded->meta.category == ZYDIS_CATEGORY_PREFETCH;
  }
}

static bool add_instruction(struct block_builder *builder, const struct instruction *instruction) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  if (does_nothing(decoded)) {
    append_code(builder, instruction, instruction->bytes, 0);
    return true;
  }
  if (decoded->mnemonic == ZYDIS_MNEMONIC_DIV || decoded->mnemonic == ZYDIS_MNEMONIC_IDIV)
    return add_divide(builder, instruction);
  if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
    return add_string(builder, instruction);
  return add_interpreted(builder, instruction) || add_copy(builder, instruction);
}

static void add_block(struct block_builder *builder, struct snapshot *code, uint64_t address) {
  const struct translations *translations = builder->translations;
  struct instruction instruction;
  for (unsigned i = 0; i < MAX_BLOCK_INSTRUCTIONS; i++) {
    if (!decode(code, address, &instruction) || !add_instruction(builder, &instruction)) {
      add_step(builder, (struct step){.address = address, .kind = STEP_STOP});
      return;
    }
    if (translations->steps[translations->step_count - 1].kind > STEP_STOP)
      return;
    address = next_address(&instruction);
  }
  add_step(builder, (struct step){.address = address, .kind = STEP_CONTINUE});
}

uint32_t translations_add(struct translations *translations, struct machine *machine,
                          struct snapshot *code, uint64_t address) {
  if (translations_are_full(translations, machine))
    return NO_STEP;
  uint32_t first = translations->step_count;
  add_block(&(struct block_builder){translations, machine, NULL}, code, address);
  translations->block_count++;
  return translations->blocks[block_bucket(translations, address)] = first;
}
