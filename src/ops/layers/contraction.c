/* Sums of products over any dimensions: einsum, and the operators that are cases of it. */
#include <string.h>

#include "ops/forms.h"
#include "ops/layers/matmul.h"
#include "ops/math/math.h"

static wk_axes bit(int dim) { return (wk_axes)1 << dim; }

/* Where a dimension of a pair of tensors goes in their batched product. */
typedef enum role { BATCH, ROWS, DEPTH, COLUMNS } role;

/* Orders the dimensions by role, and merges them into the three of `wanted`. */
static wick_status as_matrices(wick_ctx *cx, const wk_tensor *tensor, const role *roles,
                               const role *wanted, wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK], merged[] = {1, 1, 1};
    int rank = 0;
    for (int i = 0; i < 3; i++) {
        for (int dim = 0; dim < tensor->rank; dim++) {
            if (roles[dim] != wanted[i]) continue;
            merged[i] *= sizes[rank] = tensor->sizes[dim];
            strides[rank++] = tensor->strides[dim];
        }
    }
    WK_CHECK(wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out));
    return wk_reshape(cx, *out, 3, merged, out);
}

static wick_status multiply_by_roles(wick_ctx *cx, const wk_tensor *left, const wk_tensor *right,
                                     const role *roles, wk_tensor **out) {
    wk_tensor *a, *b, *product;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK], stride = 1;
    WK_CHECK(as_matrices(cx, left, roles, (role[]){BATCH, ROWS, DEPTH}, &a));
    WK_CHECK(as_matrices(cx, right, roles, (role[]){BATCH, DEPTH, COLUMNS}, &b));
    WK_CHECK(wk_matmul(cx, NULL, a, b, &product));
    for (int r = COLUMNS; r >= BATCH; r--) {
        for (int dim = left->rank - 1; dim >= 0; dim--) {
            if (roles[dim] != (role)r) continue;
            sizes[dim] = r == DEPTH ? 1 : (r == COLUMNS ? right : left)->sizes[dim];
            strides[dim] = stride;
            stride *= WK_MAX(sizes[dim], 1);
        }
    }
    return wk_view(cx, product, left->rank, sizes, strides, 0, out);
}

/* The broadcast product of two tensors of one rank, summed over `summed`, which keep size 1. */
static wick_status contract(wick_ctx *cx, wk_tensor *left, wk_tensor *right, wk_axes summed,
                            wk_tensor **out) {
    role roles[WK_MAX_RANK];
    int first_row = -1, last_column = -1;
    bool deep = false;
    for (int dim = 0; dim < left->rank; dim++) {
        bool in_left = left->sizes[dim] != 1, in_right = right->sizes[dim] != 1;
        WK_REQUIRE(!in_left || !in_right || left->sizes[dim] == right->sizes[dim], WICK_ESHAPE,
                   "the sizes %" PRId64 " and %" PRId64 " must match, or one be 1",
                   left->sizes[dim], right->sizes[dim]);
        roles[dim] = summed & bit(dim) ? DEPTH : !in_left ? COLUMNS : in_right ? BATCH : ROWS;
        if (roles[dim] == DEPTH && in_left != in_right)
            WK_CHECK(wk_sum(cx, in_left ? left : right, bit(dim), true, in_left ? &left : &right));
        deep |= roles[dim] == DEPTH && in_left && in_right;
        if (roles[dim] == ROWS && first_row < 0) first_row = dim;
        if (roles[dim] == COLUMNS) last_column = dim;
    }
    if (!deep) return WK_APPLY(cx, out, wk_fn_mul, wk_value_of(left), wk_value_of(right));
    if (last_column < 0 || first_row < last_column)
        return multiply_by_roles(cx, left, right, roles, out);
    /* The other way round, the result is in order. */
    for (int dim = 0; dim < left->rank; dim++)
        roles[dim] = roles[dim] == ROWS ? COLUMNS : roles[dim] == COLUMNS ? ROWS : roles[dim];
    return multiply_by_roles(cx, right, left, roles, out);
}

/* A view of `rank` dimensions, in which the tensor's dimension i is `places[i]`. Where two have one
 * place it takes their diagonal, and a place that none has gets size 1. */
