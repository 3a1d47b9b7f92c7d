#include "ops/math/elementwise.h"

#include <float.h>
#include <math.h>

#include "base/selection.h"
#include "base/team.h"
#include "ops/forms.h"
#include "ops/math/layout.h"
#include "ops/static_int8/activations.h"
#include "value/walk.h"

/* ---- The short way: row-major float32 tensors and single numbers ---- */

/* One operand, the model, has the result's shape. The others are either as large, or the same in
 * each of its rows, or have one number for each row. */
typedef struct {
    wk_run run; /* of the first row */
    wk_loop *loop;
    int inputs;
    size_t rows, result_size;
    size_t row_step[WK_MAX_INPUTS];
    float numbers[WK_MAX_INPUTS];
} short_way;

static bool is_dense_float(const wk_tensor *tensor) {
    return tensor->dtype == WICK_F32 && wk_is_contiguous(tensor);
}

static const wk_tensor *largest_operand(const wk_formula *formula) {
    const wk_tensor *largest = NULL;
    for (int i = 0; i < formula->function->operands; i++) {
        if (formula->input[i].tag != WICK_TENSOR) continue;
        const wk_tensor *tensor = wk_as_tensor(formula->input[i]);
        if (!largest || tensor->numel > largest->numel ||
            (tensor->numel == largest->numel && tensor->rank > largest->rank))
            largest = tensor;
    }
    return largest;
}

/* Whether the tensor has the model's last sizes, and only ones before them. */
static bool is_one_row(const wk_tensor *tensor, const wk_tensor *model) {
    int64_t covered = 1;
    for (int back = 1; covered < tensor->numel; back++) {
        if (tensor->sizes[tensor->rank - back] != model->sizes[model->rank - back]) return false;
        covered *= model->sizes[model->rank - back];
    }
    return true;
}

/* Whether it has the model's first sizes, and only ones after them. */
static bool is_one_column(const wk_tensor *tensor, const wk_tensor *model) {
    int64_t covered = 1;
    for (int axis = 0; covered < tensor->numel; axis++) {
        int own = axis - (model->rank - tensor->rank);
        if ((own < 0 ? 1 : tensor->sizes[own]) != model->sizes[axis]) return false;
        covered *= model->sizes[axis];
    }
    return true;
}

/* Sets the operand's step. False if it doesn't suit the model, or the rows that others have set. */
static bool fit_operand(short_way *way, int at, const wk_tensor *tensor, const wk_tensor *model) {
    way->run.input[at] = wk_data(tensor);
    way->run.step[at] = tensor->numel > 1 || tensor == model;
    way->row_step[at] = 0;
    if (tensor == model) return true;
    if (tensor->rank > model->rank || tensor->numel == 0) return false;
    bool is_row = is_one_row(tensor, model);
    if (tensor->numel == 1 || tensor->numel == model->numel) return is_row;
    if (way->rows > 1 || (!is_row && !is_one_column(tensor, model))) return false;
    way->rows = (size_t)(is_row ? model->numel / tensor->numel : tensor->numel);
    way->run.step[at] = is_row;
    way->row_step[at] = !is_row;
    return true;
}

/* False if the input is no single number that a float32 tensor with dimensions absorbs. */
static bool read_float(wick_value input, float *out) {
    double number;
    if (input.tag == WICK_TENSOR) {
        const wk_tensor *tensor = wk_as_tensor(input);
        if (tensor->rank != 0 || (tensor->dtype != WICK_F64 && tensor->dtype != WICK_I64))
            return false;
        const void *data = wk_data(tensor);
        number = tensor->dtype == WICK_F64 ? *(const double *)data : (double)*(const int64_t *)data;
    } else {
        if (input.tag == WICK_COMPLEX) return false;
        number = wk_to_double(input);
    }
    *out = (float)number;
    return fabs(number) <= FLT_MAX || isinf(number);
}

