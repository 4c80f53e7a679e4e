/* Control flow whose code is easily disturbed. */
#include <csetjmp>

extern void may_throw(int);
extern int table[64];

struct guard {
  guard();
  ~guard();
};

int exceptions(int x) {
  const guard outer;
  try {
    const guard inner;
    may_throw(x);
  } catch (int thrown) {
    return thrown;
  } catch (...) {
    may_throw(0);
    throw;
  }
  return [&](int y) { return x ? y : table[y]; }(3);
}

int jumps(std::jmp_buf buffer, const unsigned char *code) {
  static void *const targets[] = {&&add, &&call, &&stop};
  volatile int sum = 0;
  if (setjmp(buffer))
    return -1;
  goto *targets[*code++];
add:
  sum = sum + 1;
  goto *targets[*code++];
call:
  may_throw(sum);
  goto *targets[*code++];
stop:
  return sum;
}

__attribute__((optimize("O3"))) void vectors(int *__restrict out, const int *in, int count) {
  for (int i = 0; i < count; i++)
    out[i] = in[i] > 0 ? in[i] * 3 : -in[i];
}

int cases(int x) {
  switch (x) {
  case 0:
  case 7:
    break;
  case 1:
    return table[1];
  case 2:
    may_throw(2);
    [[fallthrough]];
  case 3:
    return table[3] + x;
  case 4:
    __builtin_unreachable();
  default:
    while (table[x & 63])
      x += 5;
  }
  return x;
}

void forever() {
  for (;;)
    may_throw(1);
}
