#include "profile/format/bytes/file.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static bool cannot(const char *verb, const char *path, int cause, GError **error) {
  return fail(error, "%s: cannot %s: %s", path, verb, g_strerror(cause));
}

GBytes *file_load(const char *path, GError **error) {
  struct stat status;
  if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
    cannot("read", path, errno, error);
  } else if (S_ISDIR(status.st_mode)) {
    fail(error, "%s: is a folder, not a file", path);
  } else if (S_ISFIFO(status.st_mode)) {
    char *data;
    size_t size;
    if (g_file_get_contents(path, &data, &size, error))
      return g_bytes_new_take(data, size);
  } else if (!S_ISREG(status.st_mode)) {
    fail(error, "%s: is a device or a socket, not a file", path);
  } else {
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
  }
  return NULL;
}

/* How an output is reached. */
struct destination {
  enum {
    TO_DESCRIPTOR, /* One that we inherited, with its offset and its O_APPEND. */
    TO_STREAM,     /* A device, a pipe, or a descriptor of another process. */
    TO_FILE,
  } kind;
  int descriptor;
  char *path; /* With its links followed. */
};

static bool lists_own_descriptors(const char *folder) {
  g_autofree char *real = realpath(folder, NULL);
  g_autofree char *of_process = realpath("/proc/self/fd", NULL);
  g_autofree char *of_thread = realpath("/proc/thread-self/fd", NULL);
  if (!real) /* /proc is not mounted. */
    return strcmp(folder, "/dev/fd") == 0 || strcmp(folder, "/proc/self/fd") == 0;
  return g_strcmp0(real, of_process) == 0 || g_strcmp0(real, of_thread) == 0;
}

/* The descriptor of this process that PATH names, or -1. */
static int own_descriptor(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_path_get_basename(path);
  guint64 number;
  return g_ascii_string_to_unsigned(name, 10, 0, INT_MAX, &number, NULL) &&
                 lists_own_descriptors(folder)
             ? (int)number
             : -1;
}

