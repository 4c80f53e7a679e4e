/* Hashes of how arguments and results are passed.  Types cannot be compared at link time, where a
   call has no statement and a function no parameters. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_SIGNATURE_H
#define CSSPGO_PLUGIN_ANNOTATE_SIGNATURE_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* The two are equal if CALL fits the function DECL. */
uint64_t signature_of(const gcall *call);
uint64_t signature_of(tree decl);

} // namespace csspgo

#endif
