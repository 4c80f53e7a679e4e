#include "profile/format/bytes/mistaken.h"

#include "runtime/counters/raw_format.h"

#include <string.h>

#define GENERATE "; make a profile of it with 'profgen-lite generate'"
#define DECOMPRESS "; decompress it first"
#define KIND(magic, description)                                                                   \
  { magic, sizeof(magic) - 1, description }

static const struct {
  const char *magic;
  size_t size;
  const char *description;
} kinds[] = {
    KIND("adcg", "a .gcda file of GCC's; make a profile with 'profgen-lite record'"),
    KIND("oncg", "a .gcno file of GCC's; make a profile with 'profgen-lite record'"),
    KIND("PERFILE2", "a perf.data file" GENERATE),
    KIND(RAW_MAGIC, "a raw counter file" GENERATE),
    KIND("\177ELF", "an ELF program or object"),
    KIND("!<arch>\n", "an archive of objects"),
    KIND("\201rforpl\377", "an LLVM .profraw file of instrumentation counts; only LLVM's sample "
                           "profiles can be read"),
    KIND("\377lprofi\201", "an LLVM .profdata file of instrumentation counts; only LLVM's sample "
                           "profiles can be read"),
    KIND("\037\213", "a gzip file" DECOMPRESS),
    KIND("\050\265\057\375", "a zstd file" DECOMPRESS),
    KIND("\3757zXZ", "an xz file" DECOMPRESS),
    KIND("version https://git-lfs", "a Git LFS pointer; fetch the file with 'git lfs pull'"),
    KIND("\211CSSPGO\r\n", "one whose line ends were converted; mark it binary in .gitattributes"),
};

/* A text profile may open with a function whose name begins with such a magic. */
static bool is_word(const char *magic) {
  return !magic[strspn(magic, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)];
}

const char *mistaken_kind(const void *data, size_t size) {
  enum { HEADER_SIZE = 64 };
  const bool is_binary = size && memchr(data, '\0', MIN(size, HEADER_SIZE));
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (size >= kinds[i].size && memcmp(data, kinds[i].magic, kinds[i].size) == 0 &&
        (is_binary || !is_word(kinds[i].magic)))
      return kinds[i].description;
  return NULL;
}
