/* Arithmetic on sizes that come from files and inputs. Each returns false on overflow. */
#ifndef WK_CHECKED_H
#define WK_CHECKED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Operands and result may be of any integer types; the exact result must fit in *out. */
#define wk_checked_add(a, b, out) (!__builtin_add_overflow((a), (b), (out)))
#define wk_checked_sub(a, b, out) (!__builtin_sub_overflow((a), (b), (out)))
#define wk_checked_mul(a, b, out) (!__builtin_mul_overflow((a), (b), (out)))

/* Whether `size` bytes at `offset` lie within `total`. */
static inline bool wk_within(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

#define WK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WK_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline size_t wk_round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

#endif
