/* A profile: the units and functions of a build, and a tree of contexts under each function that
   is the outermost frame of some.  Without contexts it describes a build. */
#ifndef CSSPGO_MODEL_PROFILE_H
#define CSSPGO_MODEL_PROFILE_H

#include "profile/model/context.h"

enum profile_layout {
  LAYOUT_FLAT,
  LAYOUT_NESTED, /* Children are inlinees. */
  LAYOUT_CS,     /* Children are calling contexts. */
};

/* Where the counts came from, which says what a missing line means. */
enum profile_source {
  SOURCE_FOREIGN,  /* Another tool.  There are no shapes. */
  SOURCE_SAMPLES,  /* A missing probe or edge is unknown, and 0 is only "not seen". */
  SOURCE_COUNTERS, /* A missing probe or edge never ran. */
};

enum probe_order {
  PROBE_ORDER_UNKNOWN,
  PROBE_ORDER_BLOCKS_FIRST, /* All blocks, then all calls: LLVM before 19. */
  PROBE_ORDER_INTERLEAVED,  /* Each block, then its calls. */
};

enum llvm_flag {
  PROFILE_PARTIAL = 1,        /* LLVM's: a function without a record may have run all the same. */
  PROFILE_FLOW_SENSITIVE = 2, /* LLVM's: of its discriminators. */
  PROFILE_KEEPS_CALLS = 4,    /* Foreign, but nested by us: inlinees have heads and calls. */
  PROFILE_HASHED_UNIQ_NAMES = 8, /* Some of its GUIDs are of names with ".__uniq.N". */
};

struct profile {
  /* Not owned.  Every name in a profile is interned here, so equal names are equal pointers;
     profiles that are used together share one pool. */
  GStringChunk *names;
  enum profile_layout layout;
  enum profile_source source;
  bool probe_based;
  enum probe_order probe_order; /* As the file states it, never a guess. */
  GHashTable *units;            /* A set of struct unit. */
  GHashTable *functions;        /* A set of struct function. */
  uint32_t flags;               /* enum llvm_flag */
  GHashTable *symbol_list;      /* LLVM's set of the names in the profiled binary; often empty. */
  bool has_vote;                /* It is a part of a file, all of which voted for VOTED_ORDER. */
  enum probe_order voted_order;
};

struct profile *profile_new(GStringChunk *names);
/* An empty profile of MODEL's kind, sharing its names. */
struct profile *profile_new_like(const struct profile *model);
/* An empty profile of the kind that our collectors make. */
struct profile *profile_new_collected(GStringChunk *names, enum profile_source source);
void profile_free(struct profile *profile);

typedef struct profile profile_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

static inline const char *profile_intern(const struct profile *profile, const char *name) {
  return g_string_chunk_insert_const(profile->names, name);
}

/* Find or add a unit or a function.  NAME and SYMBOLS, in any order, are already interned. */
struct unit *profile_unit(struct profile *profile, const char *name, const char *const *symbols,
                          uint32_t symbol_count);
struct function *profile_function(struct profile *profile, const char *name, struct unit *unit,
                                  uint64_t checksum);

/* Find or add the counterpart of another profile's unit or function, without its functions or
   contexts. */
struct unit *profile_import_unit(struct profile *profile, const struct unit *unit);
struct function *profile_import_function(struct profile *profile, const struct function *function);
/* The same, but quicker: it keeps the shape that it finds. */
struct function *profile_counterpart(struct profile *profile, const struct function *function);

/* Free all its functions but those in KEPT, a set that has the function of every context. */
void profile_keep_functions(struct profile *profile, GHashTable *kept);

/* Add all of FROM but its contexts. */
void profile_add_description(struct profile *profile, const struct profile *from);

/* What a compile of UNIT, one of PROFILE's, would know: that unit, and its functions that have
   shapes. */
struct profile *profile_describe_unit(const struct profile *profile, const struct unit *unit);

/* Add WEIGHT times the tree FROM, of any profile, to INTO, a context of PROFILE. */
void profile_add_tree(struct profile *profile, struct context *into, const struct context *from,
                      uint64_t weight);
/* Add FROM's units, functions and WEIGHT times its contexts.  The caller checks that the two are
   of one kind. */
void profile_add(struct profile *profile, const struct profile *from, uint64_t weight);
/* The same with weight 1, but quicker: FROM loses its contexts. */
void profile_absorb(struct profile *profile, struct profile *from);

/* The members of a set in their canonical order, which is the same for the same content.  The
   caller frees the array. */
GPtrArray *sorted_units(GHashTable *units);
GPtrArray *sorted_functions(GHashTable *functions);
GPtrArray *sorted_names(GHashTable *names);

/* Visit the functions of OWNER, a profile or a unit, in canonical order. */
#define FOR_EACH_FUNCTION_OF(type, name, owner)                                                    \
  for (g_autoptr(GPtrArray) name##_all = sorted_functions((owner)->functions); name##_all;         \
       g_ptr_array_unref((GPtrArray *)g_steal_pointer(&name##_all)))                               \
    FOR_EACH_POINTER (type, name, name##_all)

/* A hash of the function's identity that is the same in every run and release. */
uint64_t function_id(const struct function *function);

/* FUNCTION's root context, made if need be. */
struct context *function_root(struct function *function);

/* Call VISIT on every context, in canonical order, parents first. */
void profile_walk(const struct profile *profile, context_visitor *visit, void *data);
/* The same but quicker, with the trees in any order. */
void profile_walk_unordered(const struct profile *profile, context_visitor *visit, void *data);

#endif