static wick_status arrange(wick_ctx *cx, const wk_tensor *tensor, int rank, const int *places,
                           wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK] = {0};
    wk_axes taken = 0;
    WK_REQUIRE(rank <= WK_MAX_RANK, WICK_EUNSUPPORTED,
               "the product has %d dimensions, but at most %d are supported", rank, WK_MAX_RANK);
    for (int dim = 0; dim < rank; dim++) sizes[dim] = 1;
    for (int dim = 0; dim < tensor->rank; dim++) {
        int place = places[dim];
        WK_REQUIRE(!(taken & bit(place)) || sizes[place] == tensor->sizes[dim], WICK_ESHAPE,
                   "a subscript is repeated for the shape %s, but its sizes differ",
                   wk_shape(tensor).text);
        taken |= bit(place);
        sizes[place] = tensor->sizes[dim];
        if (sizes[place] > 1 && tensor->numel) strides[place] += tensor->strides[dim];
    }
    return wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out);
}

/* Drops these dimensions, each of size 1. */
static wick_status without(wick_ctx *cx, const wk_tensor *tensor, wk_axes dropped,
                           wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
    int rank = 0;
    for (int dim = 0; dim < tensor->rank; dim++) {
        if (dropped & bit(dim)) continue;
        sizes[rank] = tensor->sizes[dim];
        strides[rank++] = tensor->strides[dim];
    }
    return wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out);
}

/* ---- einsum ---- */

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
            axes |= bit(e->places[label]);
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
        WK_CHECK(arrange(cx, wk_as_tensor(wk_items(arg[1])[i]), e.rank, places, &operand));
        if (i) WK_CHECK(contract(cx, result, operand, finished_by(&e, i), &operand));
        result = operand;
    }
    if (e.operands == 1 && e.kept < e.rank)
        WK_CHECK(wk_sum(cx, result, finished_by(&e, 0), true, &result));
    WK_CHECK(without(cx, result, ~(bit(e.kept) - 1), &result));
    return wk_return(out, result);
}

/* ---- Its cases ---- */

static wick_status read_dims(wick_ctx *cx, const wk_ints *list, int rank, int *dims, wk_axes *set) {
    *set = 0;
    for (int i = 0; i < list->count; i++) {
        WK_CHECK(wk_dimension(cx, list->items[i], rank, &dims[i]));
        WK_REQUIRE(rank && !(*set & bit(dims[i])), WICK_EVALUE,
                   "the dimensions %s must be distinct ones of %d",
                   wk_sizes_phrase(list->count, list->items).text, rank);
        *set |= bit(dims[i]);
    }
    return WICK_OK;
}

static wick_status tensordot(wick_ctx *cx, const wick_value *tensors, const wk_ints *lists,
                             wick_value *out) {
    wk_tensor *operands[] = {wk_as_tensor(tensors[0]), wk_as_tensor(tensors[1])}, *result;
    int count = lists[0].count, rank = operands[0]->rank + operands[1]->rank - count, next = count;
    WK_REQUIRE(lists[1].count == count, WICK_EVALUE,
               "expected as many dimensions of each tensor, but got %d and %d", count,
               lists[1].count);
    WK_CHECK(wk_expect_dtype(cx, operands[1], "other", operands[0]->dtype));
    int places[2][WK_MAX_RANK], dims[WK_MAX_RANK];
    for (int i = 0; i < 2; i++) {
        wk_axes summed;
        WK_CHECK(read_dims(cx, &lists[i], operands[i]->rank, dims, &summed));
        for (int k = 0; k < count; k++) places[i][dims[k]] = k;
        for (int dim = 0; dim < operands[i]->rank; dim++)
            if (!(summed & bit(dim))) places[i][dim] = next++;
    }
    for (int i = 0; i < 2; i++) WK_CHECK(arrange(cx, operands[i], rank, places[i], &operands[i]));
    WK_CHECK(contract(cx, operands[0], operands[1], bit(count) - 1, &result));
    WK_CHECK(without(cx, result, bit(count) - 1, &result));
    WK_CHECK(wk_dense(cx, result, wk_as_tensor(tensors[0])->dtype, &result));
    return wk_return(out, result);
}

