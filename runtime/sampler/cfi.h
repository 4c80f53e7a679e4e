/* SPDX-License-Identifier: MIT */
/* Reads from .eh_frame how to get from a frame to its caller's.  The usual unwinders will not do in
   a signal handler: they take locks, trust the stack, and cannot see the look-ahead's memory. */
#ifndef CSSPGO_SAMPLER_CFI_H
#define CSSPGO_SAMPLER_CFI_H

#include "runtime/sampler/snapshot.h"

/* The frame address (CFA) is the caller's stack pointer; the return address lies just below it. */
enum frame_base { FRAME_UNKNOWN, FRAME_FROM_RSP, FRAME_FROM_RBP, FRAME_STORED_AT_RBP };
enum saved_rbp { RBP_UNCHANGED, RBP_AT_FRAME, RBP_AT_RBP, RBP_LOST };

struct frame_rule {
  int32_t frame_offset;
  int16_t rbp_offset;
  uint8_t base, rbp;
};

/* The rule at ADDRESS, by the .eh_frame_hdr at TABLE.  FRAME_UNKNOWN also marks the outermost. */
struct frame_rule cfi_find_rule(struct snapshot *images, uint64_t table, uint64_t address);

#endif
