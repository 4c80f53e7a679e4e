/* Using the counts after inlining, where GCC loses them or decides without them. */
#ifndef CSSPGO_PLUGIN_CODEGEN_CODEGEN_H
#define CSSPGO_PLUGIN_CODEGEN_CODEGEN_H

#include "plugin/common/options.h"

namespace csspgo {

void set_up_code_generation(const options &chosen);

} // namespace csspgo

#endif
