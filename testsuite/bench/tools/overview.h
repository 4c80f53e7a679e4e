#ifndef CSSPGO_BENCH_OVERVIEW_H
#define CSSPGO_BENCH_OVERVIEW_H

#include <glib.h>

/* Print one table of every timed variant's time and code size in CASES, of struct results. */
void print_overview(const GPtrArray *cases);

#endif
