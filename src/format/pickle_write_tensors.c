/* Writes storages and tensors into a pickle. */
#include <string.h>

#include "format/pickler.h"
#include "format/sparse.h"

/* ---- Storages ---- */

typedef struct written_storage {
    int dtype;
    uint32_t memo;
    const struct written_storage *next; /* the same storage, as another dtype */
} written_storage;

static wick_status key_of(wick_ctx *cx, const wk_pickling *options, wick_value storage,
                          wick_value *key) {
    WK_REQUIRE(options->storages.tag == WICK_DICT, WICK_EVALUE,
               "a pickle alone can't hold a tensor's elements; give it a table for the tensors");
    const wick_value *known = wk_dict_find(options->storages, storage);
    if (known) return *key = *known, WICK_OK;
    wk_text text = {0};
    wk_text_printf(cx, &text, "%zu%s", wk_dict_count(options->storages),
                   options->key_suffix ? options->key_suffix : "");
    WK_CHECK(wk_string_from_text(cx, &text, key));
    WK_CHECK(wk_temporary(cx, *key));
    return wk_dict_set(cx, options->storages, storage, *key);
}

/* PyTorch reads a key as one dtype only, and wants whole elements. For any other use the bytes are
 * saved again, under a storage of their own. */
static wick_status stand_in(wick_ctx *cx, const wk_storage *storage, size_t size, wick_value *out) {
    if (wk_storage_is_shared(storage)) {
        WK_CHECK(wk_storage_slice(cx, wk_value_of(storage), 0, size, 1, out));
    } else {
        WK_CHECK(wk_storage_new(cx, size, out));
        if (size) memcpy(wk_as_storage(*out)->data, storage->data, size);
    }
    return wk_temporary(cx, *out);
}

void wk_put_storage(wk_pickler *p, wk_storage *storage, int dtype) {
    const written_storage *first = wk_map_get(&p->storages, storage, WK_BY_ADDRESS);
    for (const written_storage *form = first; form; form = form->next) {
        if (form->dtype != dtype) continue;
        wk_put_fetch(p, form->memo);
        return;
    }
    size_t element_size = wk_declared_size(dtype), count = storage->size / element_size;
    wick_value saved = wk_value_of(storage), key = {0};
    written_storage *form;
    if (p->output->status || !wk_pickler_ok(p, WK_ARENA_NEW(p->cx, &p->arena, 1, &form))) return;
    if ((first || storage->size % element_size) &&
        !wk_pickler_ok(p, stand_in(p->cx, storage, count * element_size, &saved)))
        return;
    if (!wk_pickler_ok(p, key_of(p->cx, p->options, saved, &key))) return;
    wk_put_tuple_start(p, 5);
    wk_put_string(p, "storage");
    wk_put_global(p, dtype == WK_UNTYPED ? WK_UNTYPED_STORAGE_CLASS : wk_storage_class(dtype));
    wk_put_value(p, key);
    wk_put_string(p, "cpu");
    wk_put_value(p, wk_int((int64_t)count));
    wk_put_tuple_end(p, 5);
    wk_put_opcode(p, PICKLE_BINPERSID);
    *form = (written_storage){dtype, wk_put_memo(p), first};
    wk_pickler_ok(p, wk_map_set(p->cx, &p->storages, storage, WK_BY_ADDRESS, form));
}

/* ---- Tensors ---- */

static void put_ints(wk_pickler *p, int count, const int64_t *numbers) {
    wk_put_tuple_start(p, (size_t)count);
    for (int i = 0; i < count; i++) wk_put_value(p, wk_int(numbers[i]));
    wk_put_tuple_end(p, (size_t)count);
}

static void put_no_hooks(wk_pickler *p) {
    wk_put_global(p, "collections.OrderedDict");
    wk_put_tuple_end(p, 0);
    wk_put_opcode(p, PICKLE_REDUCE);
}

static void put_marked_call_end(wk_pickler *p) {
    wk_put_opcode(p, PICKLE_TUPLE);
    wk_put_opcode(p, PICKLE_REDUCE);
}

static void put_quantizer(wk_pickler *p, const wk_tensor *tensor) {
    if (wk_is_none(tensor->quantizer)) {
        wk_pickler_ok(p, wk_errorf(p->cx, WICK_EVALUE, "a %s tensor without a scale can't be saved",
                                   wk_dtype_name(tensor->dtype)));
        return;
    }
    size_t count = wk_count(tensor->quantizer);
    wk_put_tuple_start(p, count + 1);
    wk_put_global(p, count == 2 ? "torch.per_tensor_affine" : "torch.per_channel_affine");
    for (size_t i = 0; i < count; i++) wk_put_value(p, wk_items(tensor->quantizer)[i]);
    wk_put_tuple_end(p, count + 1);
}

