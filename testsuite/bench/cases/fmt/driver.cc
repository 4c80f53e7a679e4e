// Formats log lines.  The seed picks the values and how common each kind of line is.
#include "workload.h"

#include <fmt/format.h>
#include <fmt/printf.h>
#include <string>
#include <vector>

namespace {

constexpr const char *levels[] = {"debug", "info", "warning", "error"};
constexpr const char *paths[] = {"/", "/index.html", "/api/v2/orders/search", "/static/app.js",
                                 "/health"};
enum class line_kind { request, metric, table_row, address, legacy, count };

std::string format_line(line_kind kind, uint64_t *state) {
  const uint32_t a = next_random(state), b = next_random(state);
  const char *level = levels[a % std::size(levels)], *path = paths[b % std::size(paths)];
  switch (kind) {
  case line_kind::request:
    return fmt::format("{:02}:{:02}:{:02} [{:<7}] GET {} -> {} ({} bytes)", a % 24, a % 60, b % 60,
                       level, path, 200 + a % 4 * 100, b >> (a % 24));
  case line_kind::metric:
    return fmt::format("latency={:.3f}ms load={} ratio={:.2e}", a % 100000 / 37.0, b % 4096 / 64.0,
                       (a + 1.0) / (b + 1.0));
  case line_kind::table_row:
    return fmt::format("|{:>12}|{:^24}|{:+8d}|{:*<10}|{:9.2f}|", a >> (b % 20), path,
                       int(b % 20001) - 10000, level, b % 1000000 / 100.0);
  case line_kind::address:
    return fmt::format("{:#018x} flags={:08b} owner={} dirty={}", uint64_t{a} * b, a % 256,
                       char('a' + b % 26), a % 3 == 0);
  default:
    return fmt::sprintf("%-8s %5d %s %08x %.1f%%", level, int(a % 32768), path, b, a % 1000 / 10.0);
  }
}

} // namespace

int main(int argc, char **argv) {
  expect_arguments(argc, 2, "SEED LINES");
  uint64_t state = atoi(argv[1]), digest = 0;
  std::vector<line_kind> mix;
  for (int kind = 0; kind < int(line_kind::count); kind++)
    mix.insert(mix.end(), 2 + next_random(&state) % 3, line_kind(kind));
  for (int lines = atoi(argv[2]); lines > 0; lines--) {
    const std::string line = format_line(mix[next_random(&state) % mix.size()], &state);
    digest = digest_bytes(digest, line.data(), line.size());
  }
  printf("digest %" PRIx64 "\n", digest);
}
