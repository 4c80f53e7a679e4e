/* GCC turns `a && b` into one test where it can, and leaves the probe of `b` beside that of `a`. */
#ifndef CSSPGO_COLLECT_ELF_MERGED_TESTS_H
#define CSSPGO_COLLECT_ELF_MERGED_TESTS_H

#include "profile/collect/elf/code.h"

/* Remove such probes from COMPILED, so that their counts are unknown and not those of the test
   before. Its points must be in order, and be probes of their scopes' shapes. */
void drop_merged_tests(struct binary_function *compiled);

#endif
