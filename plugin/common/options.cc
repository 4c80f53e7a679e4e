#include "plugin/common/options.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

template <typename T> struct choice {
  const char *word;
  T value;
};

/* One option as the user typed it.  Each reader reports a bad value and returns false. */
class argument {
public:
  /* TEXT is KEY or KEY=VALUE. */
  argument(const char *plugin, const char *text)
      : key(text, strcspn(text, "=")), spelling(std::string("-fplugin-arg-") + plugin + "-" + key),
        value(text[key.size()] ? text + key.size() + 1 : nullptr) {}

  bool is(const char *name) const { return key == name; }
  bool has_value() const { return value != nullptr; }

  bool read_flag(bool &flag) const {
    flag = true;
    return !value || refuse("no value");
  }

  bool read_path(const char *&path, const char *what) const {
    path = value;
    return (value && *value) || refuse(what);
  }

  bool read_percent(double &percent) const {
    if (!value || !(ISDIGIT(*value) || *value == '.') || strpbrk(value, "xX"))
      return refuse("a percentage from 0 to 100");
    char *end;
    percent = g_ascii_strtod(value, &end);
    return (end != value && percent <= 100 && (!*end || strcmp(end, "%") == 0)) ||
           refuse("a percentage from 0 to 100");
  }

  bool read_number(uint32_t &number, uint32_t least, uint32_t greatest) const {
    guint64 parsed;
    if (!value || !g_ascii_string_to_unsigned(value, 10, least, greatest, &parsed, nullptr))
      return refuse(
          ("a whole number from " + std::to_string(least) + " to " + std::to_string(greatest))
              .c_str());
    number = parsed;
    return true;
  }

  template <typename T> bool read_choice(T &chosen, std::initializer_list<choice<T>> all) const {
    std::string words;
    for (const choice<T> &one : all) {
      if (value && strcmp(value, one.word) == 0) {
        chosen = one.value;
        return true;
      }
      words += words.empty() ? "" : &one == all.end() - 1 ? " or " : ", ";
      words += one.word;
    }
    return refuse(words.c_str());
  }

  const std::string key, spelling;

private:
  bool refuse(const char *wanted) const {
    if (value && *value)
      error("%qs takes %s, not %qs", spelling.c_str(), wanted, value);
    else
      error("%qs takes %s", spelling.c_str(), wanted);
    return false;
  }

  const char *const value;
};

bool read_technique(const argument &arg, technique_set &techniques) {
  technique_set named = 0;
  const bool is_known = arg.read_choice(named, {{"count-repair", TECHNIQUE_COUNT_REPAIR},
                                                {"switch-peeling", TECHNIQUE_SWITCH_PEELING},
                                                {"by-pieces", TECHNIQUE_BY_PIECES},
                                                {"ext-tsp", TECHNIQUE_EXT_TSP},
                                                {"range-splitting", TECHNIQUE_RANGE_SPLITTING},
                                                {"function-order", TECHNIQUE_FUNCTION_ORDER},
                                                {"alignment", TECHNIQUE_ALIGNMENT},
                                                {"all", UINT8_MAX}});
  techniques |= named;
  return is_known;
}

