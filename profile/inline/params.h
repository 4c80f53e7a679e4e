/* The planner's limits, which params.def lists. */
#ifndef CSSPGO_INLINE_PARAMS_H
#define CSSPGO_INLINE_PARAMS_H

#include <stdint.h>

struct inline_params {
#define PARAM(field, option, usual, least, greatest) uint32_t field;
#include "profile/inline/params.def"
#undef PARAM
};

static inline struct inline_params default_inline_params(void) {
  struct inline_params params;
#define PARAM(field, option, usual, least, greatest) params.field = usual;
#include "profile/inline/params.def"
#undef PARAM
  return params;
}

static inline double percent(uint32_t value) {
  return value / 100.0;
}

#endif
