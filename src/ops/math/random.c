/* Tensors of random numbers. */
#include "ops/math/random.h"

#include "ops/forms.h"
#include "ops/math/loops.h"
#include "ops/math/order.h"
#include "value/walk.h"

#define RANDOM_OP(id, schema) WK_OP_WITH(id, "aten::" schema, WK_OP_EFFECT)
#define RANDOM_OP_AS(id, schema, ...)                                                              \
    WK_OP_AS(id, "aten::" schema, __VA_ARGS__, .flags = WK_OP_EFFECT)
#define GENERATOR "*, Generator? generator=None"
#define PLACEMENT "Layout? layout=None, Device? device=None, bool? pin_memory=None"
#define OPTIONS "ScalarType? dtype=None, " PLACEMENT
#define INTEGER_OPTIONS "*, ScalarType? dtype=4, " PLACEMENT
#define LIKE_OPTIONS WK_OPTIONS ", " WK_FORMAT_OPTION

RANDOM_OP(manual_seed, "manual_seed(int seed) -> ()") {
    cx->random_state = (uint64_t)arg[0].as.i;
    return WICK_OK;
}

/* ---- Distributions ---- */

/* A standard one, scaled by `width` and moved to `start`. */
typedef struct {
    enum { UNIFORM, NORMAL, EXPONENTIAL, INTEGER } shape;
    wick_value start, width;
} distribution;

static int significant_bits(wick_dtype dtype) {
    return dtype == WICK_BF16 ? 8 : dtype == WICK_F16 ? 11 : dtype == WICK_F32 ? 24 : 53;
}

/* From 0 up to `bound`, each equally likely. */
static uint64_t draw_below(wick_ctx *cx, uint64_t bound) {
    uint64_t bits, surplus = (0 - bound) % bound;
    do bits = wk_random_bits(cx);
    while (bits < surplus);
    return bits % bound;
}

static double draw_exponential(wick_ctx *cx) { return -log1p(-wk_random_uniform(cx)); }

/* A uniform number has no more bits than the dtype, so that rounding can't make it 1. */
static wick_value draw(wick_ctx *cx, const distribution *from, wick_dtype dtype) {
    if (from->shape == INTEGER)
        return wk_int(
            wk_wrapping_add(from->start.as.i, (int64_t)draw_below(cx, (uint64_t)from->width.as.i)));
    int bits = significant_bits(dtype);
    double standard = from->shape == UNIFORM ? (double)(wk_random_bits(cx) >> (64 - bits)) /
                                                   (double)((uint64_t)1 << bits)
                                             : draw_exponential(cx);
    if (from->shape == NORMAL)
        standard = sqrt(2 * standard) * cos(2 * WK_PI * wk_random_uniform(cx));
    return wk_float(from->start.as.f + standard * from->width.as.f);
}

static wick_status fill_randomly(wick_ctx *cx, wk_tensor *target, distribution from) {
    uint32_t dtypes = from.shape == INTEGER       ? WK_ORDERED
                      : from.shape == EXPONENTIAL ? WK_FLOATS
                                                  : WK_INEXACT;
    WK_CHECK(wk_expect_one_of(cx, target->dtype, dtypes));
    WK_CHECK(wk_check_distinct_elements(cx, target));
    if (wk_dtype_is_complex(target->dtype)) {
        WK_CHECK(wk_view_as_real(cx, target, &target));
        if (from.shape == NORMAL) from.width.as.f /= sqrt(2);
    }
    wk_walk walk;
    for (bool more = wk_walk_start(&walk, 1, (const wk_tensor *[]){target}); more;
         more = wk_walk_next(&walk))
        for (size_t i = 0; i < walk.length; i++)
            wk_element_store(walk.row[0] + (ptrdiff_t)i * walk.step[0], target->dtype,
                             draw(cx, &from, target->dtype));
    return WICK_OK;
}

