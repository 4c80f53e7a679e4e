// Each macro changes mangled names in one way, and none changes the output.
extern "C" int printf(const char *, ...);

#ifdef NEW_VERSION
#define VERSION v2_1
#else
#define VERSION v1
#endif
#ifdef NEW_ARGUMENT
using element = long;
#else
using element = int;
#endif
#ifdef NEW_SIGNATURE
using key = const unsigned &;
#else
using key = unsigned;
#endif
#ifdef RENAMED_CLASS
#define table lookup_table
#endif

namespace library {
inline namespace VERSION {

template <typename T> struct table {
  T items[256];
  explicit table(int step) {
    for (int i = 0; i < 256; i++)
      items[i] = i * step % 101;
  }
  T &at(int index) { return items[index & 255]; }
  template <typename Test> int count_if(Test test, int limit) {
    int count = 0;
    for (int i = 0; i < limit; i++)
      if (test(at(i)))
        count++;
    return count;
  }
};

inline unsigned steps(key start) {
  unsigned taken = 0;
  for (unsigned n = start; n > 1; taken++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return taken;
}

struct shape {
  virtual int size(int scale) const = 0;
};
struct square : shape {
  int size(int scale) const override { return scale % 7 ? scale * scale : 1; }
};

} // namespace VERSION
} // namespace library

int main() {
  library::table<element> numbers(7);
  int total = 0;
#ifdef NEW_LAMBDA
  total += numbers.count_if([](element value) { return value < 0; }, 3);
#endif
  total += numbers.count_if(
      [](element value) {
        if (value % 10 == 0)
          return library::steps(value) > 10;
        return false;
      },
      20000);
  total += numbers.count_if(
      [](element value) {
        while (value > 20)
          value -= 20;
        return value == 3;
      },
      5000);
  const library::square square;
  const library::shape *volatile shape = &square;
  for (int i = 0; i < 10000; i++)
    total += shape->size(i % 50);
  printf("%d\n", total);
}
