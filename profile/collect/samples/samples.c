#include "profile/collect/samples/samples.h"

#include "profile/collect/elf/binaries.h"
#include "profile/collect/samples/attribute.h"
#include "profile/collect/samples/mappings.h"
#include "profile/collect/samples/perf_data.h"
#include "profile/collect/samples/unsymbolized.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct sample_collector {
  struct code *code;
  struct binaries *binaries;
  struct sample_counts *counts;
  uint64_t by_kind[SAMPLE_KINDS];
  bool saw_mappings, saw_own_mappings, saw_unnamed_stacks;
};

/* The reading of one trace. */
struct reading {
  struct sample_collector *collector;
  struct mappings *mappings;
  GHashTable *build_ids; /* By path, from the header of perf.data. */
  struct timespec time;
  uint64_t size;
  trace_progress *progress;
  void *progress_data;
};

struct sample_collector *collector_new(GStringChunk *names) {
  struct sample_collector *collector = g_new0(struct sample_collector, 1);
  collector->code = code_new();
  collector->binaries = binaries_new(collector->code, names);
  collector->counts = sample_counts_new(collector->code);
  return collector;
}

void collector_free(struct sample_collector *collector) {
  sample_counts_free(collector->counts);
  binaries_free(collector->binaries);
  code_free(collector->code);
  g_free(collector);
}

bool collector_add_binary(struct sample_collector *collector, const char *path, GError **error) {
  return binaries_add(collector->binaries, path, error);
}

static bool on_mapping(const struct trace_mapping *mapping, void *data, GError **error) {
  struct reading *reading = data;
  struct sample_collector *collector = reading->collector;
  struct traced_file file = {mapping->path, mapping->build_id, reading->time};
  if (!file.build_id)
    file.build_id = g_hash_table_lookup(reading->build_ids, mapping->path);
  const struct binary *binary;
  if (!binaries_find(collector->binaries, &file, &binary, error))
    return false;
  collector->saw_mappings = true;
  collector->saw_own_mappings |= binary != NULL;
  mappings_add(reading->mappings, mapping, binary);
  return true;
}

static void on_fork(uint32_t parent, uint32_t child, void *data) {
  mappings_fork(((struct reading *)data)->mappings, parent, child);
}

static void on_sample(struct trace_sample *sample, void *data) {
  const struct reading *reading = data;
  struct sample_collector *collector = reading->collector;
  collector->saw_unnamed_stacks |= sample->has_stack && sample->frames->len &&
                                   !g_array_index(sample->frames, struct trace_frame, 0).file;
  mappings_translate(reading->mappings, sample);
  uint64_t *tally = &collector->by_kind[sample_counts_add(collector->counts, sample)];
  *tally = count_add(*tally, sample->repeats);
}

static void on_progress(uint64_t bytes_read, void *data) {
  const struct reading *reading = data;
  if (reading->progress)
    reading->progress(bytes_read, reading->size, reading->progress_data);
}

static bool parse_file(struct reading *reading, const char *path, GError **error) {
  const struct trace_handlers handlers = {on_mapping, on_fork, on_sample, on_progress, reading};
  if (strcmp(path, "-") == 0)
    return trace_parse(stdin, "standard input", &handlers, error);
  struct stat status;
  const bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
  if (is_file)
    reading->time = status.st_mtim;
  if (is_perf_data(path)) {
    perf_data_build_ids(path, reading->build_ids);
    return perf_data_parse(path, &handlers, error);
  }
  reading->size = is_file ? status.st_size : 0;
  FILE *stream = fopen(path, "re");
  if (!stream)
    return fail(error, "%s: %s", path, g_strerror(errno));
  const bool is_parsed = trace_parse(stream, path, &handlers, error);
  fclose(stream);
  return is_parsed;
}

bool collector_read(struct sample_collector *collector, const char *path, trace_progress *progress,
                    void *data, GError **error) {
  if (!binaries_load(collector->binaries, error))
    return false;
  g_autoptr(GHashTable) build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  struct reading reading = {.collector = collector,
                            .mappings = mappings_new(binaries_first(collector->binaries)),
                            .build_ids = build_ids,
                            .progress = progress,
                            .progress_data = data};
  const bool is_parsed = parse_file(&reading, path, error);
  mappings_free(reading.mappings);
  return is_parsed;
}

/* Runs and time cannot be added up.  A branch record tells as much as many plain addresses. */
static enum sample_kind kind_used(const struct sample_collector *collector) {
  enum { ADDRESSES_PER_RECORD = 32 };
  const uint64_t as_addresses =
      count_multiply(collector->by_kind[SAMPLE_BRANCHES], ADDRESSES_PER_RECORD);
  return as_addresses >= collector->by_kind[SAMPLE_ADDRESS] ? SAMPLE_BRANCHES : SAMPLE_ADDRESS;
}

