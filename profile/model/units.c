#include "profile/model/units.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_symbol(const void *name, const void *symbol) {
  return strcmp(name, *(const char *const *)symbol);
}

static bool defines(const struct unit *unit, const char *name) {
  return unit->symbols->len && bsearch(name, unit->symbols->pdata, unit->symbols->len,
                                       sizeof(void *), compare_with_symbol);
}

bool unit_defines_main(const struct unit *unit) {
  return defines(unit, "main");
}

/* The extension may change, as when a project moves from C to C++. */
bool have_same_stem(const char *old, const char *today) {
  const char *dot = strrchr(old, '.');
  return (dot ? strncmp(old, today, dot - old + 1) : strcmp(old, today)) == 0;
}

uint32_t units_common_symbols(const struct unit *a, const struct unit *b) {
  if (a->symbols->len > b->symbols->len)
    return units_common_symbols(b, a);
  uint32_t common = 0;
  FOR_EACH_POINTER (const char, symbol, a->symbols)
    common += defines(b, symbol) && strcmp(symbol, "main") != 0;
  return common;
}

/* A unit that only gave a few functions to today's lives on under its own name. */
bool symbols_vouch_for(const struct unit *old, const struct unit *today) {
  if (old->id == today->id && !unit_defines_main(today))
    return true;
  const uint32_t common = units_common_symbols(old, today);
  return common && (have_same_stem(old->name, today->name) ||
                    2 * common > old->symbols->len - unit_defines_main(old));
}
