/* System calls, made directly: a program may replace libc's wrappers with code of its own, which
   may be instrumented too.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_SYSTEM_H
#define CSSPGO_RUNTIME_COUNTERS_SYSTEM_H

#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Map SIZE bytes of the file FD, or anonymous ones if it is -1, at ADDRESS unless that is NULL. */
static inline void *map_memory(void *address, size_t size, long protection, long fd) {
  const long flags =
      (address ? MAP_FIXED : 0) | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
  void *memory = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, 0L);
  return memory == MAP_FAILED ? NULL : memory;
}

static inline void *map_zeros(void *address, size_t size) {
  return map_memory(address, size, PROT_READ | PROT_WRITE, -1);
}

#endif
