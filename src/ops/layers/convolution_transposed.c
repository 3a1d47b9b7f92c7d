/* Transposed convolution. Each line of the input, times the weights of a tap, is added to evenly
 * spaced pixels of a canvas, from which the result is then cut. */
#include <string.h>

#include "kernels/vector_math.h"
#include "ops/layers/convolution.h"

/* The weights are packed as one factor for each group and each run of taps. A run is as many taps
 * of a line as are adjacent on the canvas without reaching those of the next pixel: layers with
 * few output channels fill the vector lanes that way. */
typedef struct runs {
    wk_factor factor;       /* of a whole run */
    size_t size;            /* of one packed factor */
    size_t groups, outputs; /* the outputs of each group */
    size_t lines, width;    /* of the kernel */
    size_t length, per_line, count;
} runs;

static runs runs_of(const wk_convolving *task) {
    const wk_tensor *weight = task->layer->weight;
    const wk_axis *x = &task->window.axes[WK_X];
    runs r = {.groups = (size_t)task->layer->groups,
              .outputs = (size_t)weight->sizes[1],
              .lines = wk_extent(weight, 2, weight->rank - 1),
              .width = (size_t)x->kernel};
    r.length = r.groups == 1 && x->dilation == 1 ? (size_t)WK_MIN(x->stride, x->kernel) : 1;
    r.per_line = (r.width + r.length - 1) / r.length;
    r.count = r.groups * r.lines * r.per_line;
    r.factor = (wk_factor){.dtype = task->result->dtype,
                           .depth = (size_t)weight->sizes[0] / r.groups,
                           .columns = r.length * r.outputs,
                           .depth_stride = wk_extent(weight, 1, weight->rank),
                           .column_stride = 1};
    return r;
}

static wick_status pack_runs(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    runs r = runs_of(request->user);
    wk_factor factor = r.factor;
    size_t size = wk_dtype_size(factor.dtype);
    wk_tensor *weight;
    const float *no_scales;
    WK_CHECK(wk_read_filters(cx, request->user, &weight, &no_scales));
    WK_CHECK(wk_to_channels_last(cx, weight, factor.dtype, &weight));
    for (size_t i = 0; i < r.count; i++) {
        size_t first = i % r.per_line * r.length, line = i / r.per_line % r.lines;
        size_t channel = i / r.per_line / r.lines * factor.depth;
        size_t at = channel * factor.depth_stride + (line * r.width + first) * r.outputs;
        factor.data = (const char *)wk_data(weight) + at * size;
        factor.columns = WK_MIN(r.length, r.width - first) * r.outputs;
        wk_factor_pack(&factor, (char *)packed + i * (request->size / r.count));
    }
    return WICK_OK;
}

static wick_status packed_runs(wick_ctx *cx, wk_site *site, const wk_convolving *task, runs *r,
                               const void **out) {
    wk_pack_request request;
    *r = runs_of(task);
    wk_request_filters(task, pack_runs, &request);
    request.settings[WK_FILTER_SETTINGS] = (int64_t)r->length;
    WK_CHECK(wk_factor_size(cx, &r->factor, r->count, &request.size));
    r->size = request.size / r->count;
    return wk_pack(cx, site, WK_SLOT_FILTERS, &request, out);
}

/* Adds what one line of the input gives to one line of the canvas, by one line of the kernel. */
static wick_status spread_line(wick_ctx *cx, const wk_axis *x, const runs *r, const char *input,
                               const char *packed, char *canvas) {
    size_t size = wk_dtype_size(r->factor.dtype), pixel = r->groups * r->outputs;
    wk_product p = {.dtype = r->factor.dtype,
                    .rows = (size_t)x->input,
                    .depth = r->factor.depth,
                    .a_stride = r->groups * r->factor.depth,
                    .c_stride = (size_t)x->stride * pixel,
                    .accumulate = true};
    for (size_t group = 0; group < r->groups; group++) {
        p.a = input + group * p.depth * size;
        for (size_t run = 0; run < r->per_line; run++) {
            size_t first = run * r->length;
            p.columns = WK_MIN(r->length, r->width - first) * r->outputs;
            p.packed = packed + (group * r->lines * r->per_line + run) * r->size;
            p.c = canvas + (first * (size_t)x->dilation * pixel + group * r->outputs) * size;
            WK_CHECK(wk_product_run(cx, &p));
        }
    }
    return WICK_OK;
}

