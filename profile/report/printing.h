/* Putting names from a profile into reports for people and for programs. */
#ifndef CSSPGO_REPORT_PRINTING_H
#define CSSPGO_REPORT_PRINTING_H

#include "profile/model/base.h"

#include <json-c/json.h>

/* NAME, demangled if asked, with nothing in it that a terminal would act on.  The caller frees
   it. */
char *printable_name(const char *name, bool demangle);

static inline double percentage(uint64_t part, uint64_t whole) {
  return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Each adds KEY to OBJECT. */
void json_add_count(json_object *object, const char *key, uint64_t count);
void json_add_percent(json_object *object, const char *key, double percent);
void json_add_flag(json_object *object, const char *key, bool flag);
/* Bytes that are not UTF-8 become replacement characters. */
void json_add_text(json_object *object, const char *key, const char *text);
/* Returns the new array. */
json_object *json_add_array(json_object *object, const char *key);

/* Append to ARRAY, and return, an object with a function's "name" and "demangled". */
json_object *json_append_function(json_object *array, const char *name);

/* Print OBJECT on standard output and free it. */
void json_print(json_object *object);

#endif
