/* The input's product is taken for a chunk of steps at once, which bounds the scratch memory. Each
 * step then streams the hidden weights once, in alternating order so that it starts with what the
 * last step left in cache. Threads take a direction each, or else a share of the hidden units,
 * and so keep their share of the weights in their own cache. */
#include "ops/recurrent/sweep.h"

#include <string.h>

#include "base/team.h"

enum { CHUNK_ROWS = 192 };

/* The hidden units of one part, and where its sums lie in a row. */
typedef struct share {
    size_t first, end, shift;
} share;

/* A sweep in progress. */
typedef struct run {
    const wk_sweep *sweep;
    wk_team *team;
    wick_ctx *watched; /* for wk_should_stop; NULL if the sweep is too short to be worth it */
    bool on_callers_thread;
    size_t parts, input_parts, projection_parts;
    size_t element, units, gate_count;
    size_t gate_stride; /* within a row of sums */
    wk_gates_fn *apply_gates;
    wk_rnn_product input, hidden, projection;
    char *h, *next_h;
    char *unprojected;      /* what the gates write, if there is a projection */
    const char *input_sums; /* the present step's rows of input.c */
    float *ahead;           /* these two are for a wk_lookahead */
    bool primed;
    bool input_pending; /* the step starts a chunk, and must first compute input.c */
} run;

static size_t batch_at(const wk_sweep *sweep, size_t turn) {
    const wk_steps *steps = &sweep->steps;
    if (turn == steps->count) return 0;
    if (!steps->sizes) return steps->batch;
    return (size_t)steps->sizes[sweep->reverse ? steps->count - 1 - turn : turn];
}

/* A share's columns need not start on a panel, so neighbours may both compute the panel between
 * them. To keep their results apart, each share of each gate lies one panel further on. */
static share share_of(const run *r, size_t part) {
    size_t panels = wk_panel_count(r->units);
    size_t end = wk_part_start(panels, part + 1, r->parts) * WK_PANEL;
    return (share){wk_part_start(panels, part, r->parts) * WK_PANEL, WK_MIN(end, r->units),
                   part * WK_PANEL};
}

static void multiply_share(const run *r, const wk_rnn_product *whole, share s) {
    wk_rnn_product product = *whole;
    for (size_t i = 0; i < r->gate_count; i++) {
        size_t gate = product.backward ? r->gate_count - 1 - i : i, column = gate * r->units;
        product.c = (char *)whole->c + (gate * r->gate_stride - column + s.shift) * r->element;
        product.matrix->format->multiply(&product, (column + s.first) / WK_PANEL,
                                         wk_panel_count(column + s.end));
    }
}

static wk_gates gates_of(const run *r, share s) {
    size_t sums = (s.first + s.shift) * r->element, state = s.first * r->element;
    char *c = r->sweep->last_c;
    return (wk_gates){.cell = r->sweep->cell,
                      .rows = r->hidden.rows,
                      .units = s.end - s.first,
                      .from_input = r->input_sums + sums,
                      .from_hidden = (char *)r->hidden.c + sums,
                      .row_stride = r->hidden.c_stride,
                      .gate_stride = r->gate_stride,
                      .h = r->unprojected ? NULL : r->h + state,
                      .next_h = (r->unprojected ? r->unprojected : r->next_h) + state,
                      .c = c ? c + state : NULL,
                      .state_stride = r->units};
}

static void advance_share(const run *r, share s) {
    const wk_rnn_matrix *matrix = r->hidden.matrix;
    wk_gates gates = gates_of(r, s);
    if (matrix->look_ahead) {
        matrix->look_ahead[r->hidden.isa](&(wk_lookahead){gates, s.first, r->units, matrix->packed,
                                                          matrix->bias, r->ahead,
                                                          r->hidden.backward, r->primed});
        return;
    }
    if (r->parts > 1)
        multiply_share(r, &r->hidden, s);
    else
        matrix->format->multiply(&r->hidden, 0, wk_panel_count(matrix->columns));
    r->apply_gates(&gates);
}

static void step_part(void *argument, size_t part, WK_UNUSED size_t parts) {
    const run *r = argument;
    uint64_t mode = wk_fp_flush_denormals();
    share s = share_of(r, part);
    if (r->input_pending) multiply_share(r, &r->input, s);
    advance_share(r, s);
    wk_fp_leave(mode);
}

static void measure(wk_rnn_product *product, const void *a, size_t rows) {
    product->a = a;
    product->rows = rows;
    if (product->matrix->format->measure) product->matrix->format->measure(product);
}

