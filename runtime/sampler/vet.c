/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/vet.h"

#include <sys/platform/x86.h>

#include "runtime/sampler/machine.h"

const ZydisDecodedOperand *memory_operand(const struct instruction *instruction) {
  for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
    if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
      return &instruction->operands[i];
  return NULL;
}

/* The extensions that compilers and C libraries use, none of which has system instructions.  A
   range covers the vector widths of one extension. */
#define SET(name, feature) SETS(name, name, feature)
#define SETS(first, last, feature)                                                                 \
  { ZYDIS_ISA_SET_##first, ZYDIS_ISA_SET_##last, x86_cpu_##feature }
static const struct extension {
  ZydisISASet first, last;
  unsigned feature;
} extensions[] = {
    SET(SSE, SSE),
    SET(SSE2, SSE2),
    SET(SSEMXCSR, SSE),
    SET(SSE3, SSE3),
    SET(SSE3X87, SSE3),
    SET(SSSE3, SSSE3),
    SET(SSE4, SSE4_1),
    SET(SSE42, SSE4_2),
    SET(X87, SSE2),
    SET(FCMOV, SSE2),
    SET(POPCNT, POPCNT),
    SET(LZCNT, LZCNT),
    SET(MOVBE, MOVBE),
    SET(BMI1, BMI1),
    SET(BMI2, BMI2),
    SET(ADOX_ADCX, ADX),
    SET(CMPXCHG16B, CMPXCHG16B),
    SET(AES, AES),
    SET(PCLMULQDQ, PCLMULQDQ),
    SET(SHA, SHA),
    SET(AVX, AVX),
    SET(AVX2, AVX2),
    SET(F16C, F16C),
    SET(FMA, FMA),
    SETS(AVX512F_128, AVX512F_SCALAR, AVX512F),
    SETS(AVX512BW_128, AVX512BW_KOP, AVX512BW),
    SETS(AVX512CD_128, AVX512CD_512, AVX512CD),
    SETS(AVX512DQ_128, AVX512DQ_SCALAR, AVX512DQ),
    SETS(AVX512_VBMI_128, AVX512_VBMI_512, AVX512_VBMI),
    SETS(AVX512_VBMI2_128, AVX512_VBMI2_512, AVX512_VBMI2),
    SETS(AVX512_VNNI_128, AVX512_VNNI_512, AVX512_VNNI),
    SETS(AVX512_VPOPCNTDQ_128, AVX512_VPOPCNTDQ_512, AVX512_VPOPCNTDQ),
};

static bool is_in_active_extension(const ZydisDecodedInstruction *decoded) {
  /* The exceptions: filed under AVX although they need more, or able to unmask traps. */
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_VPCLMULQDQ:
  case ZYDIS_MNEMONIC_LDMXCSR:
  case ZYDIS_MNEMONIC_VLDMXCSR:
  case ZYDIS_MNEMONIC_FLDCW:
  case ZYDIS_MNEMONIC_FLDENV:
    return false;
  default:
    break;
  }
  if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && !CPU_FEATURE_ACTIVE(AVX512VL))
    return false;
  for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
    if (extensions[i].first <= decoded->meta.isa_set && decoded->meta.isa_set <= extensions[i].last)
      return x86_cpu_active(extensions[i].feature);
  return false;
}

static bool only_computes(const ZydisDecodedInstruction *decoded) {
  switch (decoded->meta.category) {
  case ZYDIS_CATEGORY_BINARY:
  case ZYDIS_CATEGORY_BITBYTE:
  case ZYDIS_CATEGORY_CMOV:
  case ZYDIS_CATEGORY_CONVERT:
  case ZYDIS_CATEGORY_DATAXFER:
  case ZYDIS_CATEGORY_LOGICAL:
  case ZYDIS_CATEGORY_ROTATE:
  case ZYDIS_CATEGORY_SEMAPHORE:
  case ZYDIS_CATEGORY_SETCC:
  case ZYDIS_CATEGORY_SHIFT:
    return true;
  default:
    return decoded->mnemonic == ZYDIS_MNEMONIC_LEA || decoded->mnemonic == ZYDIS_MNEMONIC_CLC ||
           decoded->mnemonic == ZYDIS_MNEMONIC_STC || decoded->mnemonic == ZYDIS_MNEMONIC_CMC;
  }
}

static bool is_known(const ZydisDecodedInstruction *decoded) {
  switch (decoded->meta.isa_set) {
  case ZYDIS_ISA_SET_I86:
  case ZYDIS_ISA_SET_I186:
  case ZYDIS_ISA_SET_I386:
  case ZYDIS_ISA_SET_I486:
  case ZYDIS_ISA_SET_I486REAL:
  case ZYDIS_ISA_SET_CMOV:
  case ZYDIS_ISA_SET_LONGMODE:
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && only_computes(decoded);
  case ZYDIS_ISA_SET_PPRO:
    return decoded->meta.category == ZYDIS_CATEGORY_X87_ALU;
  default:
    return is_in_active_extension(decoded);
  }
}

static bool is_data_register(ZydisRegister reg) {
  switch (ZydisRegisterGetClass(reg)) {
  case ZYDIS_REGCLASS_GPR8:
  case ZYDIS_REGCLASS_GPR16:
  case ZYDIS_REGCLASS_GPR32:
  case ZYDIS_REGCLASS_GPR64:
  case ZYDIS_REGCLASS_FLAGS:
  case ZYDIS_REGCLASS_X87:
  case ZYDIS_REGCLASS_XMM:
  case ZYDIS_REGCLASS_YMM:
  case ZYDIS_REGCLASS_ZMM:
  case ZYDIS_REGCLASS_MASK:
    return true;
  default:
    return reg == ZYDIS_REGISTER_X87STATUS || reg == ZYDIS_REGISTER_X87CONTROL ||
           reg == ZYDIS_REGISTER_X87TAG || reg == ZYDIS_REGISTER_MXCSR;
  }
}

/* A bit number in a register is an offset of any size from the operand. */
static bool reaches_past_operand(const struct instruction *instruction) {
  ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
  return (mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
          mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
         instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static bool fits_buffer(const struct instruction *instruction, const ZydisDecodedOperand *operand) {
  return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
         operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
         operand == memory_operand(instruction) && operand->size > 0 &&
         operand->size <= 8 * MAX_OPERAND_BYTES && !reaches_past_operand(instruction);
}

bool is_harmless(const struct instruction *instruction) {
  if (!is_known(&instruction->decoded) ||
      instruction->decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
    return false;
  for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_data_register(operand->reg.value))
      return false;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        instruction->decoded.mnemonic != ZYDIS_MNEMONIC_LEA && !fits_buffer(instruction, operand))
      return false;
  }
  return true;
}
