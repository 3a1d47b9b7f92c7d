/* Loss functions. */
#include "ops/math/lines.h"
#include "ops/math/loops.h"

enum { NO_REDUCTION, MEAN, SUM };

static wick_status reduce(wick_ctx *cx, int64_t reduction, wk_tensor **losses) {
    WK_REQUIRE(reduction >= NO_REDUCTION && reduction <= SUM, WICK_EVALUE,
               "reduction must be 0, 1 or 2, not %" PRId64, reduction);
    if (reduction == NO_REDUCTION) return wk_dense(cx, *losses, (*losses)->dtype, losses);
    return (reduction == MEAN ? wk_mean : wk_sum)(cx, *losses, WK_ALL_AXES, false, losses);
}

static wick_status weigh(wick_ctx *cx, wick_value weight, wk_tensor **losses) {
    if (wk_is_none(weight)) return WICK_OK;
    wk_tensor *weights;
    WK_CHECK(wk_check_can_store(cx, wk_operand_dtype(weight), *losses));
    WK_CHECK(wk_expand_as(cx, wk_as_tensor(weight), *losses, &weights));
    WK_CHECK(wk_dense(cx, weights, (*losses)->dtype, &weights));
    return WK_APPLY(cx, losses, wk_fn_mul, wk_value_of(*losses), wk_value_of(weights));
}

/* ---- Of each element and its target ---- */

#define LOSS(name, parameters, inputs, expression)                                                 \
    WK_F64_LOOP(name, inputs, expression)                                                          \
    static const wk_elementwise name = {2, parameters, .dtypes = WK_FLOATS, .f64 = name##_f64}

LOSS(squared_error, 0, (x, y), (x - y) * (x - y));

LOSS(smooth_error, 1, (x, y, beta),
     fabs(x - y) < beta ? (x - y) * (x - y) / (2 * beta) : fabs(x - y) - beta / 2);
LOSS(huber_error, 1, (x, y, delta),
     fabs(x - y) < delta ? (x - y) * (x - y) / 2 : delta * (fabs(x - y) - delta / 2));
LOSS(divergence, 1, (x, y, is_logarithm),
     is_logarithm != 0 ? exp(y) * (y - x) : (y == 0 ? 0 : y * log(y)) - y * x);
WK_F64_LOOP(absolute_error, (x, y), fabs(x - y))
WK_C128_LOOP(absolute_error, (x, y), cabs(x - y))
static const wk_elementwise absolute_error = {
    2, 0, WK_REAL_RESULT, WK_INEXACT, .f64 = absolute_error_f64, .c128 = absolute_error_c128};

LOSS(binary_entropy, 0, (x, y), (y - 1) * fmax(log1p(-x), -100) - y * fmax(log(x), -100));

/* Takes self, target, reduction and the function's parameter, if it has one. */
static wick_status elementwise_loss(WK_OP_PARAMETERS) {
    const wk_elementwise *function = site->op->data;
    wick_value parameter = function->parameters ? arg[3] : wk_int(0);
    wk_tensor *losses;
    WK_REQUIRE(function == &huber_error ? parameter.as.f > 0 : wk_to_double(parameter) >= 0,
               WICK_EVALUE, "beta must not be negative, and delta must be positive");
    for (int i = 0; function == &divergence && i < 2; i++)
        WK_CHECK(wk_expect_one_of(cx, wk_operand_dtype(arg[i]), WK_FLOATS));
    WK_CHECK(WK_APPLY(cx, &losses, *function, arg[0], arg[1], parameter));
    WK_CHECK(reduce(cx, arg[2].as.i, &losses));
    return wk_return(out, losses);
}

#define ELEMENTWISE_LOSS(name, rest, function)                                                     \
    WK_OP_AS(name,                                                                                 \
             "aten::" #name "(Tensor self, Tensor target, int reduction=1" rest ") -> Tensor",     \
             elementwise_loss, .data = &(function))
ELEMENTWISE_LOSS(mse_loss, "", squared_error);
ELEMENTWISE_LOSS(l1_loss, "", absolute_error);
ELEMENTWISE_LOSS(smooth_l1_loss, ", float beta=1.", smooth_error);
ELEMENTWISE_LOSS(huber_loss, ", float delta=1.", huber_error);
ELEMENTWISE_LOSS(kl_div, ", *, bool log_target=False", divergence);

WK_OP(binary_cross_entropy, "aten::binary_cross_entropy(Tensor self, Tensor target, "
                            "Tensor? weight=None, int reduction=1) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *losses;
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "target", self->dtype));
    WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[1]), "target", self->rank, self->sizes));
    WK_CHECK(wk_check_probabilities(cx, self, "the input"));
    WK_CHECK(wk_check_probabilities(cx, wk_as_tensor(arg[1]), "the target"));
    WK_CHECK(WK_APPLY(cx, &losses, binary_entropy, arg[0], arg[1]));
    WK_CHECK(weigh(cx, arg[2], &losses));
    WK_CHECK(reduce(cx, arg[3].as.i, &losses));
    return wk_return(out, losses);
}

