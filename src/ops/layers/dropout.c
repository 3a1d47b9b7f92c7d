/* Dropout. Outside training, the result is the input itself. */
#include <math.h>

#include "base/platform.h"
#include "ops/layers/support.h"
#include "ops/math/random.h"

enum { WHOLE_CHANNELS = 1, KEEPS_MOMENTS = 2, IN_PLACE = 4 }; /* the bits of a variant */

/* What SELU tends to for negative inputs: alpha dropout sets the dropped elements to it. */
#define SELU_FLOOR (-1.7580993408473766)

/* `mask`, if it is not NULL, gets whether each element was kept. */
static wick_status drop(wick_ctx *cx, const wk_tensor *input, double p, int variant, bool *mask,
                        wk_tensor **out) {
    wick_dtype dtype;
    WK_CHECK(wk_floating_dtype(cx, input->dtype, &dtype));
    WK_REQUIRE(!(variant & WHOLE_CHANNELS) || input->rank >= 2, WICK_ESHAPE,
               "expected an input of at least 2 dimensions, but its shape is %s",
               wk_shape(input).text);
    WK_CHECK(wk_copy_as(cx, input, dtype, out));
    size_t run = variant & WHOLE_CHANNELS ? wk_extent(input, 2, input->rank) : 1;
    double scale = p < 1 ? 1 / (1 - p) : 0, dropped = 0;
    if (variant & KEEPS_MOMENTS && p < 1) {
        scale = 1 / sqrt((SELU_FLOOR * SELU_FLOOR * p + 1) * (1 - p));
        dropped = SELU_FLOOR;
    }
    void *x = wk_data(*out);
    bool kept = false;
    for (size_t i = 0; i < (size_t)input->numel; i++) {
        if (i % run == 0) kept = !wk_random_chance(cx, p);
        if (mask) mask[i] = kept;
        double value = wk_real_at(x, dtype, i) * kept + (kept ? 0 : dropped);
        wk_set_real(x, dtype, i, (value - dropped * p) * scale);
    }
    return WICK_OK;
}

static wick_status check_probability(wick_ctx *cx, double p) {
    char text[32];
    if (p >= 0 && p <= 1) return WICK_OK;
    wk_format_double(text, sizeof text, 'g', 6, p);
    return wk_errorf(cx, WICK_EVALUE, "the dropout probability must be from 0 to 1, but is %s",
                     text);
}

static wick_status dropout(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]), *target = input, *result;
    double p = arg[1].as.f;
    WK_CHECK(check_probability(cx, p));
    if (!arg[2].as.i || p == 0 || !input->numel) return wk_return(out, input);
    WK_CHECK(drop(cx, input, p, site->op->variant, NULL, &result));
    if (!(site->op->variant & IN_PLACE))
        WK_CHECK(wk_empty_like(cx, input, input->dtype, WK_PRESERVE_FORMAT, &target));
    WK_CHECK(wk_copy_into(cx, target, result));
    return wk_return(out, target);
}

#define DROPOUT(name, options)                                                                     \
    WK_OP_AS(name, "aten::" #name "(Tensor(a) input, float p, bool train) -> Tensor(a)", dropout,  \
             .flags = WK_OP_EFFECT, .variant = (options));                                         \
    WK_OP_AS(name##_in_place,                                                                      \
             "aten::" #name "_(Tensor(a!) self, float p, bool train) -> Tensor(a!)", dropout,      \
             .flags = WK_OP_EFFECT, .variant = (options) | IN_PLACE)
DROPOUT(dropout, 0);
DROPOUT(feature_dropout, WHOLE_CHANNELS);
DROPOUT(alpha_dropout, KEEPS_MOMENTS);
DROPOUT(feature_alpha_dropout, WHOLE_CHANNELS | KEEPS_MOMENTS);

WK_OP_WITH(native_dropout,
           "aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)",
           WK_OP_EFFECT) {
    wk_tensor *input = wk_as_tensor(arg[0]), *result, *mask;
    WK_CHECK(wk_empty(cx, WICK_B8, input->rank, input->sizes, &mask));
    if (wk_is_none(arg[2]) || arg[2].as.i) {
        WK_CHECK(check_probability(cx, arg[1].as.f));
        WK_CHECK(drop(cx, input, arg[1].as.f, 0, wk_data(mask), &result));
    } else {
        wk_fill(mask, wk_bool(true));
        WK_CHECK(wk_clone_tensor(cx, input, input->dtype, WK_PRESERVE_FORMAT, &result));
    }
    wk_return(out + 1, mask);
    return wk_return_in_dtype(cx, out, result, input->dtype);
}
