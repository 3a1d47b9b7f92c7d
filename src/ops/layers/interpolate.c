/* The operators behind F.interpolate. */
#include <math.h>

#include "ops/layers/pool.h"
#include "ops/layers/resample.h"

/* A variant holds the number of spatial dimensions, the filter, and whether it antialiases. */
#define KIND(rank, filter, antialias) ((rank) | (filter) << 2 | (antialias) << 5)

static wk_resampling resampling_of(int kind) {
    return (wk_resampling){
        .rank = kind & 3, .filter = (wk_filter)(kind >> 2 & 7), .antialias = kind >> 5};
}

/* A list with a number for each dimension, or a number for all of them. */
static wick_status read_each(wick_ctx *cx, wick_value value, const char *name, int rank,
                             wick_value *out) {
    bool listed = value.tag == WICK_LIST;
    WK_REQUIRE(!listed || wk_count(value) == (size_t)rank, WICK_ESHAPE,
               "expected %s to have %d number%s, but it has %zu", name, rank,
               wk_plural((size_t)rank), wk_count(value));
    for (int i = 0; i < rank; i++) out[i] = listed ? wk_items(value)[i] : value;
    return WICK_OK;
}

/* Exactly one of the two is None. */
static wick_status read_target(wick_ctx *cx, const wk_tensor *input, wick_value sizes,
                               wick_value factors, wk_resampling *how) {
    wick_value numbers[WK_AXES];
    bool by_size = wk_is_none(factors);
    WK_REQUIRE(by_size != wk_is_none(sizes), WICK_EVALUE,
               "expected exactly one of the output size and the scale factors");
    WK_CHECK(wk_expect_rank(cx, input, "input", how->rank + 2));
    WK_CHECK(read_each(cx, by_size ? sizes : factors, by_size ? "the size" : "the scale factor",
                       how->rank, numbers));
    for (int i = 0; i < how->rank; i++) {
        how->factors[i] = by_size ? 0 : wk_to_double(numbers[i]);
        double scaled = (double)input->sizes[2 + i] * how->factors[i];
        WK_REQUIRE(fabs(scaled) < 0x1p62, WICK_EVALUE,
                   "a scale factor is too large, or not a number");
        how->sizes[i] = by_size ? numbers[i].as.i : (int64_t)scaled;
    }
    return WICK_OK;
}

static wick_status finish(wick_ctx *cx, const wk_resampling *how, wick_value input,
                          wick_value *out) {
    wk_tensor *result;
    WK_CHECK(wk_resample(cx, how, wk_as_tensor(input), &result));
    return wk_return(out, result);
}

/* The arguments are (self, output_size), `align_corners` unless it is nearest, and the factors. */
static wick_status resize_to(WK_OP_PARAMETERS) {
    wk_resampling how = resampling_of(site->op->variant);
    bool blends = how.filter >= WK_LINEAR;
    how.align_corners = blends && arg[2].as.i;
    WK_CHECK(read_target(cx, wk_as_tensor(arg[0]), arg[1], wk_none(), &how));
    for (int i = 0; i < how.rank; i++)
        if (!wk_is_none(arg[2 + blends + i])) how.factors[i] = arg[2 + blends + i].as.f;
    return finish(cx, &how, arg[0], out);
}

static wick_status resize_to_or_by(WK_OP_PARAMETERS) {
    wk_resampling how = resampling_of(site->op->variant);
    bool blends = how.filter >= WK_LINEAR;
    how.align_corners = blends && arg[2].as.i;
    WK_CHECK(read_target(cx, wk_as_tensor(arg[0]), arg[1], arg[2 + blends], &how));
    return finish(cx, &how, arg[0], out);
}

#define FACTORS_1 "float? scales=None"
#define FACTORS_2 "float? scales_h=None, float? scales_w=None"
#define FACTORS_3 "float? scales_d=None, " FACTORS_2
#define CORNERS "bool align_corners, "
#define UPSAMPLE(prefix, name, rank, corners, filter, antialias)                                   \
    WK_OP_AS(upsample_##name##_vec,                                                                \
             "aten::" prefix #name ".vec(Tensor input, SymInt[]? output_size, " corners            \
             "float[]? scale_factors) -> Tensor",                                                  \
             resize_to_or_by, .variant = KIND(rank, filter, antialias));                           \
    WK_OP_AS(upsample_##name,                                                                      \
             "aten::" prefix #name "(Tensor self, SymInt[" #rank                                   \
             "] output_size, " corners FACTORS_##rank ") -> Tensor",                               \
             resize_to, .variant = KIND(rank, filter, antialias))
