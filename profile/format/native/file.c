#include "profile/format/native/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
  PREAMBLE_SIZE = NATIVE_MAGIC_SIZE + 4 + 8 + 8, /* With version, file size and head size. */
  CHECKSUM_SIZE = 8,
  READ_SIZE = 1 << 17,
};

static void head_init(struct native_head *head) {
  *head = (struct native_head){.unit_entries = g_array_new(false, false, sizeof(uint32_t)),
                               .chunks = g_array_new(false, false, sizeof(struct chunk)),
                               .unit_labels = g_array_new(false, false, sizeof(struct unit_label)),
                               .attachment = buffer_new()};
}

static void head_clear(struct native_head *head) {
  g_clear_pointer(&head->unit_entries, g_array_unref);
  g_clear_pointer(&head->chunks, g_array_unref);
  g_clear_pointer(&head->unit_labels, g_array_unref);
  if (head->attachment)
    g_string_free(head->attachment, true);
}

static void put_kind(GString *out, const struct profile *profile) {
  buffer_uleb(out, profile->layout);
  buffer_uleb(out, profile->source);
  buffer_uleb(out, profile->probe_based);
  buffer_uleb(out, profile->probe_order);
  buffer_uleb(out, profile->flags);
}

static void get_kind(struct cursor *in, struct profile *profile) {
  profile->layout = cursor_index(in, LAYOUT_CS + 1);
  profile->source = cursor_index(in, SOURCE_COUNTERS + 1);
  profile->probe_based = cursor_index(in, 2);
  profile->probe_order = cursor_index(in, PROBE_ORDER_INTERLEAVED + 1);
  profile->flags = cursor_uleb32(in);
}

static void put_summary(GString *out, const struct summary *summary) {
  buffer_uleb(out, summary->functions);
  buffer_uleb(out, summary->max_function_count);
  buffer_uleb(out, summary->max_block_count);
  buffer_uleb(out, summary->blocks);
  buffer_uleb(out, summary->total_count);
  for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
    buffer_uleb(out, summary->cutoffs[i].per_million);
    buffer_uleb(out, summary->cutoffs[i].min_count);
    buffer_uleb(out, summary->cutoffs[i].blocks);
  }
}

static void get_summary(struct cursor *in, struct summary *summary) {
  summary->functions = cursor_uleb(in);
  summary->max_function_count = cursor_uleb(in);
  summary->max_block_count = cursor_uleb(in);
  summary->blocks = cursor_uleb(in);
  summary->total_count = cursor_uleb(in);
  for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
    summary->cutoffs[i].per_million = cursor_uleb32(in);
    summary->cutoffs[i].min_count = cursor_uleb(in);
    summary->cutoffs[i].blocks = cursor_uleb(in);
  }
}

static void put_directory(GString *out, const struct native_head *head) {
  buffer_uleb(out, head->context_count);
  buffer_uleb(out, head->index_size);
  buffer_uleb(out, head->chunks->len);
  FOR_EACH_ELEMENT (const struct chunk, chunk, head->chunks) {
    buffer_uleb(out, chunk->entry_count);
    buffer_uleb(out, chunk->packed_size);
    buffer_uleb(out, chunk->plain_size);
  }
  buffer_uleb(out, head->unit_labels->len);
  for (uint32_t unit = 0; unit < head->unit_labels->len; unit++) {
    const struct unit_label *label = &g_array_index(head->unit_labels, struct unit_label, unit);
    buffer_string(out, label->name);
    buffer_u64(out, label->id);
    buffer_uleb(out, native_unit_entry(head, unit + 1) - native_unit_entry(head, unit) - 1);
  }
  buffer_uleb(out, head->attachment->len);
  buffer_bytes(out, head->attachment->str, head->attachment->len);
}

