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

struct whole_program {
  std::unique_ptr<linked_units> units;
  std::unique_ptr<matched_program> matched; /* NULL if there is nothing to plan for. */
};

/* This comes before GCC loads its own summaries, which then take the room that matching needed. */
bool read_program(whole_program &whole, const options &chosen, GError **error) {
  const linked_units &units = *(whole.units = std::make_unique<linked_units>(chosen));
  if (!units.summaries->len)
    return true;
  owned_profile profile(core::profile_read(units.chosen.profile, units.names, error));
  if (profile)
    whole.matched = std::make_unique<matched_program>(units, std::move(profile));
  return whole.matched != nullptr;
}

bool plan_program(linked_units &units, matched_program &matched, GError **error) {
  core::profile *rebased = matched.match.rebased;
  linked_functions functions;
  if (!functions.read(units, *matched.program, rebased, error))
    return false;
  matched.program.reset();
  units.release_summaries();
  const owned_profile flat(core::profile_flatten(rebased));
  carry_out(functions,
            plan(functions.for_graph(), {matched.match, flat.get(), matched.summary, units.aliases},
                 units.chosen, functions.unexecuted_size),
            units.chosen.disabled);
  return true;
}

void run_step(const std::function<bool(GError **)> &step) {
  g_autoptr(GError) failure = nullptr;
  if (!step(&failure))
    error_at(UNKNOWN_LOCATION, "%s", failure->message);
  malloc_trim(0); /* GCC maps its own pages, and could not reuse ours. */
}

} // namespace

void set_up_link(const options &chosen) {
  static whole_program pending;
  const auto read = [&chosen] {
    run_step([&](GError **error) { return read_program(pending, chosen, error); });
  };
  const auto work = [] {
    run_step([](GError **error) {
      const whole_program whole = std::move(pending);
      return !whole.matched || plan_program(*whole.units, *whole.matched, error);
    });
  };
  add_link_pass("csspgo_link", link_pass_place, {{}, read, work});
  on_event(PLUGIN_ALL_IPA_PASSES_END, [](void *) {
    if (!seen_error())
      annotate_partition();
  });
  silence_again_at_link_time();
}

} // namespace csspgo
