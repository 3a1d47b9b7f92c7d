#include "ops/meter.h"

enum { WORK_PER_ITEM = 8 }; /* of a list or a dict */

/* Its elements, were none of its sizes 0: loops over the other dimensions may still run. */
static int64_t nominal_count(const wk_tensor *tensor) {
    int64_t count = tensor->numel;
    if (count) return count;
    count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) count *= WK_MAX(tensor->sizes[axis], 1);
    return count;
}

static wick_status check_expansion(wick_ctx *cx, const wk_tensor *tensor, int64_t count) {
    wick_option limit = cx->options[WICK_MAX_MEMORY] < cx->options[WICK_MAX_INFLATED]
                            ? WICK_MAX_MEMORY
                            : WICK_MAX_INFLATED;
    int64_t size = (int64_t)wk_dtype_size(tensor->dtype);
    if (count <= (int64_t)tensor->storage->size / size || count <= cx->options[limit] / size)
        return WICK_OK;
    return wk_past_limit(cx, limit, "a tensor of sizes %s stands for more than %" PRId64 " bytes",
                         wk_shape(tensor).text, cx->options[limit]);
}

static wick_status pay_for_leaf(wick_ctx *cx, wick_value value) {
    if (value.tag == WICK_STRING) return wk_spend(cx, (int64_t)wk_as_string(value)->length);
    if (value.tag != WICK_TENSOR) return WICK_OK;
    int64_t count = nominal_count(wk_as_tensor(value));
    if (count > WK_HARMLESS_ELEMENTS) WK_CHECK(check_expansion(cx, wk_as_tensor(value), count));
    return wk_spend(cx, WK_MIN(count, WK_MOST_WORK));
}

static wick_status pay_for_argument(wick_ctx *cx, const wk_schema *schema, size_t at,
                                    wick_value value) {
    if (!wk_is_seq(value)) return pay_for_leaf(cx, value);
    WK_CHECK(wk_spend(cx, (int64_t)wk_count(value) * WORK_PER_ITEM));
    bool typed_list = value.tag == WICK_LIST && at < schema->argument_count &&
                      schema->arguments[at].item_kinds != UINT32_MAX;
    for (size_t i = 0; typed_list && i < wk_count(value); i++)
        WK_CHECK(pay_for_leaf(cx, wk_items(value)[i]));
    return WICK_OK;
}

static wick_status pay_for_arguments(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                     bool for_tensors) {
    const wk_schema *schema = site->schema;
    for (size_t i = site->op->flags & WK_OP_INDEXES ? 1 : 0; i < site->argument_count; i++)
        if ((arg[i].tag == WICK_TENSOR) == for_tensors)
            WK_CHECK(pay_for_argument(cx, schema, i, arg[i]));
    return WICK_OK;
}

/* size, dim, item and their like. */
static bool only_asks(const wk_site *site, const wick_value *arg) {
    const wk_schema *schema = site->schema;
    const uint32_t answers = 1u << WICK_BOOL | 1u << WICK_INT | 1u << WICK_FLOAT |
                             1u << WICK_COMPLEX | 1u << WICK_DEVICE;
    for (size_t i = 1; i < site->argument_count; i++)
        if (arg[i].tag == WICK_TENSOR) return false;
    if (schema->result_count != 1 || schema->writes) return false;
    const wk_param *result = schema->results;
    return !((result->kinds == 1u << WICK_LIST ? result->item_kinds : result->kinds) & ~answers);
}

wick_status wk_op_run_metered(wick_ctx *cx, wk_site *site, const wick_value *arg, wick_value *out) {
    /* A view reads no elements. Whether it is one shows afterwards: it has made no storage. */
    bool may_view = site->schema->aliases && !site->schema->writes;
    uint64_t clock = cx->clock;
    WK_CHECK(pay_for_arguments(cx, site, arg, false));
    if (!may_view && !only_asks(site, arg)) WK_CHECK(pay_for_arguments(cx, site, arg, true));
    bool outer = cx->budget.meters_pool;
    cx->budget.meters_pool = true;
    wick_status st = site->op->run(cx, site, arg, out);
    cx->budget.meters_pool = outer;
    return !st && may_view && cx->clock != clock ? pay_for_arguments(cx, site, arg, true) : st;
}
