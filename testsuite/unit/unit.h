/* Each *_test.c is one program: it defines add_tests, and main.c runs them. */
#ifndef CSSPGO_TESTSUITE_UNIT_H
#define CSSPGO_TESTSUITE_UNIT_H

#include <check.h>

void add_tests(TCase *tests);

#endif
