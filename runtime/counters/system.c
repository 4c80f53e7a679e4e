/* SPDX-License-Identifier: MIT */
#include "runtime/counters/system.h"

#include <linux/futex.h>
#include <signal.h>

enum lock_state { LOCK_FREE, LOCK_TAKEN, LOCK_AWAITED };

struct unforked *unforked;
bool is_confined;

long system_call(long number, long a, long b, long c, long d, long e, long f) {
#ifdef __x86_64__
  /* Instrumented code does not save its vector registers for the runtime, and libc may use them. */
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#else
  const int saved = errno;
  long result = syscall(number, a, b, c, d, e, f);
  if (result == -1)
    result = -errno;
  errno = saved;
  return result;
#endif
}

void *map_zeros(size_t size) {
  const long address =
      SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  return address < 0 ? NULL : (void *)address;
}

uint64_t resource_limit(int resource) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  SYSTEM(prlimit64, 0, resource, NULL, &limit);
  return limit.rlim_cur;
}

bool system_prepare(void) {
  if (__atomic_load_n(&unforked, __ATOMIC_ACQUIRE))
    return true;
  struct unforked *none = NULL, *fresh = map_zeros(sizeof *fresh);
  if (!fresh)
    return false;
  SYSTEM(madvise, fresh, sizeof *fresh, MADV_WIPEONFORK);
  __atomic_compare_exchange_n(&unforked, &none, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return true;
}

void system_note_fork(void) {
  for (size_t i = 0; i < OWNER_COUNT; i++)
    if (unforked->owners[i])
      unforked->owners[i] = 0;
  unforked->share = NULL;
  unforked->lock = LOCK_FREE;
  unforked->is_settled = unforked->has_lost = false;
}

uint64_t system_lock(void) {
  const uint64_t all = UINT64_MAX;
  uint64_t mask = 0;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof all);
  uint32_t *lock = &unforked->lock, expected = LOCK_FREE;
  if (!__atomic_compare_exchange_n(lock, &expected, LOCK_TAKEN, false, __ATOMIC_ACQUIRE,
                                   __ATOMIC_RELAXED))
    while (__atomic_exchange_n(lock, LOCK_AWAITED, __ATOMIC_ACQUIRE) != LOCK_FREE)
      SYSTEM(futex, lock, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
  return mask;
}

void system_unlock(uint64_t mask) {
  if (__atomic_exchange_n(&unforked->lock, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_AWAITED)
    SYSTEM(futex, &unforked->lock, FUTEX_WAKE_PRIVATE, 1);
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
