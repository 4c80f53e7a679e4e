/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/machine.h"

#include <signal.h>

#define APPEND(machine, literal) machine_append(machine, literal, sizeof literal - 1)

enum { OPCODE_STORE = 0x89, OPCODE_LOAD = 0x8b };
enum { EFLAGS_DIRECTION = 1 << 10, EFLAGS_OVERFLOW = 1 << 11, USER_CODE_SEGMENT_64 = 0x33 };
enum { X87_SSE_AVX_AVX512 = 0xe7, X87_EXCEPTION_MASKS = 0x3f, SSE_EXCEPTION_MASKS = 0x1f80 };

void machine_append(struct machine *machine, const void *bytes, size_t size) {
  __builtin_memcpy(machine->code + machine->end, bytes, size);
  machine->end += size;
}

void machine_append_reference(struct machine *machine, const void *place, size_t trailing) {
  const uint8_t *next = machine->code + machine->end + sizeof(int32_t) + trailing;
  int32_t distance = (const uint8_t *)place - next;
  machine_append(machine, &distance, sizeof distance);
}

void machine_finish_piece(struct machine *machine) {
  APPEND(machine, "\xe9"); /* jmp */
  machine_append_reference(machine, machine->code + machine->leave, 0);
}

static void append_move(struct machine *machine, uint8_t opcode, unsigned reg,
                        const uint64_t *place) {
  const uint8_t bytes[] = {reg < 8 ? 0x48 : 0x4c, opcode, (reg % 8) << 3 | 5};
  machine_append(machine, bytes, sizeof bytes);
  machine_append_reference(machine, place, 0);
}

static void append_enter(struct machine *machine) {
  APPEND(machine, "\x53\x55\x41\x54\x41\x55\x41\x56\x41\x57"); /* push %rbx, %rbp, %r12-%r15 */
  append_move(machine, OPCODE_STORE, RSP, &machine->host_stack);
  append_move(machine, OPCODE_LOAD, RAX, &machine->flags);
  APPEND(machine, "\x04\x7f\x9e"); /* add $127, %al; sahf */
  for (unsigned reg = 0; reg < ZERO; reg++)
    append_move(machine, OPCODE_LOAD, reg, &machine->registers[reg]);
  APPEND(machine, "\xff\x25"); /* jmp * */
  machine_append_reference(machine, &machine->entry, 0);
}

static void append_leave(struct machine *machine) {
  for (unsigned reg = 0; reg < ZERO; reg++)
    append_move(machine, OPCODE_STORE, reg, &machine->registers[reg]);
  APPEND(machine, "\x9f\x0f\x90\xc0"); /* lahf; seto %al */
  append_move(machine, OPCODE_STORE, RAX, &machine->flags);
  append_move(machine, OPCODE_LOAD, RSP, &machine->host_stack);
  APPEND(machine, "\x41\x5f\x41\x5e\x41\x5d\x41\x5c\x5d\x5b\xc3"); /* pop them all; ret */
}

bool machine_init(struct machine *machine) {
  if (KERNEL(mprotect, machine->code, sizeof machine->code, PROT_READ | PROT_WRITE | PROT_EXEC))
    return false;
  append_enter(machine);
  machine->leave = machine->end;
  append_leave(machine);
  machine->start = machine->end;
  return true;
}

static void restore_vectors(const void *state, uint32_t features) {
  __asm__ volatile("xrstor64 (%0)" : : "r"(state), "a"(features), "d"(0) : "memory");
}

void machine_restore_vectors(const struct machine *machine) {
  restore_vectors(machine->vectors, machine->vector_features);
}

void machine_save_vectors(struct machine *machine) {
  __asm__ volatile("xsave64 (%0)"
                   :
                   : "r"(machine->vectors), "a"(machine->vector_features), "d"(0)
                   : "memory");
}

/* The program may have asked for traps; here they would be fatal. */
static void mask_floating_point_exceptions(const struct _libc_fpstate *state) {
  uint16_t x87 = state->cwd | X87_EXCEPTION_MASKS;
  uint32_t sse = state->mxcsr | SSE_EXCEPTION_MASKS;
  __asm__ volatile("fnclex; fldcw %0; ldmxcsr %1" : : "m"(x87), "m"(sse));
}

static bool load_vectors(struct machine *machine, const struct _libc_fpstate *state) {
  if (!state)
    return false;
  /* The kernel describes the extended state in the last bytes of the legacy area. */
  const struct _fpx_sw_bytes *extension = (const struct _fpx_sw_bytes *)(state + 1) - 1;
  if (extension->magic1 != FP_XSTATE_MAGIC1)
    return false;
  machine->vector_features = extension->xstate_bv & X87_SSE_AVX_AVX512;
  restore_vectors(state, machine->vector_features);
  mask_floating_point_exceptions(state);
  machine_save_vectors(machine);
  return true;
}

bool machine_load(struct machine *machine, const ucontext_t *context) {
  static const uint8_t slots[ZERO] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                      REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15};
  const greg_t *saved = context->uc_mcontext.gregs;
  for (unsigned reg = 0; reg < ZERO; reg++)
    machine->registers[reg] = saved[slots[reg]];
  __asm__("mov %%fs:0, %0" : "=r"(machine->registers[FS_BASE]));
  machine->pc = saved[REG_RIP];
  machine->flags = (saved[REG_EFL] & 0xff) << 8 | !!(saved[REG_EFL] & EFLAGS_OVERFLOW);
  return !(saved[REG_EFL] & EFLAGS_DIRECTION) &&
         (uint16_t)saved[REG_CSGSFS] == USER_CODE_SEGMENT_64 &&
         load_vectors(machine, context->uc_mcontext.fpregs);
}
