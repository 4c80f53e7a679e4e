/* How perf was told to record, as far as a trace says. */
#ifndef CSSPGO_COLLECT_SAMPLES_RECORDING_H
#define CSSPGO_COLLECT_SAMPLES_RECORDING_H

#include "profile/model/base.h"

/* From the most useful to the least. */
enum branch_filter {
  FILTER_UNSTATED,   /* Or no branches were recorded. */
  FILTER_ANY,        /* Every taken branch. */
  FILTER_CALL_STACK, /* The calls that have not returned: --call-graph lbr. */
  FILTER_SOME,       /* Those of some kinds, such as -j cond. */
};

struct recording {
  enum branch_filter filter; /* The least useful of any event. */
  bool follows_frame_pointers;
  bool is_amd;
  bool is_hardware_trace; /* Such as Intel PT, which holds no samples until it is decoded. */
  char first_event[64], other_event[64]; /* Empty if there is none. */
};

/* Take in a line of `perf script --header` or of `perf evlist --verbose`. */
void recording_read_line(struct recording *recording, const char *line);

#endif
