#include "ops/layers/attention.h"

#include <math.h>
#include <string.h>

#include "ops/layers/matmul.h"

enum { BLOCK_ROWS = 24 };

/* An item is a block of the queries of one head. */
typedef struct blocks {
    wk_isa isa;
    const wk_attention *attention;
    wk_factor keys, values;
    size_t queries, count;                       /* the blocks of each head */
    size_t keys_size, values_size, scores_size;  /* bytes */
    char *keys_room, *values_room, *scores_room; /* that much of each for every thread */
} blocks;

static size_t row_stride(const wk_tensor *tensor) {
    return (size_t)tensor->strides[tensor->rank - 2];
}

/* NULL for a NULL tensor. */
static char *row_at(const wk_attention *a, const wk_tensor *tensor, size_t head, size_t row) {
    if (!tensor) return NULL;
    return wk_matrix_at(tensor, a->result, head) +
           row * row_stride(tensor) * wk_dtype_size(tensor->dtype);
}

/* Turns scores into weights for the values, and gives the factor that each row of the result then
 * needs. It is shorter than a row of weights, so they are scaled only if they are wanted as such.
 */
static void weigh_scores(const blocks *b, const wk_product *scores, size_t head, size_t first_row,
                         double *factors) {
    const wk_attention *a = b->attention;
    size_t size = wk_dtype_size(scores->dtype);
    const char *mask = row_at(a, a->mask, head, first_row);
    for (size_t i = 0; i < scores->rows; i++) {
        char *row = (char *)scores->c + i * scores->c_stride * size;
        wk_rows seen = {b->isa, scores->dtype, scores->columns};
        if (a->causal) seen.length = WK_MIN(seen.length, first_row + i + 1);
        if (mask)
            wk_row_rescale(
                &seen, row, row,
                &(wk_row_map){.scale = 1, .bias = mask + i * row_stride(a->mask) * size});
        factors[i] = wk_row_exponentials(&seen, row, row, a->softmax);
        if (a->probabilities || a->dropout) {
            wk_row_rescale(&seen, row, row,
                           &(wk_row_map){.scale = factors[i],
                                         .weight = row_at(a, a->dropout, head, first_row + i)});
            factors[i] = 1;
        }
        memset(row + wk_row_size(&seen), 0, (scores->columns - seen.length) * size);
    }
}

/* Under a causal mask only the first of the values count, which start each of their panels. */
static void weigh_values(const blocks *b, wk_product p) {
    if (p.depth == b->values.depth) {
        wk_product_alone(b->isa, &p);
        return;
    }
    size_t size = wk_dtype_size(p.dtype);
    const char *packed = p.packed;
    char *result = p.c;
    for (size_t column = 0; column < b->values.columns; column += WK_PANEL) {
        p.columns = WK_MIN(b->values.columns - column, WK_PANEL);
        p.packed = packed + column * b->values.depth * size;
        p.c = result + column * size;
        wk_product_alone(b->isa, &p);
    }
}

static void attend_block(const blocks *b, size_t head, size_t row, size_t thread) {
    const wk_attention *a = b->attention;
    wk_product scores = {.dtype = b->keys.dtype,
                         .rows = WK_MIN(b->queries - row, BLOCK_ROWS),
                         .columns = b->keys.columns,
                         .depth = b->keys.depth,
                         .a = row_at(a, a->query, head, row),
                         .a_stride = row_stride(a->query),
                         .packed = b->keys_room + thread * b->keys_size,
                         .c = a->probabilities ? row_at(a, a->probabilities, head, row)
                                               : b->scores_room + thread * b->scores_size,
                         .c_stride = b->keys.columns};
    if (a->causal)
        scores.columns = WK_MIN(scores.columns, wk_round_up(row + scores.rows, WK_PANEL));
    wk_product_alone(b->isa, &scores);
    double factors[BLOCK_ROWS];
    char *result = row_at(a, a->result, head, row);
    weigh_scores(b, &scores, head, row, factors);
    weigh_values(b, (wk_product){.dtype = scores.dtype,
                                 .rows = scores.rows,
                                 .columns = b->values.columns,
                                 .depth = scores.columns,
                                 .a = scores.c,
                                 .a_stride = scores.c_stride,
                                 .packed = b->values_room + thread * b->values_size,
                                 .c = result,
                                 .c_stride = row_stride(a->result)});
    wk_rows results = {b->isa, scores.dtype, b->values.columns};
    for (size_t i = 0; i < scores.rows; i++) {
        char *line = result + i * row_stride(a->result) * wk_dtype_size(scores.dtype);
        wk_row_rescale(&results, line, line, &(wk_row_map){.scale = factors[i]});
    }
}

