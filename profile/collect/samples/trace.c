/* A sample is one line, or an optional header, stack lines that start with a tab, and an optional
   line of branches.  Which fields a line has depends on `perf script -F`:

     header:    [COMMAND] [PID[/TID]] [TIME:] [PERIOD] [EVENT:] [ADDRESS [SYMBOL] [(FILE)]]
     stack:     <TAB> ADDRESS [SYMBOL] [(FILE)]
     branches:  0xFROM/0xTO/FLAGS... */
#include "profile/collect/samples/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_DIGITS = 16, ADDRESS_COLUMN_WIDTH = 16, EVENT_SEARCH_LENGTH = 256, READ_SIZE = 1 << 16 };

/* Eight hexadecimal digits, as text and as a number. */
struct digits {
  char text[8];
  uint64_t value;
};

struct parser {
  const struct trace_handlers *handlers;
  GStringChunk *files;
  struct trace_sample sample;
  bool is_open;            /* SAMPLE has had a line. */
  uint64_t lone_number;    /* On the line just before, or 0. */
  bool events_have_fields; /* So samples have them too, and a lone number is a process. */
  struct digits prefix;    /* Of the last long address. */
  const char *problem, *problem_at;
  GError **error; /* For a handler's failure, which leaves PROBLEM null. */
};

static bool reject(struct parser *parser, const char *at, const char *problem) {
  parser->problem = problem;
  parser->problem_at = at;
  return false;
}

static bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

static char *skip_blanks(char *at) {
  while (is_blank(*at))
    at++;
  return at;
}

static char *skip_word(char *at) {
  while ((uint8_t)*at > ' ' || (*at && !is_blank(*at)))
    at++;
  return at;
}

static inline bool has_hex_prefix(const char *at) {
  return at[0] == '0' && at[1] == 'x';
}

