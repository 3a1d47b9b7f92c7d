/* Between tensors and nested lists of numbers. The rank bounds every recursion here. */
#include "ops/tensor/support.h"

/* For lists without a single number, which only their declared type can tell. */
static wick_dtype dtype_for_empty(wick_value list) {
    wick_value type = wk_as_seq(list)->tag;
    const char *text = type.tag == WICK_STRING ? wk_as_string(type)->bytes : "";
    if (strstr(text, "[int]")) return WICK_I64;
    if (strstr(text, "[bool]")) return WICK_B8;
    return strstr(text, "[complex]") ? WICK_C64 : WICK_F32;
}

/* Takes the sizes and the dtype from the first item at every level. */
static wick_status measure(wick_ctx *cx, wick_value data, wk_ints *sizes, wick_dtype *dtype) {
    wick_value item = data;
    for (sizes->count = 0; item.tag == WICK_LIST; item = wk_items(item)[0]) {
        WK_CHECK(wk_check_rank_limit(cx, sizes->count + 1));
        sizes->items[sizes->count++] = (int64_t)wk_count(item);
        if (wk_count(item) == 0) break;
    }
    *dtype = item.tag == WICK_LIST ? dtype_for_empty(data) : wk_dtype_for_number(item);
    return WICK_OK;
}

static wick_status store(wick_ctx *cx, wick_value data, const wk_tensor *tensor, int axis,
                         char **next) {
    if (axis == tensor->rank) {
        WK_REQUIRE(wk_is_number(data), WICK_ETYPE, "expected a number in the list, but got %s",
                   wk_kind_name(data));
        wk_element_store(*next, tensor->dtype, data);
        *next += wk_dtype_size(tensor->dtype);
        return WICK_OK;
    }
    WK_REQUIRE(data.tag == WICK_LIST, WICK_ETYPE, "expected a list at dimension %d, but got %s",
               axis, wk_kind_name(data));
    WK_REQUIRE((int64_t)wk_count(data) == tensor->sizes[axis], WICK_ESHAPE,
               "expected a list of length %" PRId64 " at dimension %d, but got one of %zu",
               tensor->sizes[axis], axis, wk_count(data));
    /* Lists that share their items can be vast and still hold no number. */
    WK_CHECK(tensor->numel ? WICK_OK : wk_step(cx));
    for (size_t i = 0; i < wk_count(data); i++)
        WK_CHECK(store(cx, wk_items(data)[i], tensor, axis + 1, next));
    return WICK_OK;
}

enum { WITHOUT_GRAD_FLAG, WITH_GRAD_FLAG };

static wick_status from_data(WK_OP_PARAMETERS) {
    wk_ints sizes;
    wick_dtype dtype;
    wk_tensor *tensor;
    WK_CHECK(measure(cx, arg[0], &sizes, &dtype));
    WK_CHECK(wk_empty(cx, dtype, sizes.count, sizes.items, &tensor));
    char *next = wk_data(tensor);
    WK_CHECK(store(cx, arg[0], tensor, 0, &next));
    /* As in TorchScript, floats are rounded to float32 even on their way to float64. */
    WK_CHECK(wk_read_plain_dtype(cx, arg[1], dtype, &dtype));
    WK_CHECK(wk_dense(cx, tensor, dtype, &tensor));
    if (site->op->variant == WITH_GRAD_FLAG && arg[3].as.i) tensor->cell.flags |= WK_REQUIRES_GRAD;
    return wk_return(out, tensor);
}

#define PLACEMENT ", *, ScalarType? dtype=None, Device? device=None"
#define FROM_DATA(id, overload, as_overload, data)                                                 \
    WK_OP_AS(tensor_from_##id,                                                                     \
             "aten::tensor" overload "(" data PLACEMENT ", bool requires_grad=False) -> Tensor",   \
             from_data, .variant = WITH_GRAD_FLAG);                                                \
    WK_OP_AS(as_tensor_from_##id, "aten::as_tensor" as_overload "(" data PLACEMENT ") -> Tensor",  \
             from_data)
FROM_DATA(truth, ".bool", ".bool", "bool t");
FROM_DATA(float, ".float", ".float", "float t");
FROM_DATA(int, ".int", ".int", "int t");
FROM_DATA(complex, ".complex", ".complex", "complex t");
FROM_DATA(list, "", ".list", "t[] data");

static wick_status load(wick_ctx *cx, const wk_tensor *tensor, int axis, const char **next,
                        wick_value *out) {
    if (axis == tensor->rank) {
        WK_CHECK(wk_element_load(cx, *next, tensor->dtype, out));
        *next += wk_dtype_size(tensor->dtype);
        return WICK_OK;
    }
    WK_CHECK(wk_list_new(cx, (size_t)tensor->sizes[axis], NULL, out));
    for (int64_t i = 0; i < tensor->sizes[axis]; i++)
        WK_CHECK(load(cx, tensor, axis + 1, next, &wk_items(*out)[i]));
    return WICK_OK;
}

/* `dim` and `kind` come from the type that the model declares for the result. */
WK_OP(tolist, "prim::tolist(Tensor self, int dim, int kind) -> Any") {
    static const struct {
        wk_category category;
        const char *name;
    } kinds[] = {{WK_INTEGRAL, "int"},
                 {WK_FLOATING, "float"},
                 {WK_BOOLEAN, "bool"},
                 {WK_COMPLEX, "complex"}};
    wk_tensor *self = wk_as_tensor(arg[0]);
    uint64_t kind = (uint64_t)arg[2].as.i;
    WK_REQUIRE(kind < WK_COUNT(kinds), WICK_EVALUE, "%" PRId64 " is no kind of item", arg[2].as.i);
    WK_REQUIRE(kinds[kind].category == wk_dtype_category(self->dtype), WICK_ETYPE,
               "the result is declared to hold %s, but the tensor is %s", kinds[kind].name,
               wk_dtype_name(self->dtype));
    WK_REQUIRE(arg[1].as.i == self->rank, WICK_ESHAPE,
               "the result is declared with %" PRId64 " levels of lists, but the sizes are %s",
               arg[1].as.i, wk_shape(self).text);
    WK_CHECK(wk_dense(cx, self, self->dtype, &self));
    const char *next = wk_data(self);
    return load(cx, self, 0, &next, out);
}
