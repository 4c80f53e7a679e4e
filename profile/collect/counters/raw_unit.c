#include "profile/collect/counters/raw_unit.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/native/native.h"

#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum probe_form { FORM_PROBE, FORM_EDGE, FORM_RESOLVED_CALL, FORM_COUNT };

/* The counter maps of the largest units take some tens of megabytes. */
enum { MAX_MAPS_SIZE = 1 << 29 };

static const char part_name[] = "a unit's description";

struct counter_map *counter_map_new(void) {
  struct counter_map *map = g_new0(struct counter_map, 1);
  map->counters = g_array_new(false, false, sizeof(struct counter_arc));
  map->tree = g_array_new(false, false, sizeof(struct tree_arc));
  map->frames = g_array_new(false, false, sizeof(struct inline_frame));
  map->slots = g_array_new(false, false, sizeof(struct call_probe));
  map->probes = g_array_new(false, false, sizeof(struct mapped_probe));
  return map;
}

void counter_map_free(struct counter_map *map) {
  g_array_unref(map->counters);
  g_array_unref(map->tree);
  g_array_unref(map->frames);
  g_array_unref(map->slots);
  g_array_unref(map->probes);
  g_free(map);
}

const char *direct_callee(const struct function *function, uint32_t probe) {
  const uint32_t call = shape_find_probe(function->shape, probe).call;
  return call == NO_INDEX ? NULL : function->shape->calls[call].callee;
}

static const struct function *frame_function(const struct counter_map *map, uint32_t frame) {
  return counter_map_frame(map, frame)->function;
}

static void write_graph(GString *out, const struct counter_map *map) {
  buffer_uleb(out, map->tree->len);
  FOR_EACH_ELEMENT (const struct tree_arc, arc, map->tree)
    buffer_uleb(out, 2 * arc->parent + arc->leaves_parent);
  FOR_EACH_ELEMENT (const struct counter_arc, arc, map->counters) {
    buffer_uleb(out, arc->from);
    buffer_uleb(out, arc->to);
  }
}

static void write_site(GString *out, struct call_probe site) {
  buffer_uleb(out, site.frame);
  buffer_uleb(out, site.probe);
}

static void write_probe(GString *out, const struct counter_map *map,
                        const struct mapped_probe *probe) {
  const bool is_resolved =
      probe->callee && !direct_callee(frame_function(map, probe->frame), probe->id);
  buffer_uleb(out, probe->frame);
  buffer_uleb(out, probe->value);
  buffer_uleb(out, probe->is_edge ? FORM_EDGE : is_resolved ? FORM_RESOLVED_CALL : FORM_PROBE);
  buffer_uleb(out, probe->id);
  if (is_resolved)
    buffer_string(out, probe->callee);
}

static void write_map(GString *out, const struct counter_map *map, GHashTable *indexes) {
  write_graph(out, map);
  buffer_uleb(out, map->frames->len);
  FOR_EACH_ELEMENT (const struct inline_frame, frame, map->frames) {
    buffer_uleb(out, GPOINTER_TO_UINT(g_hash_table_lookup(indexes, frame->function)));
    buffer_uleb(out, frame->parent != NO_INDEX);
    if (frame->parent != NO_INDEX)
      write_site(out, (struct call_probe){frame->parent, frame->callsite.offset});
  }
  FOR_EACH_ELEMENT (const struct call_probe, site, map->slots)
    write_site(out, *site);
  buffer_uleb(out, map->probes->len);
  FOR_EACH_ELEMENT (const struct mapped_probe, probe, map->probes)
    write_probe(out, map, probe);
}

uint64_t raw_unit_hash(const void *data, size_t size) {
  const size_t skipped = offsetof(struct raw_unit, version);
  return XXH3_64bits((const char *)data + skipped, size - skipped);
}

