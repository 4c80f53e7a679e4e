/* A sample is one line, or an optional header, stack lines that start with a tab, and an optional
   line of branches.  Which fields a line has depends on `perf script -F`:

     header:    [COMMAND] [PID[/TID]] [TIME:] [PERIOD] [EVENT:] [ADDRESS [SYMBOL] [(FILE)]]
     stack:     <TAB> ADDRESS [SYMBOL] [(FILE)]
     branches:  0xFROM/0xTO/FLAGS...

   In place of a header, llvm-profgen's input may have a count of repeats. */
#include "profile/collect/samples/trace.h"

#include "profile/collect/samples/trace_branches.h"
#include "profile/collect/samples/trace_words.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { ADDRESS_COLUMN_WIDTH = 16, EVENT_SEARCH_LENGTH = 256, READ_SIZE = 1 << 16 };
/* perf indents a lower id. */
enum { LEAST_UNINDENTED_PROCESS = 10000, MAX_PROCESS = 1 << 22 };

/* What a number means that is alone on its line. */
enum lone_numbers { LONE_UNKNOWN, LONE_REPEATS, LONE_PROCESSES };

struct parser {
  const struct trace_handlers *handlers;
  GStringChunk *files;
  struct trace_sample sample;
  bool is_open;         /* SAMPLE has had a line. */
  bool is_inlined;      /* Its last frame has had only lines that say so. */
  bool is_in_header;    /* That of `perf script --header`, which may quote any text. */
  bool has_seen_events; /* Which settle LONE_NUMBERS: samples have the same fields. */
  enum lone_numbers lone_numbers;
  uint64_t doubtful_number; /* The last one that could have been either. */
  struct address_prefix prefix;
  const char *problem, *problem_at;
  GError **error; /* For a handler's failure, which leaves PROBLEM null. */
};

static bool reject(struct parser *parser, const char *at, const char *problem) {
  parser->problem = problem;
  parser->problem_at = at;
  return false;
}

static void end_sample(struct parser *parser) {
  struct trace_sample *sample = &parser->sample;
  if (parser->is_open)
    parser->handlers->sample(sample, parser->handlers->data);
  parser->is_open = parser->is_inlined = false;
  sample->has_stack = sample->omits_speculation = sample->is_leaf_inlined = false;
  sample->process = NO_PROCESS;
  sample->repeats = 1;
  g_array_set_size(sample->frames, 0);
  g_array_set_size(sample->branches, 0);
}

/* PID/TID: [0xSTART(0xSIZE) @ OFFSET DEVICE-AND-INODE-OR-<BUILD-ID>]: PROTECTION PATH */
static bool parse_mapping(struct parser *parser, char *fields) {
  char *at;
  struct trace_mapping mapping = {.process = strtoul(fields, &at, 10)};
  mapping.thread = *at == '/' ? strtoul(at + 1, NULL, 10) : mapping.process;
  char *close = strstr(fields, "]:");
  at = strchr(fields, '[');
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
  if (!memchr(protection, 'x', protection_end - protection))
    return true;
  mapping.path = g_string_chunk_insert_const(parser->files, mapping.path);
  return parser->handlers->mapping(&mapping, parser->handlers->data, parser->error);
}

/* PROCESS, one character and THREAD. */
static struct trace_task task_at(enum task_change change, const char *ids) {
  char *end;
  struct trace_task task = {.change = change, .process = strtoul(ids, &end, 10)};
  task.thread = *end ? strtoul(end + 1, NULL, 10) : task.process;
  return task;
}

/* FORK(PROCESS:THREAD):(PARENT:THREAD), EXIT likewise, or COMM exec: NAME:PROCESS/THREAD */
static void parse_task(const struct parser *parser, const char *event) {
  const char *first = strchr(event, '('), *last = strrchr(event, '(');
  struct trace_task task;
  if (g_str_has_prefix(event, "COMM exec:"))
    task = task_at(TASK_EXEC, strrchr(event, ':') + 1);
  else if (first != last && g_str_has_prefix(event, "FORK("))
    task = task_at(TASK_FORK, first + 1);
  else if (g_str_has_prefix(event, "EXIT("))
    task = task_at(TASK_EXIT, first + 1);
  else
    return;
  if (task.change == TASK_FORK)
    task.parent = strtoul(last + 1, NULL, 10);
  parser->handlers->task(&task, parser->handlers->data);
}

