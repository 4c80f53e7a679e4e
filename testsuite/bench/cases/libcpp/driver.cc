// Preprocesses a file with GCC's own preprocessor, and digests the tokens' spellings.
#include "workload.h"

#include <malloc.h>

#include "config.h"
#include "system.h"

#include "cpplib.h"

// libcpp leaves these two to the compiler.
void fancy_abort(const char *file, int line, const char *function) {
  fprintf(stderr, "%s:%d: internal error in %s\n", file, line, function);
  exit(EXIT_FAILURE);
}

expanded_location linemap_client_expand_location_to_spelling_point(location_t, location_aspect) {
  return {};
}

namespace {

bool diagnose(cpp_reader *, cpp_diagnostic_level level, cpp_warning_reason, rich_location *,
              const char *message, va_list *arguments) {
  if (level < CPP_DL_ERROR || level == CPP_DL_NOTE)
    return false;
  vfprintf(stderr, message, *arguments);
  fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

cpp_dir *read_search_path(const char *file) {
  cpp_dir *first = nullptr, **link = &first;
  for (char *name = strtok(read_file(file), "\n"); name; name = strtok(nullptr, "\n")) {
    *link = XCNEW(cpp_dir);
    (*link)->name = name;
    (*link)->sysp = 1;
    link = &(*link)->next;
  }
  return first;
}

uint64_t preprocess(const char *file, cpp_dir *search_path, uint64_t digest) {
  line_maps lines;
  linemap_init(&lines, 1);
  lines.default_range_bits = 5; // As in the compiler.
  lines.reallocator = xrealloc;
  lines.round_alloc_size = [](size_t size) { return size; };
  cpp_reader *reader = cpp_create_reader(CLK_GNUCXX17, nullptr, &lines);
  cpp_get_callbacks(reader)->diagnostic = diagnose;
  cpp_get_options(reader)->track_macro_expansion = 0;
  cpp_get_options(reader)->canonical_system_headers = false; // Thousands of system calls.
  cpp_post_options(reader);
  cpp_init_iconv(reader);
  cpp_set_include_chains(reader, search_path, search_path, false);
  cpp_read_main_file(reader, file);
  cpp_init_special_builtins(reader);

  static unsigned char spelling[1 << 16];
  for (const cpp_token *token; (token = cpp_get_token(reader))->type != CPP_EOF;)
    if (token->type != CPP_PADDING && cpp_token_len(token) <= sizeof spelling)
      digest = digest_bytes(digest, spelling,
                            cpp_spell_token(reader, token, spelling, false) - spelling);
  cpp_finish(reader, nullptr);
  cpp_destroy(reader);
  free(lines.info_ordinary.maps);
  return digest;
}

} // namespace

int main(int argc, char **argv) {
  expect_arguments(argc, 3, "SEARCH-PATH FILE PASSES");
  // Keep freed memory, or the kernel spends as long on page faults as libcpp on its work.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 1 << 25);
  cpp_dir *search_path = read_search_path(argv[1]);
  uint64_t digest = 0;
  for (int passes = atoi(argv[3]); passes > 0; passes--)
    digest = preprocess(argv[2], search_path, digest);
  printf("digest %" PRIx64 "\n", digest);
}
