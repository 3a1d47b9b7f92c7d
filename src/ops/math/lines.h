/* A tensor seen as lines: the runs of elements that a reduction, a scan or a sort works on. */
#ifndef WK_OPS_MATH_LINES_H
#define WK_OPS_MATH_LINES_H

#include "ops/math/math.h"

/* From an int, a list of them or None. The last, like an empty list, means all. */
wick_status wk_read_axes(wick_ctx *cx, wick_value dims, int rank, wk_axes *out);

/* The elements are those of a row-major array [count / inner][length][inner]. */
typedef struct wk_lines {
    const char *data;
    wick_dtype dtype;
    wk_isa isa;
    size_t count, length, inner;
    int rank; /* with `sizes`, the shape of a result that has an element for each line */
    int64_t sizes[WK_MAX_RANK];
} wk_lines;

/* The lines along those axes. Along a single one they keep their place, so that a row-major result
 * of the same rank can be addressed with wk_line_start. */
wick_status wk_lines_of(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                        wk_lines *out);
/* The same for an operator's `dim`, as wk_read_axes reads it. */
wick_status wk_lines_along(wick_ctx *cx, const wk_tensor *self, wick_value dims, bool keepdim,
                           wk_lines *out);
/* For reductions such as max, which have no value for nothing. */
wick_status wk_expect_elements(wick_ctx *cx, const wk_lines *lines);

/* The index of a line's first element in an array like theirs, but with lines of `length`. */
static inline size_t wk_line_start(const wk_lines *lines, size_t line, size_t length) {
    return lines->inner == 1 ? line * length
                             : line / lines->inner * length * lines->inner + line % lines->inner;
}

static inline const void *wk_line_element(const wk_lines *lines, size_t line, size_t position) {
    size_t index = wk_line_start(lines, line, lines->length) + position * lines->inner;
    return lines->data + index * wk_dtype_size(lines->dtype);
}

/* Temporary room for one line in that dtype. */
wick_status wk_line_buffer(wick_ctx *cx, const wk_lines *lines, wick_dtype dtype, void *out);
/* Copies a line into such a buffer. */
void wk_line_read(const wk_lines *lines, size_t line, wick_dtype dtype, void *buffer);
/* The line itself if it is dense and of that dtype, and otherwise such a copy. */
const void *wk_line_dense(const wk_lines *lines, size_t line, wick_dtype dtype, void *buffer);
/* Stores dense elements as a line of `length` in a row-major result. */
void wk_line_write(const wk_lines *lines, size_t line, size_t length, wick_dtype dtype,
                   const void *elements, wk_tensor *result);

/* A result with an element for each line, not cleared. */
static inline wick_status wk_one_for_each_line(wick_ctx *cx, const wk_lines *lines,
                                               wick_dtype dtype, wk_tensor **out) {
    return wk_empty(cx, dtype, lines->rank, lines->sizes, out);
}
/* From each line, the element at the position that `positions` holds for it. */
wick_status wk_lines_pick(wick_ctx *cx, const wk_lines *lines, const wk_tensor *positions,
                          wk_tensor **out);

/* ---- Folding each line into one number ---- */

typedef struct wk_line {
    const void *elements;
    size_t length;
    double setting;
    wk_isa isa;
} wk_line;

typedef struct wk_fold {
    wick_dtype reads, writes;
    void (*run)(const wk_line *line, void *result);
} wk_fold;

wick_status wk_fold_lines(wick_ctx *cx, const wk_lines *lines, const wk_fold *fold, double setting,
                          wick_dtype dtype, wk_tensor **out);

/* Reads the `dtype` of a sum or a product, which is int64 for bools and integers unless given.
 * A given one also converts the input. */
wick_status wk_read_total_dtype(wick_ctx *cx, wick_value code, wk_tensor **input, wick_dtype *out);

/* Pairwise. The elements are `step` apart. */
double wk_sum_doubles(const double *elements, size_t count, size_t step);

static inline wick_status wk_return_pair(wick_value *out, const void *first, const void *second) {
    wk_return(&out[0], first);
    return wk_return(&out[1], second);
}

/* The end of a schema. */
#define WK_VALUES_AND_INDICES ") -> (Tensor values, Tensor indices)"
#define WK_INTO_OUT "Tensor(a!) out) -> Tensor(a!)"
#define WK_INTO_VALUES_AND_INDICES                                                                 \
    "Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)"

#endif
