#include "profile/format/format.h"

#include "profile/format/afdo/afdo.h"
#include "profile/format/bytes/file.h"
#include "profile/format/bytes/mistaken.h"
#include "profile/format/llvm/excerpt.h"
#include "profile/format/llvm/extbinary.h"
#include "profile/format/llvm/text.h"
#include "profile/format/native/native.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct profile *profile_decode(const void *data, size_t size, const char *origin,
                               GStringChunk *names, GError **error) {
  const char *mistaken = mistaken_kind(data, size);
  if (!size)
    fail(error, "%s: the file is empty", origin);
  else if (afdo_recognize(data, size))
    return afdo_decode(data, size, origin, names, error);
  else if (mistaken)
    fail(error, "%s: not a profile but %s", origin, mistaken);
  else if (native_recognize(data, size))
    return native_decode(data, size, origin, names, error);
  else if (extbinary_recognize(data, size))
    return extbinary_decode(data, size, origin, names, error);
  else if (text_recognize(data, size))
    return text_decode(data, size, origin, names, error);
  else
    fail(error, "%s: not a profile in the native, text, extbinary or afdo format", origin);
  return NULL;
}

struct profile *profile_decode_bytes(GBytes *bytes, const char *origin, GStringChunk *names,
                                     GError **error) {
  return profile_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), origin, names,
                        error);
}

uint64_t profile_hash_bytes(GBytes *bytes) {
  return XXH3_64bits(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

struct profile *profile_read(const char *path, GStringChunk *names, GError **error) {
  g_autoptr(GBytes) bytes = file_load(path, error);
  return bytes ? profile_decode_bytes(bytes, path, names, error) : NULL;
}

static GArray *label_units(const struct profile *profile) {
  GArray *labels = g_array_new(false, false, sizeof(struct unit_label));
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  FOR_EACH_POINTER (const struct unit, unit, units)
    g_array_append_vals(labels, &(struct unit_label){unit->name, unit->id}, 1);
  return labels;
}

/* NULL if BYTES have to be read whole. */
static struct profile *decode_excerpt(GBytes *bytes, const struct profile *today,
                                      struct summary *summary) {
  size_t size;
  const void *data = g_bytes_get_data(bytes, &size);
  if (g_hash_table_size(today->units) != 1 || !size)
    return NULL;
  if (afdo_recognize(data, size))
    return afdo_decode_for_unit(data, size, today, summary);
  if (mistaken_kind(data, size) || native_recognize(data, size))
    return NULL;
  const bool is_binary = extbinary_recognize(data, size);
  struct file_facts facts = {0};
  g_autoptr(GBytes) excerpt = is_binary                    ? extbinary_excerpt(bytes, today, &facts)
                              : text_recognize(data, size) ? text_excerpt(bytes, today, &facts)
                                                           : NULL;
  struct profile *profile = excerpt ? profile_decode_bytes(excerpt, "", today->names, NULL) : NULL;
  if (!profile)
    return NULL;
  profile->probe_based |= facts.has_checksums;
  if (facts.has_inlinees && profile->layout == LAYOUT_FLAT)
    profile->layout = LAYOUT_NESTED;
  profile->has_vote = facts.has_vote;
  profile->voted_order = facts.voted_order;
  *summary = facts.summary;
  return profile;
}

/* *LOADED keeps the bytes for the next call, since a pipe can be read only once. */
static bool extract_loaded(const char *path, GBytes **loaded, const struct profile *today,
                           struct profile_extract *extract, GError **error) {
  GBytes *bytes = *loaded = *loaded ? *loaded : file_load(path, error);
  if (!bytes)
    return false;
  struct summary summary;
  struct profile *profile = decode_excerpt(bytes, today, &summary);
  const bool is_whole = !profile;
  if (is_whole) {
    if (!(profile = profile_decode_bytes(bytes, path, today->names, error)))
      return false;
    summary = profile_summary(profile);
  }
  *extract = (struct profile_extract){.profile = profile,
                                      .is_whole = is_whole,
                                      .summary = summary,
                                      .file_hash = profile_hash_bytes(bytes),
                                      .all_units = label_units(profile)};
  return true;
}

static bool extract_part(const char *path, GBytes **loaded, const struct profile *today,
                         struct profile_extract *extract, GError **error) {
  const int descriptor =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0)
    return extract_loaded(path, loaded, today, extract, error);
  char magic[NATIVE_MAGIC_SIZE];
  struct stat status;
  const bool has_index = read(descriptor, magic, sizeof magic) == sizeof magic &&
                         native_recognize(magic, sizeof magic) && fstat(descriptor, &status) == 0;
  const bool is_read =
      has_index ? native_extract((struct native_source){path, NULL, descriptor, status.st_size},
                                 today, extract, error)
                : extract_loaded(path, loaded, today, extract, error);
  close(descriptor);
  return is_read;
}

bool profile_read_for_unit(const char *path, const struct profile *today,
                           struct profile_extract *extract, GError **error) {
  g_autoptr(GBytes) loaded = NULL;
  if (!extract_part(path, &loaded, today, extract, error))
    return false;
  for (int depth = 1; !extract->is_whole; depth++) {
    g_autoptr(profile_t) wider = with_vanished_callees(today, extract->profile, depth);
    if (!wider)
      break;
    profile_extract_clear(extract);
    if (!extract_part(path, &loaded, wider, extract, error))
      return false;
  }
  g_autofree char *name = g_path_get_basename(path);
  extract->name = profile_intern(today, name);
  return true;
}

bool profile_file_hash(const char *path, uint64_t *hash, GError **error) {
  g_autoptr(GBytes) bytes = file_load(path, error);
  if (bytes)
    *hash = profile_hash_bytes(bytes);
  return bytes;
}

bool profile_write(const struct profile *profile, const char *path, enum profile_format format,
                   GError **error) {
  g_autoptr(GBytes) bytes = format == FORMAT_NATIVE ? native_encode_indexed(profile)
                            : format == FORMAT_TEXT
                                ? text_encode(profile)
                                : extbinary_encode(profile, (struct extbinary_options){0});
  return file_save(path, bytes, error);
}
