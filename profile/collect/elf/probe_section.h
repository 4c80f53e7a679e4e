/* The two sections that `probes` writes.  Each is a run of records, which the linker concatenates:
   a byte for the version, a 32-bit size, and that much content.  Numbers are ULEB128 unless a
   width is given.

   The names start with ".debug" so that every linker tolerates references to discarded code, and
   strip and objcopy treat them as debug information; but not with ".debug_", which dwz refuses. */
#ifndef CSSPGO_COLLECT_ELF_PROBE_SECTION_H
#define CSSPGO_COLLECT_ELF_PROBE_SECTION_H

#include "profile/model/profile.h"

enum { PROBE_SECTION_VERSION = 1 };

/* One record a translation unit, written before optimisation:
     size, and the unit's description in the native format
     for each function: u64 function_id, number of calls, and the line and column of each */
#define UNITS_SECTION ".debug.csspgo_units"

/* One record for each binary function of machine code, written with it, which under -flto is at
   link time: u32 symbol_hash of its name; u8 1 if GCC split it off a function, else 0 number of
   scopes, and for each: u64 function_id or 0, u32 function_name_hash, and for all but the first,
   which is the binary function's own, the SITE of the call that was inlined events, in the order of
   their addresses A SITE is a scope, a line, a column, and the last probe that the code before it
   has in that scope, which tells apart the calls of one macro. */
#define PROBES_SECTION ".debug.csspgo_probes"

/* A byte, and what follows it.  A step is the distance from the previous address. */
enum probe_event {
  EVENT_START,     /* u64 address: of the binary function, or of its cold part. */
  EVENT_END,       /* step */
  EVENT_BLOCK,     /* step, number of instructions */
  EVENT_PROBE,     /* scope, probe id: in the current block. */
  EVENT_CALL,      /* step to its start, step to its end, SITE, u32 symbol_hash or 0 if indirect */
  EVENT_TAIL_CALL, /* Likewise. */
  EVENT_RETURN,    /* step to its start, step to its end */
};

struct source_position {
  uint32_t line, column;
};

/* Never 0. */
uint32_t symbol_hash(const char *symbol);
/* The same for a function and for the pieces that GCC names after it, such as NAME.part.0. */
uint32_t function_name_hash(const char *symbol);

/* Append FUNCTION's entry, with a position for each call of its shape, to TABLE. */
void call_positions_encode(GString *table, const struct function *function,
                           const struct source_position *positions);
GBytes *unit_record_encode(const struct profile *description, const GString *call_positions);

#endif