static bool parse_event(struct parser *parser, char *line, char *event) {
  end_sample(parser);
  parser->has_seen_events = true;
  parser->lone_numbers = skip_blanks(line) == event ? LONE_REPEATS : LONE_PROCESSES;
  parse_task(parser, event + strlen("PERF_RECORD_"));
  return !g_str_has_prefix(event, "PERF_RECORD_MMAP") ||
         parse_mapping(parser, skip_blanks(skip_word(event)));
}

static bool parse_branches(struct parser *parser, char *at, const char *end) {
  const char *stray = read_branches(at, end, &parser->prefix, &parser->sample);
  if (stray)
    return reject(parser, stray, "expected a branch, \"0xFROM/0xTO/FLAGS\"");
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
  /* The field dsoff. */
  char *plus = strrchr(open, '+');
  uint64_t offset;
  if (plus && has_hex_prefix(plus + 1) && read_hex(plus + 1, &offset) == end - 1)
    *plus = '\0';
  return g_string_chunk_insert_const(parser->files, open + 2);
}

/* A frame has a line for each function inlined at its address.  perf marks the outermost function
   as inlined too if its symbol is another, such as that of a clone. */
static bool parse_frame(struct parser *parser, char *line, char *end) {
  struct trace_sample *sample = &parser->sample;
  GArray *frames = sample->frames;
  struct trace_frame frame;
  char *rest = read_hex(skip_blanks(line), &frame.address);
  if (!rest || (*rest && !is_blank(*rest)))
    return reject(parser, skip_blanks(line), "expected a hexadecimal address");
  /* What looked like an address on the line before was a header. */
  if (!sample->has_stack)
    g_array_set_size(frames, 0);
  parser->is_open = sample->has_stack = true;
  if (parser->is_inlined &&
      g_array_index(frames, struct trace_frame, frames->len - 1).address == frame.address)
    g_array_set_size(frames, frames->len - 1);
  parser->is_inlined = g_str_has_suffix(rest, " (inlined)");
  if (!frames->len)
    sample->is_leaf_inlined = parser->is_inlined;
  if (frames->len == MAX_TRACE_FRAMES)
    return reject(parser, line, "a call stack of more than 65536 frames");
  frame.file = parser->is_inlined ? NULL : file_named(parser, rest, end);
  g_array_append_val(frames, frame);
  return true;
}

static bool is_decimal(const char *word, const char *end) {
  return word < end && word + strspn(word, "0123456789") == end;
}

/* [CPU] or SECONDS.FRACTION: */
static bool follows_process(const char *word, const char *end) {
  if (*word == '[')
    return end[-1] == ']' && is_decimal(word + 1, end - 1);
  const char *point = memchr(word, '.', end - word);
  return point && end[-1] == ':' && is_decimal(word, point) && is_decimal(point + 1, end - 1);
}

/* Read the words before any branches, and return where they end.  perf right-aligns the address in
   a wide column; in a line that has none, it is the last of the numbers that open the line.  The
   names of commands, symbols and files may look like numbers too. */
static char *parse_fields(struct parser *parser, char *line) {
  struct trace_frame frame = {0};
  const char *address = NULL, *process = NULL, *last_id = NULL;
  bool only_numbers = true, has_column = false;
  char *const first = skip_blanks(line), *word = first;
  for (char *column = line; *word && !starts_with_branch(word); word = skip_blanks(column)) {
    char *end = skip_word(word);
    uint64_t number;
    const bool is_number = read_hex(word, &number) == end;
    const bool is_wide = is_number && end - column >= ADDRESS_COLUMN_WIDTH;
    const bool is_id = is_decimal(word, word + strcspn(word, "/ \t"));
    only_numbers &= is_number;
    if (is_wide || (only_numbers && !has_column &&
                    !(is_id && word == first && parser->lone_numbers == LONE_PROCESSES))) {
      address = word;
      frame.address = number;
    }
    if (last_id && follows_process(word, end))
      process = last_id;
    else if (!process && is_id && !has_column)
      process = word;
    has_column |= is_wide;
    last_id = is_id ? word : NULL;
    column = end;
  }
  if (process && process != address)
    parser->sample.process = strtoul(process, NULL, 10);
  if (address)
    g_array_append_val(parser->sample.frames, frame);
  parser->is_open = address || process || *word;
  return word;
}

