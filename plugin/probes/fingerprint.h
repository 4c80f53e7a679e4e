/* Hashes of what a function's statements do. */
#ifndef CSSPGO_PLUGIN_PROBES_FINGERPRINT_H
#define CSSPGO_PLUGIN_PROBES_FINGERPRINT_H

#include "plugin/probes/function.h"

namespace csspgo {

/* Give SHAPE, which has its control flow and callees, its hashes, case labels and lines, and return
   the function's checksum. */
uint64_t fingerprint_function(const described_function &described, core::shape *shape);

} // namespace csspgo

#endif
