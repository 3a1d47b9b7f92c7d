/* Batch and instance norm.
 *
 * In training they update the running statistics. As in PyTorch, most of the schemas don't say so:
 * that would make the statistics of every model look like state, also where it only infers. */
#include "ops/layers/batch_norm.h"

#include <math.h>

#include "ops/layers/rows.h"
#include "ops/pack.h"

typedef struct layer {
    const wk_tensor *input;
    wk_batch_norm norm;
    bool training;
    double momentum;
    wick_dtype dtype, parameter_dtype; /* the first is the one to compute in */
    size_t channels;
} layer;

static wick_status check_layer(wick_ctx *cx, layer *l) {
    const wk_tensor *const *parameters = l->norm.parameters;
    WK_CHECK(wk_check_least_rank(cx, l->input, 2));
    WK_REQUIRE(!parameters[WK_NORM_MEAN] == !parameters[WK_NORM_VARIANCE] &&
                   (l->training || parameters[WK_NORM_MEAN]),
               WICK_EVALUE, "expected both running_mean and running_var, or in training neither");
    l->channels = (size_t)l->input->sizes[1];
    WK_CHECK(wk_floating_dtype(cx, l->input->dtype, &l->dtype));
    return wk_check_parameters(cx, l->input, l->input->sizes[1], WK_NORM_PARAMETERS, parameters,
                               &l->parameter_dtype);
}

/* The arguments start with the input and the first `count` parameters. */
static wick_status read_layer(wick_ctx *cx, const wick_value *arg, int count, layer *l) {
    l->input = wk_as_tensor(arg[0]);
    for (int i = 0; i < count; i++) l->norm.parameters[i] = wk_optional_tensor(arg[1 + i]);
    return check_layer(cx, l);
}

/* ---- Applying a scale and a shift to each channel ---- */

wick_status wk_batch_norm_factors(wick_ctx *cx, const wk_batch_norm *norm, wick_dtype dtype,
                                  void *factors) {
    const wk_tensor *const *tensors = norm->parameters;
    const double *data[WK_NORM_PARAMETERS];
    for (int i = 0; i < WK_NORM_PARAMETERS; i++)
        WK_CHECK(wk_dense_data(cx, tensors[i], WICK_F64, &data[i]));
    for (int64_t i = 0, count = tensors[WK_NORM_MEAN]->numel; i < count; i++) {
        double values[WK_NORM_PARAMETERS] = {[WK_NORM_WEIGHT] = 1};
        for (int k = 0; k < WK_NORM_PARAMETERS; k++)
            if (tensors[k]) values[k] = data[k][i % tensors[k]->numel];
        wk_set_real(factors, dtype, (size_t)i,
                    values[WK_NORM_WEIGHT] / sqrt(values[WK_NORM_VARIANCE] + norm->eps));
        wk_set_real(factors, dtype, (size_t)(count + i),
                    values[WK_NORM_BIAS] -
                        values[WK_NORM_MEAN] * wk_real_at(factors, dtype, (size_t)i));
    }
    return WICK_OK;
}

/* A row is the channels of one pixel, or else the pixels of one channel. */
typedef struct scaling {
    wk_rows rows;
    bool by_pixel;
    size_t count;
    const char *factors, *x;
    char *y;
} scaling;

static void scale_rows(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const scaling *s = job;
    size_t size = wk_row_size(&s->rows), factor = first % s->count;
    wk_row_map map = {.scale = 1};
    if (s->by_pixel)
        map = (wk_row_map){.scale = 1, .weight = s->factors, .bias = s->factors + size};
    for (size_t row = first; row < end; row++) {
        if (!s->by_pixel) {
            map.scale = wk_real_at(s->factors, s->rows.dtype, factor);
            map.shift = wk_real_at(s->factors, s->rows.dtype, s->count + factor);
            factor = factor + 1 == s->count ? 0 : factor + 1;
        }
        wk_row_rescale(&s->rows, s->x + row * size, s->y + row * size, &map);
    }
}

