/* Lists of views that divide a tensor along one dimension. */
#include "ops/tensor/support.h"

/* The tensor and dimension being divided, and the list that gets the pieces. */
typedef struct division {
    const wk_tensor *whole;
    int axis;
    int64_t length;
    wick_value *list;
} division;

static wick_status start_division(wick_ctx *cx, wick_value tensor, int64_t dim, wick_value *list,
                                  division *out) {
    *out = (division){.whole = wk_as_tensor(tensor), .list = list};
    WK_CHECK(wk_axis_of(cx, out->whole, dim, &out->axis));
    out->length = out->whole->sizes[out->axis];
    return WICK_OK;
}

static wick_status set_piece(wick_ctx *cx, const division *parts, int64_t at, int64_t start,
                             int64_t end) {
    wk_tensor *piece;
    WK_CHECK(wk_slice(cx, parts->whole, parts->axis, start, end, 1, &piece));
    return wk_return(&wk_items(*parts->list)[at], piece);
}

/* The first `longer` pieces have one element more than `size`. The last may be cut short. */
static wick_status divide_evenly(wick_ctx *cx, const division *parts, int64_t count, int64_t size,
                                 int64_t longer) {
    WK_CHECK(wk_list_new(cx, (size_t)count, NULL, parts->list));
    for (int64_t i = 0, start = 0; i < count; i++) {
        int64_t end = start + WK_MIN(size + (i < longer), parts->length - start);
        WK_CHECK(set_piece(cx, parts, i, start, end));
        start = end;
    }
    return WICK_OK;
}

static wick_status divide_by_size(wick_ctx *cx, const division *parts, int64_t size) {
    return divide_evenly(cx, parts, parts->length ? (parts->length - 1) / size + 1 : 1, size, 0);
}

static wick_status check_piece_count(wick_ctx *cx, int64_t count) {
    WK_REQUIRE(count > 0, WICK_EVALUE, "the number of pieces must be positive, not %" PRId64,
               count);
    return WICK_OK;
}

/* torch.tensor_split: into a number of sections, or at the indices in a list. */
static wick_status divide_at(wick_ctx *cx, const division *parts, wick_value where) {
    if (where.tag == WICK_INT) {
        int64_t count = where.as.i;
        WK_CHECK(check_piece_count(cx, count));
        return divide_evenly(cx, parts, count, parts->length / count, parts->length % count);
    }
    int64_t cuts = (int64_t)wk_count(where);
    WK_CHECK(wk_list_new(cx, wk_count(where) + 1, NULL, parts->list));
    for (int64_t i = 0, start = 0; i <= cuts; i++) {
        int64_t end = i < cuts ? wk_items(where)[i].as.i : parts->length;
        WK_CHECK(set_piece(cx, parts, i, start, end));
        start = end;
    }
    return WICK_OK;
}

#define PIECES(name, rest) "aten::" name "(Tensor(a -> *) self, " rest ") -> Tensor(a)[]"
#define COPIED_PIECES(id, name, rest)                                                              \
    WK_OP_AS(id##_copy, "aten::" name "(Tensor self, " rest ") -> Tensor[]", wk_view_copied,       \
             .data = &wk_op_##id)

#define BY_SIZE "SymInt split_size, int dim=0"
WK_OP(split_tensor, PIECES("split.Tensor", BY_SIZE)) {
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[2].as.i, out, &parts));
    int64_t size = arg[1].as.i;
    WK_REQUIRE(size > 0 || (size == 0 && parts.length == 0), WICK_EVALUE,
               "can't split a dimension of size %" PRId64 " into pieces of %" PRId64, parts.length,
               size);
    return divide_by_size(cx, &parts, size);
}
WK_OP_AS(unsafe_split, PIECES("unsafe_split.Tensor", BY_SIZE), op_split_tensor);
COPIED_PIECES(split_tensor, "split_copy.Tensor", BY_SIZE);