char *collector_account(const struct sample_collector *collector) {
  static const char *const reasons[SAMPLE_KINDS] = {
      [SAMPLE_BRANCHES] = "with branches among many more without",
      [SAMPLE_ADDRESS] = "without branches among others that have them",
      [SAMPLE_ELSEWHERE] = "outside the profiled code",
      [SAMPLE_NO_RANGE] = "whose branches enclose no code",
      [SAMPLE_EMPTY] = "empty or cut short",
  };
  const enum sample_kind used = kind_used(collector);
  uint64_t total = 0;
  g_autoptr(GString) dropped = g_string_new(NULL);
  for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
    total = count_add(total, collector->by_kind[kind]);
    if (kind != used && collector->by_kind[kind])
      g_string_append_printf(dropped, "%s %" PRIu64 " %s", dropped->len ? "," : "; dropped",
                             collector->by_kind[kind], reasons[kind]);
  }
  if (binaries_deleted(collector->binaries) && collector->by_kind[SAMPLE_ELSEWHERE])
    g_string_append_printf(dropped,
                           "; %s has been deleted since it ran, so record with --keep-samples and "
                           "give generate a copy as --binary",
                           binaries_deleted(collector->binaries));
  if (!collector->saw_mappings && collector->by_kind[used])
    g_string_append(dropped, "; the trace has no mappings, so link-time addresses were assumed");
  return g_strdup_printf("used %" PRIu64 " of %" PRIu64 " samples%s", collector->by_kind[used],
                         total, dropped->str);
}

static const char *likely_cause(const struct sample_collector *collector, bool has_binaries) {
  uint64_t total = 0;
  for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
    total |= collector->by_kind[kind];
  if (!total)
    return "the trace has none";
  if (!collector->saw_mappings)
    return "the trace does not say where files were mapped; give perf script --show-mmap-events";
  if (!has_binaries && binaries_deleted(collector->binaries))
    return "no file that is still there has probes";
  if (!has_binaries)
    return "no file that the trace maps has probes; build with -fplugin-arg-csspgo-probes, or "
           "name a file that has DWARF with --binary";
  if (!collector->saw_own_mappings)
    return "the trace maps no file of that name or build id";
  if (collector->saw_unnamed_stacks && !collector->by_kind[SAMPLE_NO_RANGE])
    return "none lies in its code; if the stacks have offsets, not addresses, add dso to the "
           "fields of perf script";
  return "none lies in its code";
}

static bool check_samples(const struct sample_collector *collector, GError **error) {
  enum { LEAST_UNFITTING = 2, FITTING_PER_UNFITTING = 3 };
  if (!binaries_check_builds(collector->binaries, error))
    return false;
  g_autofree char *binaries = binaries_list(collector->binaries);
  const struct sample_counts *counts = collector->counts;
  if (binaries_are_unconfirmed(collector->binaries) && counts->unfitting >= LEAST_UNFITTING &&
      counts->unfitting > counts->fitting / FITTING_PER_UNFITTING)
    return fail(error,
                "%s: the trace is of another build: %" PRIu64 " of its %" PRIu64
                " branches and return addresses do not fit the code",
                binaries, counts->unfitting, counts->unfitting + counts->fitting);
  if (collector->by_kind[kind_used(collector)])
    return true;
  g_autofree char *account = collector_account(collector);
  return fail(error, "no usable samples%s%s: %s (%s)", *binaries ? " in " : "", binaries,
              likely_cause(collector, *binaries), account);
}

struct profile *collector_profile(struct sample_collector *collector, GError **error) {
  if (!check_samples(collector, error))
    return NULL;
  struct profile *profile = collector->code->build;
  if (!profile->probe_based)
    profile->layout = collector->counts->has_stacks ? LAYOUT_CS : LAYOUT_NESTED;
  attribute_counts(collector->counts, kind_used(collector) == SAMPLE_BRANCHES);
  return g_steal_pointer(&collector->code->build);
}

GBytes *collector_unsymbolized(const struct sample_collector *collector, GError **error) {
  if (!check_samples(collector, error))
    return NULL;
  const struct binary *binary = binaries_first(collector->binaries);
  const struct segment *text = &g_array_index(binary->segments, struct segment, 0);
  const uint64_t slack = text->address % sysconf(_SC_PAGESIZE);
  return unsymbolized_text(collector->counts, binary->base + text->address - slack,
                           slack + text->size);
}