UPSAMPLE("upsample_", nearest1d, 1, "", WK_NEAREST, false);
UPSAMPLE("upsample_", nearest2d, 2, "", WK_NEAREST, false);
UPSAMPLE("upsample_", nearest3d, 3, "", WK_NEAREST, false);
UPSAMPLE("_upsample_", nearest_exact1d, 1, "", WK_NEAREST_EXACT, false);
UPSAMPLE("_upsample_", nearest_exact2d, 2, "", WK_NEAREST_EXACT, false);
UPSAMPLE("_upsample_", nearest_exact3d, 3, "", WK_NEAREST_EXACT, false);
UPSAMPLE("upsample_", linear1d, 1, CORNERS, WK_LINEAR, false);
UPSAMPLE("upsample_", bilinear2d, 2, CORNERS, WK_LINEAR, false);
UPSAMPLE("upsample_", trilinear3d, 3, CORNERS, WK_LINEAR, false);
UPSAMPLE("upsample_", bicubic2d, 2, CORNERS, WK_CUBIC, false);
UPSAMPLE("_upsample_", bilinear2d_aa, 2, CORNERS, WK_LINEAR, true);
UPSAMPLE("_upsample_", bicubic2d_aa, 2, CORNERS, WK_CUBIC, true);
UPSAMPLE("_upsample_", lanczos2d_aa, 2, CORNERS, WK_LANCZOS, true);

/* ---- F.interpolate as one operator, which is how old releases saved it ---- */

static wick_status read_mode(wick_ctx *cx, wick_value mode, wk_resampling *how) {
    static const struct {
        const char *name;
        int rank; /* 0 for any */
        wk_filter filter;
    } modes[] = {{"nearest", 0, WK_NEAREST}, {"nearest-exact", 0, WK_NEAREST_EXACT},
                 {"linear", 1, WK_LINEAR},   {"bilinear", 2, WK_LINEAR},
                 {"bicubic", 2, WK_CUBIC},   {"trilinear", 3, WK_LINEAR}};
    for (size_t i = 0; i < WK_COUNT(modes); i++) {
        how->filter = modes[i].filter;
        if (wk_string_is(mode, modes[i].name) && (!modes[i].rank || modes[i].rank == how->rank))
            return WICK_OK;
    }
    return wk_errorf(cx, WICK_EVALUE, "there is no mode '%s' for an input of %d dimensions",
                     wk_as_string(mode)->bytes, how->rank + 2);
}

static wick_status average_areas(wick_ctx *cx, const wk_resampling *how, const wk_tensor *input,
                                 wick_value *out) {
    wk_tensor *result;
    WK_CHECK(wk_adaptive_pool(cx, input, how->sizes, &result, NULL));
    return wk_return(out, result);
}

static wick_status interpolate(WK_OP_PARAMETERS) {
    const wk_tensor *input = wk_as_tensor(arg[0]);
    wk_resampling how = {
        .rank = input->rank - 2, .align_corners = arg[4].as.i, .antialias = arg[6].as.i};
    WK_REQUIRE(how.rank >= 1 && how.rank <= WK_AXES, WICK_ESHAPE,
               "expected an input of 3 to 5 dimensions, but its shape is %s", wk_shape(input).text);
    WK_CHECK(read_target(cx, input, arg[1], wk_is_none(arg[1]) ? arg[2] : wk_none(), &how));
    if (wk_string_is(arg[3], "area")) return average_areas(cx, &how, input, out);
    WK_CHECK(read_mode(cx, arg[3], &how));
    WK_REQUIRE(how.filter >= WK_LINEAR || (wk_is_none(arg[4]) && !how.antialias), WICK_EVALUE,
               "align_corners and antialias are only for the interpolating modes");
    bool recomputes = wk_is_none(arg[5]) || arg[5].as.i;
    for (int i = 0; recomputes && i < how.rank; i++) how.factors[i] = 0;
    return finish(cx, &how, arg[0], out);
}

#define INTERPOLATE(id, overload, size, factor)                                                    \
    WK_OP_AS(id,                                                                                   \
             "aten::__interpolate" overload "(Tensor input, " size "? size=None, " factor          \
             "? scale_factor=None, str mode=\"nearest\", bool? align_corners=None, "               \
             "bool? recompute_scale_factor=None, bool antialias=False) -> Tensor",                 \
             interpolate)
INTERPOLATE(interpolate_scale_list, ".scale_list", "int", "float[]");
INTERPOLATE(interpolate_size_list_scale_list, ".size_list_scale_list", "int[]", "float[]");
INTERPOLATE(interpolate, "", "int", "float");
INTERPOLATE(interpolate_size_list, ".size_list", "int[]", "float");
