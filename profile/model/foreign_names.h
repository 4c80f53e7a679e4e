/* What today's unit calls the functions that another compiler or tool has named. */
#ifndef CSSPGO_MODEL_FOREIGN_NAMES_H
#define CSSPGO_MODEL_FOREIGN_NAMES_H

#include "profile/model/profile.h"

struct foreign_names {
  const struct profile *profile;
  GHashTable *defined;  /* From a name to the unit's function. */
  GHashTable *known;    /* From each spelling of what the unit defines or calls to its name. */
  GHashTable *resolved; /* The answers of todays_name so far. */
  GHashTable *lettered; /* The set of the hashes of the letters in its functions' names. */
  GHashTable
      *version_free; /* The set of those names without their versions; filled on first use. */
};

/* HAS_GUIDS says whether names may be GUIDs. */
struct foreign_names foreign_names_new(const struct profile *profile, const struct unit *unit,
                                       bool has_guids);
void foreign_names_clear(struct foreign_names *names);

/* NAME as the unit has it: without the suffixes of clones, for a GUID, without Clang's mangling of
   C statics, and a constructor for its alias.  Names of one function give one pointer. */
const char *todays_name(const struct foreign_names *names, const char *name);

/* The unit's function that NAME stands for, or NULL. */
const struct function *todays_function(const struct foreign_names *names, const char *name);

/* Whether NAME stands for one of the unit's functions, or may be another version's name for one. */
bool foreign_name_matters(const struct foreign_names *names, const char *name);

/* How long a chain of renamed functions is followed.  Each link costs a compile another reading. */
enum { MAX_RENAME_DEPTH = 3 };

/* Add to the set ORPHANS what may be the old names of the unit's new functions: the callees, in the
   profile, of its functions and of ORPHANS, that it neither defines nor calls.  False if that adds
   none. */
bool find_vanished_callees(const struct foreign_names *names, GHashTable *orphans);

/* What to read to follow renames DEPTH deep, having read FOUND for TODAY, which describes one unit:
   a copy of TODAY that also defines the vanished callees.  NULL if there is no more to read. */
struct profile *with_vanished_callees(const struct profile *today, const struct profile *found,
                                      int depth);

/* NAME, interned in PROFILE, without the suffixes of clones, pieces and unique names. */
const char *name_without_suffixes(const struct profile *profile, const char *name);

/* Whether NAME is a piece that GCC split off a function, so that entering it is no call. */
bool name_is_fragment(const char *name);

/* The N of NAME's ".__uniq.N", interned, or NULL. */
const char *unique_number(const struct foreign_names *names, const char *name);

/* The N that Clang gives the statics of a source file that it knows as PATH, interned. */
const char *clang_unique_number(const struct profile *profile, const char *path);

#endif
