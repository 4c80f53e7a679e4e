/* The options that say where and how a command writes its profile, and the writing. */
#ifndef CSSPGO_TOOL_COMMON_OUTPUT_H
#define CSSPGO_TOOL_COMMON_OUTPUT_H

#include "profile/format/afdo/afdo.h"
#include "profile/format/format.h"
#include "profile/format/llvm/extbinary.h"

#include <argp.h>

struct output_options {
  const char *path;
  enum profile_format format; /* Native with IS_AFDO, which keeps all that the profile has. */
  bool is_afdo, is_line_based;
  enum afdo_version afdo_version; /* 0 for the default. */

  /* Only merge sets these. */
  struct extbinary_options extbinary;
  bool is_flat; /* Line-based output has no inlinees. */
};

/* Parses -o, which it requires, --format and what goes with that.  Give it as an argp's children,
   and at ARGP_KEY_INIT point state->child_inputs[0] to a zeroed struct output_options. */
extern const struct argp_child output_options_children[];

/* Write PROFILE as OUTPUT says, and warn of counts that the format has no room for. */
bool save_output(const struct profile *profile, const struct output_options *output,
                 GError **error);

/* The same, but report any error, and return the exit status. */
int write_output(const struct profile *profile, const struct output_options *output);

#endif
