#include "profile/tool/record/collected.h"

#include "profile/format/bytes/file.h"
#include "profile/model/fold.h"
#include "profile/tool/record/account.h"
#include "runtime/counters/raw_format.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_KEEP_COLD_CONTEXTS = 0x1100 };
/* So few take no room worth saving. */
enum { FEW_CONTEXTS = 500 };
enum { ROOM_TO_GROW = 16 << 20 };

static error_t parse_option(int key, char *value G_GNUC_UNUSED, struct argp_state *state) {
  struct collected_options *options = state->input;
  if (key == ARGP_KEY_INIT)
    state->child_inputs[0] = &options->output;
  else if (key == OPTION_KEEP_COLD_CONTEXTS)
    options->keep_cold_contexts = true;
  else
    return ARGP_ERR_UNKNOWN;
  return 0;
}

static const struct argp_option option_list[] = {
    {"keep-cold-contexts", OPTION_KEEP_COLD_CONTEXTS, NULL, 0,
     "Keep every context, instead of adding the cold ones to their base profiles", 0},
    {0}};
static const struct argp parser = {
    .options = option_list, .parser = parse_option, .children = output_options_children};
const struct argp_child collected_options_children[] = {{.argp = &parser}, {0}};

static void count_context(struct context *context G_GNUC_UNUSED, void *count) {
  ++*(size_t *)count;
}

/* A run may have taken hours, so its profile goes wherever it can. */
static void save_elsewhere(const struct profile *profile, enum profile_format format) {
  const char *const folders[] = {g_get_tmp_dir(), "/var/tmp", "."};
  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
    g_autofree char *path = g_build_filename(folders[i], "csspgo-XXXXXX.prof", NULL);
    const int fd = g_mkstemp(path);
    if (fd < 0)
      continue;
    close(fd);
    if (profile_write(profile, path, format, NULL)) {
      fprintf(stderr, "profgen-lite: the profile is in %s instead\n", path);
      return;
    }
    unlink(path);
  }
}

static int save(const struct profile *profile, const struct collected_options *options) {
  const int status = write_output(profile, &options->output);
  if (status != STATUS_DONE && options->is_of_run)
    save_elsewhere(profile, options->output.format);
  return status;
}

int write_collected(struct profile *profile, const struct collected_options *options) {
  size_t contexts = 0;
  profile_walk_unordered(profile, count_context, &contexts);
  if (!options->keep_cold_contexts && contexts > FEW_CONTEXTS)
    profile_fold_cold_contexts(profile);
  return save(profile, options);
}

int write_counted(struct counter_collector *counters, const struct collected_options *options) {
  /* Never freed: that takes a tenth of a large profile's time, and the program ends next. */
  static struct profile *profile;
  profile = counters_finish(counters);
  const struct counter_account account = counters_account(counters);
  report_losses(&account, options->keep_cold_contexts);
  if (!profile) {
    GError *error = NULL;
    fail(&error, "no samples: the instrumented code never ran, or csspgo_reset left it all out");
    return report_error(error);
  }
  if (options->is_of_run)
    report_how_much_ran(&account);
  return account.is_trimmed ? save(profile, options) : write_collected(profile, options);
}

/* A raw file may be gigabytes longer than its content, which may also grow meanwhile. */
static void *map_content(const char *path, size_t *size) {
  const int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0)
    return MAP_FAILED;
  struct raw_header header = {0};
  struct stat status;
  void *data = MAP_FAILED;
  if (read(fd, &header, sizeof header) > 0 && fstat(fd, &status) == 0) {
    *size = MIN((uint64_t)status.st_size, count_add(header.size, ROOM_TO_GROW));
    data = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
  }
  close(fd);
  return data;
}

bool add_raw_file(struct counter_collector *counters, const char *path, GError **error) {
  size_t size = 0;
  void *data = map_content(path, &size);
  if (data != MAP_FAILED) {
    const bool is_added = counters_add(counters, data, size, path, error);
    munmap(data, size);
    return is_added;
  }
  g_autoptr(GBytes) bytes = file_load(path, error);
  return bytes && counters_add(counters, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                               path, error);
}
