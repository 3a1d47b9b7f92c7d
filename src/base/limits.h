/* Every limit. Those with a wick_option are defaults; the others are fixed. */
#ifndef WK_LIMITS_H
#define WK_LIMITS_H

#include <stdint.h>

#define WK_DEFAULT_MAX_NESTING 200
#define WK_DEFAULT_MAX_NODES 5000000
#define WK_DEFAULT_MAX_INFLATED ((int64_t)16 << 30)

/* More work than this is never done: it would take decades. See budget.h. */
#define WK_MOST_WORK ((int64_t)1 << 61)

enum {
    WK_WORK_PER_STEP = 1024,
    WK_WORK_PER_SLICE = 1 << 27, /* of a long task, between two looks at the clock */
    WK_MAX_RANK = 32,
    WK_MAX_THREADS = 256,
    WK_MAX_ATTRIBUTES = 1 << 20, /* of one object */
    WK_MAX_MESSAGE = 8192        /* bytes; a longer message is cut */
};

#endif
