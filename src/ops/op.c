#include "ops/op.h"

#include "base/selection.h"

#include "ops/meter.h"

void wk_bad_dimension(wick_ctx *cx, int64_t dimension, int rank) {
    int extent = rank ? rank : 1;
    wk_message_set(cx, "dimension out of range: expected one from %d to %d, but got %" PRId64,
                   -extent, extent - 1, dimension);
}

wick_status wk_read_ints(wick_ctx *cx, wick_value list, wk_ints *out) {
    size_t count = wk_is_none(list) ? 0 : wk_count(list);
    WK_CHECK(wk_expect_allowed_rank(cx, count));
    out->count = (int)count;
    for (size_t i = 0; i < count; i++) out->items[i] = wk_items(list)[i].as.i;
    return WICK_OK;
}

wick_status wk_read_repeated(wick_ctx *cx, wick_value list, const char *name, int count,
                             int64_t *out) {
    size_t given = wk_count(list);
    WK_REQUIRE(given == 1 || given == (size_t)count, WICK_EVALUE,
               "expected %s to be one number or a list of %d, but got %zu", name, count, given);
    for (int i = 0; i < count; i++) out[i] = wk_items(list)[given == 1 ? 0 : i].as.i;
    return WICK_OK;
}

wick_status wk_read_dtype(wick_ctx *cx, wick_value code, wick_dtype if_none, wick_dtype *out) {
    return wk_dtype_from_code(cx, wk_is_none(code) ? if_none : code.as.i, out);
}

wick_status wk_expect_rank(wick_ctx *cx, const wk_tensor *tensor, const char *name, int rank) {
    WK_REQUIRE(tensor->rank == rank, WICK_ESHAPE,
               "expected %s to have %d dimension%s, but got %d: %s", name, rank,
               wk_plural((size_t)rank), tensor->rank, wk_shape(tensor).text);
    return WICK_OK;
}

wick_status wk_expect_dtype(wick_ctx *cx, const wk_tensor *tensor, const char *name,
                            wick_dtype dtype) {
    WK_REQUIRE(tensor->dtype == dtype, WICK_ETYPE, "expected %s to have dtype %s, but got %s", name,
               wk_dtype_name(dtype), wk_dtype_name(tensor->dtype));
    return WICK_OK;
}

wick_status wk_expect_sizes(wick_ctx *cx, const wk_tensor *tensor, const char *name, int rank,
                            const int64_t *sizes) {
    bool same = tensor->rank == rank;
    for (int axis = 0; same && axis < rank; axis++) same = tensor->sizes[axis] == sizes[axis];
    WK_REQUIRE(same, WICK_ESHAPE, "expected %s to have sizes %s, but got %s", name,
               wk_sizes_phrase(rank, sizes).text, wk_shape(tensor).text);
    return WICK_OK;
}

static wick_status wrong_kind(wick_ctx *cx, const wk_param *param, const char *prefix,
                              wick_value got) {
    wk_text type = {0};
    wk_text_type(cx, &type, param->type);
    wk_message_set(cx, "expected %s for argument '%s', but got %s%s", wk_text_string(&type),
                   param->name, prefix, wk_kind_name(got));
    wk_text_free(cx, &type);
    return WICK_ETYPE;
}

static inline wick_status admit_tensor(wick_ctx *cx, const wk_param *param, bool writes,
                                       wk_tensor *tensor) {
    if (WK_UNLIKELY(param->refused_dtypes >> tensor->dtype & 1))
        return wk_dtype_left_out(cx, wk_dtype_name(tensor->dtype));
    return writes ? wk_tensor_write(cx, tensor) : WICK_OK;
}

wick_status wk_op_admit(wick_ctx *cx, const wk_param *param, wick_value argument) {
    if (WK_UNLIKELY(!(param->kinds >> argument.tag & 1)))
        return param->type->kind == WK_TYPE_BOOL && wk_is_truth(argument)
                   ? WICK_OK
                   : wrong_kind(cx, param, "", argument);
    if (argument.tag == WICK_TENSOR)
        return admit_tensor(cx, param, param->writes, wk_as_tensor(argument));
    if (argument.tag != WICK_LIST || param->item_kinds == UINT32_MAX) return WICK_OK;
    for (size_t i = 0; i < wk_count(argument); i++) {
        wick_value item = wk_items(argument)[i];
        if (WK_UNLIKELY(!(param->item_kinds >> item.tag & 1)))
            return wrong_kind(cx, param, "a list that holds ", item);
        if (item.tag == WICK_TENSOR)
            WK_CHECK(admit_tensor(cx, param, param->writes_items, wk_as_tensor(item)));
    }
    return WICK_OK;
}

wick_status wk_op_apply(wick_ctx *cx, const wk_schema *schema, wick_value packs, size_t count,
                        const wick_value *arguments, wick_value *out) {
    wk_site site = {schema->op, schema, count, .packs = packs};
    wick_value results;
    for (size_t i = 0; i < schema->argument_count; i++)
        WK_CHECK(wk_op_admit(cx, &schema->arguments[i], arguments[i]));
    WK_CHECK(wk_tuple_new(cx, schema->result_count, NULL, &results));
    wick_status st = wk_op_run_metered(cx, &site, arguments, wk_items(results));
    if (!st)
        *out = wk_retain(schema->result_count > 1 ? results
                         : schema->result_count   ? wk_items(results)[0]
                                                  : wk_none());
    wk_release(cx, results);
    wk_release(cx, site.cache);
    return st;
}
