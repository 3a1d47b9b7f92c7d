/* Makes the calls that tests/make/fixtures.py recorded, and compares with PyTorch's answers. */
#ifndef WK_TEST_REPLAY_H
#define WK_TEST_REPLAY_H

#include "support/context.h"

/* Gives the number of calls that went wrong, and prints each with the label. */
int wk_test_replay(wick_ctx *cx, wick_value model, const char *calls_path, const char *label);

#endif