static void put_dtype(wk_pickler *p, wick_dtype dtype) {
    wk_text text = {0};
    wick_value name;
    wk_text_printf(p->cx, &text, "torch.%s", wk_dtype_name(dtype));
    if (!wk_pickler_keep_text(p, &text, &name)) return;
    wk_put_global(p, wk_as_string(name)->bytes);
}

static void put_signs(wk_pickler *p, int flags) {
    wk_put_opcode(p, PICKLE_EMPTY_DICT);
    wk_put_opcode(p, PICKLE_MARK);
    for (int flag = WK_CONJUGATED; flag <= WK_NEGATED; flag <<= 1) {
        if (!(flags & flag)) continue;
        wk_put_string(p, flag == WK_CONJUGATED ? "conj" : "neg");
        wk_put_opcode(p, PICKLE_NEWTRUE);
    }
    wk_put_opcode(p, PICKLE_SETITEMS);
}

static void put_rebuild_call(wk_pickler *p, const wk_tensor *tensor, bool requires_grad) {
    bool quantized = wk_dtype_category(tensor->dtype) == WK_QUANTIZED;
    bool untyped = !wk_storage_class(tensor->dtype);
    wk_put_global(p, quantized ? "torch._utils._rebuild_qtensor"
                     : untyped ? "torch._utils._rebuild_tensor_v3"
                               : "torch._utils._rebuild_tensor_v2");
    wk_put_opcode(p, PICKLE_MARK);
    wk_put_storage(p, tensor->storage, untyped ? WK_UNTYPED : (int)tensor->dtype);
    wk_put_value(p, wk_int(tensor->offset));
    put_ints(p, tensor->rank, tensor->sizes);
    put_ints(p, tensor->rank, tensor->strides);
    if (quantized) put_quantizer(p, tensor);
    wk_put_value(p, wk_bool(requires_grad));
    put_no_hooks(p);
    if (untyped) put_dtype(p, tensor->dtype);
    if (tensor->cell.flags & (WK_CONJUGATED | WK_NEGATED)) put_signs(p, tensor->cell.flags);
    put_marked_call_end(p);
}

static void put_table_id(wk_pickler *p, const wk_tensor *tensor) {
    wick_value table = p->options->tensor_table;
    wk_put_global(p, "torch.jit._pickle.build_tensor_from_id");
    wk_put_opcode(p, PICKLE_MARK);
    wk_put_value(p, wk_int((int64_t)wk_count(table)));
    put_marked_call_end(p);
    if (!p->output->status) wk_pickler_ok(p, wk_list_append(p->cx, table, wk_value_of(tensor)));
}

void wk_put_tensor(wk_pickler *p, const wk_tensor *tensor) {
    bool requires_grad = tensor->cell.flags & WK_REQUIRES_GRAD;
    if (!wk_is_none(p->options->tensor_table)) {
        put_table_id(p, tensor);
    } else if (tensor->cell.flags & WK_PARAMETER && !p->options->for_torchscript) {
        wk_put_global(p, "torch._utils._rebuild_parameter");
        wk_put_opcode(p, PICKLE_MARK);
        put_rebuild_call(p, tensor, false);
        wk_put_value(p, wk_bool(requires_grad));
        put_no_hooks(p);
        put_marked_call_end(p);
    } else {
        put_rebuild_call(p, tensor, requires_grad);
    }
}

/* ---- Sparse tensors ---- */

static void put_sparse_tensors(wk_pickler *p, const wk_sparse *sparse) {
    for (int i = 0; i < sparse->layout; i++) wk_put_value(p, wk_value_of(sparse->indices[i]));
    wk_put_value(p, wk_value_of(sparse->values));
}

bool wk_put_sparse(wk_pickler *p, wick_value record) {
    wk_sparse sparse;
    bool for_python = !p->options->for_torchscript;
    if (!wk_sparse_parts(record, &sparse)) return false;
    /* Only PyTorch 1.x has the function that it wrote CSR with. */
    if (sparse.from_python == for_python &&
        wk_record_is(record, "torch._utils._rebuild_sparse_tensor"))
        return false;
    wk_put_global(p, "torch._utils._rebuild_sparse_tensor");
    wk_put_opcode(p, PICKLE_MARK);
    if (for_python) {
        wk_put_global(p, "torch.serialization._get_layout");
        wk_put_opcode(p, PICKLE_MARK);
        wk_put_string(p, wk_sparse_layout_name(sparse.layout));
        put_marked_call_end(p);
        wk_put_opcode(p, PICKLE_MARK);
        put_sparse_tensors(p, &sparse);
        wk_put_value(p, sparse.sizes);
        wk_put_opcode(p, PICKLE_TUPLE);
    } else {
        wk_put_value(p, wk_int(sparse.layout));
        wk_put_value(p, sparse.sizes);
        wk_put_value(p, wk_bool(false));
        put_sparse_tensors(p, &sparse);
        put_no_hooks(p);
    }
    put_marked_call_end(p);
    return true;
}
