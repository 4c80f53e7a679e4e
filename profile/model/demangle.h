/* Linkage names as people read them, and as they stay the same between releases of a library. */
#ifndef CSSPGO_MODEL_DEMANGLE_H
#define CSSPGO_MODEL_DEMANGLE_H

#include "profile/model/base.h"

G_BEGIN_DECLS

/* NAME demangled with its parameters, or a copy if it is no C++ name or would pass 64 KB.  The
   caller frees it. */
char *demangled_name(const char *name);

/* The same without suffixes from the first dot, ABI tags, and inline namespaces that carry a
   version, such as fmt::v11, std::__cxx11, std::__1, json_abi_v3_11_3 and absl::lts_20230125.
   The native format's index holds these, so stored files depend on the rule. */
char *version_free_name(const char *name);

G_END_DECLS

#endif
