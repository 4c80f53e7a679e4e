#include "profile/collect/samples/perf_data.h"

#include <string.h>
#include <sys/wait.h>

bool is_perf_data(const char *path) {
  static const char magic[] = "PERFILE2";
  char start[sizeof magic] = "";
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
  if (!file)
    return false;
  const bool is_read = fread(start, strlen(magic), 1, file) == 1;
  fclose(file);
  return is_read && strcmp(start, magic) == 0;
}

/* What `perf COMMAND` prints about PATH, or nothing: `perf script` will say what is wrong. */
static char *ask_perf(const char *command, const char *option, const char *path) {
  const char *arguments[] = {"perf", command, "--input", path, option, NULL};
  char *output = NULL;
  g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
               NULL, NULL, &output, NULL, NULL, NULL);
  return output ? output : g_strdup("");
}

void perf_data_build_ids(const char *path, GHashTable *build_ids) {
  g_autofree char *list = ask_perf("buildid-list", NULL, path);
  g_auto(GStrv) lines = g_strsplit(list, "\n", 0);
  for (char **line = lines; *line; line++) {
    const size_t length = strspn(*line, "0123456789abcdef");
    if (length && (*line)[length] == ' ')
      g_hash_table_insert(build_ids, g_strdup(g_strchug(*line + length)), g_strndup(*line, length));
  }
}

bool perf_data_parse(const char *path, const struct trace_handlers *handlers, GError **error) {
  /* Some versions of perf refuse a field that was not recorded. */
  g_autofree char *events = ask_perf("evlist", "--verbose", path);
  const char *fields = strstr(events, "BRANCH_STACK") ? "pid,ip,dso,brstack" : "pid,ip,dso";
  const char *arguments[] = {"perf",
                             "script",
                             "--input",
                             path,
                             "-F",
                             fields,
                             "--show-mmap-events",
                             "--show-task-events",
                             "--no-inline",
                             NULL};
  GPid perf;
  int output;
  g_autoptr(GError) cause = NULL;
  if (!g_spawn_async_with_pipes(NULL, (char **)arguments, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &perf,
                                NULL, &output, NULL, &cause))
    return fail(error, "%s: reading perf.data needs the perf program (Debian's linux-perf): %s",
                path, cause->message);
  g_autofree char *origin = g_strdup_printf("%s (through perf script)", path);
  FILE *stream = fdopen(output, "r");
  const bool is_parsed = trace_parse(stream, origin, handlers, error);
  fclose(stream);
  int status = 0;
  waitpid(perf, &status, 0);
  return is_parsed && (status == 0 || fail(error, "%s: perf script could not read it", path));
}
