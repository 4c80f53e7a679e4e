/* perf-writer [OPTION...] <TRACE >perf.data: what the kernel would have recorded for a trace of the
   stepper or the sampler, so that perf can print branch records on a machine that has none. */
#include "profile/collect/samples/trace.h"

#include <Zydis/Zydis.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EVENT_ID = 1, FEATURE_CPUID = 9, FEATURE_EVENT_DESC = 12, STRING_SIZE = 64 };
enum { PREDICTED = 1 << 1, WRONG_PATH = 1 << 24, CORRECT_PATH = 3 << 24 };

static int process = 4242;
static gboolean is_amd, has_no_stacks, follows_frame_pointers;
static const char *filter = "any", *event = "rc4:u";

static const GOptionEntry options[] = {
    {"pid", 0, 0, G_OPTION_ARG_INT, &process, "The process", NULL},
    {"filter", 0, 0, G_OPTION_ARG_STRING, &filter, "any, any_call, cond, stack or none", NULL},
    {"event", 0, 0, G_OPTION_ARG_STRING, &event, "The name of the event", NULL},
    {"amd", 0, 0, G_OPTION_ARG_NONE, &is_amd, "Add branches that were speculated wrongly", NULL},
    {"no-stacks", 0, 0, G_OPTION_ARG_NONE, &has_no_stacks, "As without -g", NULL},
    {"frame-pointers", 0, 0, G_OPTION_ARG_NONE, &follows_frame_pointers,
     "Say that the stacks are from frame pointers; otherwise they are whole, as from DWARF", NULL},
    {0}};

struct writer {
  GString *records;
  GArray *mappings;
  uint64_t time;
};

#define APPEND(out, type, ...)                                                                     \
  g_string_append_len(out, (const char *)(const type[]){__VA_ARGS__},                              \
                      sizeof((const type[]){__VA_ARGS__}))

static void append_padded(GString *out, const char *text, size_t size) {
  g_string_append(out, text);
  for (size_t i = strlen(text); i < size; i++)
    g_string_append_c(out, 0);
}

static void add_record(struct writer *writer, uint32_t type, const GString *body) {
  const struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + body->len};
  g_string_append_len(writer->records, (const char *)&header, sizeof header);
  g_string_append_len(writer->records, body->str, body->len);
}

static void append_identity(struct writer *writer, GString *body) {
  APPEND(body, uint32_t, process, process);
  APPEND(body, uint64_t, writer->time += 1000);
}

static bool add_mapping(const struct trace_mapping *mapping, void *data,
                        GError **error G_GNUC_UNUSED) {
  struct writer *writer = data;
  g_array_append_val(writer->mappings, *mapping);
  g_autoptr(GString) body = g_string_new(NULL);
  APPEND(body, uint32_t, process, process);
  APPEND(body, uint64_t, mapping->start, mapping->size, mapping->offset, 0, 0, 0);
  APPEND(body, uint32_t, PROT_READ | PROT_EXEC, MAP_PRIVATE);
  append_padded(body, mapping->path, (strlen(mapping->path) + 8) & ~7);
  append_identity(writer, body);
  add_record(writer, PERF_RECORD_MMAP2, body);
  return true;
}

static ZydisDecodedInstruction decode(const struct writer *writer, uint64_t address) {
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
  FOR_EACH_ELEMENT (const struct trace_mapping, mapping, writer->mappings) {
    if (address - mapping->start >= mapping->size)
      continue;
    const int file = open(mapping->path, O_RDONLY);
    if (pread(file, bytes, sizeof bytes, mapping->offset + address - mapping->start) < 0)
      err(EXIT_FAILURE, "%s", mapping->path);
    close(file);
  }
  ZydisDecoder decoder;
  ZydisDecodedInstruction instruction = {0};
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof bytes, &instruction);
  return instruction;
}

static uint64_t branch_sample_type(void) {
  return strcmp(filter, "any") == 0        ? PERF_SAMPLE_BRANCH_ANY
         : strcmp(filter, "any_call") == 0 ? PERF_SAMPLE_BRANCH_ANY_CALL
         : strcmp(filter, "cond") == 0     ? PERF_SAMPLE_BRANCH_COND
         : strcmp(filter, "stack") == 0    ? PERF_SAMPLE_BRANCH_CALL_STACK
                                           : 0;
}

static void append_history(const struct writer *writer, GString *out, const GArray *branches) {
  const uint64_t type = branch_sample_type();
  const ZydisInstructionCategory wanted =
      type == PERF_SAMPLE_BRANCH_COND ? ZYDIS_CATEGORY_COND_BR : ZYDIS_CATEGORY_CALL;
  const struct branch *all = (const void *)branches->data;
  for (uint32_t i = 0; i < branches->len; i++) {
    if (type == PERF_SAMPLE_BRANCH_ANY || decode(writer, all[i].from).meta.category == wanted)
      APPEND(out, uint64_t, all[i].from, all[i].to, PREDICTED | (is_amd ? CORRECT_PATH : 0));
    if (is_amd && i % 8 == 3)
      APPEND(out, uint64_t, all[i].from, all[i].to, PREDICTED | WRONG_PATH);
  }
}

