/* float32 goes to the tuned kernel. The other dtypes use the same panels, except that the last is
 * not filled up. */
#include "ops/layers/product.h"

#include <complex.h>
#include <string.h>

#include "kernels/transpose.h"

wick_status wk_factor_size(wick_ctx *cx, const wk_factor *factor, size_t count, size_t *out) {
    size_t size;
    WK_REQUIRE(wk_checked_mul(wk_factor_width(factor), factor->depth, &size) &&
                   wk_checked_mul(size, wk_dtype_size(factor->dtype), &size) &&
                   wk_checked_add(size, WK_ALIGNMENT - 1, &size) &&
                   wk_checked_mul(size / WK_ALIGNMENT * WK_ALIGNMENT, count, out),
               WICK_ENOMEM, "a matrix of %zu by %zu is too large", factor->depth, factor->columns);
    return WICK_OK;
}

/* Copies `width` columns into rows of `pitch` elements. */
static void pack_panel(const wk_factor *f, const char *from, size_t width, size_t pitch, char *to) {
    size_t size = wk_dtype_size(f->dtype);
    if (width < pitch) memset(to, 0, f->depth * pitch * size);
    if (f->depth_stride == 1) {
        wk_transpose_matrix(size, width, f->depth, from, f->column_stride, to, pitch);
        return;
    }
    for (size_t k = 0; k < f->depth; k++) {
        const char *row = from + k * f->depth_stride * size;
        if (f->column_stride != 1)
            wk_transpose_matrix(size, width, 1, row, f->column_stride, to + k * pitch * size, 0);
        else if (width * size == WK_ALIGNMENT) /* a known size is copied inline */
            memcpy(to + k * pitch * size, row, WK_ALIGNMENT);
        else
            memcpy(to + k * pitch * size, row, width * size);
    }
}

void wk_factor_pack_rows(const wk_factor *factor, size_t first, size_t total_depth, void *packed) {
    size_t size = wk_dtype_size(factor->dtype);
    for (size_t column = 0; column < factor->columns && factor->depth; column += WK_PANEL) {
        size_t width = WK_MIN(factor->columns - column, WK_PANEL);
        size_t pitch = factor->dtype == WICK_F32 ? WK_PANEL : width;
        pack_panel(factor, (const char *)factor->data + column * factor->column_stride * size,
                   width, pitch, (char *)packed + (column * total_depth + first * pitch) * size);
    }
}

static double bounded(const wk_bounds *bounds, double x) {
    if (!bounds->apply) return x;
    x = x < bounds->low ? bounds->low : x;
    return x > bounds->high ? bounds->high : x;
}
#define UNBOUNDED(bounds, x) (x)

/* Defines a function for one row of one panel. The loop over a whole panel has a constant length,
 * so that the compiler keeps its sums in vector registers. */
#define DEFINE_PANEL_ROW(name, type, finish)                                                       \
    static void name(const wk_product *p, size_t row, size_t column, size_t width) {               \
        const type *a = (const type *)p->a + row * p->a_stride, *bias = p->bias;                   \
        const type *b = (const type *)p->packed + column * p->depth;                               \
        type *c = (type *)p->c + row * p->c_stride + column, sums[WK_PANEL];                       \
        for (size_t i = 0; i < width; i++)                                                         \
            sums[i] = (bias ? bias[column + i] : 0) + (p->accumulate ? c[i] : 0);                  \
        for (size_t k = 0; k < p->depth; k++, b += width) {                                        \
            if (width == WK_PANEL)                                                                 \
                for (size_t i = 0; i < WK_PANEL; i++) sums[i] += a[k] * b[i];                      \
            else                                                                                   \
                for (size_t i = 0; i < width; i++) sums[i] += a[k] * b[i];                         \
        }                                                                                          \
        for (size_t i = 0; i < width; i++) c[i] = finish(&p->bounds, sums[i]);                     \
    }
DEFINE_PANEL_ROW(double_row, double, bounded)
DEFINE_PANEL_ROW(integer_row, uint64_t, UNBOUNDED) /* unsigned, to wrap around as PyTorch's do */
DEFINE_PANEL_ROW(complex_row, double complex, UNBOUNDED)

void wk_product_panels(wk_isa isa, const wk_product *p, size_t first_panel, size_t end_panel) {
    if (!p->rows) return;
    if (p->dtype == WICK_F32) {
        wk_gemm gemm = {.rows = p->rows,
                        .columns = p->columns,
                        .depth = p->depth,
                        .a = p->a,
                        .a_stride = p->a_stride,
                        .packed = p->packed,
                        .bias = p->bias,
                        .c = p->c,
                        .c_stride = p->c_stride,
                        .accumulate = p->accumulate,
                        .in_runs = !p->one_run,
                        .clamp = p->bounds.apply,
                        .low = (float)p->bounds.low,
                        .high = (float)p->bounds.high};
        wk_gemm_f32[isa](&gemm, first_panel, end_panel);
        return;
    }
    void (*panel_row)(const wk_product *, size_t, size_t, size_t) =
        p->dtype == WICK_F64   ? double_row
        : p->dtype == WICK_I64 ? integer_row
                               : complex_row;
    for (size_t column = first_panel * WK_PANEL; column < end_panel * WK_PANEL; column += WK_PANEL)
        for (size_t row = 0; row < p->rows; row++)
            panel_row(p, row, column, WK_MIN(p->columns - column, WK_PANEL));
}

typedef struct shared_product {
    wk_isa isa;
    const wk_product *product;
} shared_product;

static void share_of_panels(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const shared_product *shared = job;
    wk_product_panels(shared->isa, shared->product, first, end);
}

static void share_of_rows(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const shared_product *shared = job;
    wk_product part = *shared->product;
    size_t size = wk_dtype_size(part.dtype);
    part.rows = end - first;
    part.a = (const char *)part.a + first * part.a_stride * size;
    part.c = (char *)part.c + first * part.c_stride * size;
    wk_product_alone(shared->isa, &part);
}

/* The larger operand is the one that is divided, so that each core reads only its share of it. */
wick_status wk_product_run(wick_ctx *cx, const wk_product *p) {
    double cycles = wk_product_cycles(p->rows, p->columns, p->depth);
    if (cx->threads == 1 && cycles <= WK_WORK_PER_SLICE) {
        WK_CHECK(wk_spend(cx, (int64_t)cycles));
        wk_product_alone(cx->isa, p);
        return WICK_OK;
    }
    shared_product shared = {cx->isa, p};
    if (p->rows > p->columns)
        return wk_share_items(cx, p->rows, wk_product_cycles(2, p->columns, p->depth) / 2,
                              share_of_rows, &shared);
    return wk_share_items(cx, wk_panel_count(p->columns), wk_product_cycles(p->rows, 1, p->depth),
                          share_of_panels, &shared);
}
