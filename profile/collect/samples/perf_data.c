#include "profile/collect/samples/perf_data.h"

#include <string.h>
#include <sys/wait.h>

static bool has_magic(const char *path) {
  static const char magic[] = "PERFILE2";
  char start[sizeof magic] = "";
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
  if (!file)
    return false;
  const bool is_read = fread(start, strlen(magic), 1, file) == 1;
  fclose(file);
  return is_read && strcmp(start, magic) == 0;
}

static bool holds(const char *folder, const char *name, bool (*test)(const char *path)) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  return test(path);
}

static bool exists(const char *path) {
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_perf_folder(const char *path) {
  return (holds(path, "data.0", exists) || holds(path, "kcore_dir", exists)) &&
         holds(path, "data", has_magic);
}

bool is_perf_data(const char *path) {
  return has_magic(path) || is_perf_folder(path);
}

/* The folder of which PATH is a part, or NULL. */
static char *perf_folder_of(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
  g_autofree char *folder_name = g_path_get_basename(folder);
  if (g_str_has_prefix(folder_name, "kcore_dir")) {
    g_autofree char *inner = folder;
    folder = g_path_get_dirname(inner);
  } else if (!g_regex_match_simple("^data(\\.[0-9]+)?$", name, G_REGEX_RAW, 0)) {
    return NULL;
  }
  return is_perf_folder(folder) ? g_steal_pointer(&folder) : NULL;
}

void perf_data_join_folders(GPtrArray *files) {
  g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
  size_t count;
  g_autofree char **paths = (char **)g_ptr_array_steal(files, &count);
  for (size_t i = 0; i < count; i++) {
    g_autofree char *path = paths[i], *folder = perf_folder_of(path);
    if (!folder) {
      g_ptr_array_add(files, g_steal_pointer(&path));
    } else if (!g_hash_table_contains(folders, folder)) {
      g_hash_table_add(folders, folder);
      g_ptr_array_add(files, g_steal_pointer(&folder));
    }
  }
}

char **perf_environment(void) {
  return g_environ_setenv(g_get_environ(), "PERF_CONFIG", "/dev/null", true);
}

/* What `perf COMMAND` prints about PATH, or nothing: `perf script` will say what is wrong. */
static char *ask_perf(const char *command, const char *option, const char *path) {
  const char *arguments[] = {"perf", command, "--input", path, option, NULL};
  g_auto(GStrv) environment = perf_environment();
  char *output = NULL;
  g_spawn_sync(NULL, (char **)arguments, environment,
               G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL,
               NULL);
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

static void read_lines(struct recording *recording, char *text, const char *prefix) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
  for (char **line = lines; *line; line++)
    if (g_str_has_prefix(*line, prefix))
      recording_read_line(recording, *line);
  g_free(text);
}

struct recording perf_data_recording(const char *path) {
  struct recording recording = {0};
  read_lines(&recording, ask_perf("evlist", "--verbose", path), "");
  if (recording.filter == FILTER_ANY)
    read_lines(&recording, ask_perf("script", "--header-only", path), "# cpuid");
  return recording;
}

bool perf_data_parse(const char *path, const struct recording *recording,
                     const struct trace_handlers *handlers, GError **error) {
  /* perf would print every branch as a sample of its own. */
  if (recording->is_hardware_trace)
    return fail(error,
                "%s: holds a hardware trace; make branch records of it with `perf inject "
                "--itrace=i100usle --strip`",
                path);
  /* Some versions of perf refuse a field that was not recorded. */
  const bool has_calls = recording->filter == FILTER_CALL_STACK;
  const bool has_branches = has_calls || recording->filter == FILTER_ANY;
  const char *arguments[] = {"perf",
                             "script",
                             "--input",
                             path,
                             "-F",
                             has_branches ? "pid,ip,dso,brstack" : "pid,ip,dso",
                             "--show-mmap-events",
                             "--show-task-events",
                             "--no-inline",
                             has_calls ? "--hide-call-graph" : NULL,
                             NULL};
  g_auto(GStrv) environment = perf_environment();
  GPid perf;
  int output;
  g_autoptr(GError) cause = NULL;
  if (!g_spawn_async_with_pipes(NULL, (char **)arguments, environment,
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
