/* einsum: reading an equation, and contracting its operands. */
#include <string.h>

#include "ops/layers/contraction.h"

/* A label is a letter, or one of the dimensions that "..." covers, counted from the last. */
enum { LETTERS = 52, LABELS = LETTERS + WK_MAX_RANK };

typedef struct term {
    int count;
    int labels[LABELS];
} term;

static int letter_label(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' : c >= 'a' && c <= 'z' ? c - 'a' + LETTERS / 2 : -1;
}

/* Reads subscripts up to a comma, an arrow or the end. An ellipsis covers what the letters leave of
 * `rank`, or else `covered` dimensions. */
static wick_status read_term(wick_ctx *cx, const char **text, int rank, int covered, term *out) {
    int ellipsis = -1;
    const char *at = *text;
    for (out->count = 0; *at && *at != ',' && *at != '-'; at++) {
        if (*at == ' ') continue;
        if (ellipsis < 0 && !strncmp(at, "...", 3)) {
            ellipsis = out->count;
            at += 2;
            continue;
        }
        WK_REQUIRE(
            letter_label(*at) >= 0 && out->count < WK_MAX_RANK, WICK_EVALUE,
            "the equation is not valid at '%.20s': a term has up to %d letters and one '...'", at,
            WK_MAX_RANK);
        out->labels[out->count++] = letter_label(*at);
    }
    *text = at;
    if (rank >= 0) {
        covered = rank - out->count;
        WK_REQUIRE(ellipsis < 0 ? covered == 0 : covered >= 0, WICK_ESHAPE,
                   "the equation has %d subscripts for an operand of %d dimensions", out->count,
                   rank);
    }
    if (ellipsis < 0) return WICK_OK;
    memmove(out->labels + ellipsis + covered, out->labels + ellipsis,
            (size_t)(out->count - ellipsis) * sizeof *out->labels);
    for (int i = 0; i < covered; i++) out->labels[ellipsis + i] = LETTERS + covered - 1 - i;
    out->count += covered;
    return WICK_OK;
}

typedef struct equation {
    size_t operands;
    term *terms;
    size_t uses[LABELS], last_user[LABELS];
    int places[LABELS]; /* the result's labels come first; -1 for one that is not used */
    int kept, rank;
} equation;

static wick_status read_operands(wick_ctx *cx, const char **text, wick_value tensors, equation *e) {
    for (size_t i = 0; i < e->operands; i++) {
        WK_CHECK(read_term(cx, text, wk_as_tensor(wk_items(tensors)[i])->rank, 0, &e->terms[i]));
        WK_REQUIRE((**text == ',') == (i + 1 < e->operands), WICK_EVALUE,
                   "the equation does not have one term for each of the %zu operands", e->operands);
        *text += **text == ',';
        for (int dim = 0; dim < e->terms[i].count; dim++) {
            e->uses[e->terms[i].labels[dim]]++;
            e->last_user[e->terms[i].labels[dim]] = i;
        }
    }
    return WICK_OK;
}

static wick_status place_labels(wick_ctx *cx, const char *text, equation *e) {
    term result = {0};
    int covered = 0;
    while (covered < WK_MAX_RANK && e->uses[LETTERS + covered]) covered++;
    if (*text) {
        WK_REQUIRE(text[1] == '>', WICK_EVALUE, "expected '->' in the equation at '%.20s'", text);
        text += 2;
        WK_CHECK(read_term(cx, &text, -1, covered, &result));
        WK_REQUIRE(!*text, WICK_EVALUE, "the equation is not valid at '%.20s'", text);
    } else {
        while (covered) result.labels[result.count++] = LETTERS + --covered;
        for (int label = 0; label < LETTERS; label++)
            if (e->uses[label] == 1) result.labels[result.count++] = label;
    }
    for (int label = 0; label < LABELS; label++) e->places[label] = -1;
    for (int i = 0; i < result.count; i++) {
        WK_REQUIRE(e->uses[result.labels[i]] && e->places[result.labels[i]] < 0, WICK_EVALUE,
                   "each subscript of the result must appear there once, and in some operand");
        e->places[result.labels[i]] = e->rank++;
    }
    e->kept = e->rank;
    for (int label = 0; label < LABELS; label++)
        if (e->uses[label] && e->places[label] < 0) e->places[label] = e->rank++;
    return WICK_OK;
}

/* The summed dimensions that no operand after this one has. */
static wk_axes finished_by(const equation *e, size_t operand) {
    wk_axes axes = 0;
    for (int label = 0; label < LABELS; label++)
        if (e->places[label] >= e->kept && WK_MAX(e->last_user[label], 1) == WK_MAX(operand, 1))
            axes |= wk_axis_bit(e->places[label]);
    return axes;
}

/* It multiplies from left to right, whatever `path` suggests. */
WK_OP(einsum, "aten::einsum(str equation, Tensor(a)[] tensors, *, int[]? path=None) -> Tensor(a)") {
    equation e = {.operands = wk_count(arg[1])};
    const char *text = wk_as_string(arg[0])->bytes;
    wk_tensor *result = NULL, *operand;
    WK_REQUIRE(e.operands, WICK_EVALUE, "expected at least one operand");
    WK_CHECK(WK_SCRATCH(cx, e.operands, &e.terms));
    WK_CHECK(read_operands(cx, &text, arg[1], &e));
    WK_CHECK(place_labels(cx, text, &e));
    for (size_t i = 0; i < e.operands; i++) {
        int places[WK_MAX_RANK];
        for (int dim = 0; dim < e.terms[i].count; dim++)
            places[dim] = e.places[e.terms[i].labels[dim]];
        WK_CHECK(wk_arrange_axes(cx, wk_as_tensor(wk_items(arg[1])[i]), e.rank, places, &operand));
        if (i) WK_CHECK(wk_contract(cx, result, operand, finished_by(&e, i), &operand));
        result = operand;
    }
    if (e.operands == 1 && e.kept < e.rank)
        WK_CHECK(wk_sum(cx, result, finished_by(&e, 0), true, &result));
    WK_CHECK(wk_without_axes(cx, result, ~(wk_axis_bit(e.kept) - 1), &result));
    return wk_return(out, result);
}
