/* An order of functions that puts each after its main caller, and dense code first: the call-chain
   clustering of Ottoni and Maher. */
#ifndef CSSPGO_LAYOUT_CALL_CHAINS_H
#define CSSPGO_LAYOUT_CALL_CHAINS_H

#include "profile/model/base.h"

struct layout_function {
  double work;   /* Instructions run. */
  uint64_t size; /* Of the code that ran, in instructions. */
};

struct layout_call {
  uint32_t caller, callee; /* A pair may come several times. */
  double count;
};

/* FUNCTIONS and CALLS hold those structs.  Returns the indices of the functions, as uint32_t. */
GArray *call_chains_order(const GArray *functions, const GArray *calls);

#endif
