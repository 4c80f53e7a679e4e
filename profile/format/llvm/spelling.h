/* The labels by which functions and call targets go in LLVM's formats.  Nearly all are the names
   themselves; one that would collide or be misread gets ".__uniq.N". */
#ifndef CSSPGO_FORMAT_LLVM_SPELLING_H
#define CSSPGO_FORMAT_LLVM_SPELLING_H

#include "profile/model/profile.h"

enum alphabet {
  ALPHABET_TEXT,
  ALPHABET_BINARY, /* Any name can be written. */
  ALPHABET_GUIDS,  /* Every label is a GUID in decimal. */
};

/* The labels, interned in the profile's names, that differ from the name. */
struct spelling {
  const struct profile *profile;
  GHashTable *functions; /* By struct function. */
  GHashTable *targets;   /* By name. */
  GHashTable *aliases;   /* The name of each label that a reader must be told. */
};

struct spelling spelling_new(const struct profile *profile, enum alphabet alphabet);
void spelling_clear(struct spelling *spelling);

typedef struct spelling spelling_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spelling_t, spelling_clear)

const char *spell_function(const struct spelling *spelling, const struct function *function);
const char *spell_target(const struct spelling *spelling, const char *name);

#endif
