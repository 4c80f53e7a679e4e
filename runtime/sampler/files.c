/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/sampler/interface.h"
#include "runtime/sampler/kernel.h"
#include "runtime/sampler/notes.h"
#include "runtime/sampler/perf_text.h"

/* Descriptors are parked just below this number or the process's limit.  Much higher ones would
   make the kernel's table, which fork copies, large. */
enum { DESCRIPTOR_CEILING = 1024, PARKING_PLACES = 8 };
enum { MAX_NAME_BYTES = 64 };

/* Anyone may make files in such a folder, but only its owner can list them. */
enum { DROP_FOLDER_MODE = 01733 };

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
static bool is_drop_folder;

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
  struct stat status = {0};
  KERNEL(newfstatat, AT_FDCWD, folder_path, &status, 0);
  is_drop_folder = (status.st_mode & 07777) == DROP_FOLDER_MODE;
  notes_choose_folder(folder_path);
  return true;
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

/* Like keep, and on success close the descriptor that came from the parent. */
static int replace(struct kept_file *file, int extra_flags) {
  struct stat status = {0};
  int inherited = is_still_ours(file, file->descriptor, &status) ? file->descriptor : -1;
  int descriptor = keep(file, extra_flags, &status);
  if (descriptor >= 0 && inherited >= 0)
    KERNEL(close, inherited);
  return descriptor;
}

static bool give_up(enum sampler_note note) {
  has_failed = true;
  leave_note(note);
  return false;
}

bool files_open(void) {
  has_failed = false;
  struct stat status = {0};
  bool has_own_mappings = replace(&mappings, 0) >= 0;
  /* One process id can stand for several programs in turn. */
  char *serial_text = print_decimal(stpcpy(trace_path, folder_path), KERNEL(getpid, 0));
  *serial_text++ = '-';
  int result = -EEXIST;
  for (uint64_t serial = 0; result == -EEXIST; serial++) {
    stpcpy(print_decimal(serial_text, serial), SAMPLER_TRACE_SUFFIX);
    result = replace(&trace, O_CREAT | O_EXCL);
  }
  /* The process may have to open it again as another user. */
  if (result >= 0 && is_drop_folder)
    KERNEL(fchmod, result, 0666);
  /* Samples do not name their process, so all in one trace must go by the same mappings. */
  return result >= 0 || (!has_own_mappings && is_still_ours(&trace, trace.descriptor, &status)) ||
         give_up(NOTE_NO_TRACE);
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
  if (descriptor < 0)
    return give_up(NOTE_NO_TRACE);
  /* Writing at the size limit raises SIGXFSZ.  Half of it leaves room for the other threads. */
  if (status.st_size + size > limit_of(RLIMIT_FSIZE) / 2)
    return give_up(NOTE_WRITE_FAILED);
  if (KERNEL(write, descriptor, text, size) == (long)size)
    return true;
  KERNEL(ftruncate, descriptor, status.st_size);
  return give_up(NOTE_WRITE_FAILED);
}
