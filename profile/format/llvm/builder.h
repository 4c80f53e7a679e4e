/* Building a profile from one of LLVM's formats.  They know a function by a label alone and give
   its checksum after its counts, so contexts hang on stand-ins until the whole file is read. */
#ifndef CSSPGO_FORMAT_LLVM_BUILDER_H
#define CSSPGO_FORMAT_LLVM_BUILDER_H

#include "profile/format/bytes/cursor.h"
#include "profile/model/profile.h"

struct label {
  struct function stand_in; /* Has the label's own text as name, unless a note gives another. */
  const char *text;
  size_t length;
  bool is_described;    /* By a note. */
  GPtrArray *shared_by; /* The struct unit that define it, if it has no unit; may be NULL. */

  uint64_t least_checksum; /* Among its records, 0 aside. */
  bool has_described_checksum;
  uint32_t version_count;
  struct function *function;
};

struct builder {
  struct profile *profile;
  GHashTable *labels;
  GArray *checksums;
  GHashTable *crowded; /* The set of the contexts that have very many siblings. */
  uint64_t context_count;
};

struct builder builder_new(GStringChunk *names);
void builder_clear(struct builder *builder);

typedef struct builder builder_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder_t, builder_clear)

/* TEXT holds no NUL. */
struct label *builder_label(struct builder *builder, const void *text, size_t length);

/* Problems with a function that takes IN go there, and the result is then NULL or false. */

/* The context of LABEL at CALLSITE of PARENT, or its root if PARENT is NULL.  DEPTH counts its
   callers. */
struct context *builder_context(struct builder *builder, struct cursor *in, struct context *parent,
                                struct location callsite, struct label *label, uint32_t depth);

/* Counts and targets may come in any order.  Each target needs a count at its location. */
bool builder_add_count(struct cursor *in, struct context *record, struct location location,
                       uint64_t count);
void builder_add_target(struct context *record, struct location location,
                        const struct label *callee, uint64_t count);

/* Give CONTEXT a record, or add to the one it has. */
void builder_add_record(struct builder *builder, struct context *context, uint64_t total,
                        uint64_t head);
void builder_set_checksum(struct builder *builder, struct context *record, uint64_t checksum);

/* The profile, which the caller then owns, or NULL. */
struct profile *builder_finish(struct builder *builder, const char *origin, GError **error);

#endif
