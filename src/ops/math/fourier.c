/* The operators of torch.fft, and those that Core ATen reduces them to. */
#include "ops/math/fft.h"
#include "ops/math/lines.h"

/* A transform of several dimensions. Of those from or to reals, the last is the halved one. */
typedef struct {
    wk_transform transform;
    wk_scaling scaling;
    int count, axes[WK_MAX_RANK];
    int64_t lengths[WK_MAX_RANK];
} request;

static wick_status transform_all(wick_ctx *cx, wk_site *site, const request *task,
                                 wk_tensor **signal) {
    bool is_forward = task->transform == WK_FORWARD || task->transform == WK_FROM_REAL;
    int last = task->count - 1;
    if (last < 0) {
        wick_dtype real = wk_real_dtype(wk_inexact_dtype((*signal)->dtype));
        WK_REQUIRE(task->transform <= WK_INVERSE, WICK_EVALUE,
                   "a real transform needs at least one dimension");
        WK_CHECK(wk_expect_one_of(cx, real, WK_FULL_FLOATS));
        return wk_copy_as(cx, *signal, wk_complex_dtype(real), signal);
    }
    for (int step = 0; step <= last; step++) {
        int i = is_forward ? last - step : step;
        wk_transform transform = i == last ? task->transform : is_forward ? WK_FORWARD : WK_INVERSE;
        WK_CHECK(wk_fourier(cx, site, *signal, task->axes[i], task->lengths[i], transform,
                            task->scaling, signal));
    }
    return WICK_OK;
}

/* An int, a list of them or None. */
static wick_status read_numbers(wick_ctx *cx, wick_value value, wk_ints *out) {
    if (value.tag != WICK_INT) return wk_read_ints(cx, value, out);
    out->count = 1;
    out->items[0] = value.as.i;
    return WICK_OK;
}

/* With no `dims`, they are the last `count`. Each length is the size, until it is replaced. */
static wick_status read_axes(wick_ctx *cx, const wk_tensor *self, wick_value dims, int count,
                             request *task) {
    wk_ints given;
    wk_axes distinct;
    WK_CHECK(wk_read_axes(cx, dims, self->rank, &distinct));
    WK_CHECK(read_numbers(cx, dims, &given));
    task->count = wk_is_none(dims) ? count : given.count;
    WK_REQUIRE(task->count <= self->rank, WICK_ESHAPE, "can't transform %d dimension%s of shape %s",
               task->count, wk_plural((size_t)task->count), wk_shape(self).text);
    for (int i = 0; i < task->count; i++) {
        int64_t dim = wk_is_none(dims) ? i - count : given.items[i];
        WK_CHECK(wk_dimension(cx, dim, self->rank, &task->axes[i]));
        task->lengths[i] = self->sizes[task->axes[i]];
    }
    return WICK_OK;
}

/* Takes self, the lengths and the dimensions. In a list of lengths, -1 stands for the usual one. */
static wick_status read_extent(wick_ctx *cx, const wick_value *arg, request *task) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_ints lengths;
    WK_CHECK(read_numbers(cx, arg[1], &lengths));
    WK_CHECK(read_axes(cx, self, arg[2], wk_is_none(arg[1]) ? self->rank : lengths.count, task));
    WK_REQUIRE(wk_is_none(arg[1]) || lengths.count == task->count, WICK_EVALUE,
               "got %d lengths for %d dimensions", lengths.count, task->count);
    if (task->transform == WK_TO_REAL && task->count > 0) {
        int64_t *length = &task->lengths[task->count - 1];
        *length = 2 * (WK_MIN(*length, INT64_MAX / 2) - 1);
    }
    for (int i = 0; i < lengths.count; i++)
        if (lengths.items[i] != -1 || arg[1].tag == WICK_INT) task->lengths[i] = lengths.items[i];
    return WICK_OK;
}

static wick_status read_scaling(wick_ctx *cx, wick_value norm, bool is_forward, wk_scaling *out) {
    bool scales_forward = wk_string_is(norm, "forward"), is_even = wk_string_is(norm, "ortho");
    WK_REQUIRE(wk_is_none(norm) || wk_string_is(norm, "backward") || scales_forward || is_even,
               WICK_EVALUE, "norm must be 'forward', 'backward' or 'ortho', not '%s'",
               wk_as_string(norm)->bytes);
    *out = is_even                        ? WK_BY_ROOT_OF_LENGTH
           : scales_forward == is_forward ? WK_BY_LENGTH
                                          : WK_UNSCALED;
    return WICK_OK;
}

/* In a variant, beside the transform: it is the spectrum that is real, and not the signal. */
enum { HERMITIAN = 4 };

static wick_status fft(WK_OP_PARAMETERS) {
    bool is_hermitian = site->op->variant & HERMITIAN;
    request task = {.transform = site->op->variant & ~HERMITIAN};
    bool is_forward =
        (task.transform == WK_FORWARD || task.transform == WK_FROM_REAL) != is_hermitian;
    wk_tensor *signal = wk_as_tensor(arg[0]);
    WK_CHECK(read_extent(cx, arg, &task));
    WK_CHECK(read_scaling(cx, arg[3], is_forward, &task.scaling));
    if (is_hermitian && is_forward) WK_CHECK(WK_APPLY(cx, &signal, wk_fn_conj, arg[0]));
    WK_CHECK(transform_all(cx, site, &task, &signal));
    if (is_hermitian && !is_forward)
        WK_CHECK(WK_APPLY(cx, &signal, wk_fn_conj, wk_value_of(signal)));
    return wk_return(out, signal);
}

