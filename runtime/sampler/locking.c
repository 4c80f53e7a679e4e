/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/locking.h"

#include <errno.h>
#include <string.h>

#include "runtime/sampler/files.h"
#include "runtime/sampler/interface.h"
#include "runtime/sampler/kernel.h"
#include "runtime/sampler/mappings.h"
#include "runtime/sampler/thread.h"

static bool is_samplers(const struct mapping *mapping) {
  return threads_own(mapping->start) || strstr(mapping->path, "/" SAMPLER_LIBRARY) ||
         strstr(mapping->path, "/libZydis.so") || strstr(mapping->path, "/libZycore.so");
}

static void add_if_programs(const struct mapping *mapping, void *bytes) {
  if (!is_samplers(mapping))
    *(uint64_t *)bytes += mapping->end - mapping->start;
}

static void lock_if_programs(const struct mapping *mapping, void *flags) {
  if (!is_samplers(mapping))
    KERNEL(mlock2, mapping->start, mapping->end - mapping->start,
           *(int *)flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

static void unlock_if_samplers(const struct mapping *mapping, void *unused) {
  (void)unused;
  if (is_samplers(mapping))
    KERNEL(munlock, mapping->start, mapping->end - mapping->start);
}

/* The kernel holds the size of the whole address space against the limit.  If only the sampler
   makes that too large, the program's mappings are locked one by one. */
int lock_programs_memory(int flags) {
  static char buffer[MAPPINGS_BUFFER_BYTES];
  int result = KERNEL(mlockall, flags);
  if (result == 0 && flags & MCL_CURRENT)
    mappings_visit(files_mappings(), buffer, unlock_if_samplers, NULL);
  if (result != -ENOMEM)
    return result;
  uint64_t bytes = 0;
  mappings_visit(files_mappings(), buffer, add_if_programs, &bytes);
  if (!bytes || bytes > limit_of(RLIMIT_MEMLOCK))
    return result;
  result = flags & MCL_FUTURE ? KERNEL(mlockall, flags & ~MCL_CURRENT) : KERNEL(munlockall, 0);
  mappings_visit(files_mappings(), buffer, lock_if_programs, &flags);
  return result;
}
