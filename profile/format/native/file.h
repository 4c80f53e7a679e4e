/* The frame of a native file: its head, index, compressed chunks and checksum.  Units and functions
   are its entries, numbered in the order they are stored: each unit followed by its own functions,
   then the functions that belong to no one unit. */
#ifndef CSSPGO_FORMAT_NATIVE_FILE_H
#define CSSPGO_FORMAT_NATIVE_FILE_H

#include "profile/format/native/columns.h"
#include "profile/format/native/native.h"

#include <zstd.h>

enum {
  MAX_ENTRIES = 1 << 24,
  MAX_CONTEXTS = 1 << 26,
  MAX_CHUNK_SIZE = 1 << 30,
  MAX_EXPANSION = 32, /* The writer pads a chunk that compresses better. */
};

enum function_flag { FUNCTION_IS_STATIC = 1, FUNCTION_HAS_SHAPE = 2, FUNCTION_HAS_CHECKSUM = 4 };

struct chunk {
  uint32_t first_entry, entry_count;
  uint64_t offset, packed_size, plain_size;
};

struct native_head {
  struct summary summary;
  uint32_t entry_count, context_count;
  GArray *unit_entries; /* uint32_t: each unit's entry, then the first function without a unit. */
  GArray *unit_labels;
  GArray *chunks;
  GString *attachment;
  uint64_t index_offset, index_size;
};

/* The parts of a file that is being written. */
struct native_output {
  struct native_head head;
  GString *index, *packed;
  ZSTD_CCtx *compressor;
};

void native_output_init(struct native_output *out, int compression_level);
void native_output_add_chunk(struct native_output *out, const struct column_writer *columns,
                             uint32_t entry_count);
/* The whole file, with PROFILE's kind.  Clears OUT. */
GBytes *native_output_finish(struct native_output *out, const struct profile *profile);

/* A file that is being read, piece by piece. */
struct native_input {
  struct native_source source;
  uint32_t version;
  uint64_t file_hash;
  struct native_head head;
  ZSTD_DCtx *decompressor;
};

/* Verify the whole file and read its head, which sets the kind of PROFILE. */
bool native_input_open(struct native_input *in, struct profile *profile, GError **error);
void native_input_clear(struct native_input *in);

/* These return NULL on failure. */
GBytes *native_input_index(const struct native_input *in, GError **error);
GBytes *native_input_chunk(struct native_input *in, const struct chunk *chunk, GError **error);

/* The number of the unit that ENTRY is or belongs to, or NO_INDEX. */
uint32_t native_unit_of(const struct native_head *head, uint32_t entry);

static inline uint32_t native_unit_entry(const struct native_head *head, uint32_t unit) {
  return g_array_index(head->unit_entries, uint32_t, unit);
}

#endif