/* Gives the model, or NULL if there is no short way. */
static const wk_tensor *plan_short_way(const wk_formula *formula, short_way *way) {
    const wk_elementwise *function = formula->function;
    const wk_tensor *model = largest_operand(formula);
    if (!function->f32 || function->flags & WK_MASK_FIRST || !model || !is_dense_float(model) ||
        model->numel == 0 || model->cell.flags & WK_WRAPPED_NUMBER)
        return NULL;
    way->loop = function->f32;
    way->inputs = function->operands + function->parameters;
    way->rows = 1;
    for (int i = 0; i < way->inputs; i++) {
        wick_value input = formula->input[i];
        if (input.tag == WICK_TENSOR && (model->rank == 0 || is_dense_float(wk_as_tensor(input)))) {
            if (!is_dense_float(wk_as_tensor(input)) ||
                !fit_operand(way, i, wk_as_tensor(input), model))
                return NULL;
        } else {
            if (!read_float(input, &way->numbers[i])) return NULL;
            way->run.input[i] = &way->numbers[i];
            way->run.step[i] = way->row_step[i] = 0;
        }
    }
    way->run.count = way->rows == 1 ? (size_t)model->numel : (size_t)model->numel / way->rows;
    for (int i = 0; way->rows > 1 && i < function->operands; i++)
        if (formula->input[i].tag == WICK_TENSOR &&
            wk_as_tensor(formula->input[i])->numel == model->numel)
            way->row_step[i] = way->run.count;
    return model;
}

/* A share of the rows, or of the elements if there is only one row. */
static void run_part(void *argument, size_t part, size_t parts) {
    const short_way *way = argument;
    wk_run run = way->run;
    size_t count = way->rows > 1 ? way->rows : run.count;
    size_t first = wk_part_start(count, part, parts), end = wk_part_start(count, part + 1, parts);
    const size_t *steps = way->rows > 1 ? way->row_step : way->run.step;
    size_t result_step = way->result_size * (way->rows > 1 ? run.count : 1);
    if (way->rows == 1) run.count = end - first;
    for (size_t at = first; at < (way->rows > 1 ? end : first + 1); at++) {
        for (int i = 0; i < way->inputs; i++)
            run.input[i] = (const float *)way->run.input[i] + at * steps[i];
        run.result = (char *)way->run.result + at * result_step;
        way->loop(&run);
    }
}

static void run_short_way(const wick_ctx *cx, short_way *way, const wk_tensor *result) {
    enum { WORTH_SHARING = 1 << 15 };
    way->run.result = wk_data(result);
    way->run.isa = cx->isa;
    way->result_size = wk_dtype_size(result->dtype);
    if (result->numel >= WORTH_SHARING)
        wk_team_run(cx->team,
                    wk_team_parts(cx, way->rows > 1 ? way->rows : way->run.count,
                                  2 * (double)result->numel),
                    run_part, way);
    else if (way->rows > 1)
        run_part(way, 0, 1);
    else
        way->loop(&way->run);
}

/* ---- The general way: a chunk of a row at a time, converted to a wide dtype and back ---- */

enum { CHUNK_BYTES = 2048, WIDEST_ELEMENT = 16 };

typedef struct {
    _Alignas(WK_ALIGNMENT) char bytes[CHUNK_BYTES];
} chunk;

typedef struct {
    const wk_formula *formula;
    wk_loop *loop;
    wick_dtype promoted, wide; /* of the inputs */
    wick_dtype result, wide_result;
    int tensor_count;
    const wk_tensor *tensors[WK_MAX_OPERANDS];
    int places[WK_MAX_OPERANDS]; /* of the tensors among the inputs */
    wk_layout layout;
    wk_run run;
    _Alignas(WIDEST_ELEMENT) char numbers[WK_MAX_INPUTS][WIDEST_ELEMENT];
} evaluation;

