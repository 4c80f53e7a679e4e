/* GCC's own options, as a profile changes them. */
#ifndef CSSPGO_PLUGIN_IPA_FLAGS_H
#define CSSPGO_PLUGIN_IPA_FLAGS_H

#include "plugin/common/options.h"

namespace csspgo {

/* Turn on what -fprofile-use turns on, except where the user has said otherwise. */
void enable_feedback_optimizations(const options &chosen);

/* Keep each function in one section that may subtract the addresses of its labels, which the
   assembler cannot do across sections. */
void keep_subtracted_labels_together();

} // namespace csspgo

#endif
