/* What counts belong to: functions, and the units that define them. */
#ifndef CSSPGO_MODEL_FUNCTION_H
#define CSSPGO_MODEL_FUNCTION_H

#include "profile/model/shape.h"

struct context;

/* A translation unit, known by its base name and what it defines, never by its path. */
struct unit {
  const char *name;
  GPtrArray *symbols;    /* Its external definitions that no other unit may repeat, sorted. */
  uint64_t id;           /* A hash of the two. */
  GHashTable *functions; /* The set of struct function that it defines, shared ones included. */
};

/* One version of a function.  Name, unit and checksum together identify it. */
struct function {
  const char *name;  /* The linkage name. */
  struct unit *unit; /* NULL if many units may define it (COMDAT), or in a profile from LLVM. */
  uint64_t checksum; /* 0 in a line-based profile. */
  bool is_static;
  struct shape *shape;  /* Owned.  NULL in a profile from LLVM. */
  struct context *root; /* Owned.  NULL unless it is the outermost frame of a context. */
};

/* Whether many units may define it. */
static inline bool function_is_shared(const struct function *function) {
  return !function->unit;
}

/* A hash of FUNCTION's blocks that no name of a function is part of, by which it can be found in
   another file under another name.  0 if it is shared, or so small that others may have it too. */
uint64_t function_body_key(const struct function *function);

/* The canonical orders, which depend on content alone. */
int unit_compare(const struct unit *a, const struct unit *b);
int function_compare(const struct function *a, const struct function *b);

#endif