#define BY_SIZES "SymInt[] split_sizes, int dim=0"
WK_OP(split_with_sizes, PIECES("split_with_sizes", BY_SIZES)) {
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[2].as.i, out, &parts));
    WK_CHECK(wk_list_new(cx, wk_count(arg[1]), NULL, out));
    int64_t start = 0;
    for (size_t i = 0; i < wk_count(arg[1]); i++) {
        int64_t size = wk_items(arg[1])[i].as.i, end;
        WK_REQUIRE(size >= 0 && wk_checked_add(start, size, &end), WICK_EVALUE,
                   "a piece can't have size %" PRId64, size);
        WK_CHECK(set_piece(cx, &parts, (int64_t)i, start, end));
        start = end;
    }
    WK_REQUIRE(start == parts.length, WICK_ESHAPE,
               "the sizes of the pieces sum to %" PRId64 ", but dimension %d has size %" PRId64,
               start, parts.axis, parts.length);
    return WICK_OK;
}
WK_OP_AS(split_sizes, PIECES("split.sizes", "SymInt[] split_size, int dim=0"), op_split_with_sizes);
WK_OP_AS(split_list, PIECES("split", "int[] split_sizes, int dim=0"), op_split_with_sizes);
WK_OP_AS(unsafe_split_with_sizes, PIECES("unsafe_split_with_sizes", BY_SIZES), op_split_with_sizes);
COPIED_PIECES(split_with_sizes, "split_with_sizes_copy", BY_SIZES);

WK_OP(chunk, PIECES("chunk", "int chunks, int dim=0")) {
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[2].as.i, out, &parts));
    WK_CHECK(check_piece_count(cx, arg[1].as.i));
    if (parts.length == 0) return divide_evenly(cx, &parts, arg[1].as.i, 0, 0);
    return divide_by_size(cx, &parts, (parts.length - 1) / arg[1].as.i + 1);
}
WK_OP_AS(unsafe_chunk, PIECES("unsafe_chunk", "int chunks, int dim=0"), op_chunk);

WK_OP(tensor_split, PIECES("tensor_split.sections", "SymInt sections, int dim=0")) {
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[2].as.i, out, &parts));
    return divide_at(cx, &parts, arg[1]);
}
WK_OP_AS(tensor_split_indices, PIECES("tensor_split.indices", "SymInt[] indices, int dim=0"),
         op_tensor_split);

WK_OP(tensor_split_tensor, PIECES("tensor_split.tensor_indices_or_sections",
                                  "Tensor tensor_indices_or_sections, int dim=0")) {
    wk_tensor *cuts = wk_as_tensor(arg[1]);
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[2].as.i, out, &parts));
    WK_CHECK(wk_expect_dtype(cx, cuts, "the tensor of indices", WICK_I64));
    if (cuts->rank == 0) return divide_at(cx, &parts, wk_int(*(int64_t *)wk_data(cuts)));
    WK_CHECK(wk_expect_rank(cx, cuts, "the tensor of indices", 1));
    WK_CHECK(wk_dense(cx, cuts, WICK_I64, &cuts));
    wick_value list;
    WK_CHECK(wk_int_list_new(cx, (size_t)cuts->numel, wk_data(cuts), &list));
    WK_CHECK(wk_temporary(cx, list));
    return divide_at(cx, &parts, list);
}

/* The variant is the dimension, except that hsplit divides a vector along its only one. */
static wick_status split_along(WK_OP_PARAMETERS) {
    int dim = site->op->variant == 1 && wk_as_tensor(arg[0])->rank == 1 ? 0 : site->op->variant;
    if (site->op->variant == 0) WK_CHECK(wk_check_least_rank(cx, wk_as_tensor(arg[0]), 2));
    division parts;
    WK_CHECK(start_division(cx, arg[0], dim, out, &parts));
    WK_REQUIRE(arg[1].tag != WICK_INT || arg[1].as.i <= 0 || parts.length % arg[1].as.i == 0,
               WICK_ESHAPE, "size %" PRId64 " doesn't divide into %" PRId64 " equal sections",
               parts.length, arg[1].as.i);
    return divide_at(cx, &parts, arg[1]);
}

#define SPLIT_ALONG(name, dim)                                                                     \
    WK_OP_AS(name##_int, PIECES(#name ".int", "int sections"), split_along, .variant = (dim));     \
    WK_OP_AS(name##_array, PIECES(#name ".array", "int[] indices"), split_along, .variant = (dim))
SPLIT_ALONG(vsplit, 0);
SPLIT_ALONG(hsplit, 1);
SPLIT_ALONG(dsplit, 2);

WK_OP(unbind, PIECES("unbind.int", "int dim=0")) {
    division parts;
    WK_CHECK(start_division(cx, arg[0], arg[1].as.i, out, &parts));
    WK_CHECK(wk_list_new(cx, (size_t)parts.length, NULL, out));
    for (int64_t i = 0; i < parts.length; i++) {
        wk_tensor *piece;
        WK_CHECK(wk_select(cx, parts.whole, parts.axis, i, &piece));
        wk_return(&wk_items(*out)[i], piece);
    }
    return WICK_OK;
}
COPIED_PIECES(unbind, "unbind_copy.int", "int dim=0");
