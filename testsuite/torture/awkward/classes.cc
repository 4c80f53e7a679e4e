// { dg-options "-std=c++20" }
// C++'s hidden control flow, run often enough to be hot.
#include <coroutine>
#include <cstdio>

static unsigned destroyed;

struct Guard {
  ~Guard() { destroyed++; }
};

struct Base {
  virtual ~Base() = default;
  virtual unsigned value(unsigned x) const = 0;
  virtual Base *self() { return this; }
};
struct Padding {
  virtual unsigned padding() const { return 1; }
};
struct Thrower : Padding, Base {
  unsigned value(unsigned x) const override {
    const Guard guard;
    if (x % 50 == 0)
      throw x;
    return x + padding();
  }
  Thrower *self() override { return this; }
};
struct Diamond : virtual Base {
  unsigned value(unsigned x) const override { return x % 3 ? x : 2; }
};

struct Counter {
  struct promise_type {
    unsigned current = 0;
    Counter get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned value) {
      current = value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

static Counter odd_numbers(unsigned limit) {
  const Guard guard;
  for (unsigned i = 0; i < limit; i++)
    if (i % 2)
      co_yield i;
}

static Base *const objects[] = {new Thrower, new Diamond};

static unsigned ask(Base &object, unsigned (Base::*method)(unsigned) const, unsigned x) {
  static const unsigned first = object.value(1);
  try {
    const Guard guard;
    return object.self()->value(x) + (object.*method)(x + 1) + first;
  } catch (const char *) {
    return 0;
  } catch (unsigned thrown) {
    return thrown * 2;
  }
}

int main() {
  unsigned sum = 0;
  const Counter counter = odd_numbers(20000);
  for (counter.handle.resume(); !counter.handle.done(); counter.handle.resume()) {
    const unsigned x = counter.handle.promise().current;
    sum = sum * 31 + [&](auto index) { return ask(*objects[index], &Base::value, x); }(x % 7 == 0);
  }
  counter.handle.destroy();
  std::printf("%u %u\n", sum, destroyed);
}
