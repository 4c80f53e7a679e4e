// Searches each line of a log for each pattern of a list, in the ways that RE2 offers.
#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "re2/re2.h"
#include "re2/set.h"
#include "workload.h"

using Lines = std::vector<std::string>;

static Lines read_lines(const char *path) {
  char *text = read_file(path);
  std::istringstream stream(text);
  free(text);
  Lines lines;
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line);
  return lines;
}

static void require(bool succeeded, const std::string &what) {
  if (!succeeded) {
    fprintf(stderr, "RE2 refused %s\n", what.c_str());
    exit(EXIT_FAILURE);
  }
}

// A pattern with groups extracts them; one without blanks out what it matches.
static uint64_t search(uint64_t digest, const std::string &pattern, const Lines &log) {
  const RE2 regex(pattern);
  require(regex.ok(), pattern);
  std::vector<re2::StringPiece> groups(1 + regex.NumberOfCapturingGroups());
  for (const std::string &line : log) {
    if (!RE2::PartialMatch(line, regex))
      continue;
    if (groups.size() == 1) {
      std::string redacted = line;
      RE2::GlobalReplace(&redacted, regex, "***");
      digest = digest_bytes(digest, redacted.data(), redacted.size());
    } else if (regex.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), groups.size())) {
      for (const re2::StringPiece &group : groups)
        digest = digest_bytes(digest, group.data(), group.size());
    }
  }
  return digest;
}

static uint64_t classify(uint64_t digest, const Lines &patterns, const Lines &log) {
  RE2::Options options;
  options.set_max_mem(64 << 20);
  RE2::Set set(options, RE2::UNANCHORED);
  for (const std::string &pattern : patterns)
    require(set.Add(pattern, nullptr) >= 0, pattern);
  require(set.Compile(), "the set of patterns");
  std::vector<int> matches;
  for (const std::string &line : log) {
    set.Match(line, &matches);
    std::sort(matches.begin(), matches.end());
    for (int index : matches)
      digest = digest_word(digest, index);
  }
  return digest;
}

int main(int argc, char **argv) {
  expect_arguments(argc, 3, "PATTERNS LOG PASSES");
  const Lines patterns = read_lines(argv[1]), log = read_lines(argv[2]);
  uint64_t digest = 0;
  for (int pass = atoi(argv[3]); pass > 0; pass--) {
    for (const std::string &pattern : patterns)
      digest = search(digest, pattern, log);
    digest = classify(digest, patterns, log);
  }
  printf("%016" PRIx64 "\n", digest);
}
