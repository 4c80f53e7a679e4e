/* Making a profile from samples of a running program. */
#ifndef CSSPGO_COLLECT_SAMPLES_SAMPLES_H
#define CSSPGO_COLLECT_SAMPLES_SAMPLES_H

#include "profile/model/profile.h"

struct sample_collector;

struct sample_collector *collector_new(GStringChunk *names);
void collector_free(struct sample_collector *collector);

typedef struct sample_collector sample_collector_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sample_collector_t, collector_free)

/* Profile the ELF file at PATH, which has probes or DWARF, or a debug file that has.  If this is
   never called, every file with probes that a trace maps is profiled. */
bool collector_add_binary(struct sample_collector *collector, const char *path, GError **error);

/* Called now and then with the bytes of a trace that are read; TOTAL is 0 if unknown. */
typedef void trace_progress(uint64_t done, uint64_t total, void *data);

/* Add the samples in PATH: `perf script` text, perf.data, or "-" for text on standard input.
   PROGRESS may be NULL. */
bool collector_read(struct sample_collector *collector, const char *path, trace_progress *progress,
                    void *data, GError **error);

/* How many samples were used, and why the others were not: one line, which the caller frees. */
char *collector_account(const struct sample_collector *collector);

/* What may have made the counts worse, a line each.  The caller frees the array. */
GPtrArray *collector_warnings(const struct sample_collector *collector);

/* The profile of all that was read, after which nothing more can be.  NULL if no sample was usable,
   or they are of another build; the message says why. */
struct profile *collector_profile(struct sample_collector *collector, GError **error);

/* Instead of that, the ranges and branches in the first binary added, as llvm-profgen lists them.
 */
GBytes *collector_unsymbolized(const struct sample_collector *collector, GError **error);

#endif
