/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdbool.h>

#include "runtime/sampler/kernel.h"

static const uint16_t samplers_calls[] = {SYS_clock_getres,  SYS_clock_gettime,
                                          SYS_close,         SYS_fchmod,
                                          SYS_fcntl,         SYS_fstat,
                                          SYS_ftruncate,     SYS_futex,
                                          SYS_getcwd,        SYS_getpid,
                                          SYS_gettid,        SYS_mkdir,
                                          SYS_mknod,         SYS_mlock2,
                                          SYS_mmap,          SYS_mprotect,
                                          SYS_mremap,        SYS_munlock,
                                          SYS_munlockall,    SYS_munmap,
                                          SYS_nanosleep,     SYS_newfstatat,
                                          SYS_openat,        SYS_pread64,
                                          SYS_prlimit64,     SYS_process_vm_readv,
                                          SYS_read,          SYS_readlink,
                                          SYS_rt_sigaction,  SYS_rt_sigprocmask,
                                          SYS_rt_sigreturn,  SYS_sigaltstack,
                                          SYS_timer_create,  SYS_timer_delete,
                                          SYS_timer_settime, SYS_write};

/* Tests of arguments are followed both ways, up to so many for one system call. */
enum { MAX_UNDECIDED_JUMPS = 64 };

struct trial {
  const struct sock_fprog *filter;
  uint32_t call;
  unsigned undecided_jumps;
};

struct accumulator {
  bool is_known;
  uint32_t value;
};

static enum verdict worse(enum verdict one, enum verdict other) {
  return one > other ? one : other;
}

static enum verdict verdict_of(uint32_t result) {
  uint32_t action = result & SECCOMP_RET_ACTION_FULL;
  if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
    return VERDICT_ALLOWS;
  return action == SECCOMP_RET_ERRNO ? VERDICT_REFUSES : VERDICT_KILLS;
}

static bool is_taken(const struct sock_filter *jump, uint32_t value) {
  switch (BPF_OP(jump->code)) {
  case BPF_JEQ:
    return value == jump->k;
  case BPF_JGT:
    return value > jump->k;
  case BPF_JGE:
    return value >= jump->k;
  default:
    return value & jump->k;
  }
}

static enum verdict run_from(struct trial *trial, size_t at, struct accumulator accumulator) {
  enum verdict worst = VERDICT_ALLOWS;
  while (at < trial->filter->len) {
    const struct sock_filter *step = &trial->filter->filter[at++];
    if (step->code == (BPF_RET | BPF_K))
      return worse(worst, verdict_of(step->k));
    if (BPF_CLASS(step->code) == BPF_RET)
      break;
    if (step->code == (BPF_LD | BPF_W | BPF_ABS)) {
      bool is_call = step->k == offsetof(struct seccomp_data, nr);
      accumulator.is_known = is_call || step->k == offsetof(struct seccomp_data, arch);
      accumulator.value = is_call ? trial->call : AUDIT_ARCH_X86_64;
    } else if (BPF_CLASS(step->code) != BPF_JMP) {
      accumulator.is_known = false;
    } else if (BPF_OP(step->code) == BPF_JA) {
      at += step->k;
    } else if (accumulator.is_known && BPF_SRC(step->code) == BPF_K) {
      at += is_taken(step, accumulator.value) ? step->jt : step->jf;
    } else if (++trial->undecided_jumps <= MAX_UNDECIDED_JUMPS) {
      worst = worse(worst, run_from(trial, at + step->jt, accumulator));
      at += step->jf;
    } else {
      break;
    }
  }
  return VERDICT_KILLS;
}

enum verdict sandbox_verdict(const struct sock_fprog *filter) {
  enum verdict worst = VERDICT_ALLOWS;
  for (size_t i = 0; i < sizeof samplers_calls / sizeof *samplers_calls; i++)
    worst = worse(
        worst, run_from(&(struct trial){filter, samplers_calls[i], 0}, 0, (struct accumulator){0}));
  return worst;
}
