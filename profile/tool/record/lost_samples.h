/* Saying in which processes samples were lost, and why.  The sampler tells what it gave up, and
   /proc shows where it never started. */
#ifndef CSSPGO_TOOL_RECORD_LOST_SAMPLES_H
#define CSSPGO_TOOL_RECORD_LOST_SAMPLES_H

#include "profile/model/base.h"

struct lost_samples;

/* Make the file for the sampler's notes at NOTES_PATH. */
struct lost_samples *lost_samples_new(const char *notes_path, GError **error);
void lost_samples_free(struct lost_samples *lost);

typedef struct lost_samples lost_samples_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lost_samples_t, lost_samples_free)

/* The poll of a supervised command: look for threads that run without a timer. */
bool lost_samples_poll(void *lost);

/* Give a warning for each cause.  Returns whether any process loaded the sampler and left a note.
 */
bool lost_samples_report(struct lost_samples *lost);

#endif