#define TRANSFORM(name, extent, kind)                                                              \
    WK_OP_AS(fft_##name, "aten::fft_" #name "(Tensor self, " extent ", str? norm=None) -> Tensor", \
             fft, .variant = (kind))
#define TRANSFORMS(name, kind)                                                                     \
    TRANSFORM(name, "SymInt? n=None, int dim=-1", kind);                                           \
    TRANSFORM(name##2, "SymInt[1]? s=None, int[1] dim=[-2, -1]", kind);                            \
    TRANSFORM(name##n, "SymInt[1]? s=None, int[1]? dim=None", kind)

TRANSFORMS(fft, WK_FORWARD);
TRANSFORMS(ifft, WK_INVERSE);
TRANSFORMS(rfft, WK_FROM_REAL);
TRANSFORMS(irfft, WK_TO_REAL);
TRANSFORMS(hfft, WK_TO_REAL | HERMITIAN);
TRANSFORMS(ihfft, WK_FROM_REAL | HERMITIAN);

/* ---- Core ATen ---- */

/* Takes self, dim, normalization and, if the result is real, its last size. */
static wick_status core_transform(wick_ctx *cx, wk_site *site, const wick_value *arg,
                                  uint32_t dtypes, wk_transform transform, wick_value *out) {
    wk_tensor *signal = wk_as_tensor(arg[0]);
    request task = {transform, (wk_scaling)arg[2].as.i};
    WK_REQUIRE(arg[2].as.i >= WK_UNSCALED && arg[2].as.i <= WK_BY_LENGTH, WICK_EVALUE,
               "normalization must be 0, 1 or 2, not %" PRId64, arg[2].as.i);
    WK_CHECK(wk_expect_one_of(cx, signal->dtype, dtypes));
    WK_CHECK(read_axes(cx, signal, arg[1], 0, &task));
    if (transform == WK_TO_REAL && task.count > 0) task.lengths[task.count - 1] = arg[3].as.i;
    WK_CHECK(transform_all(cx, site, &task, &signal));
    return wk_return(out, signal);
}

WK_OP(fft_c2c,
      "aten::_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor") {
    return core_transform(cx, site, arg, WK_COMPLEXES, arg[3].as.i ? WK_FORWARD : WK_INVERSE, out);
}

WK_OP(fft_r2c,
      "aten::_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor") {
    return core_transform(cx, site, arg, WK_FLOATS, arg[3].as.i ? WK_FROM_REAL : WK_FORWARD, out);
}

WK_OP(fft_c2r,
      "aten::_fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor") {
    WK_REQUIRE(wk_as_tensor(arg[0])->numel, WICK_ESHAPE,
               "expected some frequencies, but the input has shape %s",
               wk_shape(wk_as_tensor(arg[0])).text);
    return core_transform(cx, site, arg, WK_COMPLEXES, WK_TO_REAL, out);
}

/* ---- The order of frequencies ---- */

/* The variant is the direction, 1 or -1. */
static wick_status shift_frequencies(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes;
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_REQUIRE(self->rank > 0 && (wk_is_none(arg[1]) || wk_count(arg[1]) > 0), WICK_EVALUE,
               "expected at least one dimension to shift");
    WK_CHECK(wk_copy_as(cx, self, self->dtype, &result));
    for (int axis = 0; axis < self->rank; axis++)
        if (axes >> axis & 1)
            WK_CHECK(wk_roll(cx, result, self->sizes[axis] / 2 * site->op->variant, axis, &result));
    return wk_return(out, result);
}
WK_OP_AS(fftshift, "aten::fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor", shift_frequencies,
         .variant = 1);
WK_OP_AS(ifftshift, "aten::fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor",
         shift_frequencies, .variant = -1);

/* The variant says whether the signal is real. */
static wick_status list_frequencies(WK_OP_PARAMETERS) {
    int64_t length = arg[0].as.i, count = site->op->variant ? length / 2 + 1 : length;
    wick_dtype dtype;
    wk_tensor *result;
    WK_REQUIRE(length >= 0, WICK_EVALUE, "n must not be negative, but is %" PRId64, length);
    WK_CHECK(wk_read_options(cx, arg + 2, WICK_F32, &dtype));
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_FLOATS));
    WK_CHECK(wk_empty(cx, WICK_F64, 1, &count, &result));
    double *frequency = wk_data(result), spacing = 1 / ((double)length * arg[1].as.f);
    for (int64_t i = 0; i < count; i++)
        frequency[i] = (double)(site->op->variant || i < length - i ? i : i - length) * spacing;
    WK_CHECK(wk_dense(cx, result, dtype, &result));
    return wk_return(out, result);
}
WK_OP_AS(fftfreq, "aten::fft_fftfreq(int n, float d=1., " WK_OPTIONS ") -> Tensor",
         list_frequencies);
WK_OP_AS(rfftfreq, "aten::fft_rfftfreq(int n, float d=1., " WK_OPTIONS ") -> Tensor",
         list_frequencies, .variant = true);
