/* SPDX-License-Identifier: MIT */
/* System calls without libc, whose wrappers set errno, are cancellation points, and may have been
   replaced by the program.  A failure is a negative errno. */
#ifndef CSSPGO_SAMPLER_KERNEL_H
#define CSSPGO_SAMPLER_KERNEL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { PAGE_BYTES = 4096, NANOSECONDS = 1000000000 };

struct kernel_sigaction {
  void *handler;
  unsigned long flags;
  void (*restorer)(void);
  uint64_t mask;
};

/* KERNEL(name, up to six arguments).  sandbox.c lists those that are made as the program runs. */
#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
  kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

static inline uint64_t limit_of(int resource) {
  struct rlimit limit = {0};
  KERNEL(prlimit64, 0, resource, NULL, &limit);
  return limit.rlim_cur;
}

/* Zeroed memory that costs nothing until it is touched, and whose first page is a guard for a stack
   above it.  NULL if there is none.  It grows from one unlocked page, or after mlockall all of it
   would be locked, at the program's expense. */
static inline void *map_guarded(size_t size) {
  long page = KERNEL(mmap, 0, PAGE_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (page < 0)
    return NULL;
  KERNEL(munlock, page, PAGE_BYTES);
  long address = KERNEL(mremap, page, PAGE_BYTES, size, MREMAP_MAYMOVE);
  if (address < 0) {
    KERNEL(munmap, page, PAGE_BYTES);
    return NULL;
  }
  KERNEL(mprotect, address, PAGE_BYTES, PROT_NONE);
  return (void *)address;
}

/* memcpy that leaves the vector registers alone. */
static inline void copy_bytes(void *to, const void *from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* Where SIZE buckets, a power of two, keep KEY. */
static inline size_t bucket_of(uint64_t key, size_t size) {
  return (key * 0x9e3779b97f4a7c15U) >> (64 - __builtin_ctzl(size));
}

#endif
