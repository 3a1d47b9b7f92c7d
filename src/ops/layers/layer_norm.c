/* Normalisation by the statistics of each sample: layer, RMS and group norm. */
#include <float.h>
#include <math.h>

#include "ops/layers/rows.h"

/* Each slice of `parts` rows is normalised. A layer norm has one row, and a weight for each of its
 * elements; a group norm has a row and a weight for each channel. */
typedef struct slices {
    wk_rows rows;
    size_t parts, groups; /* `groups` is 0 for a layer norm */
    bool centred;
    double eps;
    const void *weight, *bias;
    const char *x;
    char *y;
    void *means, *inverse_deviations; /* one for each slice, or NULL */
} slices;

static void normalize_channels(const slices *s, size_t slice, wk_row_map map) {
    size_t size = wk_row_size(&s->rows);
    double scale = map.scale;
    for (size_t part = 0; part < s->parts; part++) {
        size_t channel = slice % s->groups * s->parts + part, at = (slice * s->parts + part) * size;
        if (s->weight) map.scale = scale * wk_real_at(s->weight, s->rows.dtype, channel);
        if (s->bias) map.shift = wk_real_at(s->bias, s->rows.dtype, channel);
        wk_row_rescale(&s->rows, s->x + at, s->y + at, &map);
    }
}

static void normalize_slices(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const slices *s = job;
    wk_rows whole = {s->rows.isa, s->rows.dtype, s->rows.length * s->parts};
    double share = 1 / (double)whole.length;
    for (size_t slice = first, size = wk_row_size(&whole); slice < end; slice++) {
        const char *x = s->x + slice * size;
        wk_row_map map = {.centre = s->centred && size ? wk_row_sum(&whole, x) * share : 0};
        map.scale = 1 / sqrt(wk_row_spread(&whole, x, map.centre) * share + s->eps);
        if (s->means) wk_set_real(s->means, whole.dtype, slice, map.centre);
        if (s->means) wk_set_real(s->inverse_deviations, whole.dtype, slice, map.scale);
        if (s->groups) {
            normalize_channels(s, slice, map);
        } else {
            map.weight = s->weight;
            map.bias = s->bias;
            wk_row_rescale(&whole, x, s->y + slice * size, &map);
        }
    }
}

typedef struct request {
    const wk_tensor *input, *parameters[2];
    wick_dtype parameter_dtype;
    size_t slice_count;
    int statistics_rank; /* 0 if only the first result is wanted */
    int64_t statistics_sizes[WK_MAX_RANK];
} request;

/* Gives the normalised tensor and, if they are wanted, the means and the inverse deviations. */
static wick_status normalize(wick_ctx *cx, const request *r, slices *s, wk_tensor **results) {
    const wk_tensor *input = r->input;
    wk_tensor *dense;
    s->rows.isa = cx->isa;
    WK_CHECK(wk_floating_dtype(cx, input->dtype, &s->rows.dtype));
    wick_dtype dtype = s->rows.dtype;
    WK_CHECK((input->rank > 1 ? wk_to_channels_first : wk_dense)(cx, input, dtype, &dense));
    WK_CHECK(wk_dense_data(cx, r->parameters[0], dtype, &s->weight));
    WK_CHECK(wk_dense_data(cx, r->parameters[1], dtype, &s->bias));
    WK_CHECK(wk_empty(cx, dtype, input->rank, input->sizes, &results[0]));
    s->x = wk_data(dense);
    s->y = wk_data(results[0]);
    if (r->statistics_rank) {
        WK_CHECK(wk_empty(cx, dtype, r->statistics_rank, r->statistics_sizes, &results[1]));
        WK_CHECK(wk_empty(cx, dtype, r->statistics_rank, r->statistics_sizes, &results[2]));
        s->means = wk_data(results[1]);
        s->inverse_deviations = wk_data(results[2]);
    }
    if (input->numel || s->means)
        WK_CHECK(wk_share_items(cx, r->slice_count, (double)(s->rows.length * s->parts) + 80,
                                normalize_slices, s));
    for (int i = 1; i < 3 && r->statistics_rank; i++)
        WK_CHECK(wk_in_dtype(cx, results[i], r->parameter_dtype, &results[i]));
    return wk_in_dtype(cx, results[0], input->dtype, &results[0]);
}

/* ---- Over the last dimensions ---- */

static wick_status check_layer(wick_ctx *cx, request *r, int count, const int64_t *shape,
                               slices *s) {
    const wk_tensor *input = r->input;
    int outer = input->rank - count;
    bool fits = count > 0 && outer >= 0;
    for (int i = 0; fits && i < count; i++) fits = input->sizes[outer + i] == shape[i];
    WK_REQUIRE(fits, WICK_ESHAPE,
               "expected an input whose shape ends in normalized_shape %s, but got %s",
               wk_sizes_phrase(count, shape).text, wk_shape(input).text);
    for (int i = 0; i < 2; i++)
        if (r->parameters[i])
            WK_CHECK(wk_expect_sizes(cx, r->parameters[i], i ? "bias" : "weight", count, shape));
    s->rows.length = wk_extent(input, outer, input->rank);
    s->parts = 1;
    r->slice_count = wk_extent(input, 0, outer);
    for (int dim = 0; dim < r->statistics_rank; dim++)
        r->statistics_sizes[dim] = dim < outer ? input->sizes[dim] : 1;
    if (!s->centred) return WICK_OK; /* an RMS norm takes a weight of any dtype */
    return wk_check_parameters(cx, input, (int64_t)s->rows.length, 2, r->parameters,
                               &r->parameter_dtype);
}

