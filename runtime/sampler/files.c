/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/sampler/interface.h"
#include "runtime/sampler/kernel.h"
#include "runtime/sampler/perf_text.h"

/* Descriptors are parked just below this number or the process's limit.  Much higher ones would
   make the kernel's table, which fork copies, large. */
enum { DESCRIPTOR_CEILING = 1024, PARKING_PLACES = 8 };
enum { MAX_NAME_BYTES = 64 };

/* The program may close any descriptor and open something else under its number. */
struct kept_file {
  const char *path;
  int flags;
  _Atomic int descriptor;
  _Atomic uint64_t device, inode;
};

static char folder_path[PATH_MAX - MAX_NAME_BYTES], trace_path[PATH_MAX];
static struct kept_file trace = {
    .path = trace_path, .flags = O_WRONLY | O_APPEND, .descriptor = -1};
static struct kept_file mappings = {.path = "/proc/self/maps", .flags = O_RDONLY, .descriptor = -1};
static atomic_bool has_failed;

bool files_choose_folder(const char *folder) {
  long used = folder[0] == '/' ? 0 : KERNEL(getcwd, folder_path, sizeof folder_path);
  if (used < 0 || used + strlen(folder) + sizeof "/" > sizeof folder_path)
    return false;
  if (used)
    folder_path[used - 1] = '/';
  *stpcpy(folder_path + used, folder) = '/';
  for (char *slash = folder_path + used; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    KERNEL(mkdir, folder_path, 0777);
    *slash = '/';
  }
  return true;
}

void files_note(const char *note) {
  /* Not on the stack, which may be a small one of the program's. */
  static char path[PATH_MAX];
  static atomic_flag is_busy = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&is_busy))
    return;
  stpcpy(stpcpy(path, folder_path), note);
  KERNEL(mknod, path, S_IFREG | 0666, 0);
  atomic_flag_clear(&is_busy);
}

static uint64_t limit_of(int resource) {
  struct rlimit limit = {0};
  KERNEL(prlimit64, 0, resource, NULL, &limit);
  return limit.rlim_cur;
}

static bool is_still_ours(const struct kept_file *file, int descriptor, struct stat *status) {
  return KERNEL(fstat, descriptor, status) == 0 && status->st_dev == file->device &&
         status->st_ino == file->inode;
}

/* Open FILE, and return its descriptor or a negative errno. */
static int keep(struct kept_file *file, int extra_flags, struct stat *status) {
  long opened = KERNEL(openat, AT_FDCWD, file->path, file->flags | O_CLOEXEC | extra_flags, 0666);
  if (opened < 0)
    return opened;
  uint64_t ceiling = limit_of(RLIMIT_NOFILE);
  ceiling = ceiling < DESCRIPTOR_CEILING ? ceiling : DESCRIPTOR_CEILING;
  long parked = ceiling < 2 * PARKING_PLACES
                    ? -EMFILE
                    : KERNEL(fcntl, opened, F_DUPFD_CLOEXEC, ceiling - PARKING_PLACES);
  KERNEL(close, opened);
  if (parked < 0 || KERNEL(fstat, parked, status) != 0)
    return -EMFILE;
  file->device = status->st_dev;
  file->inode = status->st_ino;
  file->descriptor = parked;
  return parked;
}

static int descriptor_of(struct kept_file *file, struct stat *status) {
  int descriptor = file->descriptor;
  return is_still_ours(file, descriptor, status) ? descriptor : keep(file, 0, status);
}

static void drop(struct kept_file *file) {
  struct stat status = {0};
  if (is_still_ours(file, file->descriptor, &status))
    KERNEL(close, file->descriptor);
  file->descriptor = -1;
}

static bool give_up(void) {
  has_failed = true;
  files_note(SAMPLER_NOTE_WRITE_FAILED);
  return false;
}

bool files_open(void) {
  drop(&trace);
  drop(&mappings);
  has_failed = false;
  struct stat status = {0};
  keep(&mappings, 0, &status);
  /* One process id can stand for several programs in turn. */
  char *serial_text = print_decimal(stpcpy(trace_path, folder_path), KERNEL(getpid, 0));
  *serial_text++ = '-';
  int result = -EEXIST;
  for (uint64_t serial = 0; result == -EEXIST; serial++) {
    stpcpy(print_decimal(serial_text, serial), SAMPLER_TRACE_SUFFIX);
    result = keep(&trace, O_CREAT | O_EXCL, &status);
  }
  return result >= 0 || give_up();
}

int files_mappings(void) {
  struct stat status = {0};
  return descriptor_of(&mappings, &status);
}

bool files_append(const char *text, size_t size) {
  if (has_failed)
    return false;
  struct stat status = {0};
  int descriptor = descriptor_of(&trace, &status);
  /* Writing at the size limit raises SIGXFSZ.  Half of it leaves room for the other threads. */
  if (descriptor < 0 || status.st_size + size > limit_of(RLIMIT_FSIZE) / 2)
    return give_up();
  if (KERNEL(write, descriptor, text, size) == (long)size)
    return true;
  KERNEL(ftruncate, descriptor, status.st_size);
  return give_up();
}
