/* Records spread over one stream for each kind of value, which compresses far better than rows,
   with dictionaries so that a name or a hash is spelled out only once. */
#ifndef CSSPGO_FORMAT_NATIVE_COLUMNS_H
#define CSSPGO_FORMAT_NATIVE_COLUMNS_H

#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/cursor.h"

enum { NATIVE_VERSION = 2 };

/* Stored in this order. */
enum column {
  COLUMN_NAMES,
  COLUMN_NAME_REFERENCES,
  COLUMN_ENTRIES,
  COLUMN_HASHES,
  COLUMN_BLOCKS,
  COLUMN_EDGES,
  COLUMN_BODIES,
  COLUMN_OPERATIONS,
  COLUMN_TESTS,
  COLUMN_CONTEXTS,
  COLUMN_PARENTS,
  COLUMN_LINES,
  COLUMN_COUNTS,
  COLUMN_SOURCE_LINES, /* From version 2. */
  COLUMN_COUNT
};

struct column_writer {
  GString *columns[COLUMN_COUNT];
  GHashTable *dictionaries[COLUMN_COUNT]; /* From a key to its number; made on first use. */
  uint32_t dictionary_sizes[COLUMN_COUNT];
};

struct column_reader {
  struct cursor columns[COLUMN_COUNT];
  GArray *dictionaries[COLUMN_COUNT]; /* uint64_t */
  GArray *names;
  bool has_source_lines;
  GStringChunk *pool; /* While NULL, names are not interned: for records that are only skipped. */
};

void column_writer_init(struct column_writer *out);
void column_writer_clear(struct column_writer *out);

/* IN holds the columns' sizes and then the columns, which must outlive READER. */
void column_reader_init(struct column_reader *reader, struct cursor *in);
/* The same for the columns of a file of VERSION. */
void column_reader_init_version(struct column_reader *reader, struct cursor *in, uint32_t version);
void column_reader_clear(struct column_reader *in);

/* The first column that has failed, or NULL. */
const struct cursor *column_failure(const struct column_reader *in);

/* Write the number of KEY in COLUMN's dictionary.  True if KEY is new: the caller spells it out. */
bool column_put_key(struct column_writer *out, enum column column, uint64_t key);
/* False if the key is new: the caller reads it and hands it to column_define_key. */
bool column_get_key(struct column_reader *in, enum column column, uint64_t *key);
void column_define_key(struct column_reader *in, enum column column, uint64_t key);

/* A name that is probably new, and so has no reference. */
void column_put_new_name(struct column_writer *out, const char *name);
/* Returns the number to give column_name. */
uint32_t column_get_new_name(struct column_reader *in);
const char *column_name(struct column_reader *in, uint32_t number);

/* An interned name, or NULL. */
void column_put_name(struct column_writer *out, const char *name);
const char *column_get_name(struct column_reader *in);
/* Fails and gives "" for NULL. */
const char *column_get_required_name(struct column_reader *in);

#endif
