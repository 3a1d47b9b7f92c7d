#include "ops/math/lines.h"

#include <string.h>

wick_status wk_read_axes(wick_ctx *cx, wick_value dims, int rank, wk_axes *out) {
    wk_ints list;
    if (dims.tag == WICK_INT) return wk_axis_set(cx, 1, &dims.as.i, rank, out);
    WK_CHECK(wk_read_ints(cx, dims, &list));
    *out = WK_ALL_AXES;
    return list.count ? wk_axis_set(cx, list.count, list.items, rank, out) : WICK_OK;
}

static wick_status move_axes_last(wick_ctx *cx, const wk_tensor *self, wk_axes axes,
                                  wk_tensor **out) {
    int64_t order[WK_MAX_RANK];
    int placed = 0;
    for (wk_axes chosen = 0; chosen <= 1; chosen++)
        for (int axis = 0; axis < self->rank; axis++)
            if ((axes >> axis & 1) == chosen) order[placed++] = axis;
    return wk_permute(cx, self, self->rank, order, out);
}

wick_status wk_lines_of(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                        wk_lines *out) {
    out->dtype = self->dtype;
    out->isa = cx->isa;
    out->count = out->length = out->inner = 1;
    out->rank = 0;
    bool begun = false, scattered = false;
    for (int axis = 0; axis < self->rank; axis++) {
        size_t size = (size_t)self->sizes[axis];
        bool along = axes >> axis & 1;
        if (!along || keepdim) out->sizes[out->rank++] = along ? 1 : (int64_t)size;
        scattered |= along && out->inner != 1;
        begun |= along;
        *(along ? &out->length : &out->count) *= size;
        if (!along && begun) out->inner *= size;
    }
    wk_tensor *dense = (wk_tensor *)self;
    if (scattered) {
        WK_CHECK(move_axes_last(cx, self, axes, &dense));
        out->inner = 1;
    }
    WK_CHECK(wk_dense(cx, dense, self->dtype, &dense));
    out->data = wk_data(dense);
    return WICK_OK;
}

wick_status wk_lines_along(wick_ctx *cx, const wk_tensor *self, wick_value dims, bool keepdim,
                           wk_lines *out) {
    wk_axes axes;
    WK_CHECK(wk_read_axes(cx, dims, self->rank, &axes));
    return wk_lines_of(cx, self, axes, keepdim, out);
}

wick_status wk_expect_elements(wick_ctx *cx, const wk_lines *lines) {
    WK_REQUIRE(lines->length > 0, WICK_ESHAPE,
               "expected at least one element to reduce, but a dimension has size 0");
    return WICK_OK;
}

wick_status wk_line_buffer(wick_ctx *cx, const wk_lines *lines, wick_dtype dtype, void *out) {
    return wk_scratch(cx, lines->count ? lines->length : 0, wk_dtype_size(dtype), out);
}

void wk_line_read(const wk_lines *lines, size_t line, wick_dtype dtype, void *buffer) {
    if (lines->length == 0) return;
    wk_strip from = wk_dense_strip(wk_line_element(lines, line, 0), lines->dtype);
    from.step *= (ptrdiff_t)lines->inner;
    wk_convert_strip(lines->isa, wk_dense_strip(buffer, dtype), from, lines->length);
}

static bool are_dense(const wk_lines *lines, wick_dtype dtype) {
    return lines->inner == 1 && lines->dtype == dtype;
}

const void *wk_line_dense(const wk_lines *lines, size_t line, wick_dtype dtype, void *buffer) {
    if (are_dense(lines, dtype)) return wk_line_element(lines, line, 0);
    wk_line_read(lines, line, dtype, buffer);
    return buffer;
}

void wk_line_write(const wk_lines *lines, size_t line, size_t length, wick_dtype dtype,
                   const void *elements, wk_tensor *result) {
    wk_strip to = wk_dense_strip(wk_data(result), result->dtype);
    to.first += (ptrdiff_t)wk_line_start(lines, line, length) * to.step;
    to.step *= (ptrdiff_t)lines->inner;
    wk_convert_strip(lines->isa, to, wk_dense_strip(elements, dtype), length);
}

wick_status wk_lines_pick(wick_ctx *cx, const wk_lines *lines, const wk_tensor *positions,
                          wk_tensor **out) {
    WK_CHECK(wk_empty(cx, lines->dtype, positions->rank, positions->sizes, out));
    const int64_t *position = wk_data(positions);
    size_t size = wk_dtype_size(lines->dtype);
    char *picked = wk_data(*out);
    for (size_t line = 0; line < lines->count; line++)
        memcpy(picked + line * size, wk_line_element(lines, line, (size_t)position[line]), size);
    return WICK_OK;
}

wick_status wk_fold_lines(wick_ctx *cx, const wk_lines *lines, const wk_fold *fold, double setting,
                          wick_dtype dtype, wk_tensor **out) {
    wk_tensor *folded;
    void *buffer = NULL;
    WK_CHECK(wk_one_for_each_line(cx, lines, fold->writes, &folded));
    if (!are_dense(lines, fold->reads)) WK_CHECK(wk_line_buffer(cx, lines, fold->reads, &buffer));
    char *result = wk_data(folded);
    for (size_t i = 0; i < lines->count; i++, result += wk_dtype_size(fold->writes)) {
        const void *elements = wk_line_dense(lines, i, fold->reads, buffer);
        fold->run(&(wk_line){elements, lines->length, setting, cx->isa}, result);
    }
    return wk_dense(cx, folded, dtype, out);
}

wick_status wk_read_total_dtype(wick_ctx *cx, wick_value code, wk_tensor **input, wick_dtype *out) {
    wick_dtype own = (*input)->dtype;
    WK_CHECK(wk_expect_one_of(cx, own, WK_PLAIN_DTYPES));
    WK_CHECK(wk_read_dtype(cx, code, wk_dtype_is_integral(own) ? WICK_I64 : own, out));
    WK_CHECK(wk_expect_one_of(cx, *out, WK_COMMON_DTYPES));
    return wk_is_none(code) ? WICK_OK : wk_dense(cx, *input, *out, input);
}

double wk_sum_doubles(const double *elements, size_t count, size_t step) {
    enum { LEAF = 256 };
    if (count > LEAF)
        return wk_sum_doubles(elements, count / 2, step) +
               wk_sum_doubles(elements + count / 2 * step, count - count / 2, step);
    double even = 0, odd = 0;
    size_t i = 0;
    for (; i + 1 < count; i += 2) {
        even += elements[i * step];
        odd += elements[(i + 1) * step];
    }
    return (i < count ? even + elements[i * step] : even) + odd;
}
