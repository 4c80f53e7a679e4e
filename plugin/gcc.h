/* GCC's headers in an order that works.  This is the only file that tests GCC's version. */
#ifndef CSSPGO_PLUGIN_GCC_H
#define CSSPGO_PLUGIN_GCC_H

/* GCC poisons names that these use, so they come first. */
#include <functional>
#include <glib.h>
#include <unordered_map>
#include <unordered_set>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include <gcc-plugin.h>

#include <bversion.h>

// clang-format off
#include <backend.h>
#include <target.h>
#include <rtl.h>
#include <tree.h>
#include <gimple.h>
#include <cfghooks.h>
#include <alloc-pool.h>
#include <tree-pass.h>
#include <ssa.h>
#include <memmodel.h>
#include <emit-rtl.h>
#include <cgraph.h>
#include <context.h>
#include <pass_manager.h>
#include <diagnostic.h>
#include <opts.h>
#include <stringpool.h>
#include <attribs.h>
#include <builtins.h>
#include <calls.h>
#include <cfganal.h>
#include <cfgloop.h>
#include <fold-const.h>
#include <gimple-iterator.h>
#include <gimplify.h>
#include <internal-fn.h>
#include <ipa-utils.h>
#include <langhooks.h>
#include <output.h>
#include <predict.h>
#include <gcov-io.h>
#include <profile.h>
#include <sreal.h>
#include <symbol-summary.h>
#include <stor-layout.h>
#include <timevar.h>
#include <toplev.h>
#include <tree-cfg.h>
#include <tree-cfgcleanup.h>
#include <tree-eh.h>
#include <tree-inline.h>
#include <tree-into-ssa.h>
#include <value-prof.h>
#include <varasm.h>
// clang-format on

#endif
