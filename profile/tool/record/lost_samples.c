#include "profile/tool/record/lost_samples.h"

#include "profile/tool/common/command.h"
#include "runtime/sampler/interface.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Less user time than this in one program is not worth a warning. */
enum { LEAST_LOST_MS = 50 };
/* Looking takes at most one part in so many of a processor. */
enum { SHARES_OF_TIME = 100 };

enum cause {
  CAUSE_ENVIRONMENT = SAMPLER_NOTES,
  CAUSE_NOT_LOADED,
  CAUSE_NOT_FOLLOWED,
  CAUSE_STILL_RUNNING,
  CAUSES
};

static const char *const explanations[CAUSES] = {
    [NOTE_BAD_RATE] = "not sampled: its " SAMPLER_RATE_VARIABLE " is bad",
    [NOTE_NO_TIMER] = "a thread was not sampled: it could not have a timer",
    [NOTE_NO_MEMORY_ACCESS] =
        "samples were lost: it may not use process_vm_readv or read /proc/self/maps",
    [NOTE_SANITIZER] = "not sampled: it runs under a sanitizer",
    [NOTE_NO_LOOK_AHEAD] = "gave stacks without branches, which make a rougher profile: it may not "
                           "have executable memory, or has another version of Zydis",
    [NOTE_NO_MEMORY] = "samples were lost: its limit on memory or address space (ulimit -d, -v) "
                       "leaves too little for the sampler",
    [NOTE_GENERATED_CODE] = "samples were lost in code that belongs to no ELF file, such as "
                            "generated code in anonymous memory",
    [NOTE_SIGNAL_TAKEN] = "sampled only until signal 33 was blocked or got another handler, as it "
                          "does when libc makes the first thread, for SIGEV_THREAD or aio_read",
    [NOTE_SANDBOX] = "sampled, with its children, only until it entered a sandbox (seccomp or "
                     "no_new_privs)",
    [NOTE_INHERITED_SANDBOX] = "not sampled: it started in a sandbox, whose seccomp filter could "
                               "kill it for the sampler's system calls",
    [NOTE_NO_TRACE] = "samples were lost: it could not open its trace, because of its user's "
                      "permissions, chroot or a limit on descriptors",
    [NOTE_WRITE_FAILED] = "sampled only until its samples could not be written: the disk is full, "
                          "or it reached a limit on file size",
    [CAUSE_ENVIRONMENT] = "not sampled: its environment was cleared of LD_PRELOAD or "
                          "CSSPGO_SAMPLE_*; pass those on to it",
    [CAUSE_NOT_LOADED] = "not sampled: it did not load the sampler, being static, set-uid or "
                         "unable to read the library",
    [CAUSE_NOT_FOLLOWED] = "a thread was not sampled: clone or libc itself made it, or it cannot "
                           "reach the folder for samples",
    [CAUSE_STILL_RUNNING] = "still running; the profile has its samples so far"};

/* The processes of one name that one cause befell. */
struct program {
  enum cause cause;
  struct noted_process first;
  uint64_t ticks;
};

struct lost_samples {
  char *notes_path;
  GHashTable *programs;  /* By cause and name. */
  GHashTable *unsampled; /* The threads that had no timer last time, with their user time. */
  int64_t next_look;
};

/* NULL if it cannot be read. */
static char *read_proc(int process, const char *name, size_t *size) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", process, name);
  char *text;
  return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

static uint32_t own_seccomp_filters(void) {
  static const char label[] = "\nSeccomp_filters:";
  g_autofree char *status = read_proc(getpid(), "status", NULL);
  const char *line = status ? strstr(status, label) : NULL;
  return line ? strtoul(line + strlen(label), NULL, 10) : 0;
}

struct lost_samples *lost_samples_new(const char *notes_path, GError **error) {
  const struct sampler_notes notes = {.filters_of_record = own_seccomp_filters()};
  if (!g_file_set_contents_full(notes_path, (const char *)&notes, sizeof notes,
                                G_FILE_SET_CONTENTS_NONE, 0600, error))
    return NULL;
  /* The processes may change their user. */
  if (chmod(notes_path, 0666) != 0) {
    fail(error, "%s: %s", notes_path, g_strerror(errno));
    return NULL;
  }
  struct lost_samples *lost = g_new0(struct lost_samples, 1);
  lost->notes_path = g_strdup(notes_path);
  lost->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  lost->unsampled = g_hash_table_new(NULL, NULL);
  return lost;
}

