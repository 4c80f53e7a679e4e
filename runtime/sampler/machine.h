/* SPDX-License-Identifier: MIT */
/* A private processor: a copy of the program's registers, and an executable area in which copies
   of its instructions run on them.  The only memory that they can name is the operand buffer. */
#ifndef CSSPGO_SAMPLER_MACHINE_H
#define CSSPGO_SAMPLER_MACHINE_H

#include <stdbool.h>
#include <ucontext.h>

#include "runtime/sampler/kernel.h"

/* In the instruction set's order, then two that only addresses use. */
enum machine_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, ZERO = 16, FS_BASE, REGISTERS };

/* The flags as `lahf; seto %al` leaves them in %ax. */
enum machine_flag {
  FLAG_OVERFLOW = 1 << 0,
  FLAG_CARRY = 1 << 8,
  FLAG_PARITY = 1 << 10,
  FLAG_ZERO = 1 << 14,
  FLAG_SIGN = 1 << 15,
};

enum { MAX_OPERAND_BYTES = 64, MACHINE_CODE_BYTES = 2 << 20, VECTOR_STATE_BYTES = 4096 };

struct machine {
  _Alignas(64) uint8_t operand[MAX_OPERAND_BYTES];
  uint64_t registers[REGISTERS];
  uint64_t flags;
  uint64_t pc;
  uint64_t host_stack;
  const uint8_t *entry;     /* Of the piece that is about to run. */
  uint32_t leave;           /* Offset of the code that returns from a piece. */
  uint32_t start, end;      /* Offsets of the pieces. */
  uint32_t vector_features; /* XSAVE's mask. */
  _Alignas(64) uint8_t vectors[VECTOR_STATE_BYTES];
  _Alignas(PAGE_BYTES) uint8_t code[MACHINE_CODE_BYTES];
};

/* Prepare a zeroed machine.  False if executable memory is forbidden; it then only holds
   registers. */
bool machine_init(struct machine *machine);

/* Take the registers of an interrupted thread, which must be the caller's.  False if they are in a
   state that the machine cannot carry on from; the general ones are loaded even then. */
bool machine_load(struct machine *machine, const ucontext_t *context);

/* Pieces work on the real vector registers, so the caller brackets them with these two and calls
   nothing in between that uses those: the sampler is compiled not to, libc is not. */
void machine_restore_vectors(const struct machine *machine);
void machine_save_vectors(struct machine *machine);

/* A piece starts at machine->end, is any number of appended instructions, and must be finished. */
void machine_append(struct machine *machine, const void *bytes, size_t size);
void machine_finish_piece(struct machine *machine);

/* Append the 32 bits by which an instruction with TRAILING more bytes reaches PLACE in MACHINE. */
void machine_append_reference(struct machine *machine, const void *place, size_t trailing);

static inline void machine_forget_pieces(struct machine *machine) {
  machine->end = machine->start;
}

/* The program's stack pointer is in the real register meanwhile: all signals must be blocked. */
static inline void machine_run(struct machine *machine, uint32_t piece) {
  machine->entry = machine->code + piece;
  ((void (*)(void))(uintptr_t)machine->code)();
}

#endif
