/* What the commands of profgen-lite share: their entry points, options and messages. */
#ifndef CSSPGO_TOOL_COMMON_COMMAND_H
#define CSSPGO_TOOL_COMMON_COMMAND_H

#include "profile/format/format.h"

#include <argp.h>

/* argp_error exits with STATUS_BAD_USAGE. */
enum status { STATUS_DONE, STATUS_BAD_INPUT, STATUS_BAD_USAGE };

/* ARGV[0] is "profgen-lite NAME", so each command hands its arguments straight to argp_parse. */
#define COMMAND(name, summary) int name##_main(int argc, char **argv);
#include "profile/tool/common/commands.def"
#undef COMMAND

/* Print ERROR, free it, and return STATUS_BAD_INPUT. */
int report_error(GError *error);
void report_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The index of VALUE in the null-terminated CHOICES; anything else is bad usage of OPTION. */
int parse_choice(const struct argp_state *state, const char *option, const char *value,
                 const char *const *choices);

/* Likewise for a whole number from MIN to MAX, and for the value of --probe-order. */
uint64_t parse_number(const struct argp_state *state, const char *option, const char *value,
                      uint64_t min, uint64_t max);
enum probe_order parse_probe_order(const struct argp_state *state, const char *value);

/* Append to FILES, which frees its strings, PATH or, if that is a folder, the files below it in
   sorted order.  Hidden files are left out; a folder without any other is an error. */
bool expand_input(const char *path, GPtrArray *files, GError **error);

#endif
