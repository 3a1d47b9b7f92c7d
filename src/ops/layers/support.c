#include "ops/layers/support.h"

#include <string.h>

#include "base/team.h"
#include "kernels/transpose.h"

wick_status wk_floating_dtype(wick_ctx *cx, wick_dtype dtype, wick_dtype *out) {
    if (!wk_dtype_is_floating(dtype) || wk_dtype_size(dtype) < 2) return wk_bad_dtype(cx, dtype);
    *out = dtype == WICK_F64 ? WICK_F64 : WICK_F32;
    return WICK_OK;
}

wick_status wk_product_dtype(wick_ctx *cx, wick_dtype dtype, wick_dtype *out) {
    if (wk_dtype_category(dtype) == WK_INTEGRAL)
        *out = WICK_I64;
    else if (wk_dtype_is_complex(dtype))
        *out = WICK_C128;
    else
        return wk_floating_dtype(cx, dtype, out);
    return WICK_OK;
}

wick_status wk_dense_data(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype, void *out) {
    wk_tensor *dense = NULL;
    if (tensor) WK_CHECK(wk_dense(cx, tensor, dtype, &dense));
    void *data = dense ? wk_data(dense) : NULL;
    memcpy(out, &data, sizeof data);
    return WICK_OK;
}

bool wk_has_channels_last(const wk_tensor *image) {
    if (image->sizes[1] != 1 && image->strides[1] != 1) return false;
    int64_t stride = image->sizes[1];
    for (int dim = image->rank - 1; dim >= 0; dim -= dim == 2 ? 2 : 1) {
        if (dim == 1) continue;
        if (image->sizes[dim] != 1 && image->strides[dim] != stride) return false;
        stride *= image->sizes[dim];
    }
    return true;
}

wick_status wk_empty_channels_last(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                                   wk_tensor **out) {
    int64_t strides[WK_MAX_RANK], stride = WK_MAX(sizes[1], 1);
    for (int dim = rank - 1; dim > 1; dim--) {
        strides[dim] = stride;
        WK_REQUIRE(wk_checked_mul(stride, WK_MAX(sizes[dim], 1), &stride), WICK_ESHAPE,
                   "a tensor of sizes %s is too large", wk_sizes_phrase(rank, sizes).text);
    }
    strides[0] = stride;
    strides[1] = 1;
    return wk_empty_strided(cx, dtype, rank, sizes, strides, out);
}

/* Transposes each [rows][columns] matrix of a batch, a strip of rows at a time. */
typedef struct transposition {
    size_t element_size, rows, columns, strips;
    const char *from;
    char *to;
} transposition;

enum { STRIP_ROWS = 16 };

static void transpose_strips(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const transposition *t = job;
    size_t size = t->element_size;
    while (first < end) {
        size_t strip = first % t->strips, strips = WK_MIN(end - first, t->strips - strip);
        size_t start = first / t->strips * t->rows * t->columns, row = strip * STRIP_ROWS;
        wk_transpose_matrix(size, WK_MIN(strips * STRIP_ROWS, t->rows - row), t->columns,
                            t->from + (start + row * t->columns) * size, t->columns,
                            t->to + (start + row) * size, t->rows);
        first += strips;
    }
}

static wick_status transpose_images(wick_ctx *cx, const wk_tensor *from, size_t rows,
                                    size_t columns, wk_tensor *to) {
    transposition t = {wk_dtype_size(from->dtype),           rows,          columns,
                       (rows + STRIP_ROWS - 1) / STRIP_ROWS, wk_data(from), wk_data(to)};
    return wk_share_items(cx, (size_t)from->sizes[0] * t.strips, (double)columns * STRIP_ROWS,
                          transpose_strips, &t);
}

wick_status wk_to_channels_last(wick_ctx *cx, const wk_tensor *image, wick_dtype dtype,
                                wk_tensor **out) {
    if (image->dtype == dtype && wk_has_channels_last(image)) {
        *out = (wk_tensor *)image;
        return WICK_OK;
    }
    WK_CHECK(wk_empty_channels_last(cx, dtype, image->rank, image->sizes, out));
    if (image->dtype != dtype || !wk_is_contiguous(image) || !image->numel)
        return wk_copy_into(cx, *out, image);
    return transpose_images(cx, image, (size_t)image->sizes[1], wk_extent(image, 2, image->rank),
                            *out);
}

wick_status wk_to_channels_first(wick_ctx *cx, const wk_tensor *image, wick_dtype dtype,
                                 wk_tensor **out) {
    if (image->dtype != dtype || wk_is_contiguous(image) || !wk_has_channels_last(image))
        return wk_dense(cx, image, dtype, out);
    WK_CHECK(wk_empty(cx, dtype, image->rank, image->sizes, out));
    return transpose_images(cx, image, wk_extent(image, 2, image->rank), (size_t)image->sizes[1],
                            *out);
}

size_t wk_threads_for(const wick_ctx *cx, size_t count, double cycles) {
    const double multiply_adds_per_cycle = 4;
    if (cx->threads == 1) return 1;
    return wk_team_parts(cx, count, (double)count * cycles * multiply_adds_per_cycle);
}

typedef struct shared_items {
    size_t count, per_slice;
    wk_items_fn *work;
    const void *job;
    wick_ctx *cx;
} shared_items;

static void do_share(void *argument, size_t part, size_t parts) {
    const shared_items *items = argument;
    size_t first = wk_part_start(items->count, part, parts);
    size_t end = wk_part_start(items->count, part + 1, parts);
    for (; end - first > items->per_slice; first += items->per_slice) {
        items->work(items->job, first, first + items->per_slice, part);
        if (wk_should_stop(items->cx, part == 0)) return;
    }
    items->work(items->job, first, end, part);
}

wick_status wk_share_items(wick_ctx *cx, size_t count, double cycles, wk_items_fn *work,
                           const void *job) {
    size_t threads = wk_threads_for(cx, count, cycles);
    bool is_long = (double)count * cycles > WK_WORK_PER_SLICE;
    WK_CHECK(wk_spend_about(cx, (double)count * cycles));
    if (threads == 1 && !is_long) {
        work(job, 0, count, 0);
        return WICK_OK;
    }
    size_t per_slice = is_long ? (size_t)(WK_WORK_PER_SLICE / cycles) + 1 : count;
    wk_team_run(cx->team, threads, do_share, &(shared_items){count, per_slice, work, job, cx});
    return is_long ? wk_poll_now(cx) : WICK_OK;
}
