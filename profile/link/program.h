/* The units of a link as one unit, so that matching and planning see across them.  In a unit a name
   means one function, so static functions that have namesakes are renamed, alike on both sides. */
#ifndef CSSPGO_LINK_PROGRAM_H
#define CSSPGO_LINK_PROGRAM_H

#include "profile/link/unit_summary.h"

struct program;

/* UNITS holds struct unit_summary, with distinct units.  It and PROFILE, which has shapes, share
   one pool of names.  UNITS must outlive the result, and PROFILE last until program_profile. */
struct program *program_new(const struct profile *profile, const GPtrArray *units);
void program_free(struct program *program);

/* The program's function for FUNCTION of UNIT.  Of the versions of one function, the first that is
   asked for stands for all; another gives NULL unless it has the same probes. */
const struct function *program_function(struct program *program, const struct unit *unit,
                                        const struct function *function);

/* A description with all of today's functions in its one unit.  PROGRAM owns it. */
const struct unit *program_unit(struct program *program);

/* The profile as that of an earlier version of this unit.  What other programs and libraries called
   becomes base profiles.  The caller frees it. */
struct profile *program_profile(const struct program *program);

#endif
