/* A tensor as text, in the layout of PyTorch's C++ library, which models' messages contain. */
#include <math.h>

#include "ops/language/language.h"
#include "ops/quantized/affine.h"

enum { LINE_WIDTH = 80 };

/* How all the numbers of one vector or matrix are written. */
typedef struct number_style {
    char style;
    int precision, width;
    double scale; /* a common factor, written once */
} number_style;

static double digits_before_point(double magnitude) {
    return magnitude == 0 ? 1 : floor(log10(magnitude)) + 1;
}

static number_style choose_style(const double *numbers, int64_t count) {
    double least = INFINITY, greatest = 0;
    bool all_whole = true;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(numbers[i])) continue;
        all_whole &= numbers[i] == ceil(numbers[i]);
        greatest = fmax(greatest, fabs(numbers[i]));
        least = fmin(least, fabs(numbers[i]));
    }
    int low = (int)digits_before_point(isinf(least) ? 0 : least);
    int high = (int)digits_before_point(greatest);
    if (all_whole)
        return high > 9 ? (number_style){'e', 4, 11, 1} : (number_style){'g', 6, high + 1, 1};
    if (high - low > 4) return (number_style){'e', 4, high > 99 || low < -99 ? 12 : 11, 1};
    if (high > 5 || high < 0) return (number_style){'f', 4, 7, pow(10, high - 1)};
    return (number_style){'f', 4, WK_MAX(high, 1) + 6, 1};
}

static void add_scale(wick_ctx *cx, wk_text *text, const number_style *style, const char *indent) {
    if (style->scale == 1) return;
    wk_text_padded_double(cx, text, 0, 'g', 7, style->scale);
    wk_text_printf(cx, text, " *\n%s", indent);
}

static void add_row(wick_ctx *cx, wk_text *text, const number_style *style, const double *numbers,
                    int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (text->status || (text->status = wk_step(cx))) return;
        wk_text_padded_double(cx, text, style->width, style->style, style->precision,
                              numbers[i] / style->scale);
        wk_text_puts(cx, text, i + 1 < count ? " " : "\n");
    }
}

static void add_vector(wick_ctx *cx, wk_text *text, const double *numbers, int64_t count) {
    number_style style = choose_style(numbers, count);
    add_scale(cx, text, &style, "");
    for (int64_t i = 0; i < count; i++) add_row(cx, text, &style, numbers + i, 1);
}

static void add_matrix(wick_ctx *cx, wk_text *text, const double *numbers, int64_t rows,
                       int64_t columns, bool indented) {
    number_style style = choose_style(numbers, rows * columns);
    const char *indent = indented ? " " : "";
    int64_t per_line = (LINE_WIDTH - indented) / (style.width + 1);
    for (int64_t first = 0; first < columns; first += per_line) {
        int64_t count = WK_MIN(per_line, columns - first);
        if (per_line < columns)
            wk_text_printf(cx, text, "%sColumns %" PRId64 " to %" PRId64, first ? "\n" : "",
                           first + 1, first + count);
        if (per_line < columns || style.scale == 1) wk_text_puts(cx, text, indent);
        add_scale(cx, text, &style, indent);
        for (int64_t row = 0; row < rows; row++) {
            if (row > 0) wk_text_printf(cx, text, "%s%s", indent, style.scale == 1 ? "" : " ");
            add_row(cx, text, &style, numbers + row * columns + first, count);
        }
    }
}

/* Each matrix under its indices, of which the first runs fastest. */
static void add_matrices(wick_ctx *cx, wk_text *text, const wk_tensor *dense) {
    int64_t rows = dense->sizes[dense->rank - 2], columns = dense->sizes[dense->rank - 1];
    for (int64_t turn = 0; turn < dense->numel / (rows * columns) && !text->status; turn++) {
        const double *numbers = wk_data(dense);
        int64_t rest = turn;
        wk_text_puts(cx, text, turn ? "\n(" : "(");
        for (int axis = 0; axis < dense->rank - 2; axis++) {
            int64_t index = rest % dense->sizes[axis];
            rest /= dense->sizes[axis];
            numbers += index * dense->strides[axis];
            wk_text_printf(cx, text, "%" PRId64 ",", index + 1);
        }
        wk_text_puts(cx, text, ".,.) = \n");
        add_matrix(cx, text, numbers, rows, columns, true);
    }
}

static void add_elements(wick_ctx *cx, wk_text *text, const wk_tensor *dense) {
    const double *numbers = wk_data(dense);
    switch (dense->rank) {
    case 0: add_row(cx, text, &(number_style){'g', 6, 0, 1}, numbers, 1); break;
    case 1: add_vector(cx, text, numbers, dense->numel); break;
    case 2: add_matrix(cx, text, numbers, dense->sizes[0], dense->sizes[1], false); break;
    default: add_matrices(cx, text, dense);
    }
}

static wick_status add_numbers(wick_ctx *cx, wk_text *text, const wk_tensor *tensor) {
    size_t mark = wk_temporaries_mark(cx);
    wk_tensor *dense = (wk_tensor *)tensor;
    if (!wk_is_none(tensor->quantizer)) WK_CHECK(wk_dequantize(cx, tensor, &dense));
    WK_CHECK(wk_dense(cx, dense, WICK_F64, &dense));
    if (dense->numel > 0) add_elements(cx, text, dense);
    wk_temporaries_release(cx, mark);
    return text->status;
}

/* It leaves the type's bracket open. */
static void add_numbers_and_type(wick_ctx *cx, wk_text *text, const wk_tensor *tensor) {
    if (text->status || (text->status = add_numbers(cx, text, tensor))) return;
    wk_text_printf(cx, text, "[ %sCPU%sType{", wk_is_none(tensor->quantizer) ? "" : "Quantized",
                   wk_scalar_types[tensor->dtype]);
    for (int axis = 0; axis < tensor->rank; axis++)
        wk_text_printf(cx, text, "%s%" PRId64, axis ? "," : "", tensor->sizes[axis]);
    wk_text_puts(cx, text, "}");
}

static void add_quantizer(wick_ctx *cx, wk_text *text, const wk_tensor *tensor) {
    const wick_value *items = wk_items(tensor->quantizer);
    if (!wk_is_per_channel(tensor)) {
        double scale = items[WK_QUANTIZER_SCALE].as.f;
        wk_text_puts(cx, text, ", qscheme: per_tensor_affine, scale: ");
        if (scale == floor(scale) && fabs(scale) < 1e16)
            wk_text_printf(cx, text, "%" PRId64, (int64_t)scale);
        else
            wk_text_double(cx, text, scale);
        wk_text_printf(cx, text, ", zero_point: %" PRId64, items[WK_QUANTIZER_ZERO_POINT].as.i);
        return;
    }
    wk_text_printf(cx, text, ", qscheme: per_channel_affine%s, scales: ",
                   wk_has_fractional_zeros(tensor->quantizer) ? "_float_qparams" : "");
    add_numbers_and_type(cx, text, wk_as_tensor(items[WK_QUANTIZER_SCALE]));
    wk_text_puts(cx, text, " ], zero_points: ");
    add_numbers_and_type(cx, text, wk_as_tensor(items[WK_QUANTIZER_ZERO_POINT]));
    wk_text_printf(cx, text, " ], axis: %" PRId64, items[WK_QUANTIZER_AXIS].as.i);
}

void wk_text_script_tensor(wick_ctx *cx, wk_text *text, const wk_tensor *tensor) {
    add_numbers_and_type(cx, text, tensor);
    if (!wk_is_none(tensor->quantizer)) add_quantizer(cx, text, tensor);
    wk_text_puts(cx, text, " ]");
}