/* END is where the last chunk must end. */
static void get_chunks(struct cursor *in, struct native_head *head, uint64_t end) {
  uint64_t offset = count_add(head->index_offset, head->index_size);
  for (uint32_t count = cursor_count(in, 3); count && cursor_ok(in); count--) {
    struct chunk chunk = {.first_entry = head->entry_count, .offset = offset};
    chunk.entry_count = cursor_uleb32(in);
    chunk.packed_size = cursor_uleb(in);
    chunk.plain_size = cursor_uleb(in);
    if (chunk.plain_size > MAX_CHUNK_SIZE)
      cursor_fail(in, "a chunk is past the limit of 1 GB");
    if (chunk.plain_size > count_multiply(chunk.packed_size, MAX_EXPANSION))
      cursor_fail(in, "a chunk expands past the limit of 32 times its size");
    if (chunk.entry_count > MAX_ENTRIES - head->entry_count)
      cursor_fail(in, "the units and functions are past the limit of 16777216");
    if (chunk.entry_count > chunk.plain_size)
      cursor_fail(in, "a chunk has more entries than bytes");
    head->entry_count += chunk.entry_count;
    offset = count_add(offset, chunk.packed_size);
    g_array_append_val(head->chunks, chunk);
  }
  if (offset != end)
    cursor_fail(in, "the chunks do not fill the file");
}

static void get_directory(struct cursor *in, GStringChunk *names, struct native_head *head,
                          uint64_t end) {
  head->context_count = cursor_uleb32(in);
  if (head->context_count > MAX_CONTEXTS)
    cursor_fail(in, "the contexts are past the limit of 67108864");
  head->index_size = cursor_uleb(in);
  get_chunks(in, head, end);
  uint32_t entry = 0;
  g_array_append_val(head->unit_entries, entry);
  for (uint32_t count = cursor_count(in, 1); count && cursor_ok(in); count--) {
    struct unit_label label = {.name = g_string_chunk_insert_const(names, cursor_string(in))};
    label.id = cursor_u64(in);
    g_array_append_val(head->unit_labels, label);
    entry += 1 + cursor_index(in, head->entry_count - entry);
    g_array_append_val(head->unit_entries, entry);
  }
  const uint32_t size = cursor_count(in, 1);
  buffer_bytes(head->attachment, cursor_bytes(in, size), size);
}

uint32_t native_unit_of(const struct native_head *head, uint32_t entry) {
  uint32_t unit = 0, end = head->unit_entries->len - 1;
  if (entry >= native_unit_entry(head, end))
    return NO_INDEX;
  while (end - unit > 1) {
    const uint32_t middle = unit + (end - unit) / 2;
    if (native_unit_entry(head, middle) <= entry)
      unit = middle;
    else
      end = middle;
  }
  return unit;
}

void native_output_init(struct native_output *out, int compression_level) {
  *out = (struct native_output){
      .index = buffer_new(), .packed = buffer_new(), .compressor = ZSTD_createCCtx()};
  head_init(&out->head);
  ZSTD_CCtx_setParameter(out->compressor, ZSTD_c_compressionLevel, compression_level);
}

static void compress(struct native_output *out, const GString *plain, ZSTD_EndDirective directive) {
  ZSTD_inBuffer input = {plain->str, plain->len, 0};
  for (size_t pending = 1; pending;) {
    const size_t start = out->packed->len;
    g_string_set_size(out->packed, start + ZSTD_CStreamOutSize());
    ZSTD_outBuffer output = {out->packed->str, out->packed->len, start};
    pending = ZSTD_compressStream2(out->compressor, &output, &input, directive);
    if (ZSTD_isError(pending)) /* Only for want of memory, which ends GLib's functions too. */
      g_error("zstd: %s", ZSTD_getErrorName(pending));
    g_string_truncate(out->packed, output.pos);
  }
}

