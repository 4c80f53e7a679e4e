/* Who inherits whose counts: today's functions (heirs) and the profile's (records). */
#ifndef CSSPGO_MATCH_FUNCTIONS_FUNCTION_MAP_H
#define CSSPGO_MATCH_FUNCTIONS_FUNCTION_MAP_H

#include "profile/model/gather.h"
#include "profile/rebase.h"

struct heir;
struct mapping;

struct record {
  const struct function *function;
  struct context *flat;              /* The sum of its contexts, without children. */
  bool has_contexts;                 /* Perhaps only ones without a count. */
  bool once_defined;                 /* By an earlier version of today's unit. */
  const struct heir *superseded_for; /* The heir that took a nearer version, or NULL. */
  const char *closure; /* Today's name of a renumbered lambda that its name mentions, or NULL. */
  struct heir *heir;   /* NULL while unclaimed. */
  struct heir *host;   /* The first function that its code was found folded into. */
  uint64_t kept;       /* How many of its samples lie in code that is linked to today's. */
  uint32_t index;      /* In the lineage, where namesakes are neighbours. */
};

struct heir {
  const struct function *function;
  GPtrArray *records; /* Versions with the same code, and so the same probe ids.  May be empty. */
  bool unchanged;
  struct mapping *mapping; /* NULL if its counts are copied as they are, or dropped. */
  bool given_up;
  bool hit_size_limit;
  GArray *sites_before, *sites_after; /* Today's calls, as count_call_sites takes them. */
  struct function *rebased;           /* NULL if nothing is known about it. */
};

struct lineage {
  const struct profile *profile;
  const struct unit *unit;
  GPtrArray *old_units;
  GHashTable *related_units;  /* The set of those that have a symbol in common with UNIT. */
  GPtrArray *records, *heirs; /* In canonical order. */
  GPtrArray *claimants;       /* The heirs and then those of other versions.  Owns them all. */
  GHashTable *record_of;      /* By struct function. */
  GHashTable *heir_named;     /* Also by a constructor's or destructor's alias. */
  GHashTable *record_named;   /* Likewise; only those that were once defined. */
  GHashTable *renames;        /* From old names to today's, of callees in other units too. */
};

/* Give each function of UNIT the records of its own name that it may adopt. */
struct lineage *lineage_new(const struct profile *profile, const struct unit *unit);
void lineage_free(struct lineage *lineage);

/* Give HEIR, which has none, RECORD and the versions of it that have the same code. */
void lineage_claim(struct lineage *lineage, struct heir *heir, struct record *record);
/* Give each superseded version an heir of its own, for the same function of today's. */
void lineage_claim_all_versions(struct lineage *lineage);
/* Take back HEIR's records. */
void lineage_release(struct lineage *lineage, struct heir *heir);

/* Whether neither RECORD nor another version of its function has been claimed. */
static inline bool record_is_free(const struct record *record) {
  return !record->heir && !record->superseded_for;
}

/* The record that stands for all of HEIR's, or NULL. */
static inline struct record *heir_record(const struct heir *heir) {
  return heir->records->len ? heir->records->pdata[0] : NULL;
}

static inline const char *lineage_today_name(const struct lineage *lineage, const char *old_name) {
  const char *name = g_hash_table_lookup(lineage->renames, old_name);
  return name ? name : old_name;
}

static inline struct record *lineage_record(const struct lineage *lineage,
                                            const struct function *function) {
  return g_hash_table_lookup(lineage->record_of, function);
}

/* Whether a base record holds CONTEXT's counts too, so that it must be skipped with its tree. */
static inline bool context_is_duplicate(const struct context *context) {
  return context->parent && (context->attributes & CONTEXT_DUPLICATED_INTO_BASE);
}

/* How often CONTEXT was entered.  An inlinee may have no head, but then its first probe tells. */
static inline uint64_t context_entries(const struct context *context) {
  return context->head ? context->head : context_count(context, probe_location(1));
}

/* Add FROM's own counts to INTO.  A call that only a child attests gets its count and target.
   GATHERER may be NULL. */
void context_add_own(struct gatherer *gatherer, struct context *into, const struct context *from);

#endif