/* Append the digits at AT to *VALUE, and return where they end.  strtoull is too slow for this. */
static inline char *read_digits(char *at, uint64_t *value) {
  static const uint8_t digit_plus_one[256] = {
      ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
      12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
  uint64_t number = *value;
  for (uint8_t digit; (digit = digit_plus_one[(uint8_t)*at]); at++)
    number = number << 4 | (digit - 1U);
  *value = number;
  return at;
}

/* Where the number at AT ends, or NULL. */
static char *read_hex(char *at, uint64_t *value) {
  char *const start = at + (has_hex_prefix(at) ? 2 : 0);
  *value = 0;
  at = read_digits(start, value);
  return at > start && at - start <= MAX_DIGITS ? at : NULL;
}

/* The same after "0x".  Most of a trace is addresses that begin like the one before. */
static inline char *read_address(struct digits *prefix, char *start, uint64_t *value) {
  const size_t known = sizeof prefix->text;
  if (memcmp(start, prefix->text, known) == 0) {
    *value = prefix->value;
    char *end = read_digits(start + known, value);
    return end - start <= MAX_DIGITS ? end : NULL;
  }
  char *end = read_hex(start - 2, value);
  if (end && end >= start + known) {
    memcpy(prefix->text, start, known);
    prefix->value = *value >> 4 * (end - start - known);
  }
  return end;
}

static void end_sample(struct parser *parser) {
  struct trace_sample *sample = &parser->sample;
  if (parser->is_open)
    parser->handlers->sample(sample, parser->handlers->data);
  parser->is_open = sample->has_stack = false;
  sample->process = NO_PROCESS;
  sample->repeats = 1;
  g_array_set_size(sample->frames, 0);
  g_array_set_size(sample->branches, 0);
}

/* PID/TID: [0xSTART(0xSIZE) @ OFFSET DEVICE-AND-INODE-OR-<BUILD-ID>]: PROTECTION PATH */
static bool parse_mapping(struct parser *parser, char *fields) {
  struct trace_mapping mapping = {.process = strtoul(fields, NULL, 10)};
  char *at = strchr(fields, '['), *close = strstr(fields, "]:");
  if (!at || !(at = read_hex(at + 1, &mapping.start)) || *at != '(' ||
      !(at = read_hex(at + 1, &mapping.size)) || !g_str_has_prefix(at, ") @ ") ||
      !(at = read_hex(at + strlen(") @ "), &mapping.offset)) || !close || close < at)
    return reject(parser, fields,
                  "expected \"PID/TID: [0xSTART(0xSIZE) @ OFFSET ...]: r-xp PATH\"");
  char *protection = skip_blanks(close + 2), *protection_end = skip_word(protection);
  mapping.path = skip_blanks(protection_end);
  if (!*mapping.path)
    return reject(parser, close, "expected the mapped file's name");
  at = skip_blanks(at);
  if (*at == '<' && close[-1] == '>') {
    close[-1] = '\0';
    mapping.build_id = at[1] ? at + 1 : NULL;
  }
  return !memchr(protection, 'x', protection_end - protection) ||
         parser->handlers->mapping(&mapping, parser->handlers->data, parser->error);
}

/* (CHILD:THREAD):(PARENT:THREAD) */
static void parse_fork(const struct parser *parser, const char *fields) {
  const char *parent = strrchr(fields, '(');
  if (parent && parent != fields)
    parser->handlers->fork(strtoul(parent + 1, NULL, 10), strtoul(fields + 1, NULL, 10),
                           parser->handlers->data);
}

static bool parse_event(struct parser *parser, char *line, char *event) {
  end_sample(parser);
  parser->events_have_fields = skip_blanks(line) != event;
  if (g_str_has_prefix(event, "PERF_RECORD_FORK("))
    parse_fork(parser, event + strlen("PERF_RECORD_FORK"));
  return !g_str_has_prefix(event, "PERF_RECORD_MMAP") ||
         parse_mapping(parser, skip_blanks(skip_word(event)));
}

static bool is_branch(char *at) {
  uint64_t from;
  return has_hex_prefix(at) && (at = read_hex(at, &from)) && (*at == '/' || *at == '(');
}

/* An address, and the name of its file if that follows. */
static inline char *read_branch_end(struct digits *prefix, char *at, uint64_t *address) {
  at = has_hex_prefix(at) ? read_address(prefix, at + 2, address) : NULL;
  if (!at || *at != '(')
    return at;
  at = strstr(at, ")/");
  return at ? at + 1 : NULL;
}

static bool parse_branches(struct parser *parser, char *at, const char *end) {
  /* The shortest is "0x0/0x0/ ". */
  GArray *array = g_array_set_size(parser->sample.branches, (end - at) / 8 + 1);
  struct branch *const first = (void *)array->data, *branch = first;
  for (; *at; at = skip_blanks(skip_word(at)), branch++) {
    const char *start = at;
    if (!(at = read_branch_end(&parser->prefix, at, &branch->from)) || *at != '/' ||
        !(at = read_branch_end(&parser->prefix, at + 1, &branch->to)) || *at != '/')
      return reject(parser, start, "expected a branch, \"0xFROM/0xTO/FLAGS\"");
  }
  g_array_set_size(array, branch - first);
  parser->is_open = true;
  end_sample(parser);
  return true;
}

/* The name in the parentheses that end TEXT.  The symbol before it may have some too. */
static const char *file_named(struct parser *parser, char *text, char *end) {
  char *open = text < end && end[-1] == ')' ? strstr(text, " (/") : NULL;
  if (!open)
    return text < end && end[-1] == ')' ? g_string_chunk_insert_const(parser->files, "") : NULL;
  end[-1] = '\0';
  return g_string_chunk_insert_const(parser->files, open + 2);
}

static bool parse_frame(struct parser *parser, char *line, char *end) {
  struct trace_sample *sample = &parser->sample;
  struct trace_frame frame;
  char *rest = read_hex(skip_blanks(line), &frame.address);
  if (!rest || (*rest && !is_blank(*rest)))
    return reject(parser, skip_blanks(line), "expected a hexadecimal address");
  if (!sample->has_stack) {
    /* What looked like an address on the line before was a header. */
    g_array_set_size(sample->frames, 0);
    if (parser->lone_number && parser->events_have_fields)
      sample->process = parser->lone_number;
  }
  parser->is_open = sample->has_stack = true;
  if (g_str_has_suffix(rest, " (inlined)"))
    return true;
  if (sample->frames->len == MAX_TRACE_FRAMES)
    return reject(parser, line, "a call stack of more than 65536 frames");
  frame.file = file_named(parser, rest, end);
  g_array_append_val(sample->frames, frame);
  return true;
}

static bool is_decimal(const char *word, const char *end) {
  return word < end && word + strspn(word, "0123456789") == end;
}

/* Read the words before any branches, and return where they end.  perf right-aligns the address in
   a wide column; in a line that has none, it is the last of the numbers that open the line. */
static char *parse_fields(struct parser *parser, char *line) {
  struct trace_frame frame = {0};
  const char *address = NULL, *process = NULL;
  bool only_numbers = true;
  char *word = skip_blanks(line);
  for (char *column = line; *word && !is_branch(word); word = skip_blanks(column)) {
    char *end = skip_word(word);
    uint64_t number;
    const bool is_number = read_hex(word, &number) == end;
    only_numbers &= is_number;
    if (is_number && (only_numbers || end - column >= ADDRESS_COLUMN_WIDTH)) {
      address = word;
      frame.address = number;
    }
    if (!process && is_decimal(word, word + strcspn(word, "/ \t")))
      process = word;
    column = end;
  }
  if (process && process != address)
    parser->sample.process = strtoul(process, NULL, 10);
  if (address)
    g_array_append_val(parser->sample.frames, frame);
  parser->is_open = address || process || *word;
  return word;
}

static bool parse_fields_line(struct parser *parser, char *line, char *end) {
  static const char tag[] = "PERF_RECORD_";
  char *event = memmem(line, MIN(end - line, EVENT_SEARCH_LENGTH), tag, strlen(tag));
  if (event)
    return parse_event(parser, line, event);
  if (parser->is_open)
    end_sample(parser);
  if (is_decimal(line, end) && !parser->events_have_fields) {
    errno = 0;
    parser->sample.repeats = strtoull(line, NULL, 10);
    return !errno || reject(parser, line, "a repeat count that does not fit 64 bits");
  }
  char *branches = parse_fields(parser, line);
  if (!parser->is_open)
    return reject(parser, skip_blanks(line),
                  "expected a sample or an event, as `perf script` prints them");
  return !*branches || parse_branches(parser, branches, end);
}

static bool parse_line(struct parser *parser, char *line, char *end) {
  while (end > line && g_ascii_isspace(end[-1]))
    end--;
  *end = '\0';
  char *first = skip_blanks(line);
  const uint64_t lone_number = is_decimal(first, end) ? strtoull(first, NULL, 10) : 0;
  bool ok = true;
  const char *stray = strchrnul(line, '\r');
  if (stray != end && memchr(line, 0, end - line))
    ok = reject(parser, line, "not text; expected the output of `perf script`, or perf.data");
  else if (stray != end)
    ok = reject(parser, stray, "a carriage return without a line feed");
  else if (line == end && parser->is_open)
    end_sample(parser);
  else if (line == end || *first == '#')
    return true;
  else if (is_branch(first))
    ok = parse_branches(parser, first, end);
  else if (*line == '\t')
    ok = parse_frame(parser, line, end);
  else
    ok = parse_fields_line(parser, line, end);
  parser->lone_number = lone_number;
  return ok;
}

static bool report(const struct parser *parser, const char *origin, uint64_t line_number) {
  if (!parser->problem)
    return false;
  g_autofree char *start = g_strndup(parser->problem_at, 40);
  g_autofree char *quoted = g_strescape(start, NULL);
  return fail(parser->error, "%s:%" PRIu64 ": %s, at \"%s\"", origin, line_number, parser->problem,
              quoted);
}

/* A killed writer may have cut the last line anywhere, but a whole file may lack its newline. */
static bool parse_last_line(struct parser *parser, char *line, char *end, bool is_only_line) {
  if (!parse_line(parser, line, end)) {
    if (!parser->problem || is_only_line)
      return false;
    g_array_set_size(parser->sample.frames, 0);
    g_array_set_size(parser->sample.branches, 0);
    parser->is_open = true;
  }
  end_sample(parser);
  return true;
}

static bool parse_stream(struct parser *parser, FILE *stream, const char *origin, char *buffer) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  uint64_t line_number = 1, bytes_read = 0;
  size_t kept = 0;
  for (size_t size; (size = fread(buffer + kept, 1, READ_SIZE, stream));) {
    char *line = buffer, *end = buffer + kept + size;
    if (!bytes_read && size >= 3 && memcmp(line, byte_order_mark, 3) == 0)
      line += 3;
    for (char *from = buffer + kept, *newline; (newline = memchr(from, '\n', end - from));
         from = line = newline + 1, line_number++)
      if (!parse_line(parser, line, newline))
        return report(parser, origin, line_number);
    kept = end - line;
    if (kept > MAX_TRACE_LINE)
      return fail(parser->error, "%s:%" PRIu64 ": a line of more than %d bytes", origin,
                  line_number, MAX_TRACE_LINE);
    memmove(buffer, line, kept);
    parser->handlers->progress(bytes_read += size, parser->handlers->data);
  }
  if (ferror(stream))
    return fail(parser->error, "%s: %s", origin, g_strerror(errno));
  return parse_last_line(parser, buffer, buffer + kept, line_number == 1) ||
         report(parser, origin, line_number);
}

bool trace_parse(FILE *stream, const char *origin, const struct trace_handlers *handlers,
                 GError **error) {
  g_autofree char *buffer = g_malloc0(MAX_TRACE_LINE + READ_SIZE + sizeof(struct digits));
  g_autoptr(GStringChunk) files = g_string_chunk_new(READ_SIZE);
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct trace_frame));
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct branch));
  struct parser parser = {.handlers = handlers,
                          .files = files,
                          .sample = {NO_PROCESS, 1, false, frames, branches},
                          .prefix = {{'0', '0', '0', '0', '0', '0', '0', '0'}, 0},
                          .error = error};
  return parse_stream(&parser, stream, origin, buffer);
}