WK_F64_LOOP(logit_entropy, (x, y, weight),
            (1 - y) * x + (1 + (weight - 1) * y) * wk_log_add_exp(0, -x))
static const wk_elementwise logit_entropy = {3, .dtypes = WK_FLOATS, .f64 = logit_entropy_f64};

WK_OP(binary_cross_entropy_with_logits,
      "aten::binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, "
      "Tensor? pos_weight=None, int reduction=1) -> Tensor") {
    wk_tensor *target = wk_as_tensor(arg[1]), *losses;
    wick_value positive_weight = wk_is_none(arg[3]) ? wk_int(1) : arg[3];
    WK_CHECK(wk_check_subtraction(cx, arg[1], positive_weight));
    WK_CHECK(WK_APPLY(cx, &losses, logit_entropy, arg[0], arg[1], positive_weight));
    WK_CHECK(wk_expect_sizes(cx, target, "target", losses->rank, losses->sizes));
    WK_CHECK(wk_check_can_store(cx, losses->dtype, target));
    WK_CHECK(wk_dense(cx, losses, target->dtype, &losses));
    WK_CHECK(weigh(cx, arg[2], &losses));
    WK_CHECK(reduce(cx, arg[4].as.i, &losses));
    return wk_return(out, losses);
}

/* ---- Of the scores of classes ---- */

typedef struct {
    wk_lines scores;       /* logarithms of probabilities, a line for each sample */
    double *score;         /* room for one line */
    const double *weights; /* of the classes, or NULL */
    double smoothing;
    wk_tensor *losses; /* float64, one for each sample */
    double total_weight;
} classification;

static int class_axis(const wk_tensor *scores) { return scores->rank > 1; }

static wick_status start_classification(wick_ctx *cx, const wk_tensor *scores, wick_value weight,
                                        classification *task) {
    wk_tensor *weights = wk_optional_tensor(weight);
    WK_REQUIRE(scores->rank > 0, WICK_ESHAPE, "the input must have a dimension for the classes");
    WK_CHECK(wk_expect_one_of(cx, scores->dtype, WK_FLOATS));
    WK_CHECK(wk_lines_along(cx, scores, wk_int(class_axis(scores)), false, &task->scores));
    WK_CHECK(wk_line_buffer(cx, &task->scores, WICK_F64, &task->score));
    if (weights) {
        WK_CHECK(wk_expect_dtype(cx, weights, "weight", scores->dtype));
        WK_CHECK(wk_expect_sizes(cx, weights, "weight", 1, &scores->sizes[class_axis(scores)]));
        WK_CHECK(wk_dense(cx, weights, WICK_F64, &weights));
        task->weights = wk_data(weights);
    }
    return wk_one_for_each_line(cx, &task->scores, WICK_F64, &task->losses);
}

static double weight_of(const classification *task, size_t label) {
    return task->weights ? task->weights[label] : 1;
}

/* Mixes in the loss against a target that has every class alike. */
static double smoothed(const classification *task, double loss) {
    if (task->smoothing <= 0) return loss;
    double uniform = 0;
    for (size_t i = 0; i < task->scores.length; i++) uniform -= weight_of(task, i) * task->score[i];
    return (1 - task->smoothing) * loss + task->smoothing * uniform / (double)task->scores.length;
}

static wick_status score_labels(wick_ctx *cx, classification *task, wk_tensor *target,
                                int64_t ignored) {
    const wk_lines *scores = &task->scores;
    if (target->dtype != WICK_U8) WK_CHECK(wk_expect_dtype(cx, target, "target", WICK_I64));
    if (scores->rank > 0 || target->rank != 1 || target->numel != 1)
        WK_CHECK(wk_expect_sizes(cx, target, "target", scores->rank, scores->sizes));
    WK_CHECK(wk_dense(cx, target, WICK_I64, &target));
    const int64_t *labels = wk_data(target);
    double *losses = wk_data(task->losses);
    for (size_t i = 0; i < scores->count; i++) {
        losses[i] = 0;
        if (labels[i] == ignored) continue;
        WK_REQUIRE((uint64_t)labels[i] < scores->length, WICK_EVALUE,
                   "target %" PRId64 " is out of bounds for %zu classes", labels[i],
                   scores->length);
        double weight = weight_of(task, (size_t)labels[i]);
        wk_line_read(scores, i, WICK_F64, task->score);
        losses[i] = smoothed(task, -weight * task->score[labels[i]]);
        task->total_weight += weight;
    }
    return WICK_OK;
}

