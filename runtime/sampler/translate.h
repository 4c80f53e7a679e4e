/* SPDX-License-Identifier: MIT */
/* Turns the program's basic blocks into steps for the look-ahead, once each. */
#ifndef CSSPGO_SAMPLER_TRANSLATE_H
#define CSSPGO_SAMPLER_TRANSLATE_H

#include "runtime/sampler/machine.h"
#include "runtime/sampler/snapshot.h"

/* A block's steps are adjacent, and the last is STEP_STOP or one that follows it here. */
enum step_kind {
  STEP_RUN,        /* Run a piece that needs only registers. */
  STEP_RUN_READ,   /* The same, with the operand in the machine's buffer. */
  STEP_RUN_UPDATE, /* The same, and store the buffer afterwards. */
  STEP_PUSH,
  STEP_POP, /* Into the operand's base. */
  STEP_LEAVE,
  STEP_CHECK_DIVIDE, /* Stop if dividing by the operand would trap. */
  STEP_CHECK_SIGNED_DIVIDE,
  STEP_COPY_STRING,
  STEP_FILL_STRING,
  STEP_STOP,
  STEP_CONTINUE, /* The block goes on in another. */
  STEP_JUMP_IF,
  STEP_JUMP,
  STEP_CALL,
  STEP_RETURN,
};

/* The operand is base + (index << shift) + displacement, or what memory holds there. */
struct step {
  uint64_t address;
  uint64_t displacement;
  union {
    uint32_t piece;
    uint32_t successors[2]; /* The blocks that came next last time: not taken, taken. */
  };
  uint8_t kind;
  uint8_t base, index;
  uint8_t size; /* Of the operand, in bytes. */
  uint8_t length;
  uint8_t cost; /* Of all its instructions: roughly, how many simple ones take as long. */
  uint8_t condition;
  uint8_t shift : 2;
  bool in_memory : 1, thread_local : 1, repeats : 1;
};

enum { MAX_STEPS = 1 << 17, MAX_BLOCKS = 1 << 15, BLOCK_BUCKETS = 2 * MAX_BLOCKS, NO_STEP = 0 };

struct translations {
  uint32_t step_count, block_count;
  uint32_t blocks[BLOCK_BUCKETS]; /* Each block's first step. */
  _Alignas(64) struct step steps[MAX_STEPS];
};

/* False if the decoder in this process is not the one that the sampler was built for. */
bool translator_is_usable(void);

/* Forget everything.  Zeroed translations need this before their first use. */
void translations_clear(struct translations *translations, struct machine *machine);
bool translations_are_full(const struct translations *translations, const struct machine *machine);

/* The first step of the block at ADDRESS, or NO_STEP. */
uint32_t translations_find(const struct translations *translations, uint64_t address);

/* Translate the new block at ADDRESS in CODE.  NO_STEP if there is no room. */
uint32_t translations_add(struct translations *translations, struct machine *machine,
                          struct snapshot *code, uint64_t address);

#endif
