/* Calls `test` with the values from 0 to 99, the low ones most often.  The arms of a test only
   store to MARK: a call there would have a count of its own, and hide a branch that lost its
   counts. */
static volatile int mark;
__attribute__((noipa)) int test(int value);

int main(void) {
  for (int limit = 1; limit <= 100; limit++)
    for (int value = 0; value < limit; value++)
      mark = test(value);
}
