/* A probe travels through the optimisers as a debug statement that marks the beginning of a source
   statement, whose "file" names the function and whose "line" is the probe id.  GCC copies, moves
   and inlines such markers with the code around them, and never lets them change that code. */
#ifndef CSSPGO_PLUGIN_SAMPLE_MARKERS_H
#define CSSPGO_PLUGIN_SAMPLE_MARKERS_H

#include "plugin/probes/unit.h"

namespace core {
extern "C" {
#include "profile/collect/elf/probe_section.h"
#include "profile/format/bytes/buffer.h"
}
} // namespace core

namespace csspgo {

/* Put a marker at each probe of UNIT, and write its description. */
void mark_unit(const described_unit &unit);

struct probe_marker {
  uint64_t function; /* Its function_id, or 0 for a marker that is not ours. */
  uint32_t probe;
};
probe_marker read_marker(location_t location);

} // namespace csspgo

#endif
