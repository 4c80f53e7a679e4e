/* Data for a section that is not loaded. */
#ifndef CSSPGO_PLUGIN_COMMON_SECTION_H
#define CSSPGO_PLUGIN_COMMON_SECTION_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* Append BYTES to the section NAME.  They survive -flto, --gc-sections and strip.  Call it from a
   pass on the whole unit. */
void emit_section(const char *name, GBytes *bytes);

} // namespace csspgo

#endif
