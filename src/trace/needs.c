#include "trace/needs.h"

#include <string.h>

#include "format/bytes.h"
#include "value/report.h"

wick_status wk_needs_begin(wick_ctx *cx, wk_needs *needs) {
    *needs = (wk_needs){.by_name.arena = &needs->arena, .schemas.by_name.arena = &needs->arena};
    WK_CHECK(wk_report_new(cx, WICK_DICT, &needs->missing));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &needs->classes));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &needs->features));
    return wk_report_new(cx, WICK_DICT, &needs->backends);
}

void wk_needs_free(wick_ctx *cx, wk_needs *needs) { wk_arena_free(cx, &needs->arena); }

size_t wk_full_name_length(const char *text) { return strcspn(text, "("); }

bool wk_handles_tensors(const wk_op *op) {
    return strstr(op->schema + wk_full_name_length(op->schema), "Tensor") != NULL;
}

wick_status wk_need_class(wick_ctx *cx, wk_needs *needs, const char *name, size_t length) {
    size_t start = length;
    const char *last_part;
    while (start && name[start - 1] != '.') start--;
    if (wk_dict_find_text(needs->classes, name + start, length - start)) return WICK_OK;
    WK_CHECK(wk_arena_text(cx, &needs->arena, name + start, length - start, &last_part));
    return wk_set_add(cx, needs->classes, last_part);
}

static wick_status need_classes_of(wick_ctx *cx, wk_needs *needs, const wk_op *op) {
    for (const char *at = op->schema; (at = strstr(at, "__torch__.")); at++)
        WK_CHECK(wk_need_class(cx, needs, at, strcspn(at, " ,()[]?")));
    return WICK_OK;
}

wick_status wk_need_operator(wick_ctx *cx, wk_needs *needs, const char *full_name,
                             wk_needed_op **out) {
    size_t length = wk_full_name_length(full_name);
    wk_needed_op *entry = wk_map_get(&needs->by_name, full_name, length);
    const wk_schema *schema;
    if (!entry) {
        WK_CHECK(WK_ARENA_NEW(cx, &needs->arena, 1, &entry));
        WK_CHECK(wk_arena_text(cx, &needs->arena, full_name, length, &entry->name));
        WK_CHECK(wk_schemas_find(cx, &needs->schemas, entry->name, &schema));
        WK_CHECK(wk_map_set(cx, &needs->by_name, entry->name, length, entry));
        if (schema) WK_CHECK(need_classes_of(cx, needs, schema->op));
        entry->op = schema && !(schema->op->flags & WK_OP_CUSTOM) ? schema->op : NULL;
        entry->next = needs->operators;
        needs->operators = entry;
    }
    entry->here.is_needed = true;
    *out = entry;
    return WICK_OK;
}

wick_status wk_need_root(wick_ctx *cx, wk_needs *needs, const char *full_name) {
    wk_needed_op *entry;
    WK_CHECK(wk_need_operator(cx, needs, full_name, &entry));
    entry->is_root = entry->here.is_root = true;
    return WICK_OK;
}

/* ---- What operators imply ---- */

static bool has_root_with(const wk_needs *needs, const char *word) {
    for (const wk_needed_op *entry = needs->operators; entry; entry = entry->next)
        if (entry->here.is_root && strstr(entry->name, word)) return true;
    return false;
}

/* PyTorch's tracer knows a training model by the same two words. */
static wick_status add_training_forms(wick_ctx *cx, wk_needs *needs) {
    static const struct {
        const char *layer, *full_name;
    } forms[] = {{"batch_norm", "aten::batch_norm"},
                 {"batch_norm", "aten::native_batch_norm"},
                 {"dropout", "aten::dropout"},
                 {"dropout", "aten::native_dropout"},
                 {"dropout", "aten::bernoulli_.float"}};
    if (!has_root_with(needs, "backward") && !has_root_with(needs, "requires_grad_"))
        return WICK_OK;
    for (size_t i = 0; i < WK_COUNT(forms); i++) {
        wk_needed_op *form;
        if (!has_root_with(needs, forms[i].layer)) continue;
        WK_CHECK(wk_need_operator(cx, needs, forms[i].full_name, &form));
        form->for_training = true;
        form->dtypes = WK_EVERY_DTYPE;
    }
    return WICK_OK;
}

/* An in-place, out= or quantized form names the operator that it calls in its `data`. */
static const wk_op *called_by(const wk_op *op) {
    for (size_t i = 0; op && op->data && i < wk_op_count; i++)
        if (wk_op_table[i] == op->data) return wk_op_table[i];
    return NULL;
}

static wick_status add_callees(wick_ctx *cx, wk_needs *needs, const wk_needed_op *caller) {
    enum { QUANTIZED = 1 << WICK_QI8 | 1 << WICK_QU8 | 1 << WICK_QI32 };
    for (const wk_op *op = called_by(caller->op); op; op = called_by(op)) {
        wk_needed_op *callee;
        WK_CHECK(wk_need_operator(cx, needs, op->schema, &callee));
        callee->ran |= caller->ran;
        callee->dtypes |= caller->dtypes | (caller->dtypes & QUANTIZED ? 1u << WICK_F32 : 0);
    }
    return WICK_OK;
}

static bool transforms(const char *name) {
    if (strstr(name, "fftshift") || strstr(name, "fftfreq")) return false;
    return wk_after_prefix(name, "aten::fft_") || wk_after_prefix(name, "aten::_fft_") ||
           wk_after_prefix(name, "aten::stft") || wk_after_prefix(name, "aten::istft");
}

/* A root operator that the importer put something else for has no runs of its own to go by. */
static void settle(wk_needed_op *entry, bool inputs_ran) {
    bool was_replaced = entry->here.is_root && !entry->here.is_coded;
    entry->ran |= entry->here.ran || (was_replaced && inputs_ran);
    if (!inputs_ran || !(entry->here.ran || was_replaced)) entry->dtypes = WK_EVERY_DTYPE;
}

/* New entries go to the front of the list, so each loop sees only those from before it. */
wick_status wk_needs_end_model(wick_ctx *cx, wk_needs *needs, bool inputs_ran) {
    wk_needed_op *entry;
    WK_CHECK(add_training_forms(cx, needs));
    for (entry = needs->operators; entry; entry = entry->next)
        if (entry->here.is_needed) settle(entry, inputs_ran);
    for (entry = needs->operators; entry; entry = entry->next)
        if (entry->here.is_needed) WK_CHECK(add_callees(cx, needs, entry));
    for (entry = needs->operators; entry; entry = entry->next) {
        if (transforms(entry->name)) WK_CHECK(wk_set_add(cx, needs->features, "fft"));
        entry->is_brought_in |= entry->here.is_needed && !entry->here.is_root;
        memset(&entry->here, 0, sizeof entry->here);
    }
    return WICK_OK;
}
