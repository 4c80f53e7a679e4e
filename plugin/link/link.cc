/* Read, match, plan, transform; and in each partition, annotate. */
#include "plugin/link/link.h"

#include "plugin/ipa/warnings.h"
#include "plugin/link/counts.h"
#include "plugin/link/transform.h"

namespace core {
extern "C" {
#include "profile/model/layout.h"
}
} // namespace core

namespace csspgo {
namespace {

bool plan_program(const linked_units &units, GError **error) {
  const options &chosen = units.chosen;
  owned_profile profile(core::profile_read(chosen.profile, units.names, error));
  if (!profile)
    return false;
  const core::summary summary = core::profile_summary(profile.get());
  const owned<core::program, core::program_free> program(
      core::program_new(profile.get(), units.summaries));
  linked_functions functions(units, *program);

  core::match_options matching = chosen.matching;
  matching.is_whole_program = true;
  const core::unit *today = core::program_unit(program.get());
  /* Each of these is as large as the link's own data, so no more than two are held at once. */
  profile.reset(core::program_profile(program.get()));
  core::rebase_result match = core::rebase_unit(profile.get(), today, &matching);
  profile.reset();
  const owned_profile flat(core::profile_flatten(match.rebased));
  const bool is_read = functions.read_bodies(index_by_name(match.rebased), error);
  if (is_read)
    carry_out(functions,
              plan(functions.for_graph(), {match, flat.get(), summary, units.aliases}, chosen),
              chosen.disabled);
  core::rebase_result_clear(&match);
  return is_read;
}

} // namespace

void set_up_link(const options &chosen) {
  static std::unique_ptr<linked_units> units;
  const auto read = [&chosen] { units = std::make_unique<linked_units>(chosen); };
  const auto work = [] {
    g_autoptr(GError) failure = nullptr;
    if (units && units->summaries->len && !plan_program(*units, &failure))
      error_at(UNKNOWN_LOCATION, "%s", failure->message);
    units.reset();
    malloc_trim(0); /* GCC's later passes map their own pages, and could not reuse ours. */
  };
  add_link_pass("csspgo_link", link_pass_place, {{}, read, work});
  on_event(PLUGIN_ALL_IPA_PASSES_END, [](void *) {
    if (!seen_error())
      annotate_partition();
  });
  silence_again_at_link_time();
}

} // namespace csspgo
