/* The short-time Fourier transform and its inverse. Complex numbers may also be pairs of reals in
 * a last dimension, as they were in the files of older releases. */
#include "ops/math/fft.h"
#include "ops/math/loops.h"
#include "ops/math/math.h"

typedef struct {
    int64_t length, hop, window_length;
    wk_tensor *window; /* padded to the length of a frame */
} framing;

/* Takes n_fft, hop_length, win_length and window. */
static wick_status read_framing(wick_ctx *cx, const wick_value *arg, wick_dtype dtype,
                                framing *out) {
    int64_t length = arg[0].as.i;
    *out = (framing){length, wk_int_or(arg[1], length / 4), wk_int_or(arg[2], length),
                     wk_optional_tensor(arg[3])};
    WK_REQUIRE(out->hop > 0 && out->window_length > 0 && out->window_length <= length, WICK_EVALUE,
               "expected 0 < hop_length and 0 < win_length <= n_fft, but they are %" PRId64
               ", %" PRId64 " and %" PRId64,
               out->hop, out->window_length, length);
    if (!out->window) {
        WK_CHECK(wk_empty(cx, wk_real_dtype(dtype), 1, &out->window_length, &out->window));
        wk_fill(out->window, wk_int(1));
    }
    WK_CHECK(wk_expect_sizes(cx, out->window, "the window", 1, &out->window_length));
    int64_t spare = length - out->window_length, margins[] = {spare / 2, spare - spare / 2};
    if (spare == 0) return WICK_OK;
    return wk_pad(cx, out->window, 2, margins, WK_PAD_CONSTANT, wk_int(0), &out->window);
}

static wk_scaling scaling_of(wick_value normalized, wk_scaling otherwise) {
    return normalized.as.i ? WK_BY_ROOT_OF_LENGTH : otherwise;
}

/* Takes self, the framing, normalized, onesided, return_complex and align_to_window. */
static wick_status short_time_transform(wick_ctx *cx, wk_site *site, const wick_value *arg,
                                        wk_pad_mode mode, wick_value *out) {
    wk_tensor *signal = wk_as_tensor(arg[0]), *frames;
    framing frame;
    WK_CHECK(wk_expect_one_of(cx, signal->dtype, WK_INEXACT));
    WK_REQUIRE((signal->rank == 1 || signal->rank == 2) &&
                   signal->sizes[signal->rank - 1] >= arg[1].as.i,
               WICK_ESHAPE,
               "expected shape [samples] or [batch, samples] with at least n_fft = %" PRId64
               " samples, but got %s",
               arg[1].as.i, wk_shape(signal).text);
    WK_CHECK(read_framing(cx, arg + 1, signal->dtype, &frame));
    if (arg[8].as.i) {
        int64_t margin = (frame.length - frame.window_length) / 2;
        WK_CHECK(wk_pad(cx, signal, 2, (int64_t[]){margin, margin}, mode, wk_int(0), &signal));
    }
    WK_CHECK(wk_unfold(cx, signal, -1, frame.length, frame.hop, &frames));
    WK_CHECK(WK_APPLY(cx, &frames, wk_fn_mul, wk_value_of(frames), wk_value_of(frame.window)));
    bool is_complex = wk_dtype_is_complex(frames->dtype);
    wk_transform transform = wk_int_or(arg[6], !is_complex) ? WK_FROM_REAL : WK_FORWARD;
    WK_CHECK(wk_fourier(cx, site, frames, frames->rank - 1, frame.length, transform,
                        scaling_of(arg[5], WK_UNSCALED), &frames));
    WK_CHECK(wk_transpose(cx, frames, -2, -1, &frames));
    if (!wk_int_or(arg[7], is_complex)) WK_CHECK(wk_view_as_real(cx, frames, &frames));
    return wk_return(out, frames);
}

#define FRAMING                                                                                    \
    "(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, "
#define SPECTRUM                                                                                   \
    "bool normalized=False, bool? onesided=None, bool? return_complex=None, "                      \
    "bool? align_to_window=None) -> Tensor"

WK_OP(stft, "aten::stft" FRAMING SPECTRUM) {
    return short_time_transform(cx, site, arg, WK_PAD_CONSTANT, out);
}

WK_OP(stft_centered,
      "aten::stft.center" FRAMING "bool center=True, str pad_mode=\"reflect\", " SPECTRUM) {
    wk_tensor *signal = wk_as_tensor(arg[0]);
    wk_pad_mode mode = WK_PAD_CONSTANT;
    if (arg[5].as.i || arg[10].as.i) WK_CHECK(wk_read_pad_mode(cx, arg[6], &mode));
    if (arg[5].as.i) {
        int64_t margins[] = {arg[1].as.i / 2, arg[1].as.i / 2};
        WK_REQUIRE(wk_is_none(arg[10]), WICK_EVALUE, "align_to_window is only for center=False");
        WK_REQUIRE(signal->numel > 0 || mode == WK_PAD_CONSTANT || mode == WK_PAD_CIRCULAR,
                   WICK_ESHAPE, "can't extend the edges of an empty signal of shape %s",
                   wk_shape(signal).text);
        WK_CHECK(wk_pad(cx, signal, 2, margins, mode, wk_int(0), &signal));
    }
    wick_value rest[] = {
        wk_value_of(signal), arg[1], arg[2], arg[3], arg[4], arg[7], arg[8], arg[9], arg[10]};
    return short_time_transform(cx, site, rest, mode, out);
}

/* ---- istft ---- */