/* Each frame has the shortest call that ends at its return address. */
static void append_calls(const struct writer *writer, GString *out,
                         const struct trace_sample *sample) {
  const struct trace_frame *frames = (const void *)sample->frames->data;
  for (uint32_t i = 1; i < sample->frames->len; i++)
    for (uint64_t length = 2, end = frames[i].address; length < 8; length++) {
      const ZydisDecodedInstruction call = decode(writer, end - length);
      if (call.meta.category != ZYDIS_CATEGORY_CALL || call.length != length)
        continue;
      const uint64_t target = call.raw.imm[0].is_relative ? end + call.raw.imm[0].value.u : 0;
      APPEND(out, uint64_t, end - length, target, 0);
      break;
    }
}

static void add_sample(struct trace_sample *sample, void *data) {
  struct writer *writer = data;
  if (!sample->frames->len)
    return;
  g_autoptr(GString) body = g_string_new(NULL), branches = g_string_new(NULL);
  APPEND(body, uint64_t, g_array_index(sample->frames, struct trace_frame, 0).address);
  append_identity(writer, body);
  if (!has_no_stacks) {
    APPEND(body, uint64_t, sample->frames->len + 1, PERF_CONTEXT_USER);
    FOR_EACH_ELEMENT (const struct trace_frame, frame, sample->frames)
      APPEND(body, uint64_t, frame->address);
  }
  if (branch_sample_type() == PERF_SAMPLE_BRANCH_CALL_STACK)
    append_calls(writer, branches, sample);
  else if (branch_sample_type())
    append_history(writer, branches, sample->branches);
  if (branch_sample_type())
    APPEND(body, uint64_t, branches->len / sizeof(struct perf_branch_entry));
  g_string_append_len(body, branches->str, branches->len);
  if (!follows_frame_pointers)
    APPEND(body, uint64_t, 0);
  add_record(writer, PERF_RECORD_SAMPLE, body);
}

static void ignore_task(const struct trace_task *task G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}
static void ignore_comment(const char *line G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}
static void ignore_progress(uint64_t bytes G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

static void append_attributes(GString *out) {
  const uint64_t type = branch_sample_type();
  const struct perf_event_attr attributes = {
      .type = PERF_TYPE_RAW,
      .size = PERF_ATTR_SIZE_VER5,
      .config = 0xc4,
      .sample_period = 100003,
      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     (has_no_stacks ? 0 : PERF_SAMPLE_CALLCHAIN) |
                     (type ? PERF_SAMPLE_BRANCH_STACK : 0) |
                     (follows_frame_pointers ? 0 : PERF_SAMPLE_STACK_USER),
      .exclude_kernel = 1,
      .mmap = 1,
      .mmap2 = 1,
      .sample_id_all = 1,
      .branch_sample_type = type ? type | PERF_SAMPLE_BRANCH_USER : 0};
  g_string_append_len(out, (const char *)&attributes, attributes.size);
}

static void append_string(GString *out, const char *text) {
  APPEND(out, uint32_t, STRING_SIZE);
  append_padded(out, text, STRING_SIZE);
}

/* The header, the event's id, its attributes, the records, and two features. */
static GString *whole_file(const GString *records) {
  enum { HEADER_SIZE = 104, SECTION_SIZE = 16, ENTRY_SIZE = PERF_ATTR_SIZE_VER5 + SECTION_SIZE };
  enum { ENTRY_START = HEADER_SIZE + 8, RECORDS_START = ENTRY_START + ENTRY_SIZE };
  GString *out = g_string_new("PERFILE2");
  APPEND(out, uint64_t, HEADER_SIZE, ENTRY_SIZE, ENTRY_START, ENTRY_SIZE, RECORDS_START,
         records->len, 0, 0, 1 << FEATURE_CPUID | 1 << FEATURE_EVENT_DESC, 0, 0, 0, EVENT_ID);
  append_attributes(out);
  APPEND(out, uint64_t, HEADER_SIZE, 8);
  g_string_append_len(out, records->str, records->len);

  g_autoptr(GString) features = g_string_new(NULL);
  append_string(features, is_amd ? "AuthenticAMD,25,17,1" : "GenuineIntel,6,85,4");
  const size_t start = out->len + 2 * SECTION_SIZE, cpuid_size = features->len;
  APPEND(features, uint32_t, 1, PERF_ATTR_SIZE_VER5);
  append_attributes(features);
  APPEND(features, uint32_t, 1);
  append_string(features, event);
  APPEND(features, uint64_t, EVENT_ID);
  APPEND(out, uint64_t, start, cpuid_size, start + cpuid_size, features->len - cpuid_size);
  return g_string_append_len(out, features->str, features->len);
}

int main(int argc, char **argv) {
  g_autoptr(GOptionContext) context = g_option_context_new("<TRACE >perf.data");
  g_option_context_add_main_entries(context, options, NULL);
  struct writer writer = {g_string_new(NULL),
                          g_array_new(false, false, sizeof(struct trace_mapping)), 0};
  const struct trace_handlers handlers = {add_mapping, ignore_task,     ignore_comment,
                                          add_sample,  ignore_progress, &writer};
  GError *error = NULL;
  if (!g_option_context_parse(context, &argc, &argv, &error) ||
      !trace_parse(stdin, "standard input", &handlers, &error))
    errx(EXIT_FAILURE, "%s", error->message);
  g_autoptr(GString) file = whole_file(writer.records);
  return fwrite(file->str, file->len, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
