/* The -fplugin-arg-csspgo-... options. */
#ifndef CSSPGO_PLUGIN_COMMON_OPTIONS_H
#define CSSPGO_PLUGIN_COMMON_OPTIONS_H

#include "plugin/common/core.h"

namespace csspgo {

enum class report_level { none, always, stale, function };

enum class context_use {
  off,     /* Leave all inlining to GCC, and give every copy of a function its average counts. */
  early,   /* Leave all inlining to GCC, and give the copies that it made early their own counts. */
  average, /* Inline by context, but with the average counts. */
  on,
};

/* What `disable` can switch off. */
enum technique : uint8_t {
  TECHNIQUE_COUNT_REPAIR = 1 << 0,
  TECHNIQUE_SWITCH_PEELING = 1 << 1,
  TECHNIQUE_BY_PIECES = 1 << 2,
  TECHNIQUE_EXT_TSP = 1 << 3,
  TECHNIQUE_RANGE_SPLITTING = 1 << 4,
  TECHNIQUE_FUNCTION_ORDER = 1 << 5,
  TECHNIQUE_ALIGNMENT = 1 << 6,
};
using technique_set = uint8_t;

struct options {
  bool instrument = false;
  bool probes = false;
  const char *profile = nullptr;
  core::match_options matching = {core::MATCHER_SHAPE, core::PROBE_ORDER_UNKNOWN, false, false};
  report_level report = report_level::none;
  bool persist_staleness = false;
  double max_stale = 100;
  const char *rebase = nullptr;
  bool partial_training = false;
  context_use contexts = context_use::on;
  technique_set disabled = 0;
  core::inline_params params = core::default_inline_params();
  std::vector<std::string> profile_arguments; /* As typed: all that depend on `profile`. */
};

/* What follows -fplugin-arg-csspgo- in OPTION, or null if it is another option. */
const char *own_argument(const cl_decoded_option &option, const plugin_name_args &plugin);

/* Add TEXT, one of a compile's profile_arguments, to PARSED. */
bool parse_profile_argument(const char *text, options &parsed);

/* Report the first bad option as an error, and return false. */
bool parse_options(const plugin_name_args &plugin, options &parsed);

/* Whether GCC's option CODE was given, in any form. */
bool is_on_command_line(opt_code code);

} // namespace csspgo

#endif
