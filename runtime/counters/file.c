/* SPDX-License-Identifier: MIT */
#include "runtime/counters/file.h"

#include "runtime/counters/raw_format.h"
#include "runtime/counters/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

/* Programs expect the lowest descriptors to be theirs. */
enum { HIGH_DESCRIPTOR = 200 };

/* Too long a text is cut where the kernel refuses it as a path. */
struct text {
  char bytes[PATH_MAX + 256];
  size_t length;
};

static struct text directory, path;
static long descriptor = -1;
static struct stat identity;

static void append(struct text *text, const char *tail) {
  while (*tail && text->length < sizeof text->bytes - 1)
    text->bytes[text->length++] = *tail++;
  text->bytes[text->length] = 0;
}

static void append_number(struct text *text, uint64_t number) {
  char digits[21], *first = &digits[sizeof digits - 1];
  *first = 0;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  append(text, first);
}

void file_choose_directory(const char *wanted) {
  const long size = wanted[0] == '/' ? 0 : syscall(SYS_getcwd, directory.bytes, (long)PATH_MAX);
  if (size > 0) {
    directory.length = size - 1;
    append(&directory, "/");
  }
  append(&directory, wanted);
  append(&directory, "/");
}

static void make_directories(void) {
  for (char *at = directory.bytes + 1; *at; at++)
    if (*at == '/') {
      *at = 0;
      syscall(SYS_mkdirat, (long)AT_FDCWD, directory.bytes, 0777L);
      *at = '/';
    }
}

static void name_file(struct text *name, const char *prefix, const struct timespec *now) {
  name->length = 0;
  append(name, directory.bytes);
  append(name, prefix);
  append_number(name, syscall(SYS_getpid));
  append(name, "-");
  append_number(name, now->tv_sec * UINT64_C(1000000000) + now->tv_nsec);
  append(name, RAW_SUFFIX);
}

static long open_high(const struct text *name, long flags) {
  const long low =
      syscall(SYS_openat, (long)AT_FDCWD, name->bytes, flags | O_RDWR | O_CLOEXEC, 0666L);
  const long high =
      low < 0 ? -1 : syscall(SYS_fcntl, low, (long)F_DUPFD_CLOEXEC, (long)HIGH_DESCRIPTOR);
  if (high < 0)
    return low;
  syscall(SYS_close, low);
  return high;
}

/* The program may have closed our descriptor, and reused its number. */
static bool is_our_file(long fd) {
  struct stat status;
  return fd >= 0 && syscall(SYS_fstat, fd, &status) == 0 && status.st_dev == identity.st_dev &&
         status.st_ino == identity.st_ino;
}

void file_close(void) {
  if (is_our_file(descriptor))
    syscall(SYS_close, descriptor);
  descriptor = -1;
}

static bool write_at(long fd, const char *bytes, size_t size, size_t offset) {
  /* Going past the limit would kill the program with SIGXFSZ. */
  struct rlimit limit;
  if (syscall(SYS_getrlimit, (long)RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  for (long written; size; bytes += written, offset += written, size -= written)
    if ((written = syscall(SYS_pwrite64, fd, bytes, size, offset)) <= 0)
      return false;
  return true;
}

bool file_create(const void *content, size_t size, void *address, size_t range) {
  /* Readers pass over hidden files, so they see none that is half written or not yet locked. */
  static struct text hidden;
  struct timespec now;
  syscall(SYS_clock_gettime, (long)CLOCK_REALTIME, &now);
  name_file(&hidden, ".", &now);
  name_file(&path, "", &now);

  file_close();
  descriptor = open_high(&hidden, O_CREAT | O_EXCL);
  if (descriptor < 0 && errno == ENOENT) {
    make_directories();
    descriptor = open_high(&hidden, O_CREAT | O_EXCL);
  }
  if (descriptor < 0)
    return false;
  syscall(SYS_fstat, descriptor, &identity);
  syscall(SYS_flock, descriptor, (long)LOCK_SH);
  if (write_at(descriptor, content, size, 0) &&
      map_memory(address, range, PROT_READ | PROT_WRITE, descriptor) &&
      syscall(SYS_renameat2, (long)AT_FDCWD, hidden.bytes, (long)AT_FDCWD, path.bytes, 0L) == 0)
    return true;

  const int cause = errno;
  syscall(SYS_unlinkat, (long)AT_FDCWD, hidden.bytes, 0L);
  file_close();
  errno = cause;
  return false;
}

static bool reopen(void) {
  descriptor = open_high(&path, O_NOFOLLOW);
  if (descriptor < 0 || is_our_file(descriptor))
    return descriptor >= 0;
  syscall(SYS_close, descriptor);
  descriptor = -1;
  errno = ESTALE;
  return false;
}

bool file_grow(size_t size, size_t new_size) {
  /* Unlike fallocate, writing zeros works on every file system. */
  static char zeros[1 << 16];
  if (!is_our_file(descriptor) && !reopen())
    return false;
  for (size_t step; size < new_size; size += step) {
    step = new_size - size < sizeof zeros ? new_size - size : sizeof zeros;
    if (!write_at(descriptor, zeros, step, size))
      return false;
  }
  return true;
}

void file_warn(void) {
  static struct text message;
  if (message.length)
    return;
  const char *cause = strerrordesc_np(errno); /* strerror may allocate. */
  append(&message, "csspgo: warning: cannot write counters in ");
  append(&message, directory.bytes);
  append(&message, ": ");
  append(&message, cause ? cause : "Unknown error");
  append(&message, "; counts of this process will be missing\n");
  syscall(SYS_write, (long)STDERR_FILENO, message.bytes, message.length);
}
