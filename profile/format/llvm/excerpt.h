/* Cutting a file in one of LLVM's formats down to what concerns one unit, without building the
   rest. The excerpt is a file of the same format, which the usual reader decodes.  It has:
   - the records of the functions that matching may give to the unit, and of their callees;
   - all of a record that has such a function among its inlinees;
   - the first record, which shows the kind of the profile, and all units.
   A file that is out of the ordinary, or wrong, has no excerpt: it is read whole, and that gives
   any error its place. */
#ifndef CSSPGO_FORMAT_LLVM_EXCERPT_H
#define CSSPGO_FORMAT_LLVM_EXCERPT_H

#include "profile/format/bytes/cursor.h"
#include "profile/model/foreign_names.h"
#include "profile/model/probe_order.h"
#include "profile/model/summary.h"

/* What is known of the whole file. */
struct file_facts {
  struct summary summary;
  bool has_checksums, has_inlinees, has_vote;
  enum probe_order voted_order;
};

/* The excerpt for TODAY, which describes one unit, or NULL. */
GBytes *text_excerpt(GBytes *file, const struct profile *today, struct file_facts *facts);
GBytes *extbinary_excerpt(GBytes *file, const struct profile *today, struct file_facts *facts);

/* The rest is what those two share. */

/* A label of the file. */
struct mention {
  const char *text; /* Not terminated. */
  size_t length;
  const char *alias;         /* The name that a note gives it, or NULL. */
  struct cursor description; /* Its notes; may be empty. */
  uint64_t checksum;         /* As they state it. */
  bool is_static, is_of_likely_unit;
  bool is_judged, is_wanted;
  bool is_quoted; /* The excerpt has a frame of it. */
  struct ballot ballot;
};

struct excerpt_frame {
  struct mention *function;
  struct location callsite; /* In the frame before. */
};

struct excerpt {
  const struct profile *today;
  const struct unit *unit;
  struct foreign_names names;
  GHashTable *symbols;            /* The set of the unit's. */
  GHashTable *version_free_names; /* Of its functions; NULL if the file has them all unchanged. */
  GHashTable *mentions;
  GPtrArray *described;       /* struct mention, in the order of the file. */
  struct mention *describing; /* The one whose shape is being passed. */
  GString *general_notes;
  GByteArray *is_likely_unit; /* By number, from 0. */
  GArray *last_kept;          /* struct excerpt_frame */
  bool has_notes, is_foreign, states_order, states_flat;
};

struct excerpt excerpt_new(const struct profile *today);
void excerpt_clear(struct excerpt *excerpt);

typedef struct excerpt excerpt_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(excerpt_t, excerpt_clear)

/* TEXT must outlive EXCERPT. */
struct mention *excerpt_mention(struct excerpt *excerpt, const void *text, size_t length);

/* Take in a comment that comes before the first record.  Problems go to LINE. */
void excerpt_note(struct excerpt *excerpt, struct cursor *line);
void excerpt_end_description(struct excerpt *excerpt);

/* Whether FUNCTION's counts may matter to the unit. */
bool excerpt_wants(struct excerpt *excerpt, struct mention *function);

/* Whether to keep the record of the context with FRAMES, outermost first; they are then quoted. */
bool excerpt_keeps_context(struct excerpt *excerpt, const GArray *frames);

/* Append the notes that come before the first record, of the wanted and the quoted functions. */
void excerpt_put_description(struct excerpt *excerpt, GString *out);

static inline bool excerpt_needs_vote(const struct excerpt *excerpt) {
  return excerpt->is_foreign && !excerpt->states_order;
}

/* Count the ballots, which have been marked. */
void excerpt_vote(const struct excerpt *excerpt, struct file_facts *facts);

#endif
