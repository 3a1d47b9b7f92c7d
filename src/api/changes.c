/* How changes name the parts of a model. */
#include "api/changes.h"

#include <string.h>

#include "import/objects.h"
#include "value/enums.h"
#include "value/report.h"

const char *wk_entry_kind(wick_value value) {
    switch (value.tag) {
    case WICK_LIST: return "list";
    case WICK_TUPLE: return "tuple";
    case WICK_DICT: return "dict";
    case WICK_OBJECT: return "object";
    case WICK_TENSOR: return "tensor";
    case WICK_STORAGE: return "storage";
    case WICK_RECORD:
        return strncmp(wk_record_name(value), WK_NATIVE_PREFIX, strlen(WK_NATIVE_PREFIX)) == 0
                   ? "record"
                   : NULL;
    default: return NULL;
    }
}

size_t wk_part_count(wick_value value) {
    if (!wk_entry_kind(value) || value.tag == WICK_STORAGE) return 0;
    return value.tag == WICK_TENSOR || value.tag == WICK_RECORD ? 1 : wk_count(value);
}

wick_value wk_part_at(wick_value value, size_t at) {
    if (value.tag == WICK_TENSOR) return wk_value_of(wk_as_tensor(value)->storage);
    return wk_items(value)[value.tag == WICK_RECORD ? WK_RECORD_STATE : at];
}

bool wk_is_fixed(wick_value value) { return value.tag == WICK_TUPLE || wk_is_enum(value); }

wick_status wk_int_tuple(wick_ctx *cx, int count, const int64_t *numbers, wick_value *out) {
    WK_CHECK(wk_seq_new(cx, WICK_TUPLE, (size_t)count, NULL, out));
    for (int i = 0; i < count; i++) wk_items(*out)[i] = wk_int(numbers[i]);
    return wk_temporary(cx, *out);
}

typedef struct constant_search {
    wick_value tensors;
    wick_value counts; /* a dict from (dtype's name, sizes) to how many there have been */
    wk_map seen;
} constant_search;

static wick_status add_constant(wick_ctx *cx, constant_search *search, const wk_tensor *tensor) {
    wick_value name[3], sort, step;
    WK_CHECK(wk_string_from(cx, wk_dtype_name(tensor->dtype), &name[0]));
    WK_CHECK(wk_temporary(cx, name[0]));
    WK_CHECK(wk_int_tuple(cx, tensor->rank, tensor->sizes, &name[1]));
    WK_CHECK(wk_tuple_new(cx, 2, name, &sort));
    WK_CHECK(wk_temporary(cx, sort));
    const wick_value *count = wk_dict_find(search->counts, sort);
    name[2] = count ? *count : wk_int(0);
    WK_CHECK(wk_dict_set(cx, search->counts, sort, wk_int(name[2].as.i + 1)));
    WK_CHECK(wk_tuple_new(cx, 3, name, &step));
    WK_CHECK(wk_temporary(cx, step));
    return wk_dict_set(cx, search->tensors, step, wk_value_of(tensor));
}

static wick_status find_constants(wick_ctx *cx, constant_search *search, wick_value value) {
    if (!wk_entry_kind(value) || wk_map_get(&search->seen, value.as.p, WK_BY_ADDRESS))
        return WICK_OK;
    WK_CHECK(wk_map_set(cx, &search->seen, value.as.p, WK_BY_ADDRESS, value.as.p));
    if (value.tag == WICK_TENSOR) return add_constant(cx, search, wk_as_tensor(value));
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "containers"));
    for (size_t i = 0; i < wk_part_count(value) && !st; i++)
        st = find_constants(cx, search, wk_part_at(value, i));
    wk_ascend(cx);
    return st;
}

wick_status wk_constant_tensors(wick_ctx *cx, const wk_model *model, wick_value *out) {
    constant_search search = {0};
    WK_CHECK(wk_report_new(cx, WICK_DICT, &search.tensors));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &search.counts));
    wick_status st = find_constants(cx, &search, model->instance.constants);
    wk_map_free(cx, &search.seen);
    *out = search.tensors;
    return st;
}

wick_status wk_bytes_as_tensor(wick_ctx *cx, wick_value storage, wick_value *out) {
    wk_tensor *tensor;
    int64_t size = (int64_t)wk_as_storage(storage)->size;
    WK_CHECK(wk_tensor_over(cx, wk_as_storage(storage), WICK_U8, 1, &size, NULL, 0, &tensor));
    *out = wk_value_of(tensor);
    return WICK_OK;
}

wick_status wk_bytes_of_tensor(wick_ctx *cx, wick_value tensor, wick_value *out) {
    WK_REQUIRE_INTACT(tensor.tag == WICK_TENSOR, "it lacks some of its bytes");
    const wk_storage *storage = wk_as_tensor(tensor)->storage;
    WK_CHECK(wk_storage_slice(cx, wk_value_of(storage), 0, storage->size, WK_ALIGNMENT, out));
    return wk_temporary(cx, *out);
}
