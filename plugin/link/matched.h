/* The profile, matched to all the units of a link as one. */
#ifndef CSSPGO_PLUGIN_LINK_MATCHED_H
#define CSSPGO_PLUGIN_LINK_MATCHED_H

#include "plugin/link/units.h"

namespace core {
extern "C" {
#include "profile/link/program.h"
}
} // namespace core

namespace csspgo {

class matched_program {
public:
  matched_program(const linked_units &units, owned_profile profile);
  ~matched_program() { core::rebase_result_clear(&match); }
  matched_program(const matched_program &) = delete;
  matched_program &operator=(const matched_program &) = delete;

  const core::summary summary;
  owned<core::program, core::program_free> program;
  core::rebase_result match = {};
};

} // namespace csspgo

#endif