static void encode(const wk_rnn_product *product) {
    if (product->matrix->format->encode) product->matrix->format->encode(product);
}

/* Computes next_h. */
static void take_step(run *r, size_t batch) {
    measure(&r->hidden, r->h, batch);
    encode(&r->hidden);
    if (r->parts > 1) {
        wk_team_run(r->team, r->parts, step_part, r);
    } else {
        if (r->input_pending) wk_team_run(r->team, r->input_parts, wk_rnn_multiply_part, &r->input);
        advance_share(r, (share){0, r->units, 0});
    }
    r->input_pending = false;
    r->primed = true;
    r->hidden.backward = !r->hidden.backward;
    if (!r->unprojected) return;
    measure(&r->projection, r->unprojected, batch);
    encode(&r->projection);
    r->projection.c = r->next_h;
    wk_team_run(r->team, r->projection_parts, wk_rnn_multiply_part, &r->projection);
}

/* Makes next_h the state. It goes to the output at `row`, and to last_h for sequences that end. */
static void keep_step(run *r, size_t row, size_t batch, size_t next_batch) {
    const wk_sweep *sweep = r->sweep;
    size_t size = r->hidden.matrix->depth * r->element, stride = sweep->output_stride * r->element;
    char *h = r->next_h;
    r->next_h = r->h;
    r->h = h;
    for (size_t i = 0; sweep->output && i < batch; i++)
        memcpy((char *)sweep->output + (row + i) * stride, h + i * size, size);
    if (next_batch < batch)
        memcpy((char *)sweep->last_h + next_batch * size, h + next_batch * size,
               (batch - next_batch) * size);
}

/* Runs the steps from `turn` on that fit in a chunk, after `*done` rows. Returns the next turn. */
static size_t run_chunk(run *r, size_t turn, size_t *done) {
    const wk_sweep *sweep = r->sweep;
    size_t end = turn + 1, rows = batch_at(sweep, turn);
    while (end < sweep->steps.count && rows + batch_at(sweep, end) <= CHUNK_ROWS)
        rows += batch_at(sweep, end++);
    size_t first = sweep->reverse ? sweep->steps.rows - *done - rows : *done;
    r->input.a = (const char *)sweep->input + first * r->input.matrix->depth * r->element;
    r->input.rows = rows;
    encode(&r->input);
    r->input_pending = true;
    for (; turn < end; turn++) {
        size_t batch = batch_at(sweep, turn);
        size_t row = sweep->reverse ? sweep->steps.rows - *done - batch : *done;
        r->input_sums = (char *)r->input.c + (row - first) * r->input.c_stride * r->element;
        take_step(r, batch);
        keep_step(r, row, batch, batch_at(sweep, turn + 1));
        *done += batch;
    }
    return end;
}

static void run_sweep(void *runs, size_t index, WK_UNUSED size_t count) {
    run r = ((const run *)runs)[index]; /* a copy, so that directions share no cache line */
    const wk_sweep *sweep = r.sweep;
    uint64_t mode = wk_fp_flush_denormals();
    size_t row_size = sweep->steps.batch * r.element, h_size = row_size * r.hidden.matrix->depth;
    memcpy(r.h, sweep->first_h, h_size);
    /* In reverse, packed sequences join late, and find their first state in either buffer. */
    if (sweep->steps.sizes) memcpy(r.next_h, sweep->first_h, h_size);
    if (sweep->last_c) memcpy(sweep->last_c, sweep->first_c, row_size * r.units);
    measure(&r.input, sweep->input, sweep->steps.rows);
    for (size_t turn = 0, done = 0; turn < sweep->steps.count;) {
        turn = run_chunk(&r, turn, &done);
        if (r.watched && wk_should_stop(r.watched, r.on_callers_thread)) break;
    }
    wk_fp_leave(mode);
}

static size_t parts_for(const wick_ctx *cx, const wk_rnn_matrix *matrix, size_t rows) {
    return wk_team_parts(cx, wk_panel_count(matrix->columns),
                         (double)rows * (double)matrix->columns * (double)matrix->depth);
}

static size_t unit_count(const wk_sweep *sweep) {
    return sweep->weights->hidden.columns / wk_gate_count(sweep->cell);
}

static size_t step_parts(const wick_ctx *cx, const wk_sweep *sweep) {
    size_t parts = parts_for(cx, &sweep->weights->hidden, sweep->steps.batch);
    if (cx->team) parts = WK_MIN(parts, wk_team_size(cx->team)); /* smaller shares are slower */
    return WK_MIN(parts, wk_panel_count(unit_count(sweep)));
}

