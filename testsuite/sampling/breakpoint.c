/* Linked into a program, has the stepper skip the dynamic loader. */
__attribute__((constructor)) static void start_stepping(void) {
  __asm__ volatile("int3");
}
