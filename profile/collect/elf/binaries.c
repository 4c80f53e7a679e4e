#include "profile/collect/elf/binaries.h"

#include "profile/collect/elf/line_table.h"
#include "profile/collect/elf/probe_section.h"
#include "profile/collect/elf/probe_table.h"

#include <string.h>
#include <sys/stat.h>

struct entry {
  struct binary *binary;
  bool is_loaded, is_mapped, is_confirmed;
  char *other_build; /* The message about one that a trace had. */
};

struct binaries {
  struct code *code;
  GStringChunk *names;
  GPtrArray *entries;
  bool were_named;
  const char *deleted, *stale_link; /* Interned. */
  GHashTable *frameless;            /* From an address to whether it is. */
  GHashTable *known_files;          /* From "BUILD-ID PATH" to an entry or NULL. */
};

static void free_entry(void *data) {
  struct entry *entry = data;
  binary_free(entry->binary);
  g_free(entry->other_build);
  g_free(entry);
}

struct binaries *binaries_new(struct code *code, GStringChunk *names) {
  struct binaries *binaries = g_new(struct binaries, 1);
  *binaries = (struct binaries){.code = code,
                                .names = names,
                                .entries = g_ptr_array_new_with_free_func(free_entry),
                                .frameless = g_hash_table_new(NULL, NULL),
                                .known_files =
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return binaries;
}

void binaries_free(struct binaries *binaries) {
  g_ptr_array_unref(binaries->entries);
  g_hash_table_unref(binaries->known_files);
  g_hash_table_unref(binaries->frameless);
  g_free(binaries);
}

/* perf pads or cuts a build id to 20 bytes. */
static bool is_same_build(const char *a, const char *b) {
  return a && b && (g_str_has_prefix(a, b) || g_str_has_prefix(b, a));
}

static struct entry *entry_of_build(const struct binaries *binaries, const char *build_id) {
  FOR_EACH_POINTER (struct entry, entry, binaries->entries)
    if (is_same_build(entry->binary->build_id, build_id))
      return entry;
  return NULL;
}

static struct entry *add_entry(struct binaries *binaries, struct binary *binary) {
  struct entry *entry = g_new0(struct entry, 1);
  entry->binary = binary;
  g_ptr_array_add(binaries->entries, entry);
  binary->base = (uint64_t)binaries->entries->len << ADDRESS_BITS;
  return entry;
}

bool binaries_add(struct binaries *binaries, const char *path, GError **error) {
  struct binary *binary = binary_open(path, error);
  if (!binary)
    return false;
  binaries->were_named = true;
  FOR_EACH_POINTER (struct entry, entry, binaries->entries)
    if (binary_is_counterpart(entry->binary, binary)) {
      binary_join(entry->binary, binary);
      return true;
    }
  FOR_EACH_POINTER (struct entry, entry, binaries->entries)
    if (binary_disowns(entry->binary, binary) || binary_disowns(binary, entry->binary)) {
      binary_free(binary);
      return fail(error, "%s: is of another build than %s: the CRC of the debug link differs", path,
                  entry->binary->path);
    }
  add_entry(binaries, binary);
  return true;
}

static struct cursor section_cursor(const Elf_Data *data) {
  return cursor_over(data->d_buf, data->d_size);
}

static bool load_entry(struct binaries *binaries, struct entry *entry, GError **error) {
  struct binary *binary = entry->binary;
  struct code *code = binaries->code;
  entry->is_loaded = true;
  const Elf_Data *units, *probes;
  if (!binary_section(binary, UNITS_SECTION, &units, error) ||
      !binary_section(binary, PROBES_SECTION, &probes, error) ||
      (!units && !binary_load_dwarf(binary, error)))
    return false;
  if (units && !probes)
    return fail(error,
                "%s: was compiled with probes but has no table of their addresses; with -flto, "
                "-fplugin=csspgo.so must be on the link line too",
                binary->path);
  if (!units && !binary->dwarf && binary->stale_link)
    return fail(error, "%s", binary->stale_link);
  if (!units && !binary->dwarf)
    return fail(error,
                "%s: has neither probes nor DWARF; build it with -fplugin-arg-csspgo-probes or -g, "
                "and if it was stripped, name its debug file",
                binary->path);
  if (!code->build)
    code->build = units ? profile_new_collected(binaries->names, SOURCE_SAMPLES)
                        : profile_new(binaries->names);
  if (code->build->probe_based != (units != NULL))
    return fail(error, "%s: has %s, unlike %s; one profile cannot be by both probe and line",
                binary->path, units ? "probes" : "no probes", binaries_first(binaries)->path);
  if (!units)
    return line_table_read(code, binary, error);
  g_autoptr(GArray) symbols = binary_symbols(binary);
  const struct probe_sections sections = {section_cursor(units), section_cursor(probes), symbols};
  return probe_table_read(code, binary, sections, error);
}

bool binaries_load(struct binaries *binaries, GError **error) {
  FOR_EACH_POINTER (struct entry, entry, binaries->entries)
    if (!entry->is_loaded && !load_entry(binaries, entry, error))
      return false;
  return true;
}

const struct binary *binaries_first(const struct binaries *binaries) {
  return binaries->were_named ? ((const struct entry *)binaries->entries->pdata[0])->binary : NULL;
}

static struct entry *entry_named(const struct binaries *binaries, const char *path) {
  FOR_EACH_POINTER (struct entry, entry, binaries->entries)
    if (binary_is_named(entry->binary, path))
      return entry;
  return NULL;
}

static struct entry *unless_other_build(struct entry *entry, const char *path,
                                        const char *build_id) {
  const struct binary *binary = entry->binary;
  if (!build_id || !binary->build_id || is_same_build(build_id, binary->build_id))
    return entry;
  g_free(entry->other_build);
  entry->other_build =
      g_strdup_printf("%s: the trace is of another build: it ran %s with build id %s, not %s",
                      binary->path, path, build_id, binary->build_id);
  return NULL;
}

static bool is_later(struct timespec a, struct timespec b) {
  return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* The file on disk speaks for the one that ran, unless it has been rebuilt since. */
static struct entry *identify(struct binaries *binaries, const struct traced_file *file) {
  struct stat status;
  const bool is_file = stat(file->path, &status) == 0 && S_ISREG(status.st_mode);
  struct binary *on_disk = is_file ? binary_open(file->path, NULL) : NULL;
  const char *disk_id = on_disk ? on_disk->build_id : NULL;
  const bool is_older = is_file && !is_later(status.st_mtim, file->trace_time);
  const char *build_id = file->build_id ? file->build_id : is_older ? disk_id : NULL;

  struct entry *entry = entry_of_build(binaries, build_id);
  if (!entry)
    entry = entry_of_build(binaries, disk_id);
  if (!entry && binaries->were_named)
    entry = entry_named(binaries, file->path);
  if (!entry && !binaries->were_named && on_disk && binary_has_section(on_disk, UNITS_SECTION))
    entry = add_entry(binaries, g_steal_pointer(&on_disk));
  if (!entry && !binaries->were_named && !is_file && file->build_id && file->path[0] == '/')
    binaries->deleted = g_string_chunk_insert_const(binaries->names, file->path);
  if (!entry && on_disk && on_disk->stale_link)
    binaries->stale_link = g_string_chunk_insert_const(binaries->names, on_disk->stale_link);
  if (entry && on_disk && is_older && binary_disowns(on_disk, entry->binary)) {
    g_free(entry->other_build);
    entry->other_build = g_strdup_printf(
        "%s: the trace is of another build: it ran %s, whose debug link has another CRC",
        entry->binary->path, file->path);
    entry = NULL;
  }
  if (entry && (entry = unless_other_build(entry, file->path, build_id))) {
    entry->is_mapped = true;
    entry->is_confirmed |= is_same_build(file->build_id, entry->binary->build_id);
  }
  g_clear_pointer(&on_disk, binary_free);
  return entry;
}

bool binaries_find(struct binaries *binaries, const struct traced_file *file,
                   const struct binary **found, GError **error) {
  g_autofree char *key = g_strjoin(" ", file->build_id ? file->build_id : "", file->path, NULL);
  void *known;
  if (!g_hash_table_lookup_extended(binaries->known_files, key, NULL, &known))
    g_hash_table_insert(binaries->known_files, g_steal_pointer(&key),
                        known = identify(binaries, file));
  *found = known ? ((const struct entry *)known)->binary : NULL;
  return binaries_load(binaries, error);
}

bool binaries_is_frameless(struct binaries *binaries, uint64_t address) {
  const uint64_t number = address >> ADDRESS_BITS;
  if (number == 0 || number > binaries->entries->len)
    return false;
  void *is_frameless;
  if (!g_hash_table_lookup_extended(binaries->frameless, GSIZE_TO_POINTER(address), NULL,
                                    &is_frameless)) {
    struct binary *binary = ((struct entry *)binaries->entries->pdata[number - 1])->binary;
    is_frameless = GINT_TO_POINTER(binary_is_frameless(binary, address - binary->base));
    g_hash_table_insert(binaries->frameless, GSIZE_TO_POINTER(address), is_frameless);
  }
  return is_frameless;
}

bool binaries_check_builds(const struct binaries *binaries, GError **error) {
  FOR_EACH_POINTER (const struct entry, entry, binaries->entries)
    if (entry->other_build && !entry->is_mapped)
      return fail(error, "%s", entry->other_build);
  return true;
}

bool binaries_are_unconfirmed(const struct binaries *binaries) {
  FOR_EACH_POINTER (const struct entry, entry, binaries->entries)
    if (!entry->is_confirmed)
      return true;
  return false;
}

const char *binaries_deleted(const struct binaries *binaries) {
  return binaries->deleted;
}

const char *binaries_stale_link(const struct binaries *binaries) {
  return binaries->stale_link;
}

char *binaries_list(const struct binaries *binaries) {
  GString *list = g_string_new(NULL);
  FOR_EACH_POINTER (const struct entry, entry, binaries->entries)
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", entry->binary->path);
  return g_string_free(list, false);
}