static wick_status spread(wick_ctx *cx, const wk_convolving *task, const runs *r,
                          const char *packed, wk_tensor *canvas) {
    enum { WORK_PER_TAP = 32 };
    const wk_axis *z = &task->window.axes[WK_Z], *y = z + 1, *x = y + 1;
    size_t size = wk_dtype_size(canvas->dtype);
    size_t input_line = (size_t)(x->input * task->input->sizes[1]) * size;
    size_t canvas_line = (size_t)(canvas->sizes[canvas->rank - 1] * canvas->sizes[1]) * size;
    for (int64_t line = 0; line < canvas->sizes[0] * z->input * y->input; line++) {
        int64_t image = line / y->input / z->input;
        for (int64_t tap = 0; tap < (int64_t)r->lines; tap++) {
            int64_t deep = line / y->input % z->input * z->stride + tap / y->kernel * z->dilation;
            int64_t down = line % y->input * y->stride + tap % y->kernel * y->dilation;
            WK_CHECK(wk_spend(cx, WORK_PER_TAP));
            deep -= z->padding;
            down -= y->padding;
            if (deep < 0 || deep >= z->output || down < 0 || down >= y->output) continue;
            size_t target = (size_t)((image * z->output + deep) * y->output + down);
            WK_CHECK(spread_line(cx, x, r,
                                 (const char *)wk_data(task->input) + (size_t)line * input_line,
                                 packed + (size_t)tap * r->per_line * r->size,
                                 (char *)wk_data(canvas) + target * canvas_line));
        }
    }
    return WICK_OK;
}

/* The result with the padding still at the ends of its lines, and the bias in every pixel. */
static wick_status start_canvas(wick_ctx *cx, const wk_convolving *task, wk_tensor **out) {
    wk_tensor *result = task->result;
    int64_t sizes[2 + WK_AXES], padding = task->window.axes[WK_X].padding;
    memcpy(sizes, result->sizes, (size_t)result->rank * sizeof *sizes);
    sizes[result->rank - 1] += 2 * padding;
    *out = result;
    if (padding) WK_CHECK(wk_empty_channels_last(cx, result->dtype, result->rank, sizes, out));
    char *pixels = wk_data(*out);
    size_t size = wk_dtype_size(result->dtype), total = (size_t)(*out)->numel * size;
    size_t filled = (size_t)sizes[1] * size;
    if (task->bias)
        memcpy(pixels, task->bias, filled);
    else
        memset(pixels, 0, filled);
    for (; filled < total; filled *= 2)
        memcpy(pixels + filled, pixels, WK_MIN(filled, total - filled));
    return WICK_OK;
}

wick_status wk_convolve_transposed(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_axis *x = &task->window.axes[WK_X];
    const wk_bounds *bounds = &task->layer->bounds;
    wk_tensor *canvas, *result = task->result;
    const void *packed;
    runs r;
    WK_CHECK(packed_runs(cx, site, task, &r, &packed));
    WK_CHECK(start_canvas(cx, task, &canvas));
    WK_CHECK(spread(cx, task, &r, packed, canvas));
    size_t pixel = (size_t)result->sizes[1] * wk_dtype_size(result->dtype);
    size_t kept = (size_t)x->output * pixel, margin = (size_t)x->padding * pixel;
    size_t lines = (size_t)(result->numel / result->sizes[1] / x->output);
    for (size_t line = 0; margin && line < lines; line++)
        memcpy((char *)wk_data(result) + line * kept,
               (char *)wk_data(canvas) + line * (kept + 2 * margin) + margin, kept);
    if (!bounds->apply) return WICK_OK;
    WK_CHECK(wk_expect_dtype(cx, result, "a clamped result", WICK_F32));
    wk_clamp_f32[cx->isa](wk_data(result), wk_data(result), (size_t)result->numel,
                          (float)bounds->low, (float)bounds->high);
    return WICK_OK;
}
