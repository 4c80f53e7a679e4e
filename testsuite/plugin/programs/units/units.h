/* A program of four units.  choose goes left for from_a and right for from_b, and is too large for
   GCC to inline of its own accord. */
#define OPAQUE __attribute__((noipa))
#define TIMES_4(code) code code code code

extern volatile unsigned sink;

void left(void);
void right(void);
void choose(int side);
void from_a(int side);
void from_b(int side);

typedef unsigned handler(unsigned);
handler *handler_of_a(void);
handler *handler_of_b(void);