void native_output_add_chunk(struct native_output *out, const struct column_writer *columns,
                             uint32_t entry_count) {
  struct chunk chunk = {.entry_count = entry_count, .offset = out->packed->len};
  g_autoptr(GString) sizes = buffer_new();
  for (int i = 0; i < COLUMN_COUNT; i++) {
    buffer_uleb(sizes, columns->columns[i]->len);
    chunk.plain_size += columns->columns[i]->len;
  }
  chunk.plain_size += sizes->len;
  ZSTD_CCtx_setPledgedSrcSize(out->compressor, chunk.plain_size);
  compress(out, sizes, ZSTD_e_flush);
  /* Flushing gives each column a Huffman code of its own. */
  for (int i = 0; i < COLUMN_COUNT; i++)
    compress(out, columns->columns[i], i + 1 < COLUMN_COUNT ? ZSTD_e_flush : ZSTD_e_end);
  while ((out->packed->len - chunk.offset) * MAX_EXPANSION < chunk.plain_size)
    buffer_u8(out->packed, 0);
  chunk.packed_size = out->packed->len - chunk.offset;
  g_array_append_val(out->head.chunks, chunk);
}

GBytes *native_output_finish(struct native_output *out, const struct profile *profile) {
  g_autoptr(GString) head = buffer_new();
  g_autoptr(GString) index = out->index;
  out->head.index_size = index->len;
  put_kind(head, profile);
  put_summary(head, &out->head.summary);
  put_directory(head, &out->head);

  g_autoptr(GString) front = g_string_new(NATIVE_MAGIC);
  GString *file = out->packed;
  buffer_u32(front, NATIVE_VERSION);
  buffer_u64(front, PREAMBLE_SIZE + head->len + index->len + file->len + CHECKSUM_SIZE);
  buffer_u64(front, head->len);
  buffer_bytes(front, head->str, head->len);
  buffer_bytes(front, index->str, index->len);
  g_string_prepend_len(file, front->str, (gssize)front->len);
  buffer_u64(file, XXH3_64bits(file->str, file->len));
  head_clear(&out->head);
  ZSTD_freeCCtx(out->compressor);
  return g_string_free_to_bytes(file);
}

/* The range lies within the file.  Reading, unlike mapping, keeps the rest out of our memory. */
static GBytes *read_range(const struct native_source *in, uint64_t offset, size_t size,
                          GError **error) {
  if (in->data)
    return g_bytes_new_static(in->data + offset, size);
  g_autofree char *data = g_malloc(size);
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(in->descriptor, data + done, size - done, (off_t)(offset + done));
    if (count <= 0) {
      fail(error, "%s: cannot read: %s", in->origin,
           count ? g_strerror(errno) : "the file has shrunk");
      return NULL;
    }
    done += count;
  }
  return g_bytes_new_take(g_steal_pointer(&data), size);
}

bool native_recognize(const void *data, size_t size) {
  return size && memcmp(data, NATIVE_MAGIC, MIN(size, NATIVE_MAGIC_SIZE)) == 0;
}

static bool read_preamble(struct native_input *file, uint64_t *head_size, GError **error) {
  const struct native_source *in = &file->source;
  if (in->size < PREAMBLE_SIZE + CHECKSUM_SIZE)
    return fail(error, "%s: the profile is truncated: it has only %" PRIu64 " bytes", in->origin,
                in->size);
  g_autoptr(GBytes) bytes = read_range(in, 0, PREAMBLE_SIZE, error);
  if (!bytes)
    return false;
  struct cursor preamble = cursor_over_bytes(bytes);
  if (!native_recognize(cursor_bytes(&preamble, NATIVE_MAGIC_SIZE), NATIVE_MAGIC_SIZE))
    return fail(error, "%s: not a native profile", in->origin);
  file->version = cursor_u32(&preamble);
  const uint64_t size = cursor_u64(&preamble);
  *head_size = cursor_u64(&preamble);
  if (file->version < 1 || file->version > NATIVE_VERSION)
    return fail(error,
                "%s: the profile is damaged or needs a newer csspgo: its format has version "
                "%" PRIu32 ", and this release reads versions 1 to %d",
                in->origin, file->version, NATIVE_VERSION);
  if (size != in->size)
    return fail(error, "%s: the profile is %s: it has %" PRIu64 " bytes and should have %" PRIu64,
                in->origin, in->size < size ? "truncated" : "damaged", in->size, size);
  return *head_size <= size - PREAMBLE_SIZE - CHECKSUM_SIZE ||
         fail(error, "%s: the profile is damaged: its head is larger than the file", in->origin);
}