static wick_status return_filled(wick_ctx *cx, wk_tensor *target, distribution from,
                                 wick_value *out) {
    WK_CHECK(fill_randomly(cx, target, from));
    return wk_return(out, target);
}

static distribution standard(int shape) { return (distribution){shape, wk_float(0), wk_float(1)}; }

static wick_status read_new(wick_ctx *cx, wick_value size, const wick_value *options,
                            wk_tensor **out) {
    wk_ints sizes;
    wick_dtype dtype;
    WK_CHECK(wk_read_ints(cx, size, &sizes));
    WK_CHECK(wk_read_options(cx, options, WICK_F32, &dtype));
    return wk_empty(cx, dtype, sizes.count, sizes.items, out);
}

static wick_status read_like(wick_ctx *cx, wick_value model, const wick_value *options,
                             wk_tensor **out) {
    wick_dtype dtype;
    wk_memory_format format;
    WK_CHECK(wk_read_options(cx, options, wk_operand_dtype(model), &dtype));
    WK_CHECK(wk_read_format(cx, options[4], WK_PRESERVE_FORMAT, &format));
    return wk_empty_like(cx, wk_as_tensor(model), dtype, format, out);
}

/* ---- Reals ---- */

/* The options come last, after a generator or none. */
static wick_status draw_new(WK_OP_PARAMETERS) {
    wk_tensor *result;
    WK_CHECK(read_new(cx, arg[0], arg + site->argument_count - 4, &result));
    return return_filled(cx, result, standard(site->op->variant), out);
}

static wick_status draw_like(WK_OP_PARAMETERS) {
    wk_tensor *result;
    WK_CHECK(read_like(cx, arg[0], arg + 1, &result));
    return return_filled(cx, result, standard(site->op->variant), out);
}

#define STANDARD(name, shape)                                                                      \
    RANDOM_OP_AS(name, #name "(SymInt[] size, " WK_OPTIONS ") -> Tensor", draw_new,                \
                 .variant = (shape));                                                              \
    RANDOM_OP_AS(name##_generated,                                                                 \
                 #name ".generator(SymInt[] size, *, Generator? generator, " OPTIONS               \
                       ") -> Tensor",                                                              \
                 draw_new, .variant = (shape));                                                    \
    RANDOM_OP_AS(name##_like, #name "_like(Tensor self, " LIKE_OPTIONS ") -> Tensor", draw_like,   \
                 .variant = (shape))
STANDARD(rand, UNIFORM);
STANDARD(randn, NORMAL);