bool parse_profile_option(const argument &arg, options &parsed) {
  if (arg.is("matcher"))
    return arg.read_choice(parsed.matching.matcher, {{"none", core::MATCHER_NONE},
                                                     {"offset", core::MATCHER_OFFSET},
                                                     {"lcs", core::MATCHER_LCS},
                                                     {"shape", core::MATCHER_SHAPE}});
  if (arg.is("probe-order"))
    return arg.read_choice(parsed.matching.probe_order,
                           {{"blocks-first", core::PROBE_ORDER_BLOCKS_FIRST},
                            {"interleaved", core::PROBE_ORDER_INTERLEAVED},
                            {"old", core::PROBE_ORDER_BLOCKS_FIRST},
                            {"new", core::PROBE_ORDER_INTERLEAVED}});
  if (arg.is("report-staleness")) {
    parsed.report = report_level::always;
    return !arg.has_value() ||
           arg.read_choice(parsed.report,
                           {{"stale", report_level::stale}, {"function", report_level::function}});
  }
  if (arg.is("persist-staleness"))
    return arg.read_flag(parsed.persist_staleness);
  if (arg.is("max-stale"))
    return arg.read_percent(parsed.max_stale);
  if (arg.is("rebase"))
    return arg.read_path(parsed.rebase, "a folder");
  if (arg.is("partial-training"))
    return arg.read_flag(parsed.partial_training);
  if (arg.is("contexts"))
    return arg.read_choice(parsed.contexts, {{"on", context_use::on},
                                             {"average", context_use::average},
                                             {"early", context_use::early},
                                             {"off", context_use::off}});
  if (arg.is("disable"))
    return read_technique(arg, parsed.disabled);
#define PARAM(field, option, usual, least, greatest)                                               \
  if (arg.is(option))                                                                              \
    return arg.read_number(parsed.params.field, least, greatest);
#include "profile/inline/params.def"
#undef PARAM
  error("unknown option %qs; the names are instrument, probes, profile, matcher, probe-order, "
        "report-staleness, persist-staleness, max-stale, rebase, partial-training, contexts, "
        "disable, and those of the limits in csspgo(7)",
        arg.spelling.c_str());
  return false;
}

/* GCC's option that gives counts too, or needs the pass that ours replaces. */
const char *rival_option() {
  if (flag_auto_profile)
    return "-fauto-profile";
  if (flag_profile_use || flag_branch_probabilities)
    return "-fprofile-use";
  if (profile_arc_flag)
    return flag_profile_values ? "-fprofile-generate" : "-fprofile-arcs";
  return coverage_option();
}

bool check_combination(const char *plugin, const options &parsed, const std::string &dependent) {
  const char *rival = rival_option();
  if (parsed.profile && rival)
    error("%<-fplugin-arg-%s-profile%> cannot be used with %qs", plugin, rival);
  else if (parsed.instrument && (parsed.profile || parsed.probes))
    error("%<-fplugin-arg-%s-instrument%> cannot be used with %<-fplugin-arg-%s-%s%>", plugin,
          plugin, parsed.profile ? "profile" : "probes");
  else if (!parsed.profile && !dependent.empty() && !parsed.instrument && !parsed.probes)
    error("%qs needs %<-fplugin-arg-%s-profile=FILE%>", dependent.c_str(), plugin);
  else
    return true;
  return false;
}

} // namespace

const char *own_argument(const cl_decoded_option &option, const plugin_name_args &plugin) {
  const std::string prefix = std::string(plugin.base_name) + "-";
  return option.opt_index == OPT_fplugin_arg_ && g_str_has_prefix(option.arg, prefix.c_str())
             ? option.arg + prefix.size()
             : nullptr;
}

bool is_on_command_line(opt_code code) {
  return std::any_of(save_decoded_options, save_decoded_options + save_decoded_options_count,
                     [code](const cl_decoded_option &option) { return option.opt_index == code; });
}

bool parse_profile_argument(const char *text, options &parsed) {
  return parse_profile_option(argument("csspgo", text), parsed);
}

bool parse_options(const plugin_name_args &plugin, options &parsed) {
  std::string dependent;
  /* Not from plugin.argv, where GCC cuts a value short by one character for each '=' in it. */
  for (unsigned i = 1; i < save_decoded_options_count; i++) {
    const char *text = own_argument(save_decoded_options[i], plugin);
    if (!text)
      continue;
    const argument arg(plugin.base_name, text);
    bool good;
    if (arg.is("instrument")) {
      good = arg.read_flag(parsed.instrument);
    } else if (arg.is("probes")) {
      good = arg.read_flag(parsed.probes);
    } else if (arg.is("profile")) {
      good = arg.read_path(parsed.profile, "a file name");
    } else {
      good = parse_profile_option(arg, parsed);
      parsed.profile_arguments.emplace_back(text);
      dependent = arg.spelling;
    }
    if (!good)
      return false;
  }
  return at_link_time() || check_combination(plugin.base_name, parsed, dependent);
}

} // namespace csspgo
