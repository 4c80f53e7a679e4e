/* Demangles each line of a file. */
#include "demangle.h"
#include "workload.h"

int main(int argc, char **argv) {
  expect_arguments(argc, 2, "SYMBOLS PASSES");
  char *symbols = read_file(argv[1]);
  const char *end = symbols + strlen(symbols);
  for (char *newline = symbols; (newline = strchr(newline, '\n'));)
    *newline++ = '\0';

  uint64_t digest = 0, demangled = 0;
  for (int passes = atoi(argv[2]); passes > 0; passes--)
    for (const char *symbol = symbols; symbol < end; symbol += strlen(symbol) + 1) {
      char *name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_TYPES);
      if (name) {
        digest = digest_bytes(digest, name, strlen(name));
        demangled++;
      }
      free(name);
    }
  printf("%" PRIu64 " names, digest %" PRIx64 "\n", demangled, digest);
  free(symbols);
  return !demangled;
}
