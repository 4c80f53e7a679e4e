#include "profile/format/fragment.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/cursor.h"
#include "profile/format/bytes/file.h"
#include "profile/format/native/native.h"
#include "profile/model/staleness.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAX_NEIGHBOURS = 64, MAX_NAME_IN_FILE_NAME = 128 };

static void put_ids(GString *out, const GArray *ids) {
  buffer_uleb(out, ids->len);
  FOR_EACH_ELEMENT (const uint64_t, id, ids)
    buffer_u64(out, *id);
}

static void get_ids(struct cursor *in, GArray *ids) {
  g_array_set_size(ids, cursor_count(in, sizeof(uint64_t)));
  FOR_EACH_ELEMENT (uint64_t, id, ids)
    *id = cursor_u64(in);
}

static void label_init(struct fragment_label *label) {
  *label =
      (struct fragment_label){.old_units = g_array_new(false, false, sizeof(uint64_t)),
                              .records = g_array_new(false, false, sizeof(uint64_t)),
                              .neighbours = g_array_new(false, false, sizeof(struct unit_label))};
}

void fragment_label_clear(struct fragment_label *label) {
  g_array_unref(label->old_units);
  g_array_unref(label->records);
  g_array_unref(label->neighbours);
}

static void put_label(GString *out, const struct fragment_label *label) {
  buffer_string(out, label->origin_name);
  buffer_u64(out, label->origin_hash);
  buffer_uleb(out, label->origin_unit_count);
  put_ids(out, label->old_units);
  put_ids(out, label->records);
  buffer_uleb(out, label->neighbours->len);
  FOR_EACH_ELEMENT (const struct unit_label, unit, label->neighbours) {
    buffer_string(out, unit->name);
    buffer_u64(out, unit->id);
  }
}

static void get_label(struct cursor *in, GStringChunk *names, struct fragment_label *label) {
  label->origin_name = g_string_chunk_insert_const(names, cursor_string(in));
  label->origin_hash = cursor_u64(in);
  label->origin_unit_count = cursor_uleb32(in);
  get_ids(in, label->old_units);
  get_ids(in, label->records);
  g_array_set_size(label->neighbours, cursor_count(in, 1 + sizeof(uint64_t)));
  FOR_EACH_ELEMENT (struct unit_label, unit, label->neighbours) {
    unit->name = g_string_chunk_insert_const(names, cursor_string(in));
    unit->id = cursor_u64(in);
  }
}

bool fragment_read_label(GBytes *bytes, const char *origin, GStringChunk *names,
                         struct fragment_label *label, GError **error) {
  label_init(label);
  size_t size;
  const void *data = g_bytes_get_data(bytes, &size);
  if (!native_recognize(data, size))
    return true;
  g_autoptr(GBytes) attachment = native_attachment(data, size, origin, names, error);
  if (!attachment)
    return false;
  struct cursor in = cursor_over_bytes(attachment);
  if (cursor_remaining(&in))
    get_label(&in, names, label);
  return cursor_check(&in, origin, "the fragment's label", error);
}

static const struct unit *first_old_unit(const struct rebased_unit *unit) {
  return unit->old_units->len ? unit->old_units->pdata[0] : NULL;
}

static void list_records(const struct rebased_unit *unit, GArray *records) {
  g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) units = sorted_units(unit->profile->units);
  FOR_EACH_POINTER (const struct unit, today, units)
    FOR_EACH_POINTER (char, symbol, today->symbols)
      g_hash_table_add(symbols, symbol);
  FOR_EACH_ELEMENT (const struct record_staleness, row, unit->records)
    if (g_hash_table_contains(symbols, row->name))
      g_array_append_val(records, row->record_id);
}

/* Those that follow OLD, going round. */
static void list_neighbours(const GArray *all, const struct unit *old, GArray *neighbours) {
  uint32_t first = 0;
  for (uint32_t i = 0; old && i < all->len; i++)
    if (g_array_index(all, struct unit_label, i).id == old->id)
      first = i + 1;
  for (uint32_t i = 0; i < MIN(all->len, MAX_NEIGHBOURS); i++)
    g_array_append_val(neighbours, g_array_index(all, struct unit_label, (first + i) % all->len));
}

