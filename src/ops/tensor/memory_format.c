/* The order in which a new tensor's dimensions lie in memory. An order lists them
 * innermost first. */
#include "ops/tensor/support.h"

static int rank_for(wk_memory_format format) { return format == WK_CHANNELS_LAST ? 4 : 5; }

static void row_major_order(int rank, int *order) {
    for (int i = 0; i < rank; i++) order[i] = rank - 1 - i;
}

static void channels_last_order(int rank, int *order) {
    order[0] = 1;
    for (int i = 1; i < rank - 1; i++) order[i] = rank - i;
    order[rank - 1] = 0;
}

static void dense_strides(int rank, const int64_t *sizes, const int *order, int64_t *strides) {
    int64_t stride = 1;
    for (int i = 0; i < rank; i++) {
        strides[order[i]] = stride;
        stride = wk_stride_times(stride, WK_MAX(sizes[order[i]], 1));
    }
}

static bool is_dense_in(const wk_tensor *tensor, const int *order) {
    int64_t stride = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[order[i]] != 1 && tensor->strides[order[i]] != stride) return false;
        stride *= tensor->sizes[order[i]];
    }
    return true;
}

/* Positive if `a` lies outside `b`, negative if inside, and 0 where the strides don't tell. */
static int compare_axes(const wk_tensor *tensor, int a, int b) {
    int64_t first = tensor->strides[a], second = tensor->strides[b];
    if (first == 0 || second == 0) return 0;
    if (first != second) return first > second ? 1 : -1;
    return tensor->sizes[a] > tensor->sizes[b];
}

/* The comparison is no total order, so the result depends on sorting just as PyTorch does. */
static void order_of(const wk_tensor *tensor, int *order) {
    row_major_order(tensor->rank, order);
    for (int next = 1; next < tensor->rank; next++) {
        for (int at = next, before = next - 1; before >= 0; before--) {
            int comparison = compare_axes(tensor, order[before], order[at]);
            if (comparison < 0) break;
            if (comparison == 0) continue;
            int moving = order[at];
            order[at] = order[before];
            order[before] = moving;
            at = before;
        }
    }
}

wick_status wk_read_format(wick_ctx *cx, wick_value code, wk_memory_format if_none,
                           wk_memory_format *out) {
    int64_t format = wk_int_or(code, if_none);
    WK_REQUIRE(format >= WK_ROW_MAJOR && format <= WK_CHANNELS_LAST_3D, WICK_EVALUE,
               "%" PRId64 " is no memory format", format);
    *out = (wk_memory_format)format;
    return WICK_OK;
}

bool wk_is_in_format(const wk_tensor *tensor, wk_memory_format format) {
    if (format < WK_CHANNELS_LAST) return wk_is_contiguous(tensor);
    if (tensor->rank != rank_for(format)) return false;
    int order[WK_MAX_RANK];
    channels_last_order(tensor->rank, order);
    return is_dense_in(tensor, order);
}

wk_memory_format wk_suggested_format(const wk_tensor *tensor) {
    if (tensor->rank < 4 || tensor->rank > 5 || tensor->numel == 0 || tensor->strides[1] == 0)
        return WK_ROW_MAJOR;
    int order[WK_MAX_RANK];
    channels_last_order(tensor->rank, order);
    int64_t least = 0;
    for (int i = 0; i < tensor->rank; i++) {
        int axis = order[i];
        if (tensor->strides[axis] < least) return WK_ROW_MAJOR;
        /* One element for each sample fits either format. */
        if (axis == 0 && least == tensor->strides[1]) return WK_ROW_MAJOR;
        least = wk_stride_times(tensor->strides[axis], tensor->sizes[axis]);
    }
    return tensor->rank == 4 ? WK_CHANNELS_LAST : WK_CHANNELS_LAST_3D;
}

wick_status wk_format_strides(wick_ctx *cx, int rank, const int64_t *sizes, wk_memory_format format,
                              int64_t *strides) {
    WK_REQUIRE(format != WK_PRESERVE_FORMAT, WICK_EVALUE, "there is no memory format to preserve");
    WK_REQUIRE(format == WK_ROW_MAJOR || rank == rank_for(format), WICK_ESHAPE,
               "this channels-last format needs %d dimensions, but the sizes are %s",
               rank_for(format), wk_sizes_phrase(rank, sizes).text);
    int order[WK_MAX_RANK] = {0};
    (format == WK_ROW_MAJOR ? row_major_order : channels_last_order)(rank, order);
    dense_strides(rank, sizes, order, strides);
    return WICK_OK;
}

wick_status wk_empty_in_order(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                              const int *order, wk_tensor **out) {
    int64_t strides[WK_MAX_RANK] = {0};
    dense_strides(rank, sizes, order, strides);
    return wk_empty_strided(cx, dtype, rank, sizes, strides, out);
}

wick_status wk_empty_in_format(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                               wk_memory_format format, wk_tensor **out) {
    if (format == WK_ROW_MAJOR) return wk_empty(cx, dtype, rank, sizes, out);
    int64_t strides[WK_MAX_RANK];
    WK_CHECK(wk_format_strides(cx, rank, sizes, format, strides));
    return wk_empty_strided(cx, dtype, rank, sizes, strides, out);
}

static wick_status empty_in_same_order(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                                       wk_tensor **out) {
    if (!wk_is_contiguous(self)) {
        int order[WK_MAX_RANK] = {0};
        order_of(self, order);
        if (!is_dense_in(self, order))
            return wk_empty_in_order(cx, dtype, self->rank, self->sizes, order, out);
    }
    return wk_empty_strided(cx, dtype, self->rank, self->sizes, self->strides, out);
}

wick_status wk_empty_like(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                          wk_memory_format format, wk_tensor **out) {
    WK_CHECK(format == WK_PRESERVE_FORMAT
                 ? empty_in_same_order(cx, self, dtype, out)
                 : wk_empty_in_format(cx, dtype, self->rank, self->sizes, format, out));
    if (dtype == self->dtype) wk_assign(cx, &(*out)->quantizer, self->quantizer);
    return WICK_OK;
}

wick_status wk_empty_as(wick_ctx *cx, const wk_tensor *like, int rank, const int64_t *sizes,
                        wk_tensor **out) {
    WK_CHECK(wk_empty(cx, like->dtype, rank, sizes, out));
    wk_assign(cx, &(*out)->quantizer, like->quantizer);
    return WICK_OK;
}

wick_status wk_clone_tensor(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                            wk_memory_format format, wk_tensor **out) {
    WK_CHECK(wk_empty_like(cx, self, dtype, format, out));
    return wk_copy_into(cx, *out, self);
}
