/* Contexts for tests, and assertions about what happens in them. */
#ifndef WK_TEST_CONTEXT_H
#define WK_TEST_CONTEXT_H

#include "support/test.h"
#include "value/value.h"

/* An allocator that counts, and that can be told to refuse. */
typedef struct wk_test_heap {
    size_t calls, bytes; /* allocations so far, and bytes outstanding */
    size_t failing_call; /* the one allocation to refuse, counted from 1; or 0 */
} wk_test_heap;

wick_ctx *wk_test_context_on(wk_test_heap *heap);
wick_ctx *wk_test_context(void);
/* Releases the temporaries, fails the test if anything else is still allocated, and frees it. */
void wk_test_context_end(wick_ctx *cx);

#define WK_ASSERT_OK(call) wk_test_ok(cx, (call), __FILE__, __LINE__)
/* The call fails with that status, and its message holds every one of the words. */
#define WK_ASSERT_FAILS(call, status, ...)                                                         \
    wk_test_fails(cx, (call), (status), (const char *const[]){__VA_ARGS__, NULL}, __FILE__,        \
                  __LINE__)

void wk_test_ok(wick_ctx *cx, wick_status status, const char *file, int line);
void wk_test_fails(wick_ctx *cx, wick_status status, wick_status expected, const char *const *words,
                   const char *file, int line);

/* Runs one overload, such as "aten::add.Tensor", as the VM would. Missing arguments take their
 * defaults. `out` has a place for each result; they are temporaries. */
wick_status wk_test_operator(wick_ctx *cx, const char *full_name, size_t count,
                             const wick_value *arguments, wick_value *out);

#endif
