#include "plugin/dependency.h"

#include "plugin/common/passes.h"
#include "plugin/version.h"

#include <cpplib.h>

/* GCC's own declarations are not installed, or not fit for lto1, which lacks the weak ones. */
extern cpp_reader *parse_in __attribute__((weak));
extern char flag_no_line_commands __attribute__((weak));
extern char flag_no_output __attribute__((weak));
void pp_file_change(const line_map_ordinary *) __attribute__((weak));
void deps_add_dep(mkdeps *, const char *);
bool gfc_cpp_makedep() __attribute__((weak));
void gfc_cpp_add_dep(const char *, bool is_system) __attribute__((weak));

namespace csspgo {
namespace {

/* ccache and sccache hash the text of -E, and in their direct modes the files that line markers
   name. */
std::vector<std::string> cache_keys(const options &chosen) {
  std::vector<std::string> keys;
  for (const char *input : {chosen.profile, own_file()}) {
    if (!input)
      continue;
    uint64_t hash = 0;
    core::profile_file_hash(input, &hash, nullptr); /* The compile reports a failure. */
    g_autofree char *content = g_strdup_printf("<csspgo %016" PRIx64 ">", hash);
    keys.insert(keys.end(), {input, content});
  }
  if (chosen.rebase) {
    /* A hit would write no fragment, so add a file that cannot be hashed and a text that is new. */
    g_autofree char *unique = g_uuid_string_random();
    keys.insert(keys.end(), {"/dev/null", std::string("<csspgo ") + unique + ">"});
  }
  return keys;
}

/* sccache reads -E -P of a source file from a pipe.  Scripts that pass a header or their own text
   through the preprocessor, or make a file with it, get the same bytes as without the plugin. */
bool may_be_cache_reading() {
  const char *suffix = strrchr(lbasename(in_fnames[0]), '.');
  return strcmp(in_fnames[0], "-") != 0 && in_fnames[0][0] &&
         !(suffix && TOLOWER(suffix[1]) == 'h') && !is_on_command_line(OPT_o);
}

/* Without line markers, only blanks mean nothing to whoever else reads the text. */
void print_as_blanks(const std::vector<std::string> &keys) {
  uint64_t hash = 0;
  for (const std::string &key : keys)
    hash = XXH3_64bits_withSeed(key.data(), key.size(), hash);
  std::string line = " ";
  for (unsigned bit = 0; bit < 64; bit++)
    line += hash >> bit & 1 ? '\t' : ' ';
  puts(line.c_str());
}

/* Print a line marker for each of NAMES, and one that leads back. */
void print_line_markers(const std::vector<std::string> &names) {
  line_map_ordinary *here = LINEMAPS_LAST_ORDINARY_MAP(line_table);
  const char *real_name = here->to_file;
  for (const std::string &name : names) {
    here->to_file = name.c_str();
    pp_file_change(here);
  }
  here->to_file = real_name;
  pp_file_change(here);
}

void announce_to_preprocessor(const options &chosen) {
  const cpp_options *preprocessor = cpp_get_options(parse_in);
  if (preprocessor->lang == CLK_ASM || preprocessor->preprocessed)
    return;
  if (mkdeps *dependencies = cpp_get_deps(parse_in); dependencies && chosen.profile)
    deps_add_dep(dependencies, chosen.profile);
  if (!flag_preprocess_only || flag_no_output)
    return;
  if (!flag_no_line_commands)
    print_line_markers(cache_keys(chosen));
  else if (may_be_cache_reading())
    print_as_blanks(cache_keys(chosen));
}

/* Fortran writes its dependencies as it finishes, and with -E no event comes before that. */
void announce_to_fortran(const options &chosen) {
  static const char *const profile = chosen.profile;
  static const auto finish = lang_hooks.finish;
  lang_hooks.finish = [] {
    if (gfc_cpp_makedep())
      gfc_cpp_add_dep(profile, false);
    finish();
  };
}

bool wants_dependencies() {
  return std::any_of(save_decoded_options, save_decoded_options + save_decoded_options_count,
                     [](const cl_decoded_option &option) {
                       return option.canonical_option_num_elements &&
                              g_str_has_prefix(option.canonical_option[0], "-M");
                     });
}

void admit_missing_dependency(const options &chosen) {
  inform(UNKNOWN_LOCATION,
         "naming the profile in a dependency file is not supported for %s; make the object depend "
         "on %qs yourself",
         lang_hooks.name, chosen.profile);
}

bool is_ours(const cl_decoded_option &option, const plugin_name_args &plugin) {
  if (option.opt_index == OPT_fplugin_)
    return strcmp(option.arg, plugin.full_name) == 0;
  return own_argument(option, plugin) != nullptr;
}

} // namespace

void announce_inputs(const options &chosen) {
  if (&parse_in) {
    /* The source file must come first in both outputs.  The second file is <built-in>. */
    on_event(PLUGIN_INCLUDE_FILE, [&chosen, files = 0U](void *) mutable {
      if (++files == 2)
        announce_to_preprocessor(chosen);
    });
  } else if (chosen.profile && &gfc_cpp_makedep && &gfc_cpp_add_dep) {
    announce_to_fortran(chosen);
  } else if (chosen.profile && !at_link_time() && wants_dependencies()) {
    on_event(PLUGIN_START_UNIT, [&chosen](void *) { admit_missing_dependency(chosen); });
  }
}

void leave_options_unrecorded(const plugin_name_args &plugin) {
  for (unsigned i = 1; i < save_decoded_options_count; i++)
    if (is_ours(save_decoded_options[i], plugin))
      save_decoded_options[i].opt_index = OPT_SPECIAL_ignore;
}

} // namespace csspgo
