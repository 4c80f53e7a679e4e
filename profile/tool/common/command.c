#include "profile/tool/common/command.h"

#include "profile/model/probe_order.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <string.h>

int report_error(GError *error) {
  fprintf(stderr, "profgen-lite: error: %s\n", error->message);
  g_error_free(error);
  return STATUS_BAD_INPUT;
}

void report_warning(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  fprintf(stderr, "profgen-lite: warning: %s\n", message);
}

int parse_choice(const struct argp_state *state, const char *option, const char *value,
                 const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (strcmp(value, choices[i]) == 0)
      return i;
  g_autofree char *list = g_strjoinv(", ", (char **)choices);
  argp_error(state, "%s takes one of %s, not '%s'", option, list, value);
  return 0;
}

uint64_t parse_number(const struct argp_state *state, const char *option, const char *value,
                      uint64_t min, uint64_t max) {
  uint64_t number = 0;
  if (!g_ascii_string_to_unsigned(value, 10, min, max, &number, NULL))
    argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
               min, max, value);
  return number;
}

enum probe_order parse_probe_order(const struct argp_state *state, const char *value) {
  const enum probe_order order = probe_order_named(value);
  if (!order)
    argp_error(state, "--probe-order takes blocks-first (or old) or interleaved (or new), not '%s'",
               value);
  return order;
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool list_files(FTS *tree, GPtrArray *files, GError **error) {
  for (FTSENT *entry; (entry = fts_read(tree));) {
    if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.')
      fts_set(tree, entry, FTS_SKIP);
    else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
      return fail(error, "%s: cannot read: %s", entry->fts_path, g_strerror(entry->fts_errno));
    else if (entry->fts_info == FTS_F || entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE)
      g_ptr_array_add(files, g_strdup(entry->fts_path));
  }
  return true;
}

bool expand_input(const char *path, GPtrArray *files, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
    g_ptr_array_add(files, g_strdup(path));
    return true;
  }
  FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_entries);
  if (!tree)
    return fail(error, "%s: cannot read: %s", path, g_strerror(errno));
  const unsigned before = files->len;
  const bool listed = list_files(tree, files, error);
  fts_close(tree);
  return listed && (files->len > before || fail(error, "%s: the folder has no files", path));
}
