#include "ops/layers/window.h"

#include <string.h>

/* Far above any real length, and low enough that sums of a few of them can't overflow. */
#define LONGEST ((int64_t)1 << 60)

static wick_status check_range(wick_ctx *cx, const char *name, int64_t value, int64_t least) {
    WK_REQUIRE(value >= least, WICK_EVALUE, "%s must be at least %" PRId64 ", but is %" PRId64,
               name, least, value);
    WK_REQUIRE(value <= LONGEST, WICK_EVALUE, "%s %" PRId64 " is too large", name, value);
    return WICK_OK;
}

static int64_t span_of(const wk_axis *axis) { return (axis->kernel - 1) * axis->dilation + 1; }

wick_status wk_window_describe(wick_ctx *cx, const wk_window_shape *shape, wk_window *out) {
    out->rank = shape->rank;
    for (int i = 0; i < WK_AXES - shape->rank; i++) out->axes[i] = (wk_axis){1, 1, 1, 1, 1, 0};
    for (int dim = 0; dim < shape->rank; dim++) {
        wk_axis *axis = wk_window_axis(out, dim);
        int64_t reach;
        *axis = (wk_axis){.input = shape->input[dim],
                          .kernel = shape->kernel[dim],
                          .stride = shape->stride ? shape->stride[dim] : 1,
                          .dilation = shape->dilation ? shape->dilation[dim] : 1,
                          .padding = shape->padding ? shape->padding[dim] : 0};
        WK_CHECK(check_range(cx, "the input size", axis->input, 0));
        WK_CHECK(check_range(cx, "the kernel size", axis->kernel, 1));
        WK_CHECK(check_range(cx, "stride", axis->stride, 1));
        WK_CHECK(check_range(cx, "dilation", axis->dilation, 1));
        WK_CHECK(check_range(cx, "padding", axis->padding, 0));
        WK_REQUIRE(wk_checked_mul(axis->kernel, axis->dilation, &reach) && reach <= LONGEST,
                   WICK_EVALUE, "kernel size %" PRId64 " with dilation %" PRId64 " is too large",
                   axis->kernel, axis->dilation);
    }
    return WICK_OK;
}

wick_status wk_window_slide(wick_ctx *cx, const wk_window_shape *shape, wk_window *out) {
    WK_CHECK(wk_window_describe(cx, shape, out));
    for (int dim = 0; dim < shape->rank; dim++) {
        wk_axis *axis = wk_window_axis(out, dim);
        int64_t padded = axis->input + axis->padding +
                         (shape->end_padding ? shape->end_padding[dim] : axis->padding);
        int64_t travel = padded - span_of(axis) + (shape->ceil_mode ? axis->stride - 1 : 0);
        int64_t last = axis->stride == 1 ? travel : travel / axis->stride;
        if (shape->ceil_mode && last * axis->stride >= axis->input + axis->padding) last--;
        WK_REQUIRE(travel >= 0 && last >= 0, WICK_ESHAPE,
                   "the input is too small: the kernel spans %" PRId64 " in spatial dimension %d, "
                   "but the input of size %s has only %" PRId64 " there, padding included",
                   span_of(axis), dim, wk_sizes_phrase(shape->rank, shape->input).text, padded);
        axis->output = last + 1;
    }
    return WICK_OK;
}

static char *fill(const wk_patches *p, int64_t taps, char *to) {
    if (taps) memset(to, p->fill, (size_t)taps * p->tap_size);
    return to + (size_t)taps * p->tap_size;
}

/* The taps along one line of the image. */
static char *gather_line(const wk_patches *p, const char *line, wk_taps taps, char *to) {
    const wk_axis *x = &p->window->axes[WK_X];
    bool adjacent = x->dilation == 1 && p->tap_size == p->pixel_size;
    int64_t run = adjacent ? taps.end - taps.first : 1;
    to = fill(p, taps.first, to);
    for (int64_t tap = taps.first; tap < taps.end; tap += run, to += (size_t)run * p->tap_size)
        memcpy(to, line + (size_t)(taps.origin + tap * x->dilation) * p->pixel_size,
               (size_t)run * p->tap_size);
    return fill(p, x->kernel - taps.end, to);
}

static void gather_patch(const wk_patches *p, const char *image, const wk_taps *taps, char *to) {
    const wk_axis *z = &p->window->axes[WK_Z], *y = z + 1, *x = y + 1;
    to = fill(p, taps[WK_Z].first * y->kernel * x->kernel, to);
    for (int64_t i = taps[WK_Z].first; i < taps[WK_Z].end; i++) {
        int64_t plane = (taps[WK_Z].origin + i * z->dilation) * y->input;
        to = fill(p, taps[WK_Y].first * x->kernel, to);
        for (int64_t j = taps[WK_Y].first; j < taps[WK_Y].end; j++) {
            int64_t line = (plane + taps[WK_Y].origin + j * y->dilation) * x->input;
            to = gather_line(p, image + (size_t)line * p->pixel_size, taps[WK_X], to);
        }
        to = fill(p, (y->kernel - taps[WK_Y].end) * x->kernel, to);
    }
    fill(p, (z->kernel - taps[WK_Z].end) * y->kernel * x->kernel, to);
}

void wk_patches_gather(const wk_patches *patches, size_t first, size_t count, char *rows,
                       size_t pitch) {
    const wk_axis *z = &patches->window->axes[WK_Z], *y = z + 1, *x = y + 1;
    size_t image_size = wk_window_inputs(patches->window) * patches->pixel_size;
    for (int64_t at = (int64_t)first, end = at + (int64_t)count; at < end;) {
        int64_t line = at / x->output, plane = line / y->output;
        const char *image = patches->images + (size_t)(plane / z->output) * image_size;
        wk_taps taps[WK_AXES] = {wk_axis_taps(z, plane % z->output),
                                 wk_axis_taps(y, line % y->output)};
        for (int64_t column = at % x->output; column < x->output && at < end; column++, at++) {
            taps[WK_X] = wk_axis_taps(x, column);
            gather_patch(patches, image, taps, rows);
            rows += pitch;
        }
    }
}

static bool is_pointwise(const wk_axis *axis) {
    return axis->kernel == 1 && axis->padding == 0 && axis->input == axis->output &&
           (axis->stride == 1 || axis->input == 1);
}

size_t wk_patches_in_place(const wk_patches *patches, size_t count) {
    const wk_axis *z = &patches->window->axes[WK_Z], *y = z + 1, *x = y + 1;
    if (!is_pointwise(z) || !is_pointwise(y)) return 0;
    if (is_pointwise(x)) return 1;
    bool adjacent =
        x->kernel == 1 || (x->dilation == 1 && patches->tap_size == patches->pixel_size);
    if (!adjacent || x->padding || (x->output - 1) * x->stride + x->kernel > x->input) return 0;
    if (x->output == 1) return (size_t)x->input;
    return count == (size_t)x->output ? (size_t)x->stride : 0;
}
