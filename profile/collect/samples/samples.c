#include "profile/collect/samples/samples.h"

#include "profile/collect/elf/binaries.h"
#include "profile/collect/samples/attribute.h"
#include "profile/collect/samples/misrecorded.h"
#include "profile/collect/samples/perf_data.h"
#include "profile/collect/samples/translator.h"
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
  char *bad_stacks, *bad_branches; /* The messages about the first traces that have them. */
  GHashTable *warnings;            /* From each to the first trace that it holds for. */
};

/* The reading of one trace. */
struct reading {
  struct sample_collector *collector;
  struct translator translator;
  struct recording recording;
  struct symptoms symptoms;
  bool saw_branches, saw_lbr_stacks, omits_speculation, lost_inlined_leaves;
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
  collector->warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  return collector;
}

void collector_free(struct sample_collector *collector) {
  sample_counts_free(collector->counts);
  binaries_free(collector->binaries);
  code_free(collector->code);
  g_hash_table_unref(collector->warnings);
  g_free(collector->bad_stacks);
  g_free(collector->bad_branches);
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
  mappings_add(reading->translator.mappings, mapping, binary);
  return true;
}

static void on_task(const struct trace_task *task, void *data) {
  mappings_change_task(((struct reading *)data)->translator.mappings, task);
}

static void on_comment(const char *line, void *data) {
  recording_read_line(&((struct reading *)data)->recording, line);
}

static void on_translated(struct trace_sample *sample, void *data) {
  struct reading *reading = data;
  struct sample_collector *collector = reading->collector;
  symptoms_add(&reading->symptoms, collector->code, sample);
  const uint64_t leaf = sample->has_stack && sample->frames->len
                            ? g_array_index(sample->frames, struct trace_frame, 0).address
                            : FOREIGN_ADDRESS;
  reading->lost_inlined_leaves |= sample->is_leaf_inlined && leaf == FOREIGN_ADDRESS;
  const bool lacks_caller =
      reading->recording.follows_frame_pointers && binaries_is_frameless(collector->binaries, leaf);
  uint64_t *tally = &collector->by_kind[sample_counts_add(collector->counts, sample, lacks_caller)];
  *tally = count_add(*tally, sample->repeats);
}

/* Each branch is a call that has not returned. */
static void make_stack_of_branches(struct trace_sample *sample) {
  sample->has_stack = true;
  FOR_EACH_ELEMENT (const struct branch, branch, sample->branches) {
    const struct trace_frame frame = {branch->from + 1, NULL};
    g_array_append_val(sample->frames, frame);
  }
}

static void on_sample(struct trace_sample *sample, void *data) {
  struct reading *reading = data;
  const enum branch_filter filter = reading->recording.filter;
  reading->collector->saw_unnamed_stacks |=
      sample->has_stack && sample->frames->len &&
      !g_array_index(sample->frames, struct trace_frame, 0).file;
  reading->saw_branches |= sample->branches->len > 0;
  reading->omits_speculation |= sample->omits_speculation;
  reading->saw_lbr_stacks |= filter == FILTER_CALL_STACK && sample->has_stack;
  if (filter == FILTER_CALL_STACK && !sample->has_stack && sample->frames->len)
    make_stack_of_branches(sample);
  if (filter > FILTER_ANY)
    g_array_set_size(sample->branches, 0);
  translator_add(&reading->translator, sample);
}

static void on_progress(uint64_t bytes_read, void *data) {
  const struct reading *reading = data;
  if (reading->progress)
    reading->progress(bytes_read, reading->size, reading->progress_data);
}

static bool parse_file(struct reading *reading, const char *path, GError **error) {
  const struct trace_handlers handlers = {on_mapping, on_task,     on_comment,
                                          on_sample,  on_progress, reading};
  if (strcmp(path, "-") == 0)
    return trace_parse(stdin, "standard input", &handlers, error);
  struct stat status;
  const bool exists = stat(path, &status) == 0, is_file = exists && S_ISREG(status.st_mode);
  if (is_file || (exists && S_ISDIR(status.st_mode)))
    reading->time = status.st_mtim;
  if (is_perf_data(path)) {
    perf_data_build_ids(path, reading->build_ids);
    reading->recording = perf_data_recording(path);
    return perf_data_parse(path, &reading->recording, &handlers, error);
  }
  reading->size = is_file ? status.st_size : 0;
  FILE *stream = fopen(path, "re");
  if (!stream)
    return fail(error, "%s: %s", path, g_strerror(errno));
  const bool is_parsed = trace_parse(stream, path, &handlers, error);
  fclose(stream);
  return is_parsed;
}

static void warn(struct sample_collector *collector, const char *origin, const char *text) {
  if (!g_hash_table_contains(collector->warnings, text))
    g_hash_table_insert(collector->warnings, g_strdup(text), g_strdup(origin));
}

