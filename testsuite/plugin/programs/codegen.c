/* A hot function for each technique of code generation. */
#define OPAQUE __attribute__((noipa))

volatile int sink;

OPAQUE void note(int value) {
  sink = value;
}

OPAQUE void dispatch(int operation) {
  switch (operation) {
  case 70:
    sink += 3;
    break;
  case 71:
    sink ^= 5;
    break;
  case 72:
    sink *= 7;
    break;
  case 73:
    sink -= 11;
    break;
  case 74:
    sink |= 13;
    break;
  case 75:
    sink &= 17;
    break;
  case 900:
    sink /= 19;
    break;
  case 5000:
    sink %= 23;
    break;
  default:
    break;
  }
}

OPAQUE void clear(char *block) {
  __builtin_memset(block, 0, 200);
}

/* GCC moves the arm away, which costs it two jumps. */
OPAQUE int sometimes(int turn) {
  if (turn % 5 < 2) {
    sink = turn;
    if (turn < 0)
      __builtin_abort();
    sink = 1;
  }
  for (int i = 0; i < 8; i++)
    sink += turn;
  return turn;
}

OPAQUE long append(long *used, long first, long second, long third) {
  for (int i = 0; i < first; i++) {
    if (++*used % 5000 == 0)
      note(i);
    second ^= third + *used;
  }
  return first + second * third;
}

OPAQUE void both(int usual, int rare) {
  if (usual == 3)
    if (rare == 5)
      sink++;
}

int main(void) {
  static const int others[] = {70, 71, 72, 74, 75, 900, 900, 5000};
  static char block[200];
  static long used;
  for (int turn = 0; turn < 80000; turn++) {
    dispatch(turn % 10 ? 73 : others[turn / 10 % 8]);
    clear(block);
    sometimes(turn);
    sink += append(&used, 2, turn, 7) & 1;
    both(turn % 100, turn % 100 ? 5 : turn % 7);
  }
  __builtin_printf("%d\n", sink);
  return 0;
}
