/* `probes`: a table of where each probe lands in the machine code. */
#ifndef CSSPGO_PLUGIN_SAMPLE_TABLE_H
#define CSSPGO_PLUGIN_SAMPLE_TABLE_H

namespace csspgo {

/* Mark the probes if WANTED.  At link time, markers that the objects bring are tabled anyway. */
void set_up_probes(bool wanted);

} // namespace csspgo

#endif