static wick_status score_probabilities(wick_ctx *cx, classification *task,
                                       const wk_tensor *target) {
    wk_lines chances;
    double *chance, *losses = wk_data(task->losses);
    WK_CHECK(wk_expect_one_of(cx, target->dtype, WK_FLOATS));
    WK_CHECK(wk_lines_along(cx, target, wk_int(class_axis(target)), false, &chances));
    WK_CHECK(wk_line_buffer(cx, &chances, WICK_F64, &chance));
    for (size_t i = 0; i < chances.count; i++) {
        double loss = 0;
        wk_line_read(&task->scores, i, WICK_F64, task->score);
        wk_line_read(&chances, i, WICK_F64, chance);
        for (size_t k = 0; k < chances.length; k++)
            loss -= weight_of(task, k) * chance[k] * task->score[k];
        losses[i] = smoothed(task, loss);
    }
    task->total_weight = chances.length ? (double)chances.count : 0;
    return WICK_OK;
}

static wick_status return_loss(wick_ctx *cx, const classification *task, int64_t reduction,
                               wick_dtype dtype, wick_value *out) {
    wk_tensor *loss = task->losses;
    WK_CHECK(reduce(cx, reduction == MEAN ? SUM : reduction, &loss));
    if (reduction == MEAN) *(double *)wk_data(loss) /= task->total_weight;
    WK_RETURN_RESULT(wk_dense(cx, loss, dtype, &result));
}

static wick_status negative_log_likelihood(WK_OP_PARAMETERS) {
    wk_tensor *scores = wk_as_tensor(arg[0]), *total;
    classification task = {0};
    WK_CHECK(start_classification(cx, scores, arg[2], &task));
    WK_CHECK(score_labels(cx, &task, wk_as_tensor(arg[1]), arg[4].as.i));
    WK_CHECK(return_loss(cx, &task, arg[3].as.i, scores->dtype, out));
    if (site->schema->result_count == 1) return WICK_OK;
    bool is_reduced = arg[3].as.i != NO_REDUCTION || scores->rank == 1;
    WK_CHECK(
        wk_scalar_tensor(cx, scores->dtype, wk_float(is_reduced ? task.total_weight : 0), &total));
    return wk_return(&out[1], total);
}

#define CLASSIFYING                                                                                \
    "(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100"
#define WITH_TOTAL_WEIGHT                                                                          \
    "(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt ignore_index) -> "         \
    "(Tensor output, Tensor total_weight)"
WK_OP_AS(nll_loss, "aten::nll_loss" CLASSIFYING ") -> Tensor", negative_log_likelihood);
WK_OP_AS(nll_loss2d, "aten::nll_loss2d" CLASSIFYING ") -> Tensor", negative_log_likelihood);
WK_OP_AS(nll_loss_nd, "aten::nll_loss_nd" CLASSIFYING ") -> Tensor", negative_log_likelihood);
WK_OP_AS(nll_loss_forward, "aten::nll_loss_forward" WITH_TOTAL_WEIGHT, negative_log_likelihood);
WK_OP_AS(nll_loss2d_forward, "aten::nll_loss2d_forward" WITH_TOTAL_WEIGHT, negative_log_likelihood);

WK_OP(cross_entropy,
      "aten::cross_entropy_loss" CLASSIFYING ", float label_smoothing=0.) -> Tensor") {
    wk_tensor *logits = wk_as_tensor(arg[0]), *target = wk_as_tensor(arg[1]), *scores;
    classification task = {.smoothing = arg[5].as.f};
    wick_dtype dtype = logits->dtype;
    WK_REQUIRE(task.smoothing <= 1, WICK_EVALUE, "label_smoothing must be between 0 and 1");
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_FLOATS));
    WK_CHECK(wk_logsumexp(cx, logits, (wk_axes)1 << class_axis(logits), true, &scores));
    WK_CHECK(WK_APPLY(cx, &scores, wk_fn_sub, arg[0], wk_value_of(scores)));
    WK_CHECK(start_classification(cx, scores, arg[2], &task));
    if (wk_same_sizes(logits, target)) {
        WK_REQUIRE(arg[4].as.i < 0, WICK_EVALUE, "ignore_index is not for probabilities");
        WK_CHECK(score_probabilities(cx, &task, target));
        WK_CHECK(wk_promote(cx, dtype, target->dtype, &dtype));
    } else {
        WK_CHECK(score_labels(cx, &task, target, arg[4].as.i));
    }
    return return_loss(cx, &task, arg[3].as.i, dtype, out);
}