static wick_status apply_factors(wick_ctx *cx, const layer *l, const void *factors, size_t count,
                                 wk_tensor **out) {
    const wk_tensor *input = l->input;
    size_t pixels = wk_extent(input, 2, input->rank);
    bool last = !wk_is_contiguous(input) && count == l->channels &&
                wk_suggested_format(input) != WK_ROW_MAJOR;
    wk_tensor *dense, *result;
    WK_CHECK((last ? wk_to_channels_last : wk_to_channels_first)(cx, input, l->dtype, &dense));
    WK_CHECK((last ? wk_empty_channels_last : wk_empty)(cx, l->dtype, input->rank, input->sizes,
                                                        &result));
    bool by_pixel = last || (pixels == 1 && count == l->channels);
    scaling s = {{cx->isa, l->dtype, by_pixel ? count : pixels},
                 by_pixel,
                 count,
                 factors,
                 wk_data(dense),
                 wk_data(result)};
    if (input->numel)
        WK_CHECK(wk_share_items(cx, (size_t)input->numel / s.rows.length,
                                (double)s.rows.length / 2 + 20, scale_rows, &s));
    return wk_in_dtype(cx, result, input->dtype, out);
}

static wick_status pack_factors(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const layer *l = request->user;
    return wk_batch_norm_factors(cx, &l->norm, l->dtype, packed);
}

static wick_status infer(wick_ctx *cx, wk_site *site, size_t slot, const layer *l,
                         wk_tensor **out) {
    wk_pack_request request = {
        .pack = pack_factors, .user = l, .settings = {l->dtype, wk_float(l->norm.eps).as.i}};
    const void *factors;
    for (int i = 0; i < WK_NORM_PARAMETERS; i++) request.sources[i] = l->norm.parameters[i];
    WK_REQUIRE(wk_checked_mul(l->channels, 2 * wk_dtype_size(l->dtype), &request.size), WICK_ENOMEM,
               "%zu channels are too many", l->channels);
    WK_CHECK(wk_pack(cx, site, slot, &request, &factors));
    return apply_factors(cx, l, factors, l->channels, out);
}

wick_status wk_batch_norm_apply(wick_ctx *cx, wk_site *site, size_t slot, const wk_batch_norm *norm,
                                const wk_tensor *input, wk_tensor **out) {
    layer l = {input, *norm};
    WK_CHECK(check_layer(cx, &l));
    return infer(cx, site, slot, &l, out);
}

/* ---- Training ---- */

/* Of float64: one mean and one biased variance for each channel, or each channel of each image. */
typedef struct statistics {
    wk_tensor *mean, *variance;
    double samples; /* behind each */
} statistics;

static wick_status measure(wick_ctx *cx, const layer *l, int64_t count, statistics *out) {
    wk_rows plane = {cx->isa, l->dtype, wk_extent(l->input, 2, l->input->rank)};
    size_t planes = l->input->numel ? wk_extent(l->input, 0, 2) : 0, size = wk_row_size(&plane);
    const char *x;
    WK_CHECK(wk_dense_data(cx, l->input, l->dtype, &x));
    WK_CHECK(wk_zeros(cx, WICK_F64, 1, &count, &out->mean));
    WK_CHECK(wk_zeros(cx, WICK_F64, 1, &count, &out->variance));
    double *mean = wk_data(out->mean), *variance = wk_data(out->variance);
    out->samples = (double)l->input->numel / (double)count;
    for (size_t i = 0; i < planes; i++)
        mean[i % (size_t)count] += wk_row_sum(&plane, x + i * size) / out->samples;
    for (size_t i = 0; i < planes; i++)
        variance[i % (size_t)count] +=
            wk_row_spread(&plane, x + i * size, mean[i % (size_t)count]) / out->samples;
    return WICK_OK;
}

