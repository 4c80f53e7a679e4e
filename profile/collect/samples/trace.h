/* Parsing the text that `perf script` prints, as a stream. */
#ifndef CSSPGO_COLLECT_SAMPLES_TRACE_H
#define CSSPGO_COLLECT_SAMPLES_TRACE_H

#include "profile/model/base.h"

#include <stdio.h>

enum { MAX_TRACE_LINE = 1 << 22, MAX_TRACE_FRAMES = 1 << 16 };
#define NO_PROCESS UINT32_MAX

struct trace_mapping {
  uint32_t process, thread;
  uint64_t start, size, offset;
  const char *path;     /* The same pointer as in a frame, and good until the trace ends. */
  const char *build_id; /* NULL if the line has none. */
};

enum task_change { TASK_FORK, TASK_EXEC, TASK_EXIT };

struct trace_task {
  enum task_change change;
  uint32_t process, thread;
  uint32_t parent; /* Of a fork.  That of a new thread is PROCESS. */
};

struct trace_frame {
  uint64_t address; /* Some versions of perf print the offset in the file instead. */
  const char *file; /* NULL if the line names none.  Equal names are equal pointers. */
};

struct branch {
  uint64_t from, to;
};

struct trace_sample {
  uint32_t process; /* Or its thread. */
  uint64_t repeats;
  bool omits_speculation; /* Its branches were predicted, and do not say whether they retired. */
  bool is_leaf_inlined;   /* perf printed no file for the sampled address. */
  bool has_stack;         /* If not, FRAMES has the sampled address at most. */
  GArray *frames;         /* struct trace_frame: the sampled address, then return addresses. */
  GArray *branches;       /* struct branch, newest first. */
};

/* What the handlers are given is good only during the call, but they may change it. */
struct trace_handlers {
  bool (*mapping)(const struct trace_mapping *mapping, void *data, GError **error);
  void (*task)(const struct trace_task *task, void *data);
  void (*comment)(const char *line, void *data);
  void (*sample)(struct trace_sample *sample, void *data);
  void (*progress)(uint64_t bytes_read, void *data);
  void *data;
};

/* Read STREAM to its end.  ORIGIN names it in messages.  A last line that was cut short gives a
   sample with nothing in it. */
bool trace_parse(FILE *stream, const char *origin, const struct trace_handlers *handlers,
                 GError **error);

#endif
