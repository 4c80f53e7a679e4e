/* What an LTO object tells the link about its unit: the shapes of its functions, their inline
   summaries, and the bodies that GCC streamed.  docs/internals/link-time.md gives the format. */
#ifndef CSSPGO_LINK_UNIT_SUMMARY_H
#define CSSPGO_LINK_UNIT_SUMMARY_H

#include "profile/inline/body.h"

enum { UNIT_SUMMARY_VERSION = 2 };

enum body_role {
  BODY_BASE,
  BODY_CLONE, /* Made by the unit's own plan. */
  BODY_PART,  /* Split off one of the others by GCC. */
};

struct body_label {
  uint32_t symbol;  /* In the object's symbol table. */
  uint32_t summary; /* The inline summary of the function that it holds code of. */
  enum body_role role;
};

/* What a unit was compiled with, for a link that is not told. */
struct profile_use {
  uint64_t hash;
  const char *path, *full_path; /* As it was given, and from the root. */
  GPtrArray *arguments;         /* The plugin's other arguments. */
};

/* Writing */

struct unit_writer;

/* DESCRIPTION has one unit, and must outlive the writer.  OLD_UNITS are those of the profile
   that were recognised as it.  ALIASES maps the other names of functions to their own.
 */
struct unit_writer *unit_writer_new(const struct profile *description,
                                    const struct profile_use *use, const GPtrArray *old_units,
                                    GHashTable *aliases);
/* Returns its index, for the labels of bodies. */
uint32_t unit_writer_add_summary(struct unit_writer *writer, const struct inline_summary *summary);
void unit_writer_add_body(struct unit_writer *writer, struct body_label label,
                          const struct body *body);
/* Frees WRITER. */
GBytes *unit_writer_finish(struct unit_writer *writer);

/* Reading */

/* Most summaries and bodies are those of inline functions that the link discards, so they are
   decoded on demand. */
struct unit_summary {
  const char *origin;
  struct profile_use use;
  struct unit *unit;
  GPtrArray *functions;                   /* Its struct function, in canonical order. */
  GArray *old_units;                      /* Their ids. */
  GArray *labels;                         /* struct body_label, by body. */
  GArray *summary_offsets, *body_offsets; /* uint32_t, into BYTES. */
  GBytes *bytes;
};

/* Adds the unit and its functions to TODAY, and its aliases to ALIASES.  ORIGIN names DATA in
   messages.  Each of these returns NULL on failure. */
struct unit_summary *unit_summary_read(const void *data, size_t size, const char *origin,
                                       struct profile *today, GHashTable *aliases, GError **error);
struct inline_summary *unit_summary_get(const struct unit_summary *unit, uint32_t index,
                                        GStringChunk *names, GError **error);
/* SUMMARY is the one that the body's label names, with the unit's own functions in its frames. */
struct body *unit_summary_get_body(const struct unit_summary *unit, uint32_t index,
                                   const struct inline_summary *summary, GError **error);
void unit_summary_free(struct unit_summary *unit);

/* The function of the inline summary INDEX. */
const struct function *unit_summary_function(const struct unit_summary *unit, uint32_t index);

/* Whether DATA is of the version that this release writes. */
bool unit_summary_is_current(const void *data, size_t size);

/* Probabilities are stored to GCC's own precision. */
enum { GUESS_STEPS = 10000 };

#endif
