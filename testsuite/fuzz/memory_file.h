/* A fuzzer's input, for a reader that wants a path. */
#ifndef CSSPGO_TESTSUITE_FUZZ_MEMORY_FILE_H
#define CSSPGO_TESTSUITE_FUZZ_MEMORY_FILE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Good until the next call. */
static inline const char *memory_file(const void *data, size_t size) {
  static int descriptor = -1;
  static char path[32];
  if (descriptor < 0) {
    descriptor = memfd_create("input", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  }
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != (ssize_t)size)
    abort();
  return path;
}

#endif
