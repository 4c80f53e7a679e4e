/* The entry point: checks the compiler and the options, and sets up each mode. */
#include "plugin/codegen/codegen.h"
#include "plugin/common/options.h"
#include "plugin/common/passes.h"
#include "plugin/dependency.h"
#include "plugin/instrument/instrument.h"
#include "plugin/ipa/use.h"
#include "plugin/link/link.h"
#include "plugin/sample/table.h"
#include "plugin/version.h"

int plugin_is_GPL_compatible;

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  using namespace csspgo;
  if (!is_our_gcc(*version))
    return start_plugin_for(version, plugin);
  static plugin_info info = {CSSPGO_VERSION, "Profile-guided optimisation that survives source "
                                             "changes; see csspgo(7)"};
  register_callback(plugin->base_name, PLUGIN_INFO, nullptr, &info);

  static options chosen;
  if (!parse_options(*plugin, chosen))
    return 0;
  leave_options_unrecorded(*plugin);
  announce_inputs(chosen);
  set_up_probes(chosen.probes);
  if (chosen.instrument)
    set_up_instrumentation();
  if (at_link_time())
    set_up_link(chosen);
  else if (chosen.profile)
    set_up_profile_use(chosen);
  if (at_link_time() || chosen.profile)
    set_up_code_generation(chosen);
  return 0;
}
