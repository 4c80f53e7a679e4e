/* SPDX-License-Identifier: MIT */
/* libc's syscall, which hands preload.c the calls that the sampler has to see.  The others are made
   without a frame, since some return on another stack. */
#include <sys/syscall.h>

  .text
  .globl syscall
  .type syscall, @function
syscall:
  .cfi_startproc
  .irp number, SYS_sigaltstack, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_mlockall, \
    SYS_prlimit64, SYS_prctl, SYS_seccomp, SYS_fork
  cmp $\number, %edi
  je watched_call
  .endr
  /* Of the uses of clone, only those that are like fork. */
  cmp $SYS_clone, %edi
  jne 1f
  test $0x80500, %esi /* CLONE_VM | CLONE_FILES | CLONE_SETTLS */
  jnz 1f
  test %rdx, %rdx
  jz watched_call
1:
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  mov 8(%rsp), %r9
  syscall
  mov %rax, %rdi
  jmp with_errno
  .cfi_endproc
  .size syscall, . - syscall

  .section .note.GNU-stack, "", @progbits
