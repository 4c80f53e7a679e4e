#ifndef COLLATZ_H
#define COLLATZ_H

/* How many steps the Collatz sequence takes from START, which is not 0, to 1. */
unsigned collatz_steps(unsigned long start);

#endif
