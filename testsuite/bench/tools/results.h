/* One case's measurements, from a file with these lines:
     case NAME DESCRIPTION
     variant NAME                       in the order of the report's rows
     timed VARIANT 1                    if the summary is to show its time, or that it has none
     MEASURE VARIANT VALUE [LAYOUT]     once, or once a round */
#ifndef CSSPGO_BENCH_RESULTS_H
#define CSSPGO_BENCH_RESULTS_H

#include "testsuite/bench/tools/statistics.h"

#include <glib.h>
#include <stdbool.h>

/* In a table, what was asked for but not measured. */
#define GAP "–"

struct results {
  char *name;
  char *about;
  GPtrArray *variants; /* char * */
  GHashTable *series;  /* "MEASURE VARIANT" to a GArray of struct sample */
};

struct results *results_read(const char *path, GError **error);
void results_free(struct results *results);

/* These give NAN for what was not measured. */
double results_value(const struct results *results, const char *measure, const char *variant);
struct estimate results_ratio(const struct results *results, const char *measure,
                              const char *variant, const char *baseline);

/* Whether the variant was asked for and applies to the case, measured or not. */
bool results_lists(const struct results *results, const char *variant);

/* The -O2 build by the compiler that built VARIANT, or else GCC's. */
const char *baseline_of(const struct results *results, const char *variant);

/* Print VALUE by FORMAT, then a margin if it has one; nothing for NAN. */
void print_estimate(const char *format, double value, double margin);

#endif
