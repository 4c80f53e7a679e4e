/* The entry point: checks the compiler and the options, and sets up each mode. */
#include "plugin/common/options.h"
#include "plugin/common/passes.h"
#include "plugin/dependency.h"
#include "plugin/instrument/instrument.h"
#include "plugin/ipa/use.h"
#include "plugin/link/link.h"
#include "plugin/sample/table.h"

#include "plugin-version.h"

int plugin_is_GPL_compatible;

/* How GCC was configured, but for paths: conda rewrites those in the headers and not in GCC. */
static std::string settings_of(const plugin_gcc_version &version) {
  g_auto(GStrv) words = g_strsplit(version.configuration_arguments, " ", -1);
  std::string settings;
  for (char **word = words; *word; word++)
    if (!strchr(*word, '/'))
      settings += *word;
  return settings;
}

static bool is_our_gcc(const plugin_gcc_version &running) {
  return strcmp(running.basever, gcc_version.basever) == 0 &&
         strcmp(running.datestamp, gcc_version.datestamp) == 0 &&
         strcmp(running.revision, gcc_version.revision) == 0 &&
         settings_of(running) == settings_of(gcc_version);
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  using namespace csspgo;
  /* A failure returned from here would add a second, vaguer error to ours. */
  if (!is_our_gcc(*version)) {
    /* Nothing else of GCC may be used before this: it could be missing, or have another layout. */
    const char *driver = getenv("COLLECT_GCC");
    error("%qs was built for another GCC (%s), not for this build of %s; rebuild it with %<make "
          "GCC=%s%>",
          plugin->full_name, gcc_version.basever, version->basever, driver ? driver : "COMPILER");
    return 0;
  }
  static plugin_info info = {CSSPGO_VERSION, "Profile-guided optimisation that survives source "
                                             "changes; see csspgo(7)"};
  register_callback(plugin->base_name, PLUGIN_INFO, nullptr, &info);

  static options chosen;
  if (!parse_options(*plugin, chosen))
    return 0;
  leave_options_unrecorded(*plugin);
  if (chosen.profile)
    depend_on_profile(chosen);
  set_up_probes(chosen.probes);
  if (chosen.instrument)
    set_up_instrumentation();
  if (chosen.profile && at_link_time())
    set_up_link(chosen);
  else if (chosen.profile)
    set_up_profile_use(chosen);
  return 0;
}
