/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/mappings.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/sampler/kernel.h"

static uint64_t parse_number(const char **text, unsigned base) {
  uint64_t value = 0;
  for (;; ++*text) {
    char c = **text;
    unsigned digit = c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
    if (digit >= base)
      return value;
    value = value * base + digit;
  }
}

static bool skip_past(const char **text, char separator) {
  while (**text && **text != separator)
    ++*text;
  if (!**text)
    return false;
  while (**text == separator)
    ++*text;
  return true;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_mapping(const char *line, struct mapping *mapping) {
  mapping->start = parse_number(&line, 16);
  if (*line++ != '-')
    return false;
  mapping->end = parse_number(&line, 16);
  if (!skip_past(&line, ' '))
    return false;
  mapping->permissions = line;
  if (!skip_past(&line, ' ') || line - mapping->permissions != sizeof "r-xp")
    return false;
  mapping->offset = parse_number(&line, 16);
  if (!skip_past(&line, ':') || !skip_past(&line, ' '))
    return false;
  mapping->inode = parse_number(&line, 10);
  skip_past(&line, ' ');
  mapping->path = line;
  return true;
}

void mappings_visit(int descriptor, char buffer[MAPPINGS_BUFFER_BYTES],
                    void (*visit)(const struct mapping *mapping, void *data), void *data) {
  size_t kept = 0;
  for (long offset = 0, size;; offset += size) {
    size = KERNEL(pread64, descriptor, buffer + kept, MAPPINGS_BUFFER_BYTES - kept, offset);
    if (size <= 0)
      return;
    char *line = buffer, *end = line + kept + size;
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
      *newline = '\0';
      struct mapping mapping;
      if (parse_mapping(line, &mapping))
        visit(&mapping, data);
    }
    kept = end - line;
    memmove(buffer, line, kept);
  }
}