/* The keys take the scale, since there are fewer of them than scores. */
static void pack_head(const blocks *b, size_t head, size_t thread) {
    const wk_attention *a = b->attention;
    wk_factor keys = b->keys, values = b->values;
    char *packed_keys = b->keys_room + thread * b->keys_size;
    keys.data = wk_matrix_at(a->key, a->result, head);
    values.data = wk_matrix_at(a->value, a->result, head);
    wk_factor_pack(&keys, packed_keys);
    wk_factor_pack(&values, b->values_room + thread * b->values_size);
    wk_rows all_keys = {b->isa, keys.dtype, wk_factor_width(&keys) * keys.depth};
    wk_row_rescale(&all_keys, packed_keys, packed_keys, &(wk_row_map){.scale = a->scale});
}

static void attend_blocks(const void *job, size_t first, size_t end, size_t thread) {
    const blocks *b = job;
    for (size_t item = first; item < end; item++) {
        size_t head = item / b->count, block = item % b->count;
        if (item == first || block == 0) pack_head(b, head, thread);
        attend_block(b, head, block * BLOCK_ROWS, thread);
    }
}

wick_status wk_attend(wick_ctx *cx, const wk_attention *a) {
    blocks b = {cx->isa, a, wk_factor_of(a->key, a->key->rank - 1),
                wk_factor_of(a->value, a->value->rank - 2),
                (size_t)a->result->sizes[a->result->rank - 2]};
    if (!a->result->numel || !b.keys.columns) {
        wk_fill(a->result, wk_int(0));
        return WICK_OK;
    }
    wk_factor scores = {.dtype = b.keys.dtype, .depth = BLOCK_ROWS, .columns = b.keys.columns};
    b.count = (b.queries + BLOCK_ROWS - 1) / BLOCK_ROWS;
    size_t items = wk_extent(a->result, 0, a->result->rank - 2) * b.count;
    double cycles = wk_product_cycles(WK_MIN(b.queries, BLOCK_ROWS), b.keys.columns,
                                      b.keys.depth + b.values.columns + 32);
    size_t threads = wk_threads_for(cx, items, cycles);
    WK_CHECK(wk_factor_size(cx, &b.keys, 1, &b.keys_size));
    WK_CHECK(wk_factor_size(cx, &b.values, 1, &b.values_size));
    WK_CHECK(wk_factor_size(cx, &scores, 1, &b.scores_size));
    WK_CHECK(wk_scratch(cx, threads, b.keys_size, &b.keys_room));
    WK_CHECK(wk_scratch(cx, threads, b.values_size, &b.values_room));
    WK_CHECK(wk_scratch(cx, threads, b.scores_size, &b.scores_room));
    return wk_share_items(cx, items, cycles, attend_blocks, &b);
}

wick_status wk_additive_mask(wick_ctx *cx, const wk_tensor *mask, bool blocked, wick_dtype dtype,
                             wk_tensor **out) {
    const uint8_t *flags;
    WK_CHECK(wk_dense_data(cx, mask, WICK_B8, &flags));
    WK_CHECK(wk_empty(cx, dtype, mask->rank, mask->sizes, out));
    void *terms = wk_data(*out);
    for (size_t i = 0; i < (size_t)(*out)->numel; i++)
        wk_set_real(terms, dtype, i, (flags[i] != 0) == blocked ? -INFINITY : 0);
    return WICK_OK;
}
