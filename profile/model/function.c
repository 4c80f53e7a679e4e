#include "profile/model/function.h"

#include <string.h>

int unit_compare(const struct unit *a, const struct unit *b) {
  if (!a || !b)
    return COMPARE(a != NULL, b != NULL);
  const int order = strcmp(a->name, b->name);
  return order ? order : COMPARE(a->id, b->id);
}

int function_compare(const struct function *a, const struct function *b) {
  if (a->name != b->name)
    return strcmp(a->name, b->name);
  const int order = a->unit == b->unit ? 0 : unit_compare(a->unit, b->unit);
  return order ? order : COMPARE(a->checksum, b->checksum);
}
