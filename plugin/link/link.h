/* In lto1, the units' plans are replaced by one for the whole program. */
#ifndef CSSPGO_PLUGIN_LINK_LINK_H
#define CSSPGO_PLUGIN_LINK_LINK_H

#include "plugin/common/options.h"

namespace csspgo {

/* CHOSEN must last as long as the compiler. */
void set_up_link(const options &chosen);

} // namespace csspgo

#endif