/* NAME_ with the body that follows, and NAME, which fills a copy. */
#define FILLING(name, rest)                                                                        \
    extern const wk_op wk_op_##name##_in_place;                                                    \
    RANDOM_OP_AS(name, #name "(Tensor self, " rest ", " GENERATOR ") -> Tensor", wk_on_copy,       \
                 .data = &wk_op_##name##_in_place);                                                \
    RANDOM_OP(name##_in_place, #name "_(Tensor(a!) self, " rest ", " GENERATOR ") -> Tensor(a!)")

FILLING(uniform, "float from=0., float to=1.") {
    double width = arg[2].as.f - arg[1].as.f;
    WK_REQUIRE(width >= 0 && isfinite(width), WICK_EVALUE,
               "expected a finite range, with from <= to");
    return return_filled(cx, wk_as_tensor(arg[0]), (distribution){UNIFORM, arg[1], wk_float(width)},
                         out);
}

FILLING(exponential, "float lambd=1.") {
    WK_REQUIRE(arg[1].as.f > 0, WICK_EVALUE, "lambd must be positive");
    distribution from = {EXPONENTIAL, wk_float(0), wk_float(1 / arg[1].as.f)};
    return return_filled(cx, wk_as_tensor(arg[0]), from, out);
}

static wick_status check_deviation(wick_ctx *cx, wick_value deviation) {
    wk_tensor *least;
    if (deviation.tag == WICK_TENSOR) {
        if (wk_as_tensor(deviation)->numel == 0) return WICK_OK;
        WK_CHECK(wk_amin(cx, wk_as_tensor(deviation), WK_ALL_AXES, false, &least));
        WK_CHECK(wk_item(cx, least, &deviation));
    }
    WK_REQUIRE(wk_to_double(deviation) >= 0, WICK_EVALUE, "std must not be negative");
    return WICK_OK;
}

#define MEAN_AND_DEVIATION "float mean=0., float std=1., " GENERATOR
RANDOM_OP(normal_in_place, "normal_(Tensor(a!) self, " MEAN_AND_DEVIATION ") -> Tensor(a!)") {
    WK_CHECK(check_deviation(cx, arg[2]));
    return return_filled(cx, wk_as_tensor(arg[0]), (distribution){NORMAL, arg[1], arg[2]}, out);
}
RANDOM_OP_AS(normal_functional, "normal_functional(Tensor self, " MEAN_AND_DEVIATION ") -> Tensor",
             wk_on_copy, .data = &wk_op_normal_in_place);

static wick_status normal_around(WK_OP_PARAMETERS) {
    wick_dtype dtype = wk_operand_dtype(arg[arg[0].tag == WICK_TENSOR ? 0 : 1]);
    wk_tensor *noise;
    WK_CHECK(check_deviation(cx, arg[1]));
    WK_CHECK(WK_APPLY(cx, &noise, wk_fn_add, arg[0], arg[1]));
    WK_CHECK(wk_empty(cx, dtype, noise->rank, noise->sizes, &noise));
    WK_CHECK(fill_randomly(cx, noise, standard(NORMAL)));
    WK_CHECK(WK_APPLY(cx, &noise, wk_fn_mul, wk_value_of(noise), arg[1]));
    WK_CHECK(WK_APPLY(cx, &noise, wk_fn_add, wk_value_of(noise), arg[0]));
    WK_RETURN_RESULT(wk_dense(cx, noise, dtype, &result));
}

#define NORMAL_AROUND(overload, arguments)                                                         \
    RANDOM_OP_AS(normal_##overload,                                                                \
                 "normal." #overload "(" arguments ", " GENERATOR ") -> Tensor", normal_around)
NORMAL_AROUND(Tensor_float, "Tensor mean, float std=1.");
NORMAL_AROUND(float_Tensor, "float mean, Tensor std");
NORMAL_AROUND(Tensor_Tensor, "Tensor mean, Tensor std");

RANDOM_OP(normal_new, "normal.float_float(float mean, float std, SymInt[] size, " GENERATOR
                      ", " OPTIONS ") -> Tensor") {
    wk_tensor *result;
    WK_CHECK(check_deviation(cx, arg[1]));
    WK_CHECK(read_new(cx, arg[2], arg + 4, &result));
    return return_filled(cx, result, (distribution){NORMAL, arg[0], arg[1]}, out);
}

/* ---- Integers ---- */

static wick_status return_integers(wick_ctx *cx, wk_tensor *target, int64_t low, int64_t high,
                                   wick_value *out) {
    WK_REQUIRE(low < high, WICK_EVALUE,
               "low must be below high, but they are %" PRId64 " and %" PRId64, low, high);
    WK_CHECK(wk_expect_one_of(cx, target->dtype, WK_ORDERED));
    for (int end = 0; end < 2; end++) {
        wick_value bound = wk_int(end ? high - 1 : low), stored = bound;
        WK_CHECK(wk_cast_number(cx, target->dtype, &stored));
        WK_REQUIRE(stored.tag == WICK_FLOAT || stored.as.i == bound.as.i, WICK_EVALUE,
                   "%" PRId64 " is out of bounds for %s", bound.as.i, wk_dtype_name(target->dtype));
    }
    distribution from = {INTEGER, wk_int(low), wk_int(wk_wrapping_sub(high, low))};
    return return_filled(cx, target, from, out);
}

/* In these two, the variant says whether there is a `low`. */
static wick_status integers_new(WK_OP_PARAMETERS) {
    const wick_value *high = arg + site->op->variant;
    wk_tensor *result;
    WK_CHECK(read_new(cx, high[1], high + 2, &result));
    return return_integers(cx, result, site->op->variant ? arg[0].as.i : 0, high->as.i, out);
}

static wick_status integers_like(WK_OP_PARAMETERS) {
    const wick_value *high = arg + 1 + site->op->variant;
    wk_tensor *result;
    WK_CHECK(read_like(cx, arg[0], high + 1, &result));
    return return_integers(cx, result, site->op->variant ? arg[1].as.i : 0, high->as.i, out);
}

RANDOM_OP_AS(randint, "randint(SymInt high, SymInt[] size, " INTEGER_OPTIONS ") -> Tensor",
             integers_new);
RANDOM_OP_AS(randint_from,
             "randint.low(SymInt low, SymInt high, SymInt[] size, " INTEGER_OPTIONS ") -> Tensor",
             integers_new, .variant = true);
RANDOM_OP_AS(randint_like, "randint_like(Tensor self, SymInt high, " LIKE_OPTIONS ") -> Tensor",
             integers_like);
RANDOM_OP_AS(randint_like_from,
             "randint_like.low_dtype(Tensor self, SymInt low, SymInt high, " LIKE_OPTIONS
             ") -> Tensor",
             integers_like, .variant = true);

RANDOM_OP(random_below, "random_.to(Tensor(a!) self, int to, " GENERATOR ") -> Tensor(a!)") {
    return return_integers(cx, wk_as_tensor(arg[0]), 0, arg[1].as.i, out);
}

RANDOM_OP(randperm, "randperm(SymInt n, " INTEGER_OPTIONS ") -> Tensor") {
    int64_t count = arg[0].as.i;
    wick_dtype dtype;
    wk_tensor *shuffled;
    WK_CHECK(wk_read_options(cx, arg + 1, WICK_I64, &dtype));
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_REALS));
    WK_CHECK(wk_empty(cx, WICK_I64, 1, &count, &shuffled));
    WK_CHECK(wk_check_number_fits(cx, wk_int(count - 1), dtype));
    int64_t *items = wk_data(shuffled);
    for (int64_t i = 0; i < count; i++) {
        uint64_t place = draw_below(cx, (uint64_t)i + 1);
        if (place < (uint64_t)i) items[i] = items[place];
        items[place] = i;
    }
    WK_RETURN_RESULT(wk_dense(cx, shuffled, dtype, &result));
}

/* ---- By given probabilities ---- */

/* Takes the target, and a probability or a tensor of them. */
static wick_status toss_in_place(WK_OP_PARAMETERS) {
    wk_tensor *target = wk_as_tensor(arg[0]), *chances, *tosses;
    WK_CHECK(wk_expect_one_of(cx, target->dtype, WK_ORDERED));
    WK_CHECK(wk_check_distinct_elements(cx, target));
    WK_CHECK(wk_operand(cx, arg[1], &chances));
    WK_CHECK(wk_check_probabilities(cx, chances, "p"));
    WK_CHECK(wk_expand_as(cx, chances, target, &chances));
    WK_CHECK(wk_copy_as(cx, chances, WICK_F64, &tosses));
    double *toss = wk_data(tosses);
    for (int64_t i = 0; i < tosses->numel; i++) toss[i] = wk_random_chance(cx, toss[i]);
    WK_CHECK(wk_copy_into(cx, target, tosses));
    return wk_return(out, target);
}

#define TOSS(id, in_place_overload, overload, in_place_chance, chance)                             \
    RANDOM_OP_AS(id##_in_place,                                                                    \
                 "bernoulli_." in_place_overload "(Tensor(a!) self, " in_place_chance              \
                 ", " GENERATOR ") -> Tensor(a!)",                                                 \
                 toss_in_place);                                                                   \
    RANDOM_OP_AS(id, "bernoulli." overload "(Tensor self, " chance ", " GENERATOR ") -> Tensor",   \
                 wk_on_copy, .data = &wk_op_##id##_in_place)

RANDOM_OP(bernoulli, "bernoulli(Tensor self, " GENERATOR ") -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    WK_CHECK(wk_empty(cx, self->dtype, self->rank, self->sizes, &result));
    return toss_in_place(cx, site, (wick_value[]){wk_value_of(result), arg[0]}, out);
}
TOSS(bernoulli_by_tensor, "Tensor", "Tensor", "Tensor p", "Tensor p");
TOSS(bernoulli_by_number, "float", "p", "float p=0.5", "float p");

static wick_status check_weights(wick_ctx *cx, const double *weights, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        WK_REQUIRE(weights[i] >= 0 && isfinite(weights[i]), WICK_EVALUE,
                   "a probability is infinite, NaN or negative");
        any |= weights[i] > 0;
    }
    WK_REQUIRE(any, WICK_EVALUE, "the probabilities sum to 0");
    return WICK_OK;
}

static void sample_with_replacement(wick_ctx *cx, double *weights, size_t count, int64_t *samples,
                                    size_t wanted) {
    while (weights[count - 1] == 0) count--;
    for (size_t i = 1; i < count; i++) weights[i] += weights[i - 1];
    for (size_t i = 0; i < wanted; i++) {
        double aim = wk_random_uniform(cx) * weights[count - 1];
        size_t low = 0, high = count - 1;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (weights[middle] > aim)
                high = middle;
            else
                low = middle + 1;
        }
        samples[i] = (int64_t)low;
    }
}

