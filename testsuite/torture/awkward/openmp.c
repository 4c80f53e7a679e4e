/* { dg-options "-fopenmp" } */
#include <stdio.h>

static unsigned steps(unsigned value) {
  unsigned count = 0;
  for (; value > 1 && count < 500; count++)
    value = value % 2 ? 3 * value + 1 : value / 2;
  return count;
}

#pragma omp declare simd
unsigned scaled(unsigned value) {
  return value > 9 ? value * 3 : value;
}

int main(void) {
  unsigned sum = 0, tasks = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(3) schedule(dynamic, 50)
  for (unsigned i = 0; i < 5000; i++)
    sum += steps(i);
#pragma omp simd reduction(+ : sum)
  for (unsigned i = 0; i < 5000; i++)
    sum += scaled(i);
#pragma omp parallel num_threads(2)
#pragma omp single
  for (unsigned i = 0; i < 100; i++) {
#pragma omp task shared(tasks)
#pragma omp atomic
    tasks += steps(i);
  }
  printf("%u %u\n", sum, tasks);
  return 0;
}
