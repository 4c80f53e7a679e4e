// Parses each line of a file, takes it through CBOR and back, and dumps it.
#include "workload.h"

#include <fstream>
#include <nlohmann/json.hpp>

int main(int argc, char **argv) {
  expect_arguments(argc, 2, "DOCUMENTS PASSES");
  std::vector<std::string> documents;
  std::ifstream file(argv[1]);
  for (std::string line; std::getline(file, line);)
    documents.push_back(line);

  uint64_t digest = 0;
  for (int passes = atoi(argv[2]); passes > 0; passes--)
    for (const std::string &document : documents) {
      const auto parsed = nlohmann::json::parse(document);
      const auto copy = nlohmann::json::from_cbor(nlohmann::json::to_cbor(parsed));
      const std::string text = copy.dump(passes % 2 ? -1 : 2);
      digest = digest_bytes(digest, text.data(), text.size());
    }
  printf("%zu documents, digest %" PRIx64 "\n", documents.size(), digest);
  return documents.empty();
}
