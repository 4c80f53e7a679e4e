#include "profile/inline/cycles.h"

uint32_t *least_of_each_cycle(const uint32_t *next, uint32_t count) {
  uint32_t *found = g_new(uint32_t, count);
  g_autofree uint32_t *reached_from = g_new(uint32_t, count);
  for (uint32_t i = 0; i < count; i++)
    found[i] = reached_from[i] = NO_INDEX;
  for (uint32_t start = 0; start < count; start++) {
    uint32_t at = start;
    for (; at != NO_INDEX && reached_from[at] == NO_INDEX; at = next[at])
      reached_from[at] = start;
    if (at == NO_INDEX || reached_from[at] != start)
      continue;
    uint32_t least = at;
    for (uint32_t member = next[at]; member != at; member = next[member])
      least = MIN(least, member);
    found[least] = next[least];
  }
  return found;
}
