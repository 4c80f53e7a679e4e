/* SPDX-License-Identifier: MIT */
/* Which instructions may be copied and run by the machine. */
#ifndef CSSPGO_SAMPLER_VET_H
#define CSSPGO_SAMPLER_VET_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

struct instruction {
  uint64_t address;
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The first operand in memory, or NULL. */
const ZydisDecodedOperand *memory_operand(const struct instruction *instruction);

/* True if this processor has the instruction, it changes nothing but data registers, arithmetic
   flags and one operand that fits the machine's buffer, and it cannot trap unless it divides. */
bool is_harmless(const struct instruction *instruction);

#endif