static void make_label(struct fragment_label *label, const struct rebased_unit *unit,
                       const struct profile_extract *origin) {
  label_init(label);
  label->origin_name = origin->name;
  label->origin_hash = origin->file_hash;
  label->origin_unit_count = origin->all_units->len;
  FOR_EACH_POINTER (const struct unit, old, unit->old_units)
    g_array_append_val(label->old_units, old->id);
  list_records(unit, label->records);
  list_neighbours(origin->all_units, first_old_unit(unit), label->neighbours);
}

/* It stays the same while the unit's symbols change. */
static char *file_name_prefix(const struct rebased_unit *unit) {
  const struct unit *old = first_old_unit(unit);
  g_autofree char *name = g_path_get_basename(old ? old->name : unit->source);
  g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".+-", '_');
  return g_strdup_printf("%s%.*s-%016" PRIx64 "-", name[0] == '.' ? "_" : "", MAX_NAME_IN_FILE_NAME,
                         name, old ? old->id : 0);
}

static bool uses_any(const char *path, GHashTable *records, GStringChunk *names) {
  g_autoptr(GBytes) bytes = file_load(path, NULL);
  if (!bytes)
    return false;
  struct fragment_label label;
  bool found = false;
  if (fragment_read_label(bytes, path, names, &label, NULL))
    FOR_EACH_ELEMENT (const uint64_t, id, label.records)
      found |= g_hash_table_contains(records, id);
  fragment_label_clear(&label);
  return found;
}

/* An external function has one definition in a program, so a fragment that uses the record of one
   of ours is of this unit, from before its source was moved or renamed.  The other half of a split
   unit uses none. */
static void remove_superseded(const char *directory, const char *prefix, const char *own_path,
                              const char *origin_path, const GArray *own_records,
                              GStringChunk *names) {
  g_autoptr(GHashTable) records = g_hash_table_new(g_int64_hash, g_int64_equal);
  FOR_EACH_ELEMENT (uint64_t, id, own_records)
    g_hash_table_add(records, id);
  g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    if (!g_str_has_prefix(name, prefix))
      continue;
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (strcmp(path, own_path) != 0 && !file_is_same(path, origin_path) &&
        uses_any(path, records, names))
      unlink(path);
  }
}

static bool save(const char *directory, const struct rebased_unit *unit, const char *origin_path,
                 const GArray *records, GBytes *content, GError **error) {
  g_autofree char *prefix = file_name_prefix(unit);
  g_autofree char *source = g_canonicalize_filename(unit->source, NULL);
  g_autofree char *name =
      g_strdup_printf("%s%08" PRIx32 ".prof", prefix, XXH32(source, strlen(source), 0));
  g_autofree char *path = g_build_filename(directory, name, NULL);
  const int lock = g_mkdir_with_parents(directory, 0777) == 0
                       ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                       : -1;
  if (lock < 0)
    return fail(error, "%s: cannot make the folder: %s", directory, g_strerror(errno));
  flock(lock, LOCK_EX); /* So that no other compile renews a fragment while we judge it. */
  const bool is_saved = file_check_output(path, (const char *[]){origin_path, NULL}, error) &&
                        file_save(path, content, error);
  if (is_saved)
    remove_superseded(directory, prefix, path, origin_path, records, unit->profile->names);
  close(lock);
  return is_saved;
}

bool fragment_write(const char *directory, const struct rebased_unit *unit, const char *origin_path,
                    const struct profile_extract *origin, GError **error) {
  struct fragment_label label;
  make_label(&label, unit, origin);
  g_autoptr(GString) attachment = buffer_new();
  put_label(attachment, &label);
  g_autoptr(GBytes) content = native_encode_with(unit->profile, attachment);
  const bool is_saved = save(directory, unit, origin_path, label.records, content, error);
  fragment_label_clear(&label);
  return is_saved;
}