/* Each counter map follows its size, and all are compressed together. */
static void write_maps(GString *out, const struct profile *description,
                       const struct counter_map *const *maps, uint32_t map_count) {
  g_autoptr(GPtrArray) functions = sorted_functions(description->functions);
  g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < functions->len; i++)
    g_hash_table_insert(indexes, functions->pdata[i], GUINT_TO_POINTER(i));
  g_autoptr(GString) all = buffer_new(), one = buffer_new();
  for (uint32_t i = 0; i < map_count; i++) {
    write_map(g_string_truncate(one, 0), maps[i], indexes);
    buffer_uleb(all, one->len);
    buffer_bytes(all, one->str, one->len);
  }
  const size_t room = ZSTD_compressBound(all->len);
  g_autofree void *packed = g_malloc(room);
  const size_t packed_size = ZSTD_compress(packed, room, all->str, all->len, ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(packed_size)) /* Only for want of memory, which ends GLib's functions too. */
    g_error("zstd: %s", ZSTD_getErrorName(packed_size));
  buffer_uleb(out, all->len);
  buffer_uleb(out, packed_size);
  buffer_bytes(out, packed, packed_size);
}

struct raw_function counter_map_sizes(const struct counter_map *map) {
  return (struct raw_function){map->counters->len, map->promoted_count, map->slots->len};
}

GBytes *raw_unit_encode(const struct profile *description, const struct counter_map *const *maps,
                        uint32_t map_count) {
  struct raw_unit head = {.version = RAW_VERSION, .function_count = map_count};
  GString *out = buffer_new();
  buffer_bytes(out, &head, sizeof head);
  for (uint32_t i = 0; i < map_count; i++) {
    const struct raw_function sizes = counter_map_sizes(maps[i]);
    buffer_bytes(out, &sizes, sizeof sizes);
  }
  g_autoptr(GBytes) described = native_encode(description);
  buffer_uleb(out, g_bytes_get_size(described));
  buffer_bytes(out, g_bytes_get_data(described, NULL), g_bytes_get_size(described));
  write_maps(out, description, maps, map_count);
  while (out->len % sizeof(uint64_t))
    buffer_u8(out, 0);

  head.word_count = out->len / sizeof(uint64_t);
  memcpy(out->str, &head, sizeof head);
  buffer_patch_u64(out, offsetof(struct raw_unit, hash), raw_unit_hash(out->str, out->len));
  return g_string_free_to_bytes(out);
}

static void read_graph(struct cursor *in, struct counter_map *map, uint32_t counter_count) {
  const uint32_t vertex_count = cursor_count(in, 1) + 1;
  for (uint32_t vertex = 1; vertex < vertex_count && cursor_ok(in); vertex++) {
    const uint32_t code = cursor_index(in, 2 * vertex);
    const struct tree_arc arc = {code / 2, code % 2};
    g_array_append_val(map->tree, arc);
  }
  while (map->counters->len < counter_count && cursor_ok(in)) {
    struct counter_arc arc;
    arc.from = cursor_index(in, vertex_count);
    arc.to = cursor_index(in, vertex_count);
    g_array_append_val(map->counters, arc);
  }
}

static struct call_probe read_site(struct cursor *in, const struct counter_map *map) {
  struct call_probe site;
  site.frame = cursor_index(in, map->frames->len);
  site.probe = cursor_uleb32(in);
  if (cursor_ok(in) &&
      shape_find_probe(frame_function(map, site.frame)->shape, site.probe).call == NO_INDEX)
    cursor_fail(in, "a call site that is not a call");
  return site;
}

static void read_frames(struct cursor *in, struct counter_map *map, const GPtrArray *functions) {
  const uint32_t count = cursor_count(in, 2);
  if (!count)
    cursor_fail(in, "a function without a frame");
  while (map->frames->len < count) {
    const uint32_t index = cursor_index(in, functions->len);
    if (!cursor_ok(in))
      return;
    const struct function *function = functions->pdata[index];
    if (!function->shape)
      cursor_fail(in, "a function without a shape");
    const struct call_probe call =
        cursor_uleb(in) ? read_site(in, map) : (struct call_probe){NO_INDEX, NO_INDEX};
    const struct inline_frame frame = frame_inlined_at(function, call.frame, call.probe);
    g_array_append_val(map->frames, frame);
  }
}

