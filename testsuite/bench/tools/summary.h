#ifndef CSSPGO_BENCH_SUMMARY_H
#define CSSPGO_BENCH_SUMMARY_H

#include <glib.h>

/* Print each target that CASES, of struct results, have figures for, and whether it is met. */
void print_summary(const GPtrArray *cases);

#endif
