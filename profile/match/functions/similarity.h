/* How alike two pieces of code are, whatever their order: a bag of their blocks' hashes. */
#ifndef CSSPGO_MATCH_FUNCTIONS_SIMILARITY_H
#define CSSPGO_MATCH_FUNCTIONS_SIMILARITY_H

#include "profile/model/shape.h"

/* The features of COUNT shapes, as a sorted array of uint32_t. */
GArray *features_of(const struct shape *const *shapes, uint32_t count);

/* Likewise, the runs of three characters in TEXT. */
GArray *features_of_text(const char *text);

/* The share of their features that A and B have in common, from 0 to 1. */
double features_similarity(const GArray *a, const GArray *b);

double shape_similarity(const struct shape *a, const struct shape *b);

#endif