static void add_warnings(const struct reading *reading, const char *origin) {
  struct sample_collector *collector = reading->collector;
  const struct recording *recording = &reading->recording;
  if (recording->filter == FILTER_SOME)
    warn(collector, origin,
         "only some kinds of branches were recorded, so only the sampled addresses are used; "
         "record with `-j any,u`");
  if (recording->filter == FILTER_ANY && !reading->saw_branches)
    warn(collector, origin,
         "branches were recorded, but the samples have none; if this is text, give perf script the "
         "field brstack");
  if (recording->filter == FILTER_ANY && recording->is_amd && reading->omits_speculation)
    warn(collector, origin,
         "AMD also records branches that it speculated wrongly, and this perf does not mark them, "
         "so they count as run; convert with perf 6.3 or later");
  if (*recording->other_event && !reading->saw_branches) {
    g_autofree char *text =
        g_strdup_printf("the samples of %s and of %s are all counted as time; record one event",
                        recording->first_event, recording->other_event);
    warn(collector, origin, text);
  }
  if (mappings_were_mixed(reading->translator.mappings))
    warn(collector, origin,
         "processes had different code at one address, and some samples do not say which they are "
         "of; give perf script --show-task-events and the field pid");
  if (reading->lost_inlined_leaves)
    warn(collector, origin,
         "samples in inlined code may be lost, since perf names no file for them; give perf script "
         "--no-inline");
}

static void finish_reading(struct reading *reading, const char *origin) {
  struct sample_collector *collector = reading->collector;
  const char *problem = !translator_finish(&reading->translator)
                            ? "its stacks fit the code both as addresses and as offsets in the "
                              "file; print it with `perf script --hide-call-graph`"
                        : reading->saw_lbr_stacks ? lbr_stacks_problem
                                                  : symptoms_of_stacks(&reading->symptoms);
  if (problem && !collector->bad_stacks)
    collector->bad_stacks = g_strdup_printf("%s: %s", origin, problem);
  /* Where perf says that it kept every branch, that is not in doubt. */
  problem = reading->recording.filter ? NULL : symptoms_of_branches(&reading->symptoms);
  if (problem && !collector->bad_branches)
    collector->bad_branches = g_strdup_printf("%s: %s", origin, problem);
  add_warnings(reading, origin);
  mappings_free(reading->translator.mappings);
}

bool collector_read(struct sample_collector *collector, const char *path, trace_progress *progress,
                    void *data, GError **error) {
  if (!binaries_load(collector->binaries, error))
    return false;
  g_autoptr(GHashTable) build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  struct reading reading = {
      .collector = collector,
      .translator = {.mappings = mappings_new(binaries_first(collector->binaries)),
                     .code = collector->code,
                     .take = on_translated,
                     .data = &reading},
      .build_ids = build_ids,
      .progress = progress,
      .progress_data = data};
  const bool is_parsed = parse_file(&reading, path, error);
  finish_reading(&reading, strcmp(path, "-") == 0 ? "standard input" : path);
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

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *collector_warnings(const struct sample_collector *collector) {
  enum { NEGLIGIBLE_ONE_IN = 100 };
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH_KEY (const char, text, collector->warnings) {
    const char *origin = g_hash_table_lookup(collector->warnings, text);
    g_ptr_array_add(lines, g_strdup_printf("%s: %s", origin, text));
  }
  g_ptr_array_sort(lines, compare_strings);
  if (binaries_stale_link(collector->binaries))
    g_ptr_array_add(lines, g_strdup(binaries_stale_link(collector->binaries)));
  const uint64_t lost = collector->counts->without_caller;
  if (lost > collector->by_kind[kind_used(collector)] / NEGLIGIBLE_ONE_IN)
    g_ptr_array_add(
        lines, g_strdup_printf("%" PRIu64 " samples count without their callers, since their "
                               "function had no frame pointer; record with `--call-graph dwarf`",
                               lost));
  return lines;
}

static const char *likely_cause(const struct sample_collector *collector, bool has_binaries) {
  uint64_t total = 0;
  for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
    total = count_add(total, collector->by_kind[kind]);
  if (!total)
    return "the trace has none";
  if (total == collector->by_kind[SAMPLE_EMPTY])
    return "they have no addresses; perf script needs the field ip, and for `--call-graph dwarf` a "
           "perf that was built with an unwinder";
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
  if (collector->bad_stacks)
    return fail(error, "%s", collector->bad_stacks);
  if (binaries_are_unconfirmed(collector->binaries) && counts->unfitting >= LEAST_UNFITTING &&
      counts->unfitting > counts->fitting / FITTING_PER_UNFITTING)
    return fail(error,
                "%s: the trace is of another build: %" PRIu64 " of its %" PRIu64
                " branches and return addresses do not fit the code",
                binaries, counts->unfitting, counts->unfitting + counts->fitting);
  if (collector->bad_branches)
    return fail(error, "%s", collector->bad_branches);
  if (collector->by_kind[kind_used(collector)])
    return true;
  if (!*binaries && binaries_stale_link(collector->binaries))
    return fail(error, "%s", binaries_stale_link(collector->binaries));
  g_autofree char *account = collector_account(collector);
  g_autoptr(GPtrArray) warnings = collector_warnings(collector);
  return fail(error, "no usable samples%s%s: %s (%s)%s%s", *binaries ? " in " : "", binaries,
              likely_cause(collector, *binaries), account, warnings->len ? "; " : "",
              warnings->len ? (const char *)warnings->pdata[0] : "");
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
