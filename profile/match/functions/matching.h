/* Who inherits whose counts: today's functions (heirs) and the profile's (records). */
#ifndef CSSPGO_MATCH_FUNCTIONS_MATCHING_H
#define CSSPGO_MATCH_FUNCTIONS_MATCHING_H

#include "profile/model/gather.h"
#include "profile/rebase.h"

struct ir_function;
struct location_map;

struct record {
  const struct function *function;
  struct context *flat;                     /* The sum of its contexts, without children. */
  bool has_contexts;                        /* Perhaps only ones without a count. */
  bool once_defined;                        /* By an earlier version of today's unit. */
  const struct ir_function *superseded_for; /* The heir that took a nearer version, or NULL. */
  const char *closure;    /* Today's name of a renumbered lambda that its name mentions, or NULL. */
  struct ir_function *ir; /* NULL while unused. */
  struct ir_function *host; /* The first function that its code was found folded into. */
  uint64_t kept;            /* How many of its samples lie in code that is linked to today's. */
  uint32_t index;           /* In the matching, where namesakes are neighbours. */
};

struct ir_function {
  const struct function *function;
  GPtrArray *records; /* Versions with the same code, and so the same probe ids.  May be empty. */
  bool unchanged;
  struct location_map *map; /* NULL if its counts are copied as they are, or dropped. */
  bool given_up;
  bool hit_size_limit;
  GArray *sites_before, *sites_after; /* Today's calls, as count_call_sites takes them. */
  struct function *rebased;           /* NULL if nothing is known about it. */
};

struct matching {
  const struct profile *profile;
  const struct unit *unit;
  GPtrArray *old_units;
  GHashTable *related_units;         /* The set of those that have a symbol in common with UNIT. */
  GPtrArray *records, *ir_functions; /* In canonical order. */
  GPtrArray *with_versions; /* The heirs and then those of other versions.  Owns them all. */
  GHashTable *record_of;    /* By struct function. */
  GHashTable *ir_named;     /* Also by a constructor's or destructor's alias. */
  GHashTable *record_named; /* Likewise; only those that were once defined. */
  GHashTable *renames;      /* From old names to today's, of callees in other units too. */
};

/* Give each function of UNIT the records of its own name that it may adopt. */
struct matching *matching_new(const struct profile *profile, const struct unit *unit);
void matching_free(struct matching *matching);

/* Give IR, which has none, RECORD and the versions of it that have the same code. */
void matching_pair(struct matching *matching, struct ir_function *ir, struct record *record);
/* Give each superseded version an heir of its own, for the same function of today's. */
void matching_pair_all_versions(struct matching *matching);
/* Take back IR's records. */
void matching_unpair(struct matching *matching, struct ir_function *ir);

/* Whether neither RECORD nor another version of its function has been claimed. */
static inline bool record_is_free(const struct record *record) {
  return !record->ir && !record->superseded_for;
}

/* The record that stands for all of IR's, or NULL. */
static inline struct record *ir_record(const struct ir_function *ir) {
  return ir->records->len ? ir->records->pdata[0] : NULL;
}

static inline const char *matching_today_name(const struct matching *matching,
                                              const char *old_name) {
  const char *name = g_hash_table_lookup(matching->renames, old_name);
  return name ? name : old_name;
}

static inline struct record *matching_record(const struct matching *matching,
                                             const struct function *function) {
  return g_hash_table_lookup(matching->record_of, function);
}

/* Add FROM's own counts to INTO.  A call that only a child attests gets its count and target.
   GATHERER may be NULL. */
void context_add_own(struct gatherer *gatherer, struct context *into, const struct context *from);

#endif
