/* A hot function for each technique of code generation. */
#define OPAQUE __attribute__((noipa))

struct value {
  int tag, extra;
  long payload;
};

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

OPAQUE void push(struct value *top, struct value *source, int tag) {
  source->tag = tag;
  *top = *source;
}

OPAQUE void clear(char *block) {
  __builtin_memset(block, 0, 200);
}

OPAQUE int find_either(const char *text, int length, char one, char other) {
  int found = 0;
  for (int at = 0; at < length; at++)
    if (text[at] == one || text[at] == other)
      sink = ++found;
  return found;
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

OPAQUE int mask_of(unsigned length) {
  const int masks[] = {0, 0x7f, 0x1f, 0x0f, 0x07, 0x03};
  return masks[length];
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
  static char block[200], text[200] = {[150] = 'z'};
  static struct value top, source;
  static long used;
  for (int turn = 0; turn < 80000; turn++) {
    dispatch(turn % 10 ? 73 : others[turn / 10 % 8]);
    push(&top, &source, turn);
    clear(block);
    sometimes(turn);
    sink += mask_of(turn % 6) + (append(&used, 2, turn, 7) & 1);
    both(turn % 100, turn % 100 ? 5 : turn % 7);
    if (turn % 50 == 0)
      note(find_either(text, 199, 'a', 'z'));
  }
  __builtin_printf("%d %d\n", top.tag, sink);
  return 0;
}