/* Each category waits an exponential time at the rate of its weight, and the earliest are taken. */
static wick_status sample_without_replacement(wick_ctx *cx, const double *weights, size_t count,
                                              wk_ranked *race, int64_t *samples, size_t wanted) {
    for (size_t i = 0; i < count; i++) {
        double wait = weights[i] > 0 ? draw_exponential(cx) / weights[i] : NAN;
        race[i] = (wk_ranked){wk_key_of_real(wait), (int64_t)i};
    }
    WK_CHECK(wk_sort_ranked(cx, race, race + count, count));
    for (size_t i = 0; i < wanted; i++) samples[i] = race[i].position;
    return WICK_OK;
}

RANDOM_OP(multinomial,
          "multinomial(Tensor self, SymInt num_samples, bool replacement=False, " GENERATOR
          ") -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *samples;
    int64_t wanted = arg[1].as.i;
    wk_lines rows;
    WK_REQUIRE(self->rank == 1 || self->rank == 2, WICK_ESHAPE,
               "expected 1 or 2 dimensions, but the shape is %s", wk_shape(self).text);
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_FLOATS));
    WK_CHECK(wk_lines_along(cx, self, wk_int(-1), true, &rows));
    WK_REQUIRE(wanted > 0 && (arg[2].as.i || (uint64_t)wanted <= rows.length), WICK_EVALUE,
               "can't draw %" PRId64 " samples from %zu categories", wanted, rows.length);
    bool replaces = arg[2].as.i || wanted == 1;
    double *weights;
    wk_ranked *race;
    rows.sizes[rows.rank - 1] = wanted;
    WK_CHECK(wk_empty(cx, WICK_I64, rows.rank, rows.sizes, &samples));
    WK_CHECK(wk_line_buffer(cx, &rows, WICK_F64, &weights));
    WK_CHECK(wk_ranked_buffer(cx, replaces || rows.count == 0 ? 0 : rows.length, &race));
    int64_t *sample = wk_data(samples);
    for (size_t row = 0; row < rows.count; row++, sample += wanted) {
        wk_line_read(&rows, row, WICK_F64, weights);
        WK_CHECK(check_weights(cx, weights, rows.length));
        if (replaces)
            sample_with_replacement(cx, weights, rows.length, sample, (size_t)wanted);
        else
            WK_CHECK(
                sample_without_replacement(cx, weights, rows.length, race, sample, (size_t)wanted));
    }
    return wk_return(out, samples);
}
