/* SPDX-License-Identifier: MIT */
/* The ways into and out of the program's signal handlers, for delivery.c. */
#include <sys/syscall.h>

#include "runtime/sampler/stubs.h"

.macro label name
  .globl \name
  .hidden \name
\name:
.endm

/* Set the mask from (%rsi), and store the old one at (%rdx) unless that is null. */
.macro set_mask
  mov $2, %edi /* SIG_SETMASK */
  mov $8, %r10d
  mov $SYS_rt_sigprocmask, %eax
  syscall
.endm

  .text
  .balign STUB_BYTES
/* A stub puts its index in %r8 and the signal's number in %r9. */
label stubs
  .cfi_startproc
  .set .Lindex, 0
  .rept STUB_COUNT
  mov $.Lindex, %r8d
  mov %edi, %r9d
  jmp stubs_end
  .balign STUB_BYTES
  .set .Lindex, .Lindex + 1
  .endr
label stubs_end
  lea FRAME_CONTEXT(%rsp), %rax
  cmp %rax, %rdx
  jne .Lin_place /* Called as a function. */
  mov signal_stacks@gottpoff(%rip), %rax
  mov %rsp, %rcx
  sub %fs:(%rax), %rcx
  cmp %fs:STACK_SIZE(%rax), %rcx
  jb .Lon_samplers_stack
.Lin_place:
  mov %rsp, %rcx
  jmp deliver_in_place

/* Signals wait until the frame is moved.  The kernel cannot be asked to block them: the mask of an
   interrupted ppoll or sigsuspend, which the handler inherits, would be lost. */
.Lon_samplers_stack:
  lea .Lall_signals(%rip), %rsi
  lea -8(%rsp), %rdx
  set_mask
label signals_blocked
  mov %rsp, %rdi
  mov -8(%rsp), %rsi
  mov %r8d, %edx
  mov %r9d, %ecx
  jmp deliver_moved

label run_handler
  mov %rdi, %rsp
  mov %rdx, %r8
  mov %ecx, %r9d
  xor %edx, %edx
  set_mask
/* The handler is in %r8, and the signal's number in %r9. */
label start_handler
  mov %r9d, %edi
  lea FRAME_INFO(%rsp), %rsi
  lea FRAME_CONTEXT(%rsp), %rdx
  xor %eax, %eax
  jmp *%r8
  .cfi_endproc

/* Unwinders are told where the context, which is at %rsp, has each register.  The list has DWARF's
   numbers in the order of gregs.  The frame's address is the saved %rsp, the sixteenth. */
#define RSP_PLUS(offset) 0x77, (offset) % 128 + 128, (offset) / 128 /* DW_OP_breg7 */
  .cfi_startproc simple
  .cfi_signal_frame
  .cfi_escape 0x0f, 4, RSP_PLUS(CONTEXT_REGISTERS + 15 * 8), 0x06 /* DW_CFA_def_cfa_expression */
  .set .Loffset, CONTEXT_REGISTERS
  .irp column, 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16
  .cfi_escape 0x10, \column, 3, RSP_PLUS(.Loffset) /* DW_CFA_expression */
  .set .Loffset, .Loffset + 8
  .endr
  nop /* They look up the byte before a return address. */
label return_from_handler
  mov %rsp, %rdi
  call leave_handler
  mov $SYS_rt_sigreturn, %eax
  syscall
  .cfi_endproc

  .section .rodata
  .balign 8
.Lall_signals:
  .quad -1

  .section .note.GNU-stack, "", @progbits
