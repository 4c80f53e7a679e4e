// measure calls Square from one caller and Circle, through a thunk, from the other.
#include <cstdio>

struct Shape {
  virtual unsigned area(unsigned scale) const = 0;
};
struct Named {
  virtual const char *name() const { return "round"; }
};
struct Square : Shape {
  unsigned area(unsigned scale) const override { return scale * scale; }
};
struct Circle : Named, Shape {
  unsigned area(unsigned scale) const override { return 3 * scale * scale; }
};

static unsigned measure(const Shape &shape, unsigned scale) {
  return shape.area(scale) + 1;
}

extern "C" __attribute__((noipa)) unsigned squares(const Shape &shape, unsigned scale) {
  return measure(shape, scale);
}

extern "C" __attribute__((noipa)) unsigned circles(const Shape &shape, unsigned scale) {
  return measure(shape, scale) * 2;
}

int main() {
  const Square square;
  const Circle circle;
  unsigned sum = 0;
  for (unsigned i = 0; i < 100000; i++)
    sum += squares(square, i) + circles(circle, i);
  std::printf("%u\n", sum);
}
