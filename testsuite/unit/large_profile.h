/* A seeded profile of a program of any size. */
#ifndef CSSPGO_TESTSUITE_LARGE_PROFILE_H
#define CSSPGO_TESTSUITE_LARGE_PROFILE_H

#include "profile/model/profile.h"

enum {
  OWN_FUNCTIONS = 80,    /* unitU.c defines uU_fN, and a static function `helper`. */
  SHARED_FUNCTIONS = 20, /* Of each header H, lib::v1::hH_fN.  There is one for each unit. */
  HEADERS_IN_UNIT = 10,  /* Its own and others at random. */
  FUNCTIONS_PER_UNIT = OWN_FUNCTIONS + 1 + SHARED_FUNCTIONS,
};

/* With about CONTEXTS contexts.  Only they depend on SEED. */
struct profile *large_profile(uint32_t units, uint32_t contexts, uint32_t seed,
                              GStringChunk *names);

#endif
