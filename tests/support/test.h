/* cmocka, with the headers that it needs before it. */
#ifndef WK_TEST_H
#define WK_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Begins a test that needs no fixture. */
#define WK_TEST(name) static void name(void **unused __attribute__((unused)))

#endif
