/* SPDX-License-Identifier: MIT */
#include "runtime/counters/file.h"

#include "runtime/counters/raw_format.h"
#include "runtime/counters/recorder_protocol.h"
#include "runtime/counters/system.h"
#include "runtime/counters/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>

/* Programs expect the lowest descriptors to be theirs. */
enum { HIGH_DESCRIPTOR = 200 };

static struct text directory, path;
static long descriptor = -1;
static struct stat identity;

void file_choose_directory(const char *wanted) {
  const long size = wanted[0] == '/' ? 0 : SYSTEM(getcwd, directory.bytes, PATH_MAX);
  if (size > 0) {
    directory.length = size - 1;
    append(&directory, "/");
  }
  append(&directory, wanted);
  append(&directory, "/");
}

bool file_is_temporary(void) {
  static struct text marker;
  append(&marker, directory.bytes);
  append(&marker, RECORDER_MARKER);
  return SYSTEM(faccessat, AT_FDCWD, marker.bytes, F_OK) == 0;
}

static void make_directories(void) {
  for (char *at = directory.bytes + 1; *at; at++)
    if (*at == '/') {
      *at = 0;
      SYSTEM(mkdirat, AT_FDCWD, directory.bytes, 0777);
      *at = '/';
    }
}

static void name_file(struct text *name, const char *prefix, const struct timespec *now) {
  name->length = 0;
  append(name, directory.bytes);
  append(name, prefix);
  append_number(name, SYSTEM(getpid));
  append(name, "-");
  append_number(name, now->tv_sec * UINT64_C(1000000000) + now->tv_nsec);
  append(name, RAW_SUFFIX);
}

static long move_high(long low) {
  const long high = low < 0 ? low : SYSTEM(fcntl, low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  if (high < 0)
    return low;
  SYSTEM(close, low);
  return high;
}

static long open_file(const struct text *name, long flags) {
  return SYSTEM(openat, AT_FDCWD, name->bytes, flags | O_RDWR | O_CLOEXEC, 0666);
}

/* The program may have closed our descriptor, and reused its number. */
static bool is_our_file(long fd) {
  struct stat status = {0};
  return fd >= 0 && SYSTEM(fstat, fd, &status) == 0 && status.st_dev == identity.st_dev &&
         status.st_ino == identity.st_ino;
}

void file_close(void) {
  if (is_our_file(descriptor))
    SYSTEM(close, descriptor);
  descriptor = -1;
}

/* Going past it would kill the program with SIGXFSZ. */
static uint64_t max_length(void) {
  return resource_limit(RLIMIT_FSIZE);
}

static int write_all(const char *bytes, size_t size) {
  if (size > max_length())
    return EFBIG;
  for (size_t done = 0; done < size;) {
    const long written = SYSTEM(pwrite64, descriptor, bytes + done, size - done, done);
    if (written <= 0)
      return written ? cause_of(written) : EIO;
    done += written;
  }
  return 0;
}

static int fill(long fd, const void *content, size_t size) {
  descriptor = move_high(fd);
  SYSTEM(fstat, descriptor, &identity);
  return write_all(content, size);
}

static int map_at(void *address, size_t size) {
  return cause_of(
      SYSTEM(mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor));
}

int file_adopt(long fd, void *address, size_t size) {
  int cause = fill(fd, address, size);
  if (cause || (cause = map_at(address, size)))
    file_close();
  return cause;
}

int file_create(void *address, size_t size) {
  /* Readers pass over hidden files, so they see none that is half written or not yet locked. */
  static struct text hidden;
  struct timespec now = {0};
  SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
  name_file(&hidden, ".", &now);
  name_file(&path, "", &now);

  long fd = open_file(&hidden, O_CREAT | O_EXCL);
  if (fd == -ENOENT) {
    make_directories();
    fd = open_file(&hidden, O_CREAT | O_EXCL);
  }
  if (fd < 0)
    return cause_of(fd);
  SYSTEM(flock, fd, LOCK_SH);
  int cause = fill(fd, address, size);
  if (!cause)
    cause = cause_of(SYSTEM(renameat2, AT_FDCWD, hidden.bytes, AT_FDCWD, path.bytes, 0));
  if (cause || (cause = map_at(address, size))) {
    SYSTEM(unlinkat, AT_FDCWD, hidden.bytes, 0);
    SYSTEM(unlinkat, AT_FDCWD, path.bytes, 0);
    file_close();
  }
  return cause;
}

static int find_descriptor(void) {
  if (is_our_file(descriptor))
    return 0;
  descriptor = move_high(open_file(&path, O_NOFOLLOW));
  if (descriptor < 0 || is_our_file(descriptor))
    return cause_of(descriptor);
  SYSTEM(close, descriptor);
  descriptor = -1;
  return ESTALE;
}

/* Other processes count in the file meanwhile, so it can be neither written nor cut to size. */
int file_allocate(size_t start, size_t end) {
  const int cause = end > max_length() ? EFBIG : find_descriptor();
  return cause ? cause : cause_of(SYSTEM(fallocate, descriptor, 0, start, end - start));
}

size_t file_lengthen(size_t wanted) {
  const size_t length = wanted < max_length() ? wanted : max_length();
  return length && !file_allocate(length - 1, length) ? length : 0;
}

size_t file_set_length(size_t wanted) {
  const size_t length = wanted < max_length() ? wanted : max_length();
  return SYSTEM(ftruncate, descriptor, length) == 0 ? length : 0;
}

size_t file_free_space(void) {
  struct statfs disk = {0};
  return find_descriptor() || SYSTEM(fstatfs, descriptor, &disk) || !disk.f_blocks
             ? SIZE_MAX
             : disk.f_bavail * disk.f_bsize;
}

/* strerror may allocate. */
static void append_cause(struct text *text, int cause) {
  static const struct {
    int number;
    const char *text;
  } causes[] = {{EACCES, "Permission denied"},
                {EDQUOT, "Disk quota exceeded"},
                {EFBIG, "File too large"},
                {EMFILE, "Too many open files"},
                {ENOENT, "No such file or directory"},
                {ENOMEM, "Out of memory or address space"},
                {ENOSPC, "No space left on device"},
                {ENOTDIR, "Not a directory"},
                {EPERM, "Operation not permitted"},
                {EROFS, "Read-only file system"}};
  for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
    if (causes[i].number == cause) {
      append(text, causes[i].text);
      return;
    }
  append(text, "errno ");
  append_number(text, cause);
}

void file_warn(int cause) {
  static struct text message;
  if (message.length)
    return;
  append(&message, "csspgo: warning: cannot write counters in ");
  append(&message, directory.bytes);
  append(&message, ": ");
  append_cause(&message, cause);
  append(&message, "; counts of this process will be missing\n");
  SYSTEM(write, STDERR_FILENO, message.bytes, message.length);
}
