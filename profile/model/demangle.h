/* Linkage names as people read them, and as they stay the same between releases of a library. */
#ifndef CSSPGO_MODEL_DEMANGLE_H
#define CSSPGO_MODEL_DEMANGLE_H

#include "profile/model/base.h"

/* NAME demangled with its parameters, or a copy if it is no C++ name, is longer than the 1024 bytes
   that libiberty takes, or would pass 64 KB.  The caller frees it. */
char *demangled_name(const char *name);

/* The same without suffixes from the first dot, ABI tags, and inline namespaces that carry a
   version, such as fmt::v11, std::__cxx11, std::__1, json_abi_v3_11_3 and absl::lts_20230125.
   The native format's index holds these, so stored files depend on the rule. */
char *version_free_name(const char *name);

/* The digit that tells the variants of a constructor or destructor apart.  Code calls the complete
   one, which is as a rule an alias of the base one, and that is the one that profiles name. */
enum structor { STRUCTOR_COMPLETE = '1', STRUCTOR_BASE = '2' };

/* If NAME is a constructor's or destructor's other variant, the name of its WANTED one, interned
   in NAMES.  Otherwise NULL. */
const char *structor_name(const char *name, enum structor wanted, GStringChunk *names);

#endif
