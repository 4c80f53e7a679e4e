#include "profile/tool/record/from_samples.h"

#include "profile/tool/common/progress.h"

enum { MEGABYTE = 1000000 };

static void show_progress(uint64_t done, uint64_t total, void *data) {
  struct progress *progress = data;
  progress->total = total / MEGABYTE;
  progress_advance(progress, done / MEGABYTE - progress->done);
}

bool add_trace(struct sample_collector *samples, const char *path, GError **error) {
  struct progress progress = progress_start("Reading samples (MB)", 0);
  const bool is_read = collector_read(samples, path, show_progress, &progress, error);
  progress_clear(&progress);
  return is_read;
}

int write_sampled(struct sample_collector *samples, const struct collected_options *options) {
  GError *error = NULL;
  g_autoptr(profile_t) profile = collector_profile(samples, &error);
  if (!profile)
    return report_error(error);
  g_autoptr(GPtrArray) warnings = collector_warnings(samples);
  FOR_EACH_POINTER (const char, warning, warnings)
    report_warning("%s", warning);
  g_autofree char *account = collector_account(samples);
  fprintf(stderr, "profgen-lite: %s\n", account);
  return write_collected(profile, options);
}
