/* Random numbers from the context's seed, by SplitMix64. They have PyTorch's distributions, but not
 * its sequence. An operator that draws them needs the flag WK_OP_EFFECT. */
#ifndef WK_OPS_MATH_RANDOM_H
#define WK_OPS_MATH_RANDOM_H

#include "base/context.h"

static inline uint64_t wk_random_bits(wick_ctx *cx) {
    uint64_t bits = cx->random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* In [0, 1). */
static inline double wk_random_uniform(wick_ctx *cx) {
    return (double)(wk_random_bits(cx) >> 11) * 0x1p-53;
}

/* True with this probability. */
static inline bool wk_random_chance(wick_ctx *cx, double probability) {
    return wk_random_uniform(cx) < probability;
}

#endif
