/* What a program built with -fplugin-arg-csspgo-instrument may ask of libcsspgo-rt.
   Both calls cover all threads of the process, and are safe in a signal handler.  In a build
   without counters they need the library too, and do nothing. SPDX-License-Identifier: MIT */
#ifndef CSSPGO_H
#define CSSPGO_H

#ifdef __cplusplus
extern "C" {
#endif

/* Leave out of the profile what was counted since the last call of either function. */
void csspgo_reset(void);

/* Keep the counts so far, whatever is reset later, and flush them to disk.  Counting goes on. */
void csspgo_dump(void);

#ifdef __cplusplus
}
#endif

#endif
