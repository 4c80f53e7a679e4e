/* The words for a profile's kind, which are the same in notes, in JSON and on the command line. */
#ifndef CSSPGO_MODEL_WORDS_H
#define CSSPGO_MODEL_WORDS_H

/* By enum profile_layout and by enum profile_source; each list ends in NULL. */
extern const char *const layout_words[];
extern const char *const source_words[];

#endif