WK_OP(tensordot,
      "aten::tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor") {
    wk_ints lists[2];
    if (wk_as_tensor(arg[0])->dtype == WICK_B8) return wk_bad_dtype(cx, WICK_B8);
    for (int i = 0; i < 2; i++) WK_CHECK(wk_read_ints(cx, arg[2 + i], &lists[i]));
    return tensordot(cx, arg, lists, out);
}

WK_OP_OUT(tensordot,
          "aten::tensordot.out(Tensor self, Tensor other, int[] dims_self, int[] dims_other, *, "
          "Tensor(a!) out) -> Tensor(a!)",
          .variant = WK_FORM_SAME_DTYPE);

WK_OP(inner, "aten::inner(Tensor self, Tensor other) -> Tensor") {
    const wk_tensor *a = wk_as_tensor(arg[0]), *b = wk_as_tensor(arg[1]);
    wk_ints last = {1, {-1}};
    if (!a->rank || !b->rank) {
        wk_tensor *product;
        WK_CHECK(WK_APPLY(cx, &product, wk_fn_mul, arg[0], arg[1]));
        return wk_return(out, product);
    }
    WK_REQUIRE(a->sizes[a->rank - 1] == b->sizes[b->rank - 1], WICK_ESHAPE,
               "the last dimensions of %s and %s must match", wk_shape(a).text, wk_shape(b).text);
    return tensordot(cx, arg, (wk_ints[]){last, last}, out);
}

static wick_status outer(WK_OP_PARAMETERS) {
    wk_tensor *column, *result;
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "self", 1));
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[1]), "vec2", 1));
    WK_CHECK(wk_unsqueeze(cx, wk_as_tensor(arg[0]), 1, &column));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_mul, wk_value_of(column), arg[1]));
    return wk_return(out, result);
}
WK_OP_AS(outer, "aten::outer(Tensor self, Tensor vec2) -> Tensor", outer);
WK_OP_OUT(outer, "aten::outer.out(Tensor self, Tensor vec2, *, Tensor(a!) out) -> Tensor(a!)");
WK_OP_AS(ger, "aten::ger(Tensor self, Tensor vec2) -> Tensor", outer);

WK_OP(kron, "aten::kron(Tensor self, Tensor other) -> Tensor") {
    wk_tensor *operands[] = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1])}, *result;
    int rank = WK_MAX(operands[0]->rank, operands[1]->rank), places[WK_MAX_RANK];
    int64_t sizes[WK_MAX_RANK];
    for (int i = 0; i < 2; i++) {
        for (int dim = 0; dim < operands[i]->rank; dim++)
            places[dim] = 2 * (rank - operands[i]->rank + dim) + i;
        WK_CHECK(arrange(cx, operands[i], 2 * rank, places, &operands[i]));
    }
    WK_CHECK(contract(cx, operands[0], operands[1], 0, &result));
    for (int dim = 0; dim < rank; dim++)
        sizes[dim] = (int64_t)wk_extent(result, 2 * dim, 2 * dim + 2);
    WK_CHECK(wk_dense(cx, result, result->dtype, &result));
    WK_CHECK(wk_reshape(cx, result, rank, sizes, &result));
    return wk_return(out, result);
}

WK_OP(vdot, "aten::vdot(Tensor self, Tensor other) -> Tensor") {
    wk_tensor *conjugate, *result;
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "self", 1));
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[1]), "other", 1));
    WK_CHECK(WK_APPLY(cx, &conjugate, wk_fn_conj, arg[0]));
    WK_CHECK(wk_matmul(cx, NULL, conjugate, wk_as_tensor(arg[1]), &result));
    return wk_return(out, result);
}

WK_OP(linalg_vecdot, "aten::linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor") {
    wk_tensor *x = wk_as_tensor(arg[0]), *result;
    int dim;
    if (wk_dtype_is_integral(x->dtype)) return wk_bad_dtype(cx, x->dtype);
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "y", x->dtype));
    if (x->rank == 1 && wk_as_tensor(arg[1])->rank == 1) /* two vectors don't broadcast */
        WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[1]), "y", 1, x->sizes));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_conj, arg[0]));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_mul, wk_value_of(result), arg[1]));
    WK_CHECK(wk_dimension(cx, arg[2].as.i, result->rank, &dim));
    WK_CHECK(wk_sum(cx, result, bit(dim), false, &result));
    return wk_return(out, result);
}

