/* The source of source-1.cc.prof.  Never edit it. */
namespace {

volatile long sink;

struct guard {
  guard() { sink = sink + 1; }
  guard(const guard &) = delete;
  guard &operator=(const guard &) = delete;
  ~guard() { sink = sink - 1; }
};

struct figure {
  [[nodiscard]] virtual int area() const = 0;
};

struct square final : figure {
  int side = 3;
  [[nodiscard]] int area() const override { return side * side; }
};

struct strip final : figure {
  [[nodiscard]] int area() const override { return sink ? 1 : 2; }
};

int checked(int n) {
  const guard held;
  if (n % 7 == 0)
    throw n;
  return n;
}

} // namespace

template <typename Item, int Count, typename Visit>
long sum_of(const Item (&items)[Count], Visit visit) {
  long sum = 0;
  for (const Item &item : items)
    sum += visit(item);
  return sum;
}

inline int first_seen(int n) {
  static const int first = n;
  return first;
}

int main() {
  const square one;
  const strip other;
  const figure *const figures[] = {&one, &other, &one};
  for (int round = 0; round < 100; round++)
    try {
      sink = checked(round) +
             sum_of(figures, [&](const figure *each) { return each->area() + first_seen(round); });
    } catch (int thrown) {
      sink = thrown;
    }
}
