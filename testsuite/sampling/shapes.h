/* What two units of one C++ program both define. */
#pragma once

extern volatile int sink;

struct shape {
  virtual int corners() const { return 0; }
};

struct square : shape {
  square() { sink = sink + 1; }
  ~square() { sink = sink - 1; }
  int corners() const override { return sink + 4; }
};

template <int Limit> __attribute__((noinline)) int clamp(int x) {
  if (x > Limit) {
    sink = x;
    return Limit;
  }
  return x;
}

int other_unit(const shape &any, int x);
