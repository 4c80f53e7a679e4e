/* SPDX-License-Identifier: MIT */
/* What stubs.S and delivery.c agree on. */
#ifndef CSSPGO_SAMPLER_STUBS_H
#define CSSPGO_SAMPLER_STUBS_H

#define STUB_COUNT 512
#define STUB_BYTES 16

/* Offsets in struct frame, struct context and stack_t. */
#define FRAME_CONTEXT 8
#define FRAME_INFO 312
#define CONTEXT_REGISTERS 40
#define STACK_SIZE 16

#endif
