/* What a linkage name says about which function it is, worked out once for each name. */
#ifndef CSSPGO_MATCH_FUNCTIONS_NAMES_H
#define CSSPGO_MATCH_FUNCTIONS_NAMES_H

#include "profile/model/base.h"

struct name_parts {
  char *version_free;
  char *base;   /* Without scope, template arguments and parameters. */
  GArray *runs; /* Made by the first call of name_similarity. */
};

GHashTable *name_cache_new(void);
/* NAME is interned; the result belongs to CACHE. */
const struct name_parts *name_parts(GHashTable *cache, const char *name);

/* Where TEXT has the qualified NAME, at or after FROM and not as the end of a longer name; or NULL.
 */
const char *find_mention(const char *text, size_t from, const char *name);

/* How alike two linkage names are, from 0 to 1. */
double name_similarity(GHashTable *cache, const char *a, const char *b);

#endif