static bool is_in_proc(const char *folder) {
  struct statfs system;
  return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* The kernel may refuse a link that another user has left in a folder such as /tmp. */
static bool is_refused_link(const char *path) {
  struct stat status;
  return stat(path, &status) != 0 && errno != ENOENT;
}

/* Unlike realpath, this follows a link to a file that does not exist yet, and stops at those in
   /proc, which stand for a file that is open already. */
static struct destination find_destination(const char *path) {
  if (strcmp(path, "-") == 0)
    return (struct destination){TO_DESCRIPTOR, STDOUT_FILENO, NULL};
  char *current = g_strdup(path);
  for (int i = 0; i < MAX_LINKS; i++) {
    const int descriptor = own_descriptor(current);
    if (descriptor >= 0)
      return (struct destination){TO_DESCRIPTOR, descriptor, current};
    g_autofree char *target = g_file_read_link(current, NULL);
    if (!target) {
      struct stat status;
      const bool is_file = stat(current, &status) == 0 ? S_ISREG(status.st_mode)
                                                       : errno == ENOENT && *current != '\0';
      return (struct destination){is_file ? TO_FILE : TO_STREAM, -1, current};
    }
    g_autofree char *folder = g_path_get_dirname(current);
    if (is_in_proc(folder) || is_refused_link(current))
      break;
    g_free(current);
    current = g_build_filename(g_path_is_absolute(target) ? "" : folder, target, NULL);
  }
  return (struct destination){TO_STREAM, -1, current};
}

/* The functions below return an errno value, or 0. */

/* Asked beforehand: a write past `ulimit -f` is cut short, and the next raises SIGXFSZ, which GCC
   takes for a crash of its own. */
static int check_size_limit(int descriptor, size_t size) {
  struct stat status;
  struct rlimit limit;
  if (fstat(descriptor, &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
    return errno;
  if (!S_ISREG(status.st_mode))
    return 0;
  const off_t start =
      fcntl(descriptor, F_GETFL) & O_APPEND ? status.st_size : lseek(descriptor, 0, SEEK_CUR);
  return count_add(MAX(start, 0), size) > limit.rlim_cur ? EFBIG : 0;
}

static int write_all(int descriptor, GBytes *content) {
  size_t left;
  const char *data = g_bytes_get_data(content, &left);
  int cause = check_size_limit(descriptor, left);
  while (left && !cause) {
    const ssize_t written = write(descriptor, data, left);
    if (written >= 0) {
      data += written;
      left -= written;
    } else if (errno == EAGAIN) { /* Another user of the pipe has made it non-blocking. */
      poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      cause = errno;
    }
  }
  return cause;
}

/* CAUSE is the outcome so far. */
static int close_after(int descriptor, int cause) {
  return close(descriptor) != 0 && !cause ? errno : cause;
}

static int append(const char *path, GBytes *content) {
  const int descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
  return descriptor < 0 ? errno : close_after(descriptor, write_all(descriptor, content));
}

/* The space is reserved first, so that a full disk leaves the old content. */
static int overwrite(const char *path, GBytes *content) {
  const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno;
  const off_t size = (off_t)g_bytes_get_size(content);
  int cause = check_size_limit(descriptor, size);
  if (!cause && size && fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    cause = errno;
  if (!cause)
    cause = write_all(descriptor, content);
  if (!cause && ftruncate(descriptor, size) != 0)
    cause = errno;
  return close_after(descriptor, cause);
}

/* It is hidden, so that a folder of inputs never includes a half-written file. */
static int open_temporary(const char *beside, char **name) {
  g_autofree char *folder = g_path_get_dirname(beside);
  *name = g_build_filename(folder, ".csspgo-XXXXXX", NULL);
  return g_mkstemp_full(*name, O_WRONLY | O_CLOEXEC, 0666);
}

static int replace(const char *path, GBytes *content) {
  g_autofree char *temporary = NULL;
  const int descriptor = open_temporary(path, &temporary);
  if (descriptor < 0)
    return errno;
  struct stat old;
  if (stat(path, &old) == 0)
    fchmod(descriptor, old.st_mode & ACCESSPERMS);
  int cause = close_after(descriptor, write_all(descriptor, content));
  if (!cause && rename(temporary, path) != 0)
    cause = errno;
  if (cause)
    unlink(temporary);
  return cause;
}

static bool is_mount_point(const char *path) {
  struct statx status;
  return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Whether CAUSE, why PATH cannot be replaced, leaves a chance to write into it. */
static bool may_overwrite(const char *path, int cause) {
  return (cause == EBUSY || cause == EACCES || cause == EPERM || cause == EROFS) &&
         access(path, F_OK) == 0;
}

static int save_file(const char *path, GBytes *content) {
  const int cause = is_mount_point(path) ? EBUSY : replace(path, content);
  return may_overwrite(path, cause) ? overwrite(path, content) : cause;
}

static const char *output_name(const char *path) {
  return strcmp(path, "-") == 0 ? "standard output" : path;
}

bool file_save(const char *path, GBytes *content, GError **error) {
  const struct destination to = find_destination(path);
  const int cause = to.kind == TO_DESCRIPTOR ? write_all(to.descriptor, content)
                    : to.kind == TO_STREAM   ? append(to.path, content)
                                             : save_file(to.path, content);
  g_free(to.path);
  return !cause || cannot("write", output_name(path), cause, error);
}

static int check_descriptor(int descriptor) {
  const int flags = fcntl(descriptor, F_GETFL);
  return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? EBADF : check_size_limit(descriptor, 1);
}

/* Without opening it, which would end the input of a pipe's reader. */
static int check_stream(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || access(path, W_OK) != 0)
    return errno;
  return S_ISDIR(status.st_mode) ? EISDIR : S_ISSOCK(status.st_mode) ? ENXIO : 0;
}

/* Only its owner may replace a file in a folder such as /tmp. */
static bool is_kept_by_sticky_folder(const char *path) {
  g_autofree char *folder_path = g_path_get_dirname(path);
  struct stat file, folder;
  const uid_t user = geteuid();
  return user != 0 && stat(path, &file) == 0 && stat(folder_path, &folder) == 0 &&
         (folder.st_mode & S_ISVTX) && file.st_uid != user && folder.st_uid != user;
}

static int check_replace(const char *path) {
  if (is_mount_point(path) || is_kept_by_sticky_folder(path))
    return EBUSY;
  g_autofree char *temporary = NULL;
  const int descriptor = open_temporary(path, &temporary);
  if (descriptor < 0)
    return errno;
  unlink(temporary);
  return close_after(descriptor, check_size_limit(descriptor, 1));
}

static int check_file(const char *path) {
  const int cause = check_replace(path);
  if (!may_overwrite(path, cause))
    return cause;
  const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  return descriptor < 0 ? errno : close_after(descriptor, check_size_limit(descriptor, 1));
}

bool file_is_same(const char *output, const char *input) {
  struct stat out, in;
  return (strcmp(output, "-") == 0 ? fstat(STDOUT_FILENO, &out) : stat(output, &out)) == 0 &&
         (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &in) : stat(input, &in)) == 0 &&
         S_ISREG(out.st_mode) && out.st_dev == in.st_dev && out.st_ino == in.st_ino;
}

bool file_is_replaced(const char *output) {
  const struct destination to = find_destination(output);
  g_free(to.path);
  return to.kind == TO_FILE;
}

bool file_is_stdout(const char *output) {
  const struct destination to = find_destination(output);
  g_free(to.path);
  struct stat named, standard;
  return to.descriptor == STDOUT_FILENO ||
         (stat(output, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
          named.st_dev == standard.st_dev && named.st_ino == standard.st_ino &&
          (!S_ISCHR(named.st_mode) || isatty(STDOUT_FILENO)));
}

/* Commands find programs and libraries that nobody named, and in `--html *.o` the first object is
   taken for the output. */
static bool holds_machine_code(const char *path) {
  const bool is_file = strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
  g_autoptr(GBytes) bytes = is_file ? file_load(path, NULL) : NULL;
  const void *start = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
  return start && g_bytes_get_size(bytes) >= SARMAG &&
         (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, ARMAG, SARMAG) == 0);
}

bool file_check_output(const char *output, const char *const *inputs, GError **error) {
  for (const char *const *input = inputs; input && *input; input++)
    if (file_is_same(output, *input))
      return fail(error, "%s: cannot write: it is the same file as the input %s",
                  output_name(output), *input);
  if (holds_machine_code(output))
    return fail(error, "%s: cannot write: it is a program, a library or an object", output);
  const struct destination to = find_destination(output);
  const int cause = to.kind == TO_DESCRIPTOR ? check_descriptor(to.descriptor)
                    : to.kind == TO_STREAM   ? check_stream(to.path)
                                             : check_file(to.path);
  g_free(to.path);
  return !cause || cannot("write", output_name(output), cause, error);
}
