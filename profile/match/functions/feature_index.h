/* Finding the few bags of features, among many, that may be like a given one. */
#ifndef CSSPGO_MATCH_FUNCTIONS_FEATURE_INDEX_H
#define CSSPGO_MATCH_FUNCTIONS_FEATURE_INDEX_H

#include "profile/model/base.h"

enum { MAX_SEARCH_RESULTS = 16 };

/* BAGS holds arrays of uint32_t.  The caller frees the index, which is an array. */
GArray *feature_index_new(const GPtrArray *bags);

/* The positions in BAGS, as uint32_t, of those that have most of the rarest of FEATURES.  The time
   does not grow with the number of bags that share a common feature. */
GArray *feature_index_search(const GArray *index, const GArray *features);

#endif