/* Moves a running statistic towards the average of the measured ones, times `correction`. */
static wick_status update(wick_ctx *cx, const layer *l, int parameter, const wk_tensor *measured,
                          double correction) {
    wk_tensor *running = (wk_tensor *)l->norm.parameters[parameter], *updated;
    WK_CHECK(wk_copy_as(cx, running, WICK_F64, &updated));
    double *values = wk_data(updated);
    double share = l->momentum * correction * (double)l->channels / (double)measured->numel;
    for (size_t i = 0; i < l->channels; i++) values[i] *= 1 - l->momentum;
    for (size_t i = 0; i < (size_t)measured->numel; i++)
        values[i % l->channels] += share * ((const double *)wk_data(measured))[i];
    WK_CHECK(wk_tensor_write(cx, running));
    return wk_copy_into(cx, running, updated);
}

static wick_status train(wick_ctx *cx, const layer *l, int64_t count, statistics *s,
                         wk_tensor **out) {
    wk_batch_norm measured = l->norm;
    void *factors;
    WK_CHECK(measure(cx, l, count, s));
    measured.parameters[WK_NORM_MEAN] = s->mean;
    measured.parameters[WK_NORM_VARIANCE] = s->variance;
    WK_CHECK(wk_scratch(cx, (size_t)count, 2 * wk_dtype_size(l->dtype), &factors));
    WK_CHECK(wk_batch_norm_factors(cx, &measured, l->dtype, factors));
    WK_CHECK(apply_factors(cx, l, factors, (size_t)count, out));
    if (!l->norm.parameters[WK_NORM_MEAN] || !l->input->numel) return WICK_OK;
    WK_CHECK(update(cx, l, WK_NORM_MEAN, s->mean, 1));
    return update(cx, l, WK_NORM_VARIANCE, s->variance, s->samples / (s->samples - 1));
}

/* ---- Operators ---- */

/* `count` is the number of statistics to measure in training. The results after the first are the
 * batch's mean and inverse deviation, empty in inference. */
static wick_status normalize(wick_ctx *cx, wk_site *site, const layer *l, size_t count,
                             wick_value *out) {
    statistics s = {0};
    wk_tensor *result;
    WK_CHECK(l->training ? train(cx, l, (int64_t)count, &s, &result)
                         : wk_batch_norm_apply(cx, site, 0, &l->norm, l->input, &result));
    wk_return(out, result);
    if (site->schema->result_count == 1) return WICK_OK;
    if (!l->training) {
        WK_CHECK(wk_empty(cx, l->parameter_dtype, 1, (int64_t[]){0}, &s.mean));
        WK_CHECK(wk_empty(cx, l->parameter_dtype, 1, (int64_t[]){0}, &s.variance));
    }
    double *variance = wk_data(s.variance);
    for (int64_t i = 0; i < s.variance->numel; i++)
        variance[i] = 1 / sqrt(variance[i] + l->norm.eps);
    WK_CHECK(wk_return_in_dtype(cx, out + 1, s.mean, l->parameter_dtype));
    return wk_return_in_dtype(cx, out + 2, s.variance, l->parameter_dtype);
}

/* The variant is the number of parameters, which `training`, `momentum` and `eps` follow. */
static wick_status read_with_mode(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                  layer *l) {
    const wick_value *rest = arg + 1 + site->op->variant;
    *l = (layer){.training = rest[0].as.i, .momentum = rest[1].as.f, .norm.eps = rest[2].as.f};
    return read_layer(cx, arg, site->op->variant, l);
}

static wick_status batch_norm(WK_OP_PARAMETERS) {
    layer l;
    WK_CHECK(read_with_mode(cx, site, arg, &l));
    return normalize(cx, site, &l, l.channels, out);
}

