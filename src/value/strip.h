/* Converting runs of elements from one dtype to another. */
#ifndef WK_STRIP_H
#define WK_STRIP_H

#include "base/cpu.h"
#include "value/dtype.h"

/* Elements that are `step` bytes apart. */
typedef struct wk_strip {
    char *first;
    wick_dtype dtype;
    ptrdiff_t step;
} wk_strip;

static inline wk_strip wk_dense_strip(const void *first, wick_dtype dtype) {
    return (wk_strip){(char *)first, dtype, (ptrdiff_t)wk_dtype_size(dtype)};
}

/* wk_convert, by a vector kernel where there is one. */
void wk_convert_strip(wk_isa isa, wk_strip to, wk_strip from, size_t count);

#endif
