#include "value/snapshot.h"

#include <string.h>

#include "value/tensor.h"

typedef struct camera {
    wick_value snapshot;
    wk_map earlier; /* the wk_snapshot_index of the earlier snapshot */
    wk_map seen;    /* from a cell to the one that stands for it in the snapshot */
} camera;

/* `*out` is what the snapshot holds for `value`: the value itself, except that a tensor over the
 * caller's memory, which will change, gives way to a copy. It is borrowed, or a temporary. */
static wick_status capture(wick_ctx *cx, camera *shot, wick_value value, wick_value *out);

static wick_status copy_storage(wick_ctx *cx, wick_value storage, wick_value *out) {
    const wk_storage *source = wk_as_storage(storage);
    if (wk_storage_is_shared(source)) return wk_storage_slice(cx, storage, 0, source->size, 1, out);
    WK_CHECK(wk_storage_new(cx, source->size, out));
    memcpy(wk_as_storage(*out)->data, source->data, source->size);
    return WICK_OK;
}

static wick_status tensor_like(wick_ctx *cx, const wk_tensor *source, wk_storage *storage,
                               wick_value *out) {
    wk_tensor *copy;
    WK_CHECK(wk_tensor_over(cx, storage, source->dtype, source->rank, source->sizes,
                            source->strides, source->offset, &copy));
    copy->cell.flags = source->cell.flags;
    copy->quantizer = wk_retain(source->quantizer);
    *out = wk_value_of(copy);
    return WICK_OK;
}

/* `*out` is a temporary, or borrowed. */
static wick_status shallow_copy(wick_ctx *cx, const camera *shot, wick_value live,
                                wick_value *out) {
    const wick_value *earlier = wk_map_get(&shot->earlier, live.as.p, WK_BY_ADDRESS);
    if (earlier && !wk_is_none(*earlier)) {
        *out = *earlier;
        return WICK_OK;
    }
    if (live.tag == WICK_TENSOR)
        return tensor_like(cx, wk_as_tensor(live), wk_as_tensor(live)->storage, out);
    WK_CHECK(live.tag == WICK_STORAGE ? copy_storage(cx, live, out) : wk_seq_copy(cx, live, out));
    return wk_temporary(cx, *out);
}

static wick_status capture_items(wick_ctx *cx, camera *shot, wick_value copy, bool *changed) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "containers"));
    for (size_t i = 0; i < wk_count(copy); i++) {
        wick_value *item = &wk_items(copy)[i], kept;
        WK_TRY(capture(cx, shot, *item, &kept));
        *changed |= !wk_identical(kept, *item);
        wk_assign(cx, item, kept);
    }
done:
    wk_ascend(cx);
    return st;
}

static wick_status add_pair(wick_ctx *cx, camera *shot, wick_value live) {
    wick_value copy, storage;
    bool changed = false;
    WK_CHECK(wk_map_set(cx, &shot->seen, live.as.p, WK_BY_ADDRESS, live.as.p));
    WK_CHECK(shallow_copy(cx, shot, live, &copy));
    WK_CHECK(wk_list_append(cx, shot->snapshot, live));
    WK_CHECK(wk_list_append(cx, shot->snapshot, copy));
    if (live.tag == WICK_TENSOR)
        return capture(cx, shot, wk_value_of(wk_as_tensor(copy)->storage), &storage);
    return live.tag == WICK_STORAGE ? WICK_OK : capture_items(cx, shot, copy, &changed);
}

/* A tuple never changes, so it needs no pair. */
static wick_status capture_tuple(wick_ctx *cx, camera *shot, wick_value tuple, wick_value *out) {
    bool changed = false;
    WK_CHECK(wk_seq_copy(cx, tuple, out));
    WK_CHECK(wk_temporary(cx, *out));
    WK_CHECK(capture_items(cx, shot, *out, &changed));
    if (!changed) *out = tuple;
    return WICK_OK;
}

static wick_status capture_lent(wick_ctx *cx, camera *shot, wick_value value, wick_value *out) {
    if (value.tag == WICK_STORAGE) {
        WK_CHECK(copy_storage(cx, value, out));
        WK_CHECK(wk_temporary(cx, *out));
    } else {
        wick_value storage;
        WK_CHECK(capture(cx, shot, wk_value_of(wk_as_tensor(value)->storage), &storage));
        WK_CHECK(tensor_like(cx, wk_as_tensor(value), wk_as_storage(storage), out));
    }
    return add_pair(cx, shot, *out);
}

static bool is_lent(wick_value value) {
    if (value.tag == WICK_TENSOR) return wk_storage_is_lent(wk_as_tensor(value)->storage);
    return value.tag == WICK_STORAGE && wk_storage_is_lent(wk_as_storage(value));
}