static wick_status batch_norm_functional(WK_OP_PARAMETERS) {
    layer l;
    WK_CHECK(read_with_mode(cx, site, arg, &l));
    for (int i = WK_NORM_MEAN; i <= WK_NORM_VARIANCE; i++) {
        wk_tensor *copy;
        WK_CHECK(wk_copy_as(cx, l.norm.parameters[i], l.parameter_dtype, &copy));
        l.norm.parameters[i] = copy;
        wk_return(out + 3 + i - WK_NORM_MEAN, copy);
    }
    return normalize(cx, site, &l, l.channels, out);
}

static wick_status batch_norm_no_training(WK_OP_PARAMETERS) {
    layer l = {.norm.eps = arg[6].as.f};
    wk_tensor *reserve;
    WK_CHECK(read_layer(cx, arg, WK_NORM_PARAMETERS, &l));
    WK_CHECK(normalize(cx, site, &l, l.channels, out));
    if (site->schema->result_count == 3) return WICK_OK;
    WK_CHECK(wk_empty(cx, WICK_U8, 1, (int64_t[]){0}, &reserve));
    return wk_return(out + 3, reserve);
}

static wick_status instance_norm(WK_OP_PARAMETERS) {
    layer l;
    wk_tensor *dense;
    WK_CHECK(read_with_mode(cx, site, arg, &l));
    if (l.norm.parameters[WK_NORM_MEAN]) {
        WK_CHECK(wk_expect_rank(cx, l.norm.parameters[WK_NORM_MEAN], "running_mean", 1));
        WK_CHECK(wk_expect_rank(cx, l.norm.parameters[WK_NORM_VARIANCE], "running_var", 1));
    }
    WK_CHECK(wk_to_channels_first(cx, l.input, l.input->dtype, &dense));
    l.input = dense;
    return normalize(cx, site, &l, wk_extent(dense, 0, 2), out);
}

#define AFFINE "(Tensor input, Tensor? weight, Tensor? bias, "
#define MAYBE_RUNNING AFFINE "Tensor? running_mean, Tensor? running_var, "
#define RUNNING AFFINE "Tensor running_mean, Tensor running_var, "
#define RATES "float momentum, float eps"
#define THREE ") -> (Tensor, Tensor, Tensor"
WK_OP_AS(batch_norm,
         "aten::batch_norm" MAYBE_RUNNING "bool training, " RATES ", bool cudnn_enabled) -> Tensor",
         batch_norm, .variant = WK_NORM_PARAMETERS);
WK_OP_AS(native_batch_norm,
         "aten::native_batch_norm" MAYBE_RUNNING "bool training, " RATES THREE ")", batch_norm,
         .variant = WK_NORM_PARAMETERS);
WK_OP_AS(batch_norm_legit,
         "aten::_native_batch_norm_legit" AFFINE
         "Tensor(a!) running_mean, Tensor(b!) running_var, bool training, " RATES THREE ")",
         batch_norm, .variant = WK_NORM_PARAMETERS);
WK_OP_AS(batch_norm_no_stats,
         "aten::_native_batch_norm_legit.no_stats" AFFINE "bool training, " RATES THREE ")",
         batch_norm, .variant = WK_NORM_MEAN);
WK_OP_AS(batch_norm_functional,
         "aten::_native_batch_norm_legit_functional" RUNNING "bool training, " RATES THREE
         ", Tensor running_mean_out, Tensor running_var_out)",
         batch_norm_functional, .variant = WK_NORM_PARAMETERS);
WK_OP_AS(batch_norm_no_training,
         "aten::_native_batch_norm_legit_no_training" RUNNING RATES THREE ")",
         batch_norm_no_training);
WK_OP_AS(batch_norm_no_update, "aten::_batch_norm_no_update" MAYBE_RUNNING RATES THREE ", Tensor)",
         batch_norm_no_training);
WK_OP_AS(instance_norm,
         "aten::instance_norm" MAYBE_RUNNING "bool use_input_stats, " RATES
         ", bool cudnn_enabled) -> Tensor",
         instance_norm, .variant = WK_NORM_PARAMETERS);