static void read_probe(struct cursor *in, struct counter_map *map, GStringChunk *names) {
  struct mapped_probe probe;
  probe.frame = cursor_index(in, map->frames->len);
  probe.value = cursor_index(in, counter_map_value_count(map));
  const enum probe_form form = cursor_index(in, FORM_COUNT);
  if (!cursor_ok(in))
    return;
  const struct function *function = frame_function(map, probe.frame);
  probe.is_edge = form == FORM_EDGE;
  probe.id = cursor_index(in, probe.is_edge ? function->shape->edge_count
                                            : shape_probe_count(function->shape) + 1);
  if (!probe.is_edge && !probe.id)
    cursor_fail(in, "probe 0");
  probe.callee = form == FORM_RESOLVED_CALL ? g_string_chunk_insert_const(names, cursor_string(in))
                 : form == FORM_PROBE       ? direct_callee(function, probe.id)
                                            : NULL;
  g_array_append_val(map->probes, probe);
}

static struct counter_map *read_map(struct cursor *in, struct raw_function sizes,
                                    const GPtrArray *functions, GStringChunk *names) {
  struct counter_map *map = counter_map_new();
  map->promoted_count = sizes.promoted_count;
  if (sizes.promoted_count > sizes.counter_count)
    cursor_fail(in, "more promoted counters than counters");
  read_graph(in, map, sizes.counter_count);
  read_frames(in, map, functions);
  for (uint32_t left = sizes.slot_count; left && cursor_ok(in); left--) {
    const struct call_probe site = read_site(in, map);
    g_array_append_val(map->slots, site);
  }
  for (uint32_t left = cursor_count(in, 4); left && cursor_ok(in); left--)
    read_probe(in, map, names);
  return map;
}

static struct raw_unit read_head(struct cursor *in) {
  struct raw_unit head = {0};
  const size_t size = cursor_remaining(in);
  const void *bytes = cursor_bytes(in, sizeof head);
  if (!bytes)
    return head;
  memcpy(&head, bytes, sizeof head);
  if (head.hash != raw_unit_hash(bytes, size))
    cursor_fail(in, "wrong checksum");
  else if (head.version < RAW_OLDEST_VERSION || head.version > RAW_VERSION)
    cursor_fail(in, "compiled by another version of the plugin");
  return head;
}

bool raw_unit_split(const void *data, size_t size, const char *origin, struct raw_unit_parts *parts,
                    GError **error) {
  struct cursor in = cursor_over(data, size);
  parts->head = read_head(&in);
  parts->functions = cursor_bytes(&in, parts->head.function_count * sizeof(struct raw_function));
  parts->description_size = cursor_count(&in, 1);
  parts->description = cursor_bytes(&in, parts->description_size);
  parts->maps = in;
  return cursor_check(&in, origin, part_name, error);
}

/* NULL on failure, which IN then tells. */
static GBytes *unpack_maps(struct cursor *in) {
  const uint32_t size = cursor_index(in, MAX_MAPS_SIZE), packed_size = cursor_count(in, 1);
  const void *packed = cursor_bytes(in, packed_size);
  if (!packed)
    return NULL;
  g_autofree void *plain = g_malloc(size + 1);
  if (ZSTD_decompress(plain, size, packed, packed_size) == size)
    return g_bytes_new_take(g_steal_pointer(&plain), size);
  cursor_fail(in, "damaged counter maps");
  return NULL;
}

bool raw_unit_read_maps(const struct raw_unit_parts *parts, const GPtrArray *functions,
                        const bool *wanted, struct counter_map **maps, const char *origin,
                        GStringChunk *names, GError **error) {
  const bool has_sizes = parts->head.version > 1;
  struct cursor in = parts->maps;
  g_autoptr(GBytes) unpacked = has_sizes ? unpack_maps(&in) : NULL;
  if (unpacked)
    in = cursor_over_bytes(unpacked);
  for (uint32_t i = 0; i < parts->head.function_count && cursor_ok(&in); i++) {
    const uint32_t size = has_sizes ? cursor_count(&in, 1) : 0;
    const bool is_missing = wanted[i] && !maps[i];
    if (has_sizes && !is_missing) {
      cursor_bytes(&in, size);
      continue;
    }
    struct counter_map *map = read_map(&in, parts->functions[i], functions, names);
    if (is_missing && cursor_ok(&in))
      maps[i] = map;
    else
      counter_map_free(map);
  }
  return cursor_check(&in, origin, unpacked ? "a unit's counter maps" : part_name, error);
}
