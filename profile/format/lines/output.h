/* A line-based profile in the making, and what it has no room for. */
#ifndef CSSPGO_FORMAT_LINES_OUTPUT_H
#define CSSPGO_FORMAT_LINES_OUTPUT_H

#include "profile/model/profile.h"

struct line_output {
  struct profile *profile;
  GHashTable *files; /* From a name that several source files define to the file that has it. */
  double lineless;   /* The share of the input's counts in functions that have no lines. */
  uint64_t kept, displaced;   /* Totals of records; the latter lost their name to a hotter one. */
  const char *displaced_name; /* Of the hottest of those, or NULL. */
  uint64_t displaced_most;
};

struct line_output line_output_new(GStringChunk *names);
void line_output_clear(struct line_output *output);

typedef struct line_output line_output_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(line_output_t, line_output_clear)

/* The output's one function of that NAME. */
struct function *line_output_function(const struct line_output *output, const char *name);

/* Take over the detached tree ROOT, set its totals, and make it its function's record unless that
   has a hotter one.  Returns whether it is. */
bool line_output_add(struct line_output *output, struct context *root);

#endif