wick_status wk_layer_norm(wick_ctx *cx, const wk_tensor *input, const wk_tensor *weight,
                          const wk_tensor *bias, double eps, wk_tensor **out) {
    request r = {input, {weight, bias}};
    slices s = {.centred = true, .eps = eps};
    WK_CHECK(check_layer(cx, &r, input->rank > 0, input->sizes + WK_MAX(input->rank - 1, 0), &s));
    return normalize(cx, &r, &s, out);
}

static wick_status layer_norm(WK_OP_PARAMETERS) {
    request r = {wk_as_tensor(arg[0]), {wk_optional_tensor(arg[2]), wk_optional_tensor(arg[3])}};
    slices s = {.centred = true, .eps = arg[4].as.f};
    wk_tensor *results[3];
    wk_ints shape;
    if (site->schema->result_count > 1) r.statistics_rank = r.input->rank;
    WK_CHECK(wk_read_ints(cx, arg[1], &shape));
    WK_CHECK(check_layer(cx, &r, shape.count, shape.items, &s));
    WK_CHECK(normalize(cx, &r, &s, results));
    return wk_return_tensors(site, results, out);
}
WK_OP_AS(layer_norm,
         "aten::layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, "
         "Tensor? bias=None, float eps=1.0000000000000001e-05, bool cudnn_enable=True) -> Tensor",
         layer_norm);
WK_OP_AS(native_layer_norm,
         "aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, "
         "Tensor? bias, float eps) -> (Tensor, Tensor, Tensor)",
         layer_norm);

static wick_status rms_norm(WK_OP_PARAMETERS) {
    request r = {wk_as_tensor(arg[0]), {wk_optional_tensor(arg[2])}};
    bool is_double = r.input->dtype == WICK_F64;
    slices s = {.eps = !wk_is_none(arg[3]) ? arg[3].as.f : is_double ? DBL_EPSILON : FLT_EPSILON};
    wk_tensor *results[3] = {0};
    wk_ints shape;
    if (site->schema->result_count > 1) r.statistics_rank = r.input->rank;
    r.parameter_dtype = is_double ? WICK_F64 : WICK_F32;
    WK_CHECK(wk_read_ints(cx, arg[1], &shape));
    WK_CHECK(check_layer(cx, &r, shape.count, shape.items, &s));
    WK_CHECK(normalize(cx, &r, &s, results));
    results[1] = results[2];
    return wk_return_tensors(site, results, out);
}
WK_OP_AS(rms_norm,
         "aten::rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, "
         "float? eps=None) -> Tensor",
         rms_norm);
WK_OP_AS(fused_rms_norm,
         "aten::_fused_rms_norm(Tensor input, int[] normalized_shape, Tensor? weight, float? eps) "
         "-> (Tensor, Tensor)",
         rms_norm);

/* ---- Over groups of channels ---- */

static wick_status normalize_groups(wick_ctx *cx, const wk_site *site, request *r, int64_t groups,
                                    double eps, wick_value *out) {
    const wk_tensor *input = r->input;
    WK_CHECK(wk_check_least_rank(cx, input, 2));
    WK_REQUIRE(groups > 0 && input->sizes[1] % groups == 0, WICK_ESHAPE,
               "expected the channels of the input %s to be divisible into %" PRId64 " groups",
               wk_shape(input).text, groups);
    WK_CHECK(
        wk_check_parameters(cx, input, input->sizes[1], 2, r->parameters, &r->parameter_dtype));
    slices s = {.rows.length = wk_extent(input, 2, input->rank),
                .parts = (size_t)(input->sizes[1] / groups),
                .groups = (size_t)groups,
                .centred = true,
                .eps = eps};
    wk_tensor *results[3];
    r->slice_count = (size_t)input->sizes[0] * s.groups;
    r->statistics_rank = site->schema->result_count > 1 ? 2 : 0;
    r->statistics_sizes[0] = input->sizes[0];
    r->statistics_sizes[1] = groups;
    WK_CHECK(normalize(cx, r, &s, results));
    if (wk_suggested_format(input) != WK_ROW_MAJOR)
        WK_CHECK(wk_to_channels_last(cx, results[0], input->dtype, &results[0]));
    return wk_return_tensors(site, results, out);
}

WK_OP(group_norm, "aten::group_norm(Tensor input, int num_groups, Tensor? weight=None, "
                  "Tensor? bias=None, float eps=1.0000000000000001e-05, bool cudnn_enabled=True) "
                  "-> Tensor") {
    request r = {wk_as_tensor(arg[0]), {wk_optional_tensor(arg[2]), wk_optional_tensor(arg[3])}};
    return normalize_groups(cx, site, &r, arg[1].as.i, arg[4].as.f, out);
}

WK_OP(native_group_norm,
      "aten::native_group_norm(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, "
      "SymInt HxW, int group, float eps) -> (Tensor, Tensor, Tensor)") {
    request r = {wk_as_tensor(arg[0]), {wk_optional_tensor(arg[1]), wk_optional_tensor(arg[2])}};
    const wk_tensor *input = r.input;
    WK_REQUIRE(input->rank >= 2 && input->sizes[0] == arg[3].as.i &&
                   input->sizes[1] == arg[4].as.i &&
                   (int64_t)wk_extent(input, 2, input->rank) == arg[5].as.i,
               WICK_ESHAPE,
               "expected an input with N=%" PRId64 ", C=%" PRId64 " and HxW=%" PRId64
               ", but its shape is %s",
               arg[3].as.i, arg[4].as.i, arg[5].as.i, wk_shape(input).text);
    return normalize_groups(cx, site, &r, arg[6].as.i, arg[7].as.f, out);
}