void lost_samples_free(struct lost_samples *lost) {
  g_free(lost->notes_path);
  g_hash_table_unref(lost->programs);
  g_hash_table_unref(lost->unsampled);
  g_free(lost);
}

static void add_loss(struct lost_samples *lost, enum cause cause, int process, uint64_t ticks) {
  g_autofree char *name = read_proc(process, "comm", NULL);
  if (!name)
    return;
  g_autofree char *key = g_strdup_printf("%d %s", cause, g_strchomp(name));
  struct program *program = g_hash_table_lookup(lost->programs, key);
  if (!program) {
    program = g_new(struct program, 1);
    *program = (struct program){.cause = cause, .first.id = process};
    g_strlcpy(program->first.name, name, sizeof program->first.name);
    g_hash_table_insert(lost->programs, g_steal_pointer(&key), program);
  }
  program->ticks += ticks;
}

static GArray *threads_of(int process) {
  GArray *threads = g_array_new(false, false, sizeof(int));
  g_autofree char *path = g_strdup_printf("/proc/%d/task", process);
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    g_array_append_vals(threads, &(int){strtol(name, NULL, 10)}, 1);
  return threads;
}

static char *read_thread(int process, int thread, const char *name) {
  g_autofree char *path = g_strdup_printf("task/%d/%s", thread, name);
  return read_proc(process, path, NULL);
}

/* This process, then all that it has started. */
static GArray *process_tree(void) {
  GArray *tree = g_array_new(false, false, sizeof(int));
  g_array_append_vals(tree, &(int){getpid()}, 1);
  for (unsigned i = 0; i < tree->len; i++) {
    const int process = g_array_index(tree, int, i);
    g_autoptr(GArray) threads = threads_of(process);
    FOR_EACH_ELEMENT (const int, thread, threads) {
      g_autofree char *children = read_thread(process, *thread, "children");
      int child;
      for (char *at = children; at && (child = strtol(at, &at, 10));)
        g_array_append_val(tree, child);
    }
  }
  return tree;
}

static uint64_t user_ticks(int process, int thread) {
  enum { SPACES_AFTER_NAME = 12 };
  g_autofree char *fields = read_thread(process, thread, "stat");
  const char *at = fields ? strrchr(fields, ')') : NULL;
  for (int i = 0; at && i < SPACES_AFTER_NAME; i++)
    at = strchr(at + 1, ' ');
  return at ? strtoull(at, NULL, 10) : 0;
}

/* Whether a process started with the sampler in LD_PRELOAD, and with the folder of `record`. */
struct settings {
  bool are_known, has_library, has_folder;
};

static struct settings settings_of(int process) {
  size_t size = 0;
  g_autofree char *text = read_proc(process, "environ", &size);
  if (!text)
    return (struct settings){0};
  return (struct settings){
      true, memmem(text, size, SAMPLER_LIBRARY, strlen(SAMPLER_LIBRARY)) != NULL,
      memmem(text, size, SAMPLER_FOLDER_VARIABLE, strlen(SAMPLER_FOLDER_VARIABLE)) != NULL};
}

/* A server may write its title over its environment, so the mappings come first. */
static enum cause cause_of_no_timer(int process, struct settings settings) {
  g_autofree char *mappings = read_proc(process, "maps", NULL);
  if (mappings && strstr(mappings, SAMPLER_LIBRARY))
    return CAUSE_NOT_FOLLOWED;
  return mappings && strstr(mappings, "/libc.so") && settings.are_known && !settings.has_library
             ? CAUSE_ENVIRONMENT
             : CAUSE_NOT_LOADED;
}

/* Every thread is without a timer as it starts and ends, so its time counts from the first look
   that finds none.  A cleared environment is certain at once. */
