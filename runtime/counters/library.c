/* What a copy of the runtime does if it is in a shared library, and no earlier copy is exported.
   SPDX-License-Identifier: MIT */
#include "runtime/counters/arena.h"
#include "runtime/counters/file.h"
#include "runtime/counters/system.h"
#include "runtime/counters/text.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

/* A static program has no use for it. */
#pragma weak dlsym

/* No other library is loaded by such a name. */
#define COMMON_PREFIX "/proc/self/fd/././"

enum { MANY_LIBRARIES = 16 };

/* The rest of the runtime, as a shared library. */
extern const char common_start[] __attribute__((visibility("hidden"))),
    common_end[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
        "common_start: .incbin \"csspgo-rt.so\"\n"
        "common_end:\n"
        ".popsection");

static bool is_used_in_library(void) {
  extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));
  return arena.head && getauxval(AT_PHDR) != (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
}

/* Stops at the common copy. */
static int count_library(struct dl_phdr_info *library, size_t size __attribute__((unused)),
                         void *count) {
  *(int *)count += library->dlpi_tls_modid != 0;
  return starts_with(library->dlpi_name, COMMON_PREFIX);
}

/* Each copy that is used takes from the small store of thread-local storage that glibc has for
   dlopen.  So before that runs out, one is loaded that all later libraries will bind to. */
__attribute__((constructor)) static void load_common_copy(void) {
  int count = 0;
  if (!is_used_in_library() || is_confined || !dlsym || dl_iterate_phdr(count_library, &count) ||
      count < MANY_LIBRARIES)
    return;
  /* Naming dlopen makes the linker warn about every static program. */
  __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
  const long fd = SYSTEM(memfd_create, "csspgo-rt", MFD_CLOEXEC), size = common_end - common_start;
  static struct text path;
  append(&path, COMMON_PREFIX);
  append_number(&path, fd);
  if (open_library && (uint64_t)size <= resource_limit(RLIMIT_FSIZE) &&
      SYSTEM(write, fd, common_start, size) == size)
    open_library(path.bytes, RTLD_NOW | RTLD_GLOBAL);
  SYSTEM(close, fd);
}

/* The library may be loaded and unloaded any number of times.  The mapping stays, since at exit
   other threads may still be counting. */
__attribute__((destructor)) static void release_descriptor(void) {
  if (!is_used_in_library() || !arena_begin_calls())
    return;
  const uint64_t mask = system_lock();
  file_close();
  system_unlock(mask);
  arena_end_calls();
}
