/* The largest and the smallest element, and where it is. The first NaN wins, and else the first of
 * equals. */
#include "ops/forms.h"
#include "ops/math/lines.h"
#include "ops/math/loops.h"

enum { SMALLEST, LARGEST };

#define LOCATE(name, type)                                                                         \
    static void name(const wk_line *line, void *result) {                                          \
        const type *x = line->elements;                                                            \
        bool largest = line->setting == LARGEST;                                                   \
        size_t best = 0;                                                                           \
        for (size_t i = 1; i < line->length && !isnan((double)x[best]); i++)                       \
            if (!(largest ? x[i] <= x[best] : x[i] >= x[best])) best = i;                          \
        *(int64_t *)result = (int64_t)best;                                                        \
    }
LOCATE(locate_i64, int64_t)
LOCATE(locate_f64, double)

/* The smallest is the negative of the largest negative. */
static float smallest_of(const float *x, size_t length, wk_isa isa) {
    enum { BLOCK = 512 };
    static const float minus_one = -1;
    float negatives[BLOCK], largest = -INFINITY;
    for (size_t start = 0; start < length; start += BLOCK) {
        size_t count = WK_MIN(BLOCK, length - start);
        wk_mul_f32[isa](x + start, 1, &minus_one, 0, negatives, count);
        largest = (float)wk_larger(largest, wk_max_f32[isa](negatives, count));
    }
    return -largest;
}

static void extreme_f32(const wk_line *line, void *result) {
    *(float *)result = line->setting == LARGEST
                           ? wk_max_f32[line->isa](line->elements, line->length)
                           : smallest_of(line->elements, line->length, line->isa);
}

static void locate_f32(const wk_line *line, void *result) {
    const float *x = line->elements;
    float best;
    extreme_f32(line, &best);
    size_t at = 0;
    while (at + 1 < line->length && x[at] != best && !isnan(x[at])) at++;
    *(int64_t *)result = (int64_t)at;
}

static wick_status candidates(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                              wk_lines *out) {
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_ORDERED));
    WK_CHECK(wk_lines_of(cx, self, axes, keepdim, out));
    return wk_expect_elements(cx, out);
}

static wick_status locate(wick_ctx *cx, const wk_lines *lines, int which, wk_tensor **out) {
    static const wk_fold integers = {WICK_I64, WICK_I64, locate_i64},
                         reals = {WICK_F64, WICK_I64, locate_f64},
                         by_kernel = {WICK_F32, WICK_I64, locate_f32};
    const wk_fold *fold = wk_dtype_is_integral(lines->dtype) ? &integers : &reals;
    if (wk_wide_dtype(lines->dtype) == WICK_F32) fold = &by_kernel;
    return wk_fold_lines(cx, lines, fold, which, WICK_I64, out);
}

static wick_status extreme(wick_ctx *cx, int which, const wk_tensor *self, wk_axes axes,
                           bool keepdim, wk_tensor **out) {
    static const wk_fold by_kernel = {WICK_F32, WICK_F32, extreme_f32};
    wk_lines lines;
    wk_tensor *positions;
    WK_CHECK(candidates(cx, self, axes, keepdim, &lines));
    if (lines.dtype == WICK_F32) return wk_fold_lines(cx, &lines, &by_kernel, which, WICK_F32, out);
    WK_CHECK(locate(cx, &lines, which, &positions));
    return wk_lines_pick(cx, &lines, positions, out);
}

wick_status wk_amin(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                    wk_tensor **out) {
    return extreme(cx, SMALLEST, self, axes, keepdim, out);
}

/* The arguments of the functions below are self, dim and keepdim. */

static wick_status return_extreme(wick_ctx *cx, int which, const wick_value *arg, wick_value *out) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes;
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(extreme(cx, which, self, axes, arg[2].as.i, &result));
    return wk_return(out, result);
}

static wick_status read_and_locate(wick_ctx *cx, int which, const wick_value *arg, wk_lines *lines,
                                   wk_tensor **out) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_axes axes;
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(candidates(cx, self, axes, arg[2].as.i, lines));
    return locate(cx, lines, which, out);
}

static wick_status extreme_along(WK_OP_PARAMETERS) {
    return return_extreme(cx, site->op->variant, arg, out);
}

static wick_status extreme_of_all(WK_OP_PARAMETERS) {
    return extreme_along(cx, site, (wick_value[]){arg[0], wk_none(), wk_bool(false)}, out);
}

static wick_status extreme_and_position(WK_OP_PARAMETERS) {
    wk_lines lines;
    wk_tensor *values, *positions;
    WK_CHECK(read_and_locate(cx, site->op->variant, arg, &lines, &positions));
    WK_CHECK(wk_lines_pick(cx, &lines, positions, &values));
    return wk_return_pair(out, values, positions);
}

static wick_status position_of_extreme(WK_OP_PARAMETERS) {
    wk_lines lines;
    wk_tensor *positions;
    WK_CHECK(wk_expect_one_of(cx, wk_operand_dtype(arg[0]), WK_REALS));
    WK_CHECK(read_and_locate(cx, site->op->variant, arg, &lines, &positions));
    return wk_return(out, positions);
}

#define KEEPDIM ", bool keepdim=False"
#define EXTREME(name, which, out_overload, out_arguments)                                          \
    WK_OP_AS(name##_of_all, "aten::" #name "(Tensor self) -> Tensor", extreme_of_all,              \
             .variant = (which));                                                                  \
    WK_OP_AS(name##_along,                                                                         \
             "aten::" #name ".dim(Tensor self, int dim" KEEPDIM WK_VALUES_AND_INDICES,             \
             extreme_and_position, .variant = (which));                                            \
    WK_OP_OUT(name##_along,                                                                        \
              "aten::" #name out_overload "(Tensor self, int dim" KEEPDIM ", *, " out_arguments    \
              ") -> (Tensor(a!) values, Tensor(b!) indices)",                                      \
              .variant = WK_FORM_SAME_DTYPE);                                                      \
    WK_OP_AS(a##name, "aten::a" #name "(Tensor self, int[1] dim=[]" KEEPDIM ") -> Tensor",         \
             extreme_along, .variant = (which));                                                   \
    WK_OP_OUT(a##name,                                                                             \
              "aten::a" #name ".out(Tensor self, int[1] dim=[]" KEEPDIM ", *, " WK_INTO_OUT,       \
              .variant = WK_FORM_SAME_DTYPE);                                                      \
    WK_OP_AS(arg##name, "aten::arg" #name "(Tensor self, int? dim=None" KEEPDIM ") -> Tensor",     \
             position_of_extreme, .variant = (which));                                             \
    WK_OP_OUT(arg##name,                                                                           \
              "aten::arg" #name ".out(Tensor self, int? dim=None" KEEPDIM ", *, " WK_INTO_OUT,     \
              .variant = WK_FORM_SAME_DTYPE)

EXTREME(max, LARGEST, ".dim_max", "Tensor(a!) max, Tensor(b!) max_values");
EXTREME(min, SMALLEST, ".dim_min", "Tensor(a!) min, Tensor(b!) min_indices");

WK_OP(aminmax,
      "aten::aminmax(Tensor self, *, int? dim=None" KEEPDIM ") -> (Tensor min, Tensor max)") {
    WK_CHECK(return_extreme(cx, SMALLEST, arg, &out[0]));
    return return_extreme(cx, LARGEST, arg, &out[1]);
}
