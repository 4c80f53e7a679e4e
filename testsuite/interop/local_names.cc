/* Inlinees that GCC's DWARF does not call by their symbols. */
#define INLINE inline __attribute__((always_inline))

static volatile int sink;

#define LEAF(name, step)                                                                           \
  extern "C" __attribute__((noinline)) void name() {                                               \
    sink = sink + (step);                                                                          \
  }
LEAF(from_int, 1)
LEAF(from_long, 2)
LEAF(from_template, 3)
LEAF(from_constructor, 4)
LEAF(from_operator, 5)

static INLINE void overloaded(int i) {
  if (i % 10 == 0)
    from_int();
  sink = i;
}

static INLINE void overloaded(long i) {
  if (i % 10 != 0)
    from_long();
  sink = 2;
}

namespace {
template <typename T> INLINE void generic(T i) {
  if (i % 20 == 0)
    from_template();
  sink = 3;
}

struct functor {
  INLINE void operator()(int i) const {
    if (i % 8 == 0)
      from_operator();
    sink = 4;
  }
};
} // namespace

struct widget {
  INLINE widget(int i, int j) {
    if (i % j != 0)
      from_constructor();
    sink = 5;
  }
};

__attribute__((noinline)) void step(int i) {
  overloaded(i);
  overloaded(long{i});
  generic<unsigned long>(i);
  functor{}(i);
  const widget made(i, 40);
  sink = 6;
}

int main() {
  for (int i = 0; i < 400; i++)
    step(i);
}