WK_OP(linalg_multi_dot, "aten::linalg_multi_dot(Tensor[] tensors) -> Tensor") {
    size_t count = wk_count(arg[0]);
    wk_tensor *result = NULL;
    WK_REQUIRE(count >= 2, WICK_EVALUE, "expected at least 2 tensors, but got %zu", count);
    for (size_t i = 0; i < count; i++) {
        wk_tensor *next = wk_as_tensor(wk_items(arg[0])[i]);
        if (next->rank != 1 || (i > 0 && i + 1 < count))
            WK_CHECK(wk_expect_rank(cx, next, "each matrix", 2));
        if (i) WK_CHECK(wk_matmul(cx, NULL, result, next, &next));
        result = next;
    }
    return wk_return(out, result);
}

WK_OP(bilinear,
      "aten::bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor") {
    wk_tensor *first = wk_as_tensor(arg[0]), *second = wk_as_tensor(arg[1]);
    wk_tensor *weight = wk_as_tensor(arg[2]), *bias = wk_optional_tensor(arg[3]), *result;
    int64_t sizes[WK_MAX_RANK];
    WK_CHECK(wk_expect_rank(cx, weight, "weight", 3));
    WK_REQUIRE(first->rank, WICK_ESHAPE, "input1 needs at least 1 dimension");
    memcpy(sizes, first->sizes, (size_t)first->rank * sizeof *sizes);
    for (int i = 0; i < 2; i++) {
        sizes[first->rank - 1] = weight->sizes[1 + i];
        WK_CHECK(
            wk_expect_sizes(cx, wk_as_tensor(arg[i]), i ? "input2" : "input1", first->rank, sizes));
    }
    if (bias) WK_CHECK(wk_expect_sizes(cx, bias, "bias", 1, weight->sizes));
    wk_linear layer = {0};
    WK_CHECK(wk_flatten(cx, weight, 0, 1, &result));
    layer.weight = result;
    WK_CHECK(wk_linear_apply(cx, site, &layer, second, &result));
    int64_t rows = (int64_t)wk_extent(first, 0, first->rank - 1);
    WK_CHECK(
        wk_reshape(cx, result, 3, (int64_t[]){rows, weight->sizes[0], weight->sizes[1]}, &result));
    WK_CHECK(wk_reshape(cx, first, 3, (int64_t[]){rows, weight->sizes[1], 1}, &second));
    WK_CHECK(wk_matmul(cx, NULL, result, second, &result));
    sizes[first->rank - 1] = weight->sizes[0];
    WK_CHECK(wk_reshape(cx, result, first->rank, sizes, &result));
    if (bias) WK_CHECK(wk_add_scaled(cx, bias, wk_int(1), result, wk_int(1), &result));
    return wk_return(out, result);
}

WK_OP(trilinear, "aten::_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, "
                 "int[] expand3, int[] sumdim, int unroll_dim=1) -> Tensor") {
    wk_tensor *operands[3], *result;
    wk_axes sets[4]; /* the dimensions that each operand lacks, and then those to sum */
    int rank = wk_as_tensor(arg[0])->rank + (int)WK_MIN(wk_count(arg[3]), WK_MAX_RANK);
    int places[WK_MAX_RANK];
    WK_REQUIRE(rank <= WK_MAX_RANK, WICK_EUNSUPPORTED, "%d dimensions are too many", rank);
    for (int i = 0; i < 4; i++) {
        wk_ints list;
        WK_CHECK(wk_read_ints(cx, arg[3 + i], &list));
        WK_CHECK(read_dims(cx, &list, rank, places, &sets[i]));
        if (i == 3) break;
        WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[i]), "an operand", rank - list.count));
        for (int dim = 0, next = 0; dim < rank; dim++)
            if (!(sets[i] & bit(dim))) places[next++] = dim;
        WK_CHECK(arrange(cx, wk_as_tensor(arg[i]), rank, places, &operands[i]));
    }
    WK_CHECK(contract(cx, operands[0], operands[1], sets[3] & sets[2], &result));
    WK_CHECK(contract(cx, result, operands[2], sets[3] & ~sets[2], &result));
    WK_CHECK(without(cx, result, sets[3], &result));
    WK_CHECK(wk_dense(cx, result, result->dtype, &result));
    return wk_return(out, result);
}
