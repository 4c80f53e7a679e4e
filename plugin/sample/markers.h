/* `probes`: a table of where each probe lands in the machine code.

   A probe travels through the optimisers as a debug statement that marks the beginning of a source
   statement, whose "file" names the function and whose "line" is the probe id.  GCC copies, moves
   and inlines such markers with the code around them, and never lets them change that code. */
#ifndef CSSPGO_PLUGIN_SAMPLE_MARKERS_H
#define CSSPGO_PLUGIN_SAMPLE_MARKERS_H

#include "plugin/common/core.h"

namespace core {
#include "profile/collect/elf/probe_section.h"
#include "profile/format/bytes/buffer.h"
} // namespace core

namespace csspgo {

/* Mark the probes if WANTED.  At link time, markers that the objects bring are tabled anyway. */
void set_up_probes(bool wanted);

struct probe_marker {
  uint64_t function; /* Its function_id, or 0 for a marker that is not ours. */
  uint32_t probe;
};
probe_marker read_marker(location_t location);

/* Take the markers out of FUN's final instructions, and write its record. */
void write_probe_table(function *fun);

} // namespace csspgo

#endif
