/* Convolution in which every channel has a filter of its own. */
#include "kernels/transpose.h"
#include "ops/layers/convolution.h"

static wick_status pack_depthwise(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    wk_tensor *filters;
    const float *scales;
    WK_CHECK(wk_read_filters(cx, request->user, &filters, &scales));
    size_t channels = (size_t)filters->sizes[0], taps = wk_extent(filters, 2, filters->rank);
    wk_transpose_matrix(sizeof(float), channels, taps, wk_data(filters), taps, packed, channels);
    for (size_t i = 0; scales && i < taps * channels; i++)
        ((float *)packed)[i] *= scales[i % channels];
    return WICK_OK;
}

/* An item is one row of one image. */
typedef struct depthwise_rows {
    wk_depthwise_fn *kernel;
    wk_depthwise first_image;
    float *result;
} depthwise_rows;

static void filter_rows(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const depthwise_rows *rows = job;
    wk_depthwise d = rows->first_image;
    size_t height = (size_t)d.y.output, image = (size_t)(d.y.input * d.x.input) * d.channels;
    for (size_t row = first; row < end; row++) {
        d.input = rows->first_image.input + row / height * image;
        rows->kernel(&d, (int64_t)(row % height),
                     rows->result + row * (size_t)d.x.output * d.channels);
    }
}

wick_status wk_convolve_depthwise(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    wk_depthwise d = {.y = task->window.axes[WK_Y],
                      .x = task->window.axes[WK_X],
                      .channels = (size_t)layer->groups,
                      .input = wk_data(task->input),
                      .bias = task->bias,
                      .low = wk_lower_bound(&layer->bounds),
                      .high = wk_upper_bound(&layer->bounds)};
    wk_pack_request request;
    const void *weights;
    wk_request_filters(task, pack_depthwise, &request);
    WK_REQUIRE(wk_checked_mul(layer->weight->numel, sizeof(float), &request.size), WICK_ENOMEM,
               "a weight of shape %s is too large", wk_shape(layer->weight).text);
    WK_CHECK(wk_pack(cx, site, WK_SLOT_FILTERS, &request, &weights));
    d.weights = weights;
    depthwise_rows rows = {wk_depthwise_f32[cx->isa], d, wk_data(task->result)};
    return wk_share_items(cx, (size_t)(task->input->sizes[0] * d.y.output),
                          (double)d.x.output * (double)layer->weight->numel / 4, filter_rows,
                          &rows);
}