/* Without events, tell a process from a count of repeats by the blank that perf puts after it. */
static bool classify_lone_number(struct parser *parser, const char *line, uint64_t number,
                                 bool has_blank) {
  enum lone_numbers kind = LONE_REPEATS;
  if (number >= LEAST_UNINDENTED_PROCESS && number <= MAX_PROCESS) {
    if (parser->lone_numbers != LONE_UNKNOWN)
      return true;
    kind = has_blank ? LONE_PROCESSES : LONE_UNKNOWN;
  }
  const bool is_doubtful = kind == LONE_UNKNOWN
                               ? number == parser->doubtful_number
                               : kind == LONE_REPEATS && parser->lone_numbers == LONE_PROCESSES;
  parser->doubtful_number = number;
  parser->lone_numbers = kind;
  return !is_doubtful || reject(parser, line,
                                "cannot tell process ids from repeat counts; give perf script "
                                "--show-mmap-events");
}

static bool parse_fields_line(struct parser *parser, char *line, char *end, bool ends_in_blank) {
  static const char tag[] = "PERF_RECORD_", flags[] = "/-/-/";
  char *event = memmem(line, MIN(end - line, EVENT_SEARCH_LENGTH), tag, strlen(tag));
  if (event)
    return parse_event(parser, line, event);
  if (parser->is_open)
    end_sample(parser);
  if (is_decimal(line, end)) {
    errno = 0;
    const uint64_t number = strtoull(line, NULL, 10);
    if (errno)
      return reject(parser, line, "a repeat count that does not fit 64 bits");
    if (!parser->has_seen_events && !classify_lone_number(parser, line, number, ends_in_blank))
      return false;
    if (parser->lone_numbers != LONE_PROCESSES) {
      parser->sample.repeats = number;
      return true;
    }
  }
  char *branches = parse_fields(parser, line);
  if (!*branches && strstr(line, flags))
    return reject(parser, skip_blanks(line),
                  "branches without their addresses; give perf script the field brstack");
  if (!parser->is_open)
    return reject(parser, skip_blanks(line),
                  "expected a sample or an event, as `perf script` prints them");
  return !*branches || parse_branches(parser, branches, end);
}

static void parse_comment(struct parser *parser, const char *line) {
  if (g_str_has_prefix(line, "# captured on") || strcmp(line, "# ========") == 0)
    parser->is_in_header = line[2] != '=';
  else if (*line == '#')
    parser->handlers->comment(line, parser->handlers->data);
}

static bool parse_line(struct parser *parser, char *line, char *end) {
  const bool ends_in_blank = end > line && end[-1 - (end - line > 1 && end[-1] == '\r')] == ' ';
  while (end > line && g_ascii_isspace(end[-1]))
    end--;
  *end = '\0';
  char *first = skip_blanks(line);
  const char *stray = strchrnul(line, '\r');
  if (stray != end && memchr(line, 0, end - line))
    return reject(parser, line, "not text; expected the output of `perf script`, or perf.data");
  if (stray != end)
    return reject(parser, stray, "a carriage return without a line feed");
  if (line == end) {
    if (parser->is_open)
      end_sample(parser);
    return true;
  }
  if (*first == '#' || parser->is_in_header) {
    parse_comment(parser, first);
    return true;
  }
  if (starts_with_branch(first))
    return parse_branches(parser, first, end);
  return *line == '\t' ? parse_frame(parser, line, end)
                       : parse_fields_line(parser, line, end, ends_in_blank);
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
  g_autofree char *buffer = g_malloc0(MAX_TRACE_LINE + READ_SIZE + sizeof(struct address_prefix));
  g_autoptr(GStringChunk) files = g_string_chunk_new(READ_SIZE);
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct trace_frame));
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct branch));
  struct parser parser = {.handlers = handlers,
                          .files = files,
                          .sample = {NO_PROCESS, 1, .frames = frames, .branches = branches},
                          .prefix = NO_ADDRESS_PREFIX,
                          .error = error};
  return parse_stream(&parser, stream, origin, buffer);
}
