/* Growing arrays of any element type, in the context's pool. All zeros is an empty one.
 * The macros take the vector's address, and evaluate it more than once. */
#ifndef WK_VECTOR_H
#define WK_VECTOR_H

#include "base/context.h"

#define WK_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Moves the array at `*items` to a block of at least `needed` elements. */
wick_status wk_grow(wick_ctx *cx, void *items, size_t *capacity, size_t needed, size_t size);

#define WK_RESERVE(cx, vector, needed)                                                             \
    ((needed) <= (vector)->capacity                                                                \
         ? WICK_OK                                                                                 \
         : wk_grow(cx, &(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items))

/* Gives a status. The element may be a compound literal. */
#define WK_PUSH(cx, vector, ...)                                                                   \
    (WK_RESERVE(cx, vector, (vector)->count + 1)                                                   \
         ? (cx)->pool.last_failure                                                                 \
         : ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, WICK_OK))

#define WK_VECTOR_FREE(cx, vector)                                                                 \
    (wk_free(cx, (void *)(vector)->items, (vector)->capacity * sizeof *(vector)->items),           \
     (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

#endif
