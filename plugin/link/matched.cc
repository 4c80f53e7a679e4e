#include "plugin/link/matched.h"

namespace csspgo {

/* Of the versions of an inline function, the one that the link keeps stands for all. */
static void name_kept_versions(const linked_units &units, core::program *program) {
  for (const core::body_role role : {core::BODY_BASE, core::BODY_CLONE})
    for (const streamed_body &body : units.bodies)
      if (body.label().role == role && body.prevails)
        core::program_function(program, body.unit->unit, body.unit_function());
}

matched_program::matched_program(const linked_units &units, owned_profile profile)
    : summary(core::profile_summary(profile.get())),
      program(core::program_new(profile.get(), units.summaries)) {
  name_kept_versions(units, program.get());
  const core::unit *today = core::program_unit(program.get());
  profile.reset(core::program_profile(program.get()));
  core::match_options matching = units.chosen.matching;
  matching.is_whole_program = true;
  match = core::rebase_unit(profile.get(), today, &matching);
}

} // namespace csspgo