static void look_at(struct lost_samples *lost, int process, GHashTable *unsampled) {
  const struct settings settings = settings_of(process);
  const bool writes_elsewhere = settings.has_library && !settings.has_folder;
  g_autofree char *timers = read_proc(process, "timers", NULL);
  g_autoptr(GArray) threads = threads_of(process);
  FOR_EACH_ELEMENT (const int, thread, threads) {
    g_autofree char *line = g_strdup_printf("notify: signal/tid.%d\n", *thread);
    if (timers && strstr(timers, line) && !writes_elsewhere)
      continue;
    void *const key = GINT_TO_POINTER(*thread), *before = NULL;
    const uint64_t ticks = user_ticks(process, *thread);
    const bool is_known = g_hash_table_lookup_extended(lost->unsampled, key, NULL, &before);
    g_hash_table_insert(unsampled, key, GSIZE_TO_POINTER(ticks));
    if (ticks <= GPOINTER_TO_SIZE(before))
      continue;
    const enum cause cause =
        writes_elsewhere ? CAUSE_ENVIRONMENT : cause_of_no_timer(process, settings);
    if (cause == CAUSE_ENVIRONMENT || (is_known && timers))
      add_loss(lost, cause, process, ticks - GPOINTER_TO_SIZE(before));
  }
}

bool lost_samples_poll(void *data) {
  struct lost_samples *lost = data;
  if (g_get_monotonic_time() < lost->next_look)
    return false;
  const clock_t start = clock();
  GHashTable *unsampled = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) tree = process_tree();
  for (unsigned i = 1; i < tree->len; i++)
    look_at(lost, g_array_index(tree, int, i), unsampled);
  g_hash_table_unref(lost->unsampled);
  lost->unsampled = unsampled;
  lost->next_look =
      g_get_monotonic_time() + (clock() - start) * SHARES_OF_TIME * G_USEC_PER_SEC / CLOCKS_PER_SEC;
  return false;
}

static void warn_of(enum cause cause, const struct noted_processes *processes) {
  const uint32_t count = processes->count, named = MIN(count, NAMED_PROCESSES);
  g_autoptr(GString) who = g_string_new(NULL);
  for (uint32_t i = 0; i < named; i++) {
    g_autofree char *name = g_strndup(processes->first[i].name, PROCESS_NAME_BYTES);
    g_autofree char *printable = g_strescape(name, NULL);
    g_string_append_printf(who, "%s%s (process %d)", i ? ", " : "", printable,
                           processes->first[i].id);
  }
  if (count > named)
    g_string_append_printf(who, " and %u more", count - named);
  if (count)
    report_warning("%s: %s", who->str, explanations[cause]);
}

/* A note says better why the sampler is loaded and has no timer. */
static bool is_explained(const struct program *program, const struct sampler_notes *notes) {
  for (int note = 0; program->cause == CAUSE_NOT_FOLLOWED && note < SAMPLER_NOTES; note++)
    for (size_t i = 0; i < NAMED_PROCESSES; i++) {
      const struct noted_process *noted = &notes->by_note[note].first[i];
      if (note != NOTE_GENERATED_CODE && note != NOTE_NO_LOOK_AHEAD &&
          (noted->id == program->first.id ||
           strncmp(noted->name, program->first.name, sizeof noted->name) == 0))
        return true;
    }
  return false;
}

static void add_programs(const struct lost_samples *lost, enum cause cause,
                         const struct sampler_notes *notes, struct noted_processes *processes) {
  const uint64_t least =
      cause == CAUSE_STILL_RUNNING ? 0 : LEAST_LOST_MS * sysconf(_SC_CLK_TCK) / 1000;
  g_autoptr(GList) programs = g_hash_table_get_values(lost->programs);
  for (const GList *item = programs; item; item = item->next) {
    const struct program *program = item->data;
    if (program->cause != cause || program->ticks < least || is_explained(program, notes))
      continue;
    if (processes->count < NAMED_PROCESSES)
      processes->first[processes->count] = program->first;
    processes->count++;
  }
}

bool lost_samples_report(struct lost_samples *lost) {
  g_autoptr(GArray) tree = process_tree();
  for (unsigned i = 1; i < tree->len; i++)
    add_loss(lost, CAUSE_STILL_RUNNING, g_array_index(tree, int, i), 0);
  struct sampler_notes notes = {0};
  g_autofree char *bytes = NULL;
  size_t size = 0;
  if (g_file_get_contents(lost->notes_path, &bytes, &size, NULL) && size == sizeof notes)
    memcpy(&notes, bytes, size);
  bool has_notes = false;
  for (int note = 0; note < SAMPLER_NOTES; note++) {
    has_notes |= notes.by_note[note].count > 0;
    warn_of(note, &notes.by_note[note]);
  }
  for (enum cause cause = CAUSE_ENVIRONMENT; cause < CAUSES; cause++) {
    struct noted_processes processes = {0};
    add_programs(lost, cause, &notes, &processes);
    warn_of(cause, &processes);
  }
  return has_notes;
}
