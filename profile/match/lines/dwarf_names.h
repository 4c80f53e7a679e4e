/* Inlinees that a line-based profile does not call by their symbols.  In GCC's DWARF, a C++
   function that is local to its unit has only its bare name, such as "operator()", and a
   constructor or destructor is declared as the variant C4 or D4, which no code has. */
#ifndef CSSPGO_MATCH_LINES_DWARF_NAMES_H
#define CSSPGO_MATCH_LINES_DWARF_NAMES_H

#include "profile/model/foreign_names.h"

/* A new one has NAMES and is otherwise zero. */
struct dwarf_names {
  const struct foreign_names *names;
  GHashTable *key_of;    /* From a name, the profile's or today's, to what they are compared by. */
  GHashTable *functions; /* From a key to a GPtrArray of today's; filled on first use. */
};

void dwarf_names_clear(struct dwarf_names *dwarf);

/* Today's function for INLINEE if it has such a name, or else NULL.  Of several it is the one that
   CALLER, which may be NULL, calls nearest to the inlinee's line. */
const struct function *function_of_inlinee(struct dwarf_names *dwarf, const struct context *inlinee,
                                           const struct function *caller);

#endif
