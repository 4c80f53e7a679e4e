/* Turning one layout of contexts into another.  Each result is a new profile that describes the
   same build as the old one, and shares its names. */
#ifndef CSSPGO_MODEL_LAYOUT_H
#define CSSPGO_MODEL_LAYOUT_H

#include "profile/model/profile.h"

/* One record a function.  Another tool's nested profile is flattened as LLVM does it: each inlinee
   leaves a call behind, and heads become entry estimates. */
struct profile *profile_flatten(const struct profile *profile);

/* Contexts become inlinees of their callers, which keep the counts of those calls.  With
   MERGED_BASE each is also added to its function's own record, and marked as duplicated. */
struct profile *profile_nest(const struct profile *profile, bool merged_base);

/* Inlinees become contexts, with a head and a call in their caller.  Those that are duplicated into
   their base are left to it. */
struct profile *profile_to_cs(const struct profile *profile);

/* Whichever of the three gives LAYOUT. */
struct profile *profile_reshape(const struct profile *profile, enum profile_layout layout,
                                bool merged_base);

/* LLVM's formats give no checksum for a frame that has no record, so in a sum of profiles it stands
   beside the same frame with one.  Join the two, in place. */
void profile_unite_frames(struct profile *profile);

/* Whether CONTEXT is an inlinee of PROFILE whose tree its function's base record counts too. */
bool inlinee_is_duplicate(const struct profile *profile, const struct context *context);

/* How often CONTEXT, of a profile with LAYOUT, was entered, by LLVM's rule. */
uint64_t context_entry_estimate(const struct context *context, enum profile_layout layout);

#endif
