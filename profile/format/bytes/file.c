#include "profile/format/bytes/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
  char *current = g_strdup(path);
  for (int i = 0; i < MAX_LINKS; i++) {
    g_autofree char *target = g_file_read_link(current, NULL);
    if (!target)
      break;
    g_autofree char *folder = g_path_get_dirname(current);
    g_free(current);
    current = g_build_filename(g_path_is_absolute(target) ? "" : folder, target, NULL);
  }
  return current;
}

/* Takes over DESCRIPTOR.  Returns an errno value, or 0. */
static int write_and_close(int descriptor, GBytes *content) {
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!stream)
    return errno;
  const size_t size = g_bytes_get_size(content);
  const int cause = size && !fwrite(g_bytes_get_data(content, NULL), size, 1, stream) ? errno : 0;
  return fclose(stream) != 0 && !cause ? errno : cause;
}

/* The temporary file is hidden, so that a folder of inputs never includes a half-written one. */
static int replace(const char *path, GBytes *content) {
  g_autofree char *target = follow_links(path);
  g_autofree char *folder = g_path_get_dirname(target);
  g_autofree char *temporary = g_build_filename(folder, ".csspgo-XXXXXX", NULL);
  const int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0)
    return errno;
  struct stat old;
  if (stat(target, &old) == 0)
    fchmod(descriptor, old.st_mode & ACCESSPERMS);
  int cause = write_and_close(descriptor, content);
  if (!cause && rename(temporary, target) != 0)
    cause = errno;
  if (cause)
    unlink(temporary);
  return cause;
}

static bool is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? !S_ISREG(status.st_mode) : errno == ELOOP;
}

bool file_save(const char *path, GBytes *content, GError **error) {
  const bool to_stdout = strcmp(path, "-") == 0;
  const int cause = to_stdout          ? write_and_close(dup(STDOUT_FILENO), content)
                    : is_special(path) ? write_and_close(open(path, O_WRONLY | O_CLOEXEC), content)
                                       : replace(path, content);
  return !cause || cannot("write", to_stdout ? "standard output" : path, cause, error);
}

bool file_can_save(const char *path, GError **error) {
  if (strcmp(path, "-") == 0)
    return true;
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    return cannot("write", path, EISDIR, error);
  g_autofree char *target = follow_links(path);
  g_autofree char *folder = g_path_get_dirname(target);
  return access(is_special(path) ? path : folder, W_OK) == 0 || cannot("write", path, errno, error);
}
