/* Makes the calls that tests/make/fixtures.py recorded, and compares with PyTorch's answers. */
#ifndef WK_TEST_REPLAY_H
#define WK_TEST_REPLAY_H

#include "support/context.h"

/* `call` is one of the dicts in a file's "calls". */
wick_status wk_test_make_call(wick_ctx *cx, wick_value model, wick_value call, wick_value *out);
/* Gives the number of calls that went wrong, and prints each with the label. */
int wk_test_replay(wick_ctx *cx, wick_value model, const char *calls_path, const char *label);

#endif