static wick_status capture(wick_ctx *cx, camera *shot, wick_value value, wick_value *out) {
    *out = value;
    if (value.tag < WICK_TENSOR || value.tag > WICK_RECORD) return WICK_OK;
    const wk_cell *known = wk_map_get(&shot->seen, value.as.p, WK_BY_ADDRESS);
    if (known) {
        *out = wk_value_of(known);
        return WICK_OK;
    }
    if (value.tag != WICK_TUPLE && !is_lent(value)) return add_pair(cx, shot, value);
    WK_CHECK(value.tag == WICK_TUPLE ? capture_tuple(cx, shot, value, out)
                                     : capture_lent(cx, shot, value, out));
    return wk_map_set(cx, &shot->seen, value.as.p, WK_BY_ADDRESS, out->as.p);
}

wick_status wk_snapshot_take(wick_ctx *cx, size_t count, const wick_value *roots,
                             wick_value earlier, wick_value *out) {
    wick_status st = WICK_OK;
    size_t mark = wk_temporaries_mark(cx);
    camera shot = {0};
    wick_value kept;
    WK_TRY(wk_snapshot_index(cx, earlier, &shot.earlier));
    WK_TRY(wk_seq_new(cx, WICK_STATE, 0, NULL, &shot.snapshot));
    wk_as_seq(shot.snapshot)->tag = wk_retain(roots[0]);
    for (size_t i = 0; i < count; i++) WK_TRY(capture(cx, &shot, roots[i], &kept));
    *out = wk_retain(shot.snapshot);
done:
    wk_release(cx, shot.snapshot);
    wk_map_free(cx, &shot.earlier);
    wk_map_free(cx, &shot.seen);
    wk_temporaries_release(cx, mark);
    return st;
}

wick_value *wk_snapshot_copy_of(wick_value snapshot, wick_value live) {
    for (size_t i = 0; i < wk_count(snapshot); i += 2)
        if (wk_identical(wk_items(snapshot)[i], live)) return &wk_items(snapshot)[i + 1];
    return NULL;
}

wick_status wk_snapshot_index(wick_ctx *cx, wick_value snapshot, wk_map *places) {
    for (size_t i = 0; !wk_is_none(snapshot) && i < wk_count(snapshot); i += 2)
        WK_CHECK(wk_map_set(cx, places, wk_items(snapshot)[i].as.p, WK_BY_ADDRESS,
                            &wk_items(snapshot)[i + 1]));
    return WICK_OK;
}

static wick_status restore_tensor(wick_ctx *cx, wk_tensor *live, const wk_tensor *copy) {
    size_t layout_bytes = 2 * (size_t)copy->rank * sizeof(int64_t);
    if (live->storage != copy->storage || live->dtype != copy->dtype ||
        live->offset != copy->offset || live->rank != copy->rank ||
        memcmp(live->sizes, copy->sizes, layout_bytes) != 0) {
        wick_dtype present = live->dtype;
        live->dtype = copy->dtype;
        wick_status st = wk_set_layout(cx, live, copy->storage, copy->rank, copy->sizes,
                                       copy->strides, copy->offset);
        if (st) live->dtype = present;
        WK_CHECK(st);
        live->storage->stamp = ++cx->clock;
    }
    live->cell.flags = copy->cell.flags;
    wk_assign(cx, &live->quantizer, copy->quantizer);
    return WICK_OK;
}

static wick_status restore_seq(wick_ctx *cx, wick_value live, wick_value copy) {
    bool same = wk_count(live) == wk_count(copy);
    for (size_t i = 0; same && i < wk_count(copy); i++)
        same = wk_identical(wk_items(live)[i], wk_items(copy)[i]);
    return same ? WICK_OK : wk_seq_assign(cx, live, copy);
}

wick_status wk_snapshot_restore(wick_ctx *cx, wick_value snapshot) {
    for (size_t i = 0; i < wk_count(snapshot); i += 2) {
        wick_value live = wk_items(snapshot)[i], copy = wk_items(snapshot)[i + 1];
        if (wk_is_none(copy)) continue;
        if (live.tag == WICK_STORAGE)
            WK_CHECK(wk_storage_assign(cx, wk_as_storage(live), wk_as_storage(copy)));
        else if (live.tag == WICK_TENSOR)
            WK_CHECK(restore_tensor(cx, wk_as_tensor(live), wk_as_tensor(copy)));
        else
            WK_CHECK(restore_seq(cx, live, copy));
    }
    return WICK_OK;
}
