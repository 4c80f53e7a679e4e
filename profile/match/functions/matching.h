/* The outcome of matching: which of the profile's functions (records) give their counts to which of
   today's (IR functions), and through which location maps. */
#ifndef CSSPGO_MATCH_FUNCTIONS_MATCHING_H
#define CSSPGO_MATCH_FUNCTIONS_MATCHING_H

#include "profile/match/cfg/location_map.h"
#include "profile/match/lines/lines.h"
#include "profile/model/gather.h"

struct ir_function;

struct record {
  const struct function *function;
  struct context *flat;                     /* The sum of its contexts, without children. */
  bool has_contexts;                        /* Perhaps only ones without a count. */
  bool once_defined;                        /* By an earlier version of today's unit. */
  const struct ir_function *superseded_for; /* The function that took a nearer version, or NULL. */
  const char *closure;    /* Today's name of a renumbered lambda that its name mentions, or NULL. */
  struct ir_function *ir; /* NULL for an orphan. */
  struct ir_function *host; /* The first function that its code was found folded into. */
  uint64_t kept;            /* How many of its samples lie in code that is linked to today's. */
  uint32_t index;           /* In the matching, where namesakes are neighbours. */
  GArray *anchors;          /* Only of a paired record without a shape. */
};

struct ir_function {
  const struct function *function;
  GPtrArray *records; /* Versions with the same code, and so the same probe ids.  May be empty. */
  bool unchanged;
  struct location_map *map; /* NULL if its counts are copied as they are, or dropped. */
  bool given_up;
  bool hit_size_limit;
  GArray *anchors, *moved;  /* Today's, before and after matching; NULL if unchanged by checksum. */
  struct function *rebased; /* NULL if nothing is known about it. */
  struct context *pooled; /* While remapping: the sum of the contexts that have too few samples. */
};

struct matching {
  const struct profile *profile;
  struct line_profile *lines; /* Owned.  If the profile had no shapes, PROFILE is this one's. */
  const struct unit *unit;
  GPtrArray *old_units;
  GHashTable *related_units;         /* The set of those that have a symbol in common with UNIT. */
  GPtrArray *records, *ir_functions; /* In canonical order. */
  GPtrArray
      *with_versions; /* Those, and then one for each other version that is used.  Owns them all. */
  GHashTable *record_of;    /* By struct function. */
  GHashTable *ir_named;     /* Also by a constructor's or destructor's alias. */
  GHashTable *record_named; /* Likewise; only those that were once defined. */
  GHashTable *renames;      /* From old names to today's, of callees in other units too. */
  GHashTable *old_names;    /* The inverse. */
  bool has_changed; /* Some function does not have its record's checksum, or has no record. */
};

/* Give each function of UNIT the records of its own name that it may take. */
struct matching *matching_new(const struct profile *profile, const struct unit *unit);
void matching_free(struct matching *matching);

/* Give IR, which has none, RECORD and the versions of it that have the same code. */
void matching_pair(struct matching *matching, struct ir_function *ir, struct record *record);
/* Give each superseded version an IR function of its own, for the same function of today's. */
void matching_pair_all_versions(struct matching *matching);
/* Note that the function OLD is now called TODAY. */
void matching_rename(const struct matching *matching, const char *old, const char *today);
/* Take back IR's records. */
void matching_unpair(struct matching *matching, struct ir_function *ir);

/* Whether neither RECORD nor another version of its function has been paired. */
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

/* IR's anchors in the numbering of a profile without shapes, under that profile's names if OLD. */
GArray *matching_code_anchors(const struct matching *matching, const struct ir_function *ir,
                              bool old);

/* Add FROM's own counts to INTO.  A call that only a child attests gets its count and target.
   GATHERER may be NULL. */
void context_add_own(struct gatherer *gatherer, struct context *into, const struct context *from);

#endif