static wick_status choose_dtypes(wick_ctx *cx, evaluation *work) {
    const wk_elementwise *function = work->formula->function;
    size_t first = function->flags & WK_MASK_FIRST ? 1 : 0;
    wick_dtype dtype;
    WK_CHECK(wk_result_type(cx, function->operands - first, work->formula->input + first, &dtype));
    if (function->flags & WK_TO_FLOAT) dtype = wk_inexact_dtype(dtype);
    WK_CHECK(wk_expect_one_of(cx, dtype, function->dtypes));
    if (function->flags & WK_COMPLEX_RESULT) dtype = wk_complex_dtype(dtype);
    work->promoted = dtype;
    work->wide = wk_wide_dtype(dtype);
    if (work->wide == WICK_F32 && !function->f32) work->wide = WICK_F64;
    work->loop = work->wide == WICK_F32   ? function->f32
                 : work->wide == WICK_F64 ? function->f64
                 : work->wide == WICK_I64 ? function->i64
                                          : function->c128;
    if (WK_UNLIKELY(!work->loop)) return wk_dtype_left_out(cx, wk_dtype_name(dtype));
    work->result = function->flags & WK_REAL_RESULT ? wk_real_dtype(dtype) : dtype;
    work->wide_result = work->wide;
    if (function->flags & WK_PREDICATE) work->result = work->wide_result = WICK_B8;
    return WICK_OK;
}

/* The dtype that an input is rounded to on its way to the wide one. */
static wick_dtype input_dtype(const evaluation *work, int place, bool is_single) {
    const wk_elementwise *function = work->formula->function;
    bool keeps_precision = place >= function->operands ||
                           (is_single && place == 1 && function->flags & WK_WIDE_SCALAR);
    return keeps_precision && wk_dtype_is_floating(work->promoted) ? wk_wide_dtype(work->promoted)
                                                                   : work->promoted;
}

static wick_status take_number(wick_ctx *cx, evaluation *work, int place) {
    const wk_elementwise *function = work->formula->function;
    wick_value number = work->formula->input[place];
    wick_dtype dtype = input_dtype(work, place, true);
    if (place >= function->operands || function->flags & WK_CHECKS_NUMBERS)
        WK_CHECK(wk_check_number_fits(cx, number, dtype));
    _Alignas(WIDEST_ELEMENT) char rounded[WIDEST_ELEMENT];
    wk_element_store(rounded, dtype, number);
    wk_convert(work->numbers[place], work->wide, 0, rounded, dtype, 0, 1);
    work->run.input[place] = work->numbers[place];
    work->run.step[place] = 0;
    return WICK_OK;
}

static wick_status plan(wick_ctx *cx, const wk_formula *formula, evaluation *work) {
    work->formula = formula;
    work->tensor_count = 0;
    WK_CHECK(choose_dtypes(cx, work));
    for (int place = 0; place < formula->function->operands + formula->function->parameters;
         place++) {
        if (formula->input[place].tag != WICK_TENSOR) {
            WK_CHECK(take_number(cx, work, place));
            continue;
        }
        work->places[work->tensor_count] = place;
        work->tensors[work->tensor_count++] = wk_as_tensor(formula->input[place]);
    }
    return wk_common_layout(cx, work->tensor_count, work->tensors, &work->layout);
}

static void convert_through(wk_isa isa, wk_strip to, wick_dtype middle, wk_strip from,
                            size_t count) {
    chunk buffer;
    if (middle != to.dtype && middle != from.dtype) {
        wk_strip between = {(char *)buffer.bytes, middle, (ptrdiff_t)wk_dtype_size(middle)};
        wk_convert_strip(isa, between, from, count);
        from = between;
    }
    wk_convert_strip(isa, to, from, count);
}

/* How one tensor's rows reach the loop, or leave it. */
typedef struct {
    wick_dtype rounded, wide;
    bool is_single, is_direct;
} route;

static route route_operand(const evaluation *work, int at, ptrdiff_t step) {
    const wk_elementwise *function = work->formula->function;
    const wk_tensor *tensor = work->tensors[at];
    route way = {input_dtype(work, work->places[at], tensor->numel == 1), work->wide,
                 step == 0 && function->operands > 1};
    if (work->places[at] == 0 && function->flags & WK_MASK_FIRST) way.rounded = way.wide = WICK_B8;
    way.is_direct = tensor->dtype == way.wide && way.rounded == way.wide &&
                    (way.is_single || step == (ptrdiff_t)wk_dtype_size(way.wide));
    return way;
}

