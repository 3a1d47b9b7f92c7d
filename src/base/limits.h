/* Every limit. Those with a wick_option are defaults; the others are fixed. */
#ifndef WK_LIMITS_H
#define WK_LIMITS_H

#include <stdint.h>

#define WK_DEFAULT_MAX_NESTING 200
#define WK_DEFAULT_MAX_NODES 5000000
#define WK_DEFAULT_MAX_INFLATED ((int64_t)16 << 30)

enum {
    WK_MAX_RANK = 32,
    WK_MAX_THREADS = 256,
    WK_MAX_ATTRIBUTES = 1 << 20, /* of one object */
    WK_MAX_MESSAGE = 8192        /* bytes; a longer message is cut */
};

#endif
