/* What users choose about matching. */
#ifndef CSSPGO_MODEL_MATCH_OPTIONS_H
#define CSSPGO_MODEL_MATCH_OPTIONS_H

#include "profile/model/profile.h"

enum matcher { MATCHER_NONE, MATCHER_OFFSET, MATCHER_LCS, MATCHER_SHAPE };

struct match_options {
  enum matcher matcher;
  /* Of a foreign profile; unknown to go by what it states, or else by its probes. */
  enum probe_order probe_order;
  bool all_versions;     /* Add up every stored version of a function, not only the nearest. */
  bool is_whole_program; /* The unit is all of the program, so a call that it lacks is gone. */
};

#endif
