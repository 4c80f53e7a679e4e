/* The binaries that are profiled, and which of a trace's files they are. */
#ifndef CSSPGO_COLLECT_ELF_BINARIES_H
#define CSSPGO_COLLECT_ELF_BINARIES_H

#include "profile/collect/elf/binary.h"

#include <time.h>

struct binaries;

/* Their code goes into CODE, which must not be used after binaries_free. */
struct binaries *binaries_new(struct code *code, GStringChunk *names);
void binaries_free(struct binaries *binaries);

/* As collector_add_binary.  The files are read by binaries_load, once all are added. */
bool binaries_add(struct binaries *binaries, const char *path, GError **error);
bool binaries_load(struct binaries *binaries, GError **error);

/* The first that was added, or NULL. */
const struct binary *binaries_first(const struct binaries *binaries);

/* A file as a trace names it.  TRACE_TIME is when the trace was last written. */
struct traced_file {
  const char *path;
  const char *build_id; /* NULL if the trace does not say. */
  struct timespec trace_time;
};

/* Set *FOUND to the binary that FILE is, or to NULL. */
bool binaries_find(struct binaries *binaries, const struct traced_file *file,
                   const struct binary **found, GError **error);

/* As binary_is_frameless, for an address of struct code. */
bool binaries_is_frameless(struct binaries *binaries, uint64_t address);

/* Fail if traces had only another build of some binary. */
bool binaries_check_builds(const struct binaries *binaries, GError **error);
/* Whether some binary was found by its name alone, or never. */
bool binaries_are_unconfirmed(const struct binaries *binaries);
/* A file that ran, and was gone before it could be searched for probes; or NULL. */
const char *binaries_deleted(const struct binaries *binaries);
/* The message about a file that ran and whose debug file is of another build; or NULL. */
const char *binaries_stale_link(const struct binaries *binaries);
/* Their paths, for a message; empty if there are none.  The caller frees the text. */
char *binaries_list(const struct binaries *binaries);

#endif
