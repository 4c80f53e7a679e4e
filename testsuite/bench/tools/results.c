#include "testsuite/bench/tools/results.h"

#include <math.h>
#include <stdio.h>

static bool add_sample(struct results *results, char **words) {
  char *end;
  struct sample sample = {.value = g_ascii_strtod(words[2], &end)};
  if (end == words[2])
    return false;
  sample.layout = g_ascii_strtoull(end, &end, 10);
  g_autofree char *key = g_strjoin(" ", words[0], words[1], NULL);
  GArray *series = g_hash_table_lookup(results->series, key);
  if (!series) {
    series = g_array_new(false, false, sizeof sample);
    g_hash_table_insert(results->series, g_steal_pointer(&key), series);
  }
  g_array_append_val(series, sample);
  return !*end;
}

static bool add_line(struct results *results, const char *line) {
  g_auto(GStrv) words = g_strsplit(line, " ", 3);
  const unsigned count = g_strv_length(words);
  if (!results->name) {
    if (count != 3 || !g_str_equal(words[0], "case"))
      return false;
    results->name = g_strdup(words[1]);
    results->about = g_strdup(words[2]);
    return true;
  }
  if (count == 2 && g_str_equal(words[0], "variant")) {
    g_ptr_array_add(results->variants, g_strdup(words[1]));
    return true;
  }
  return count == 0 || (count == 3 && add_sample(results, words));
}

struct results *results_read(const char *path, GError **error) {
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, error))
    return NULL;
  struct results *results = g_new0(struct results, 1);
  results->variants = g_ptr_array_new_with_free_func(g_free);
  results->series =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  char *rest = text;
  for (unsigned number = 1; rest; number++) {
    const char *line = strsep(&rest, "\n");
    if (!add_line(results, line)) {
      g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s:%u: not a measurement: '%s'", path,
                  number, line);
      results_free(results);
      return NULL;
    }
  }
  return results;
}

void results_free(struct results *results) {
  g_free(results->name);
  g_free(results->about);
  g_ptr_array_unref(results->variants);
  g_hash_table_unref(results->series);
  g_free(results);
}

static const GArray *find_series(const struct results *results, const char *measure,
                                 const char *variant) {
  g_autofree char *key = g_strjoin(" ", measure, variant, NULL);
  return g_hash_table_lookup(results->series, key);
}

static const struct sample *samples_of(const GArray *series) {
  return &g_array_index(series, struct sample, 0);
}

double results_value(const struct results *results, const char *measure, const char *variant) {
  const GArray *series = find_series(results, measure, variant);
  return series ? mean_of_minimums(samples_of(series), series->len) : NAN;
}

struct estimate results_ratio(const struct results *results, const char *measure,
                              const char *variant, const char *baseline) {
  const GArray *a = find_series(results, measure, variant);
  const GArray *b = find_series(results, measure, baseline);
  return a && b && a->len == b->len ? paired_ratio(samples_of(a), samples_of(b), a->len)
                                    : paired_ratio(NULL, NULL, 0);
}

bool results_lists(const struct results *results, const char *variant) {
  return g_ptr_array_find_with_equal_func(results->variants, variant, g_str_equal, NULL);
}

const char *baseline_of(const struct results *results, const char *variant) {
  return g_str_has_prefix(variant, "clang-") && results_lists(results, "clang") ? "clang" : "O2";
}

void print_estimate(const char *format, double value, double margin) {
  if (isnan(value))
    return;
  printf(format, value);
  if (!isnan(margin)) {
    printf(" ± ");
    printf(format, margin);
  }
}
