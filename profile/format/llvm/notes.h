/* What LLVM's formats have no place for, as lines that start with "#|".  In text they are comments;
   in extbinary they fill a section of our own.  docs/reference/llvm-formats.md specifies them. */
#ifndef CSSPGO_FORMAT_LLVM_NOTES_H
#define CSSPGO_FORMAT_LLVM_NOTES_H

#include "profile/format/llvm/builder.h"
#include "profile/format/llvm/spelling.h"
#include "profile/model/probe_order.h"

/* Version 2 adds the lines of shapes.  A profile that has none is still written as version 1. */
enum { NOTES_VERSION = 2 };

/* The words of the notes, each list ending in NULL. */
extern const char *const note_flags[];
extern const char *const note_branches[];
extern const char *const note_inline_attributes[];

/* Whether the profile has more to say than any of LLVM's formats can. */
bool notes_needed(const struct spelling *spelling);

/* The notes that come before all records, after each record's first line, and after all records. */
void notes_write_description(GString *out, const struct spelling *spelling);
void notes_write_symbols(GString *out, const struct profile *profile);
void notes_write_record(GString *out, const struct profile *profile, const struct context *record);
void notes_write_end(GString *out);

/* The counts of RECORD's critical edges that follow from exact counts of its blocks, and so are not
   written: an array of struct edge_count without zeros, which the caller frees. */
GArray *implied_edges(const struct profile *profile, const struct context *record);

struct notes_reader {
  struct builder *builder;
  bool has_begun, has_shapes, has_ended;
  GPtrArray *units;                                        /* By their number in the file. */
  struct label *function;                                  /* The one being described. */
  const char *file;                                        /* Of its shape. */
  GArray *blocks, *edges, *calls, *line_constants, *lines; /* Of its shape, so far. */
  uint32_t blocks_with_lines;
  enum inline_attribute inline_attribute;
};

struct notes_reader notes_reader_new(struct builder *builder);
void notes_reader_clear(struct notes_reader *reader);

typedef struct notes_reader notes_reader_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(notes_reader_t, notes_reader_clear)

/* Read the comment LINE, if it is a note.  RECORD is the latest, or NULL before the first.
   Problems go to LINE. */
void notes_read(struct notes_reader *reader, struct cursor *line, struct context *record);

/* The name that comes next in a note, interned in PROFILE's pool; empty after a failure. */
const char *notes_read_name(const struct profile *profile, struct cursor *in);

/* To be called before the first record. */
void notes_end_description(struct notes_reader *reader, struct cursor *line);

/* Finish the builder's profile and add what the notes imply.  NULL on failure. */
struct profile *notes_finish(struct notes_reader *reader, const char *origin, GError **error);

#endif