/* Elements `start` to `start + count` of the walk's row, whose first tensor is the target. */
static void run_chunk(evaluation *work, const wk_walk *walk, const route *routes,
                      wick_dtype target_dtype, size_t start, size_t count) {
    chunk buffers[1 + WK_MAX_OPERANDS];
    for (int i = 1; i <= work->tensor_count; i++) {
        wk_strip source = {walk->row[i] + (ptrdiff_t)start * walk->step[i],
                           work->tensors[i - 1]->dtype, walk->step[i]};
        if (!routes[i].is_direct)
            convert_through(work->run.isa, wk_dense_strip(buffers[i].bytes, routes[i].wide),
                            routes[i].rounded, source, routes[i].is_single ? 1 : count);
        work->run.input[work->places[i - 1]] =
            routes[i].is_direct ? source.first : buffers[i].bytes;
    }
    wk_strip target = {walk->row[0] + (ptrdiff_t)start * walk->step[0], target_dtype,
                       walk->step[0]};
    work->run.result = routes[0].is_direct ? target.first : buffers[0].bytes;
    work->run.count = count;
    work->loop(&work->run);
    if (!routes[0].is_direct)
        convert_through(work->run.isa, target, work->result,
                        wk_dense_strip(buffers[0].bytes, routes[0].wide), count);
}

static wick_status run_general_way(wick_ctx *cx, evaluation *work, const wk_tensor *target) {
    wk_reordered reordered[1 + WK_MAX_OPERANDS];
    const wk_tensor *tensors[1 + WK_MAX_OPERANDS];
    for (int i = 0; i <= work->tensor_count; i++)
        tensors[i] = wk_reorder(i ? work->tensors[i - 1] : target, &work->layout, &reordered[i]);
    wk_walk walk;
    if (!wk_walk_start(&walk, 1 + work->tensor_count, tensors)) return WICK_OK;

    route routes[1 + WK_MAX_OPERANDS] = {{work->result, work->wide_result}};
    routes[0].is_direct = target->dtype == work->wide_result && work->result == target->dtype &&
                          walk.step[0] == (ptrdiff_t)wk_dtype_size(target->dtype);
    bool all_direct = routes[0].is_direct;
    for (int i = 1; i <= work->tensor_count; i++) {
        routes[i] = route_operand(work, i - 1, walk.step[i]);
        work->run.step[work->places[i - 1]] = !routes[i].is_single;
        all_direct &= routes[i].is_direct;
    }
    size_t most = all_direct ? walk.length : CHUNK_BYTES / wk_dtype_size(work->wide);
    work->run.isa = cx->isa;
    work->run.divided_by_zero = false;
    do {
        for (size_t start = 0; start < walk.length; start += most)
            run_chunk(work, &walk, routes, target->dtype, start, WK_MIN(most, walk.length - start));
    } while (wk_walk_next(&walk));
    WK_REQUIRE(!work->run.divided_by_zero, WICK_EVALUE,
               "ZeroDivisionError: integer division by zero");
    return WICK_OK;
}

/* ---- The three forms ---- */

static wick_status evaluate_in_general(wick_ctx *cx, const wk_formula *formula, wk_tensor **out) {
    evaluation work;
    WK_CHECK(plan(cx, formula, &work));
    const wk_layout *layout = &work.layout;
    WK_CHECK(wk_empty_strided(cx, work.result, layout->rank, layout->sizes, layout->strides, out));
    return run_general_way(cx, &work, *out);
}

wick_status wk_evaluate(wick_ctx *cx, const wk_formula *formula, wk_tensor **out) {
    short_way way;
    const wk_tensor *model = plan_short_way(formula, &way);
    if (!model) return evaluate_in_general(cx, formula, out);
    wick_dtype dtype = formula->function->flags & WK_PREDICATE ? WICK_B8 : WICK_F32;
    WK_CHECK(wk_empty(cx, dtype, model->rank, model->sizes, out));
    run_short_way(cx, &way, *out);
    return WICK_OK;
}

static bool is_operand(const wk_formula *formula, const wk_tensor *tensor) {
    for (int i = 0; i < formula->function->operands; i++)
        if (wk_identical(formula->input[i], wk_value_of(tensor))) return true;
    return false;
}

