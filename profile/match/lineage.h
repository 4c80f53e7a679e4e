/* Who inherits whose counts: today's functions (heirs) and the profile's (records). */
#ifndef CSSPGO_MATCH_LINEAGE_H
#define CSSPGO_MATCH_LINEAGE_H

#include "profile/match/match.h"

struct heir;

struct record {
  const struct function *function;
  struct context *flat; /* The sum of its contexts, without children. */
  bool once_defined;    /* By an earlier version of today's unit. */
  bool superseded;      /* Another version of the function is nearer to today's. */
  struct heir *heir;    /* NULL while unclaimed. */
};

struct heir {
  const struct function *function;
  GPtrArray *records; /* Versions with the same code, and so the same probe ids.  May be empty. */
  bool unchanged;
  struct function *rebased; /* NULL if nothing is known about it. */
};

struct lineage {
  const struct profile *profile;
  const struct unit *unit;
  GPtrArray *old_units;
  GPtrArray *records, *heirs; /* In canonical order. */
  GHashTable *record_of;      /* By struct function. */
  GHashTable *heir_named;
};

/* Give each function of UNIT the records of its own name that it may adopt. */
struct lineage *lineage_new(const struct profile *profile, const struct unit *unit);
void lineage_free(struct lineage *lineage);

static inline struct record *lineage_record(const struct lineage *lineage,
                                            const struct function *function) {
  return g_hash_table_lookup(lineage->record_of, function);
}

/* Whether a base record holds CONTEXT's counts too, so that it must be skipped with its tree. */
static inline bool context_is_duplicate(const struct context *context) {
  return context->parent && (context->attributes & CONTEXT_DUPLICATED_INTO_BASE);
}

/* Add FROM's own counts to INTO.  A call that only a child attests gets its count and target. */
void context_add_own(struct context *into, const struct context *from);

#endif
