/* Transforms in float32, by KISS FFT.
 *
 * It calls malloc as it runs for a transform in place, for one of a single point, and for each
 * prime factor above 5, where it is also quadratic. It is given none of those. */
#include "ops/math/fft_plan.h"

#ifdef WK_KISSFFT
#include <kiss_fftr.h>

enum { MOST_POINTS = 1 << 26 }; /* it computes its sizes in ints */

typedef struct {
    wk_fft_plan plan;
    void *tables;
    kiss_fft_cpx *output;
    _Alignas(max_align_t) kiss_fft_cpx room[]; /* the input, the output and the tables */
} kiss_plan;

static bool runs_without_allocating(size_t points) {
    if (points < 2 || points > MOST_POINTS) return false;
    for (size_t factor = 2; factor <= 5; factor++)
        while (points % factor == 0) points /= factor;
    return points == 1;
}

/* With NULL `memory`, it only sets `*size`. */
static void *make_tables(size_t length, wk_transform transform, void *memory, size_t *size) {
    bool inverse = transform == WK_INVERSE || transform == WK_TO_REAL;
    if (wk_fft_points(length, transform) == length)
        return kiss_fft_alloc((int)length, inverse, memory, size);
    return kiss_fftr_alloc((int)length, inverse, memory, size);
}

static void *run(const wk_fft_plan *plan) {
    const kiss_plan *kiss = (const kiss_plan *)plan;
    switch (plan->transform) {
    case WK_FROM_REAL: kiss_fftr(kiss->tables, plan->input, kiss->output); break;
    case WK_TO_REAL: kiss_fftri(kiss->tables, plan->input, (float *)kiss->output); break;
    default: kiss_fft(kiss->tables, plan->input, kiss->output);
    }
    return kiss->output;
}

wick_status wk_fft_plan_kiss(wick_ctx *cx, size_t length, wk_transform transform, wick_value *out) {
    if (!runs_without_allocating(wk_fft_points(length, transform))) return WICK_OK;
    size_t table_size = 0;
    make_tables(length, transform, NULL, &table_size);
    size_t size = sizeof(kiss_plan) + 2 * length * sizeof(kiss_fft_cpx) + table_size;
    WK_CHECK(wk_box_new(cx, WK_BOX, size, NULL, out));
    kiss_plan *kiss = out->as.p;
    kiss->plan = (wk_fft_plan){kiss->plan.box, length, transform, WICK_F32, kiss->room, run};
    kiss->output = kiss->room + length;
    kiss->tables = make_tables(length, transform, kiss->room + 2 * length, &table_size);
    return WICK_OK;
}

#else
wick_status wk_fft_plan_kiss(WK_UNUSED wick_ctx *cx, WK_UNUSED size_t length,
                             WK_UNUSED wk_transform transform, WK_UNUSED wick_value *out) {
    return WICK_OK;
}
#endif