/* Sums frames [..., count, length] into a signal [..., samples], each a hop after the last. */
static wick_status overlap_and_add(wick_ctx *cx, wk_tensor *frames, int64_t hop, wk_tensor **out) {
    bool is_complex = wk_dtype_is_complex(frames->dtype);
    int rank = frames->rank - 1;
    int64_t count = frames->sizes[rank - 1], length = frames->sizes[rank], parts = 1 + is_complex;
    int64_t samples = length + hop * (count - 1), sizes[] = {frames->sizes[0], samples};
    WK_CHECK(wk_dense(cx, frames, is_complex ? WICK_C128 : WICK_F64, &frames));
    WK_CHECK(wk_zeros(cx, frames->dtype, rank, sizes + 2 - rank, out));
    const double *term = wk_data(frames);
    for (int64_t frame = 0; frame < frames->numel / length; frame++) {
        double *sum =
            (double *)wk_data(*out) + (frame / count * samples + frame % count * hop) * parts;
        for (int64_t i = 0; i < length * parts; i++) sum[i] += *term++;
    }
    return WICK_OK;
}

/* What windowing twice and adding has multiplied the samples from `start` to `end` by. */
static wick_status window_envelope(wick_ctx *cx, const framing *frame, int64_t count, int64_t start,
                                   int64_t end, wk_tensor **out) {
    wk_tensor *squares, *least;
    wick_value window = wk_value_of(frame->window);
    WK_CHECK(WK_APPLY(cx, &squares, wk_fn_mul, window, window));
    WK_CHECK(wk_expand(cx, squares, 2, (int64_t[]){count, frame->length}, &squares));
    WK_CHECK(overlap_and_add(cx, squares, frame->hop, out));
    WK_CHECK(wk_slice(cx, *out, 0, start, end, 1, out));
    WK_CHECK(wk_vector_norm(cx, *out, -INFINITY, WK_ALL_AXES, false, &least));
    WK_REQUIRE(!(*(double *)wk_data(least) < 1e-11), WICK_EVALUE,
               "the windows overlap and add to zero somewhere, so the signal can't be recovered");
    return WICK_OK;
}

/* From a spectrum [..., frequencies, count] to windowed frames [..., count, length]. */
static wick_status restore_frames(wick_ctx *cx, wk_site *site, const wick_value *arg,
                                  const framing *frame, wk_tensor *spectrum, wk_tensor **out) {
    int64_t frequencies = spectrum->sizes[spectrum->rank - 2];
    bool is_onesided = wk_int_or(arg[7], frequencies != frame->length), is_complex = arg[9].as.i;
    int64_t expected = is_onesided ? frame->length / 2 + 1 : frame->length;
    WK_REQUIRE(frequencies == expected, WICK_ESHAPE,
               "expected %" PRId64 " frequencies, but the shape is %s", expected,
               wk_shape(spectrum).text);
    WK_REQUIRE(is_complex ? !is_onesided : !wk_dtype_is_complex(frame->window->dtype), WICK_EVALUE,
               "a complex result needs a two-sided spectrum, and a real one a real window");
    WK_CHECK(wk_transpose(cx, spectrum, -2, -1, &spectrum));
    WK_CHECK(wk_fourier(cx, site, spectrum, spectrum->rank - 1, frame->length,
                        is_complex ? WK_INVERSE : WK_TO_REAL, scaling_of(arg[6], WK_BY_LENGTH),
                        out));
    return WK_APPLY(cx, out, wk_fn_mul, wk_value_of(*out), wk_value_of(frame->window));
}

WK_OP(istft, "aten::istft" FRAMING "bool center=True, bool normalized=False, bool? onesided=None, "
             "int? length=None, bool return_complex=False) -> Tensor") {
    wk_tensor *spectrum = wk_as_tensor(arg[0]), *frames, *signal, *envelope;
    framing frame;
    if (!wk_dtype_is_complex(spectrum->dtype)) {
        WK_CHECK(wk_copy_as(cx, spectrum, spectrum->dtype, &spectrum));
        WK_CHECK(wk_view_as_complex(cx, spectrum, &spectrum));
    }
    WK_REQUIRE((spectrum->rank == 2 || spectrum->rank == 3) && spectrum->numel > 0, WICK_ESHAPE,
               "expected shape [frequencies, frames] or [batch, frequencies, frames], but got %s",
               wk_shape(spectrum).text);
    WK_CHECK(read_framing(cx, arg + 1, spectrum->dtype, &frame));
    WK_REQUIRE(frame.hop <= frame.window_length && wk_int_or(arg[8], 1) > 0, WICK_EVALUE,
               "expected hop_length <= win_length, and a positive length");
    WK_CHECK(restore_frames(cx, site, arg, &frame, spectrum, &frames));
    WK_CHECK(overlap_and_add(cx, frames, frame.hop, &signal));

    int64_t start = arg[5].as.i ? frame.length / 2 : 0;
    int64_t available = signal->sizes[signal->rank - 1] - start;
    int64_t wanted = wk_int_or(arg[8], available - start), end = start + WK_MIN(wanted, available);
    WK_CHECK(window_envelope(cx, &frame, frames->sizes[frames->rank - 2], start, end, &envelope));
    WK_CHECK(wk_slice(cx, signal, -1, start, end, 1, &signal));
    WK_CHECK(WK_APPLY(cx, &signal, wk_fn_div, wk_value_of(signal), wk_value_of(envelope)));
    WK_CHECK(wk_dense(cx, signal, frames->dtype, &signal));
    int64_t margins[] = {0, wanted - (end - start)};
    if (margins[1]) WK_CHECK(wk_pad(cx, signal, 2, margins, WK_PAD_CONSTANT, wk_int(0), &signal));
    return wk_return(out, signal);
}
