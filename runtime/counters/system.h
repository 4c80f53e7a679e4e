/* System calls, made directly: a program may replace libc's wrappers with code of its own, which
   may be instrumented too.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_SYSTEM_H
#define CSSPGO_RUNTIME_COUNTERS_SYSTEM_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

/* The result, or a negated errno.  The program's errno stays as it is. */
long system_call(long number, long a, long b, long c, long d, long e, long f);

#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...)                                                 \
  system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The errno of such a result, or 0. */
static inline int cause_of(long result) {
  return result < 0 ? (int)-result : 0;
}

static inline uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

/* NULL if there is no room. */
void *map_zeros(size_t size);

uint64_t resource_limit(int resource);

/* What the kernel clears in a child, which thus notices even a fork that ran no handlers. */
enum { OWNER_COUNT = (1 << 14) - 2 };
struct unforked {
  uintptr_t owners[OWNER_COUNT]; /* See struct raw_record. */
  struct process *share;
  uint32_t lock;
  bool is_settled, has_lost;
};

/* NULL until system_prepare has succeeded. */
extern struct unforked *unforked;
bool system_prepare(void);

/* Clear it where the kernel does not. */
void system_note_fork(void);

/* Set once a seccomp filter may forbid any system call.  From then on the runtime makes none. */
extern bool is_confined;

/* The process's one lock, taken with all signals blocked.  Returns the mask to restore. */
uint64_t system_lock(void);
void system_unlock(uint64_t mask);

#pragma GCC visibility pop

#endif
