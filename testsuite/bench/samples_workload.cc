/* A program for the trace that bench-samples converts: recursion, deep inlining, indirect calls. */
#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <unordered_map>
#include <vector>

int main() {
  std::minstd_rand random;
  std::map<unsigned, unsigned> tree;
  std::unordered_map<unsigned, unsigned> table;
  std::vector<unsigned> list;
  const std::function<void(unsigned)> actions[] = {
      [&](unsigned key) { tree[key % 500]++; },
      [&](unsigned key) { table[key % 700]++; },
      [&](unsigned key) { table.erase(key % 700); },
      [&](unsigned key) { list.push_back(key); },
  };
  for (int i = 0; i < 2000; i++)
    actions[random() % std::size(actions)](random());
  std::vector<unsigned> copy = list;
  std::sort(list.begin(), list.end());
  std::stable_sort(copy.begin(), copy.end());
  return list != copy;
}
