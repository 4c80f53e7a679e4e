#include "shared.h"

int main() {
  return left(1000) + right(300) == 0;
}