static wick_status evaluate_into(wick_ctx *cx, const wk_formula *formula, wk_tensor *target) {
    evaluation work;
    WK_CHECK(plan(cx, formula, &work));
    const wk_layout *layout = &work.layout;
    if (formula->function->flags & WK_STRICT_OUT)
        WK_CHECK(wk_expect_dtype(cx, target, "the tensor to be written", work.result));
    WK_CHECK(wk_check_can_store(cx, work.result, target));
    WK_CHECK(wk_check_distinct_elements(cx, target));
    for (int i = 0; i < work.tensor_count; i++)
        WK_CHECK(wk_check_no_partial_overlap(cx, target, work.tensors[i]));
    if (is_operand(formula, target))
        WK_CHECK(wk_check_in_place_sizes(cx, target, layout->rank, layout->sizes));
    WK_CHECK(wk_resize_out(cx, target, layout->rank, layout->sizes, layout->strides));
    return run_general_way(cx, &work, target);
}

static bool shares_memory_with_others(const wk_formula *formula, const wk_tensor *target) {
    for (int i = 0; i < formula->function->operands; i++) {
        const wk_tensor *tensor = wk_as_tensor(formula->input[i]);
        if (formula->input[i].tag == WICK_TENSOR && tensor != target &&
            tensor->storage == target->storage)
            return true;
    }
    return false;
}

static inline wick_status read_formula(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                       wk_formula *formula) {
    const wk_elementwise *function = formula->function = site->op->data;
    int count = function->operands + function->parameters;
    /* Compilers make a slow block move of the loop, so the usual inputs stay out of it. */
    formula->input[0] = arg[0];
    if (count > 1) formula->input[1] = arg[1];
    for (int i = 2; i < count; i++) formula->input[i] = arg[i];
    return function->prepare ? function->prepare(cx, arg, formula) : WICK_OK;
}

static bool is_quantized(wick_value operand) {
    return operand.tag == WICK_TENSOR && wk_is_seq(wk_as_tensor(operand)->quantizer);
}

wick_status wk_elementwise_new(WK_OP_PARAMETERS) {
    wk_formula formula;
    wk_tensor *result;
    WK_CHECK(read_formula(cx, site, arg, &formula));
    if (WK_UNLIKELY(is_quantized(formula.input[0])))
        WK_CHECK(WK_CALL_IF_KEPT(QUANTIZED, wk_evaluate_quantized, cx, &formula, &result));
    else
        WK_CHECK(wk_evaluate(cx, &formula, &result));
    return wk_return(out, result);
}

wick_status wk_elementwise_in_place(WK_OP_PARAMETERS) {
    wk_formula formula;
    WK_CHECK(read_formula(cx, site, arg, &formula));
    wk_tensor *self = wk_as_tensor(arg[0]);
    short_way way;
    if (plan_short_way(&formula, &way) == self && !(formula.function->flags & WK_PREDICATE) &&
        !shares_memory_with_others(&formula, self))
        run_short_way(cx, &way, self);
    else if (is_quantized(formula.input[0]))
        WK_CHECK(WK_CALL_IF_KEPT(QUANTIZED, wk_evaluate_quantized_in_place, cx, &formula));
    else
        WK_CHECK(evaluate_into(cx, &formula, self));
    return wk_return(out, self);
}

wick_status wk_elementwise_out(WK_OP_PARAMETERS) {
    wk_formula formula;
    WK_CHECK(read_formula(cx, site, arg, &formula));
    wk_tensor *target = wk_as_tensor(arg[site->argument_count - 1]);
    WK_CHECK(evaluate_into(cx, &formula, target));
    return wk_return(out, target);
}

wick_status wk_elementwise_row_major(WK_OP_PARAMETERS) {
    wick_value value;
    WK_CHECK(wk_elementwise_new(cx, site, arg, &value));
    WK_CHECK(wk_temporary(cx, value));
    WK_RETURN_RESULT(wk_dense(cx, wk_as_tensor(value), wk_operand_dtype(value), &result));
}