static bool hash_range(const struct native_source *in, uint64_t offset, uint64_t end,
                       XXH3_state_t *state, GError **error) {
  for (; offset < end; offset += READ_SIZE) {
    g_autoptr(GBytes) piece = read_range(in, offset, MIN(READ_SIZE, end - offset), error);
    if (!piece)
      return false;
    XXH3_64bits_update(state, g_bytes_get_data(piece, NULL), g_bytes_get_size(piece));
  }
  return true;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static bool verify_checksum(struct native_input *in, GError **error) {
  const uint64_t end = in->source.size - CHECKSUM_SIZE;
  g_autoptr(XXH3_state_t) state = XXH3_createState();
  XXH3_64bits_reset(state);
  g_autoptr(GBytes) stored = read_range(&in->source, end, CHECKSUM_SIZE, error);
  if (!stored || !hash_range(&in->source, 0, end, state, error))
    return false;
  struct cursor checksum = cursor_over_bytes(stored);
  if (cursor_u64(&checksum) != XXH3_64bits_digest(state))
    return fail(error, "%s: the profile is damaged: its checksum does not match",
                in->source.origin);
  XXH3_64bits_update(state, checksum.start, CHECKSUM_SIZE);
  in->file_hash = XXH3_64bits_digest(state);
  return true;
}

bool native_input_open(struct native_input *in, struct profile *profile, GError **error) {
  uint64_t head_size = 0;
  if (!read_preamble(in, &head_size, error) || !verify_checksum(in, error))
    return false;
  g_autoptr(GBytes) bytes = read_range(&in->source, PREAMBLE_SIZE, head_size, error);
  if (!bytes)
    return false;
  struct cursor head = cursor_over_bytes(bytes);
  in->decompressor = ZSTD_createDCtx();
  head_init(&in->head);
  in->head.index_offset = PREAMBLE_SIZE + head_size;
  get_kind(&head, profile);
  get_summary(&head, &in->head.summary);
  get_directory(&head, profile->names, &in->head, in->source.size - CHECKSUM_SIZE);
  return cursor_check(&head, in->source.origin, "the head", error);
}

void native_input_clear(struct native_input *in) {
  head_clear(&in->head);
  ZSTD_freeDCtx(in->decompressor);
}

GBytes *native_input_index(const struct native_input *in, GError **error) {
  return read_range(&in->source, in->head.index_offset, in->head.index_size, error);
}

GBytes *native_input_chunk(struct native_input *in, const struct chunk *chunk, GError **error) {
  g_autoptr(GBytes) packed = read_range(&in->source, chunk->offset, chunk->packed_size, error);
  if (!packed)
    return NULL;
  const void *frame = g_bytes_get_data(packed, NULL);
  g_autofree void *plain = g_malloc(chunk->plain_size);
  size_t size = ZSTD_findFrameCompressedSize(frame, chunk->packed_size);
  if (!ZSTD_isError(size))
    size = ZSTD_decompressDCtx(in->decompressor, plain, chunk->plain_size, frame, size);
  if (size == chunk->plain_size)
    return g_bytes_new_take(g_steal_pointer(&plain), size);
  fail(error, "%s: offset %" PRIu64 ": cannot decompress: %s", in->source.origin, chunk->offset,
       ZSTD_isError(size) ? ZSTD_getErrorName(size) : "the chunk is too short");
  return NULL;
}