static wick_status set_up_product(wick_ctx *cx, const wk_rnn_matrix *matrix, size_t rows,
                                  size_t c_stride, wk_rnn_product *out) {
    *out = (wk_rnn_product){.matrix = matrix, .isa = cx->isa, .c_stride = c_stride};
    if (!matrix->format->encode) return WICK_OK;
    return wk_scratch(cx, rows, matrix->format->encoded_row_size(matrix), &out->encoded);
}

static wick_status set_up_run(wick_ctx *cx, const wk_sweep *sweep, bool with_team, run *r) {
    const wk_rnn_weights *w = sweep->weights;
    wick_dtype dtype = w->hidden.format->dtype;
    size_t batch = sweep->steps.batch, width = w->hidden.depth;
    size_t chunk = WK_MAX(batch, WK_MIN(sweep->steps.rows, CHUNK_ROWS));
    r->sweep = sweep;
    r->team = with_team ? cx->team : NULL;
    r->parts = with_team ? step_parts(cx, sweep) : 1;
    r->input_parts = with_team ? parts_for(cx, &w->input, chunk) : 1;
    r->projection_parts = with_team ? parts_for(cx, &w->projection, batch) : 1;
    r->element = wk_dtype_size(dtype);
    r->units = unit_count(sweep);
    r->gate_count = wk_gate_count(sweep->cell);
    r->gate_stride = r->units + (r->parts > 1 ? r->parts * WK_PANEL : 0);
    r->apply_gates = dtype == WICK_F32 ? wk_gates_f32[cx->isa] : w->hidden.format->apply_gates;
    r->unprojected = NULL;
    r->ahead = NULL;
    r->primed = false;

    /* An odd number of panels spreads the rows over the sets of the cache. */
    size_t stride = (wk_panel_count(r->gate_count * r->gate_stride) | 1) * WK_PANEL;
    WK_CHECK(set_up_product(cx, &w->input, chunk, stride, &r->input));
    WK_CHECK(set_up_product(cx, &w->hidden, batch, stride, &r->hidden));
    WK_CHECK(wk_scratch(cx, batch + chunk, stride * r->element, &r->hidden.c));
    r->input.c = (char *)r->hidden.c + batch * stride * r->element;
    size_t h_size = wk_round_up(batch * width * r->element, WK_ALIGNMENT);
    WK_CHECK(wk_scratch(cx, 2, h_size, &r->h));
    r->next_h = r->h + h_size;
    if (w->hidden.look_ahead)
        WK_CHECK(WK_SCRATCH(cx, WK_MOST_GATES * wk_round_up(r->units, WK_PANEL), &r->ahead));
    if (!w->projection.format) return WICK_OK;
    WK_CHECK(set_up_product(cx, &w->projection, batch, width, &r->projection));
    return wk_scratch(cx, batch, r->units * r->element, &r->unprojected);
}

static double work_of_row(const wk_rnn_matrix *matrix) {
    return (double)wk_panel_count(matrix->columns) * (double)(matrix->depth + WK_PANEL);
}

static double work_of(const wk_sweep *sweep) {
    const wk_rnn_weights *w = sweep->weights;
    return (double)sweep->steps.rows *
           (work_of_row(&w->input) + work_of_row(&w->hidden) + work_of_row(&w->projection));
}

wick_status wk_run_sweeps(wick_ctx *cx, const wk_sweep *sweeps, size_t count) {
    /* A thread for each direction needs no meeting at every step. */
    bool side_by_side = count == 2 &&
                        parts_for(cx, &sweeps->weights->hidden, sweeps->steps.rows) > 1 &&
                        step_parts(cx, sweeps) < 3;
    size_t mark = wk_temporaries_mark(cx);
    run runs[2];
    double work = (double)count * work_of(sweeps);
    bool is_long = work > WK_WORK_PER_SLICE;
    WK_CHECK(wk_spend_about(cx, work));
    for (size_t i = 0; i < count; i++) {
        WK_CHECK(set_up_run(cx, &sweeps[i], !side_by_side, &runs[i]));
        runs[i].watched = is_long ? cx : NULL;
        runs[i].on_callers_thread = i == 0 || !side_by_side;
    }
    wk_team_run(side_by_side ? cx->team : NULL, count, run_sweep, runs);
    wk_temporaries_release(cx, mark);
    return is_long ? wk_poll_now(cx) : WICK_OK;
}
