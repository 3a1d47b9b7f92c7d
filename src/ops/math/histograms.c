/* Counting the values that fall in each bin. */
#include "ops/math/loops.h"

static wick_status count_bins(wick_ctx *cx, const wk_tensor *numbers, int64_t *bins) {
    const int64_t *number = wk_data(numbers);
    WK_REQUIRE(*bins >= 0, WICK_EVALUE, "minlength must not be negative, but is %" PRId64, *bins);
    for (int64_t i = 0; i < numbers->numel; i++) {
        WK_REQUIRE(number[i] >= 0 && number[i] < INT64_MAX, WICK_EVALUE,
                   "%" PRId64 " is no bin: they count from 0", number[i]);
        *bins = WK_MAX(*bins, number[i] + 1);
    }
    return WICK_OK;
}

WK_OP(bincount, "aten::bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *weights = wk_optional_tensor(arg[1]), *totals;
    int64_t bins = arg[2].as.i;
    WK_CHECK(wk_expect_rank(cx, self, "self", 1));
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_INTEGERS));
    WK_CHECK(wk_dense(cx, self, WICK_I64, &self));
    WK_CHECK(count_bins(cx, self, &bins));
    wick_dtype dtype = WICK_I64;
    if (weights && self->numel > 0) {
        dtype = weights->dtype == WICK_F32 ? WICK_F32 : WICK_F64;
        WK_CHECK(wk_expect_sizes(cx, weights, "weights", 1, self->sizes));
        WK_CHECK(wk_dense(cx, weights, WICK_F64, &weights));
    }
    WK_CHECK(wk_zeros(cx, WICK_F64, 1, &bins, &totals));
    const int64_t *bin = wk_data(self);
    double *total = wk_data(totals);
    for (int64_t i = 0; i < self->numel; i++)
        total[bin[i]] += weights ? ((const double *)wk_data(weights))[i] : 1;
    WK_RETURN_RESULT(wk_dense(cx, totals, dtype, &result));
}

/* Equal bounds stand for those of the values. */
static wick_status find_range(wick_ctx *cx, const wk_tensor *values, double *low, double *high) {
    const double *value = wk_data(values);
    if (*low == *high && values->numel > 0) {
        *low = *high = value[0];
        for (int64_t i = 1; i < values->numel; i++) {
            *low = wk_smaller(*low, value[i]);
            *high = wk_larger(*high, value[i]);
        }
    }
    if (*low == *high) {
        *low -= 1;
        *high += 1;
    }
    WK_REQUIRE(isfinite(*low) && isfinite(*high) && *low < *high, WICK_EVALUE,
               "the range must be finite, with min below max; values with a NaN or an infinity "
               "need one given");
    return WICK_OK;
}

static double rounded_to(wick_dtype dtype, double x) {
    if (dtype == WICK_F16) return wk_half_to_float(wk_half_from_float((float)x));
    if (dtype == WICK_BF16) return wk_bfloat_to_float(wk_bfloat_from_float((float)x));
    return dtype == WICK_F32 ? (float)x : x;
}

/* Each step rounds to the dtype, as PyTorch's do, which decides the bin of a value near an edge. */
WK_OP(histc, "aten::histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor") {
    wk_tensor *values = wk_as_tensor(arg[0]), *totals;
    wick_dtype dtype = values->dtype;
    int64_t bins = arg[1].as.i;
    double low = wk_to_double(arg[2]), high = wk_to_double(arg[3]);
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_FLOATS));
    WK_REQUIRE(bins > 0, WICK_EVALUE, "bins must be at least 1, not %" PRId64, bins);
    for (int i = 2; i < 4; i++) WK_CHECK(wk_check_number_fits(cx, arg[i], WICK_F64));
    WK_CHECK(wk_dense(cx, values, WICK_F64, &values));
    WK_CHECK(find_range(cx, values, &low, &high));
    WK_CHECK(wk_check_number_fits(cx, wk_float(fmax(-low, high)), dtype));
    WK_CHECK(wk_zeros(cx, WICK_F64, 1, &bins, &totals));
    low = rounded_to(dtype, low);
    high = rounded_to(dtype, high);
    const double *value = wk_data(values);
    double *total = wk_data(totals), width = rounded_to(dtype, high - low),
           count = rounded_to(dtype, (double)bins);
    for (int64_t i = 0; i < values->numel; i++) {
        if (!(value[i] >= low && value[i] <= high)) continue;
        double scaled = rounded_to(dtype, rounded_to(dtype, value[i] - low) * count);
        total[(int64_t)fmin(rounded_to(dtype, scaled / width), (double)(bins - 1))]++;
    }
    WK_RETURN_RESULT(wk_dense(cx, totals, dtype, &result));
}
