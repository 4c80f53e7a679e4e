/* forbid WHAT COMMAND...: run COMMAND under a policy like those of containers and services. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scenario.h"

static const struct policy {
  const char *name;
  uint32_t call, third_argument_bits, verdict;
} policies[] = {
    {"perf-events", SYS_perf_event_open, 0, SECCOMP_RET_KILL_PROCESS},
    {"executable-memory", SYS_mprotect, PROT_EXEC, SECCOMP_RET_ERRNO | EPERM},
    {"reading-memory", SYS_process_vm_readv, 0, SECCOMP_RET_ERRNO | EPERM},
    {"timers", SYS_timer_create, 0, SECCOMP_RET_ERRNO | EAGAIN},
};

static void enforce(const struct policy *policy) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, policy->call, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, policy->third_argument_bits),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, policy->third_argument_bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, policy->verdict),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

int main(int argc, char **argv) {
  for (size_t i = 0; argc > 2 && i < sizeof policies / sizeof *policies; i++)
    if (strcmp(policies[i].name, argv[1]) == 0) {
      enforce(&policies[i]);
      execvp(argv[2], argv + 2);
    }
  return 2;
}
