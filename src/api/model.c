/* wick.h: a model's life after loading: its state and its clones. */
#include "api/model.h"

#include "api/entry.h"
#include "value/copy.h"
#include "value/snapshot.h"

static void finalize_model(wick_ctx *cx, wk_box *box) {
    wk_model *model = (wk_model *)box;
    wk_release(cx, model->baseline);
    wk_release(cx, model->file);
    wk_release(cx, model->extra_files);
    wk_release(cx, model->root);
    wk_instance_clear(cx, &model->instance);
}

wick_status wk_model_new(wick_ctx *cx, wick_value *out) {
    return wk_box_new(cx, WICK_MODEL, sizeof(wk_model), finalize_model, out);
}

wick_status wk_model_of(wick_ctx *cx, wick_value value, wk_model **out) {
    WK_CHECK(wk_expect_kind(cx, value, WICK_MODEL, "a model"));
    *out = value.as.p;
    return WICK_OK;
}

/* A frozen model keeps its buffers among the constants. */
static wick_status take_snapshot(wick_ctx *cx, const wk_model *model, wick_value earlier,
                                 wick_value *out) {
    return wk_snapshot_take(cx, 2, (wick_value[]){model->root, model->instance.constants}, earlier,
                            out);
}

/* A small tensor stays in the pool, so that setting one allocates nothing. */
static wick_status share_large_storages(wick_ctx *cx, wick_value snapshot, const wk_map *earlier) {
    enum { SMALLEST_SHARED = 1024 };
    for (size_t i = 0; i < wk_count(snapshot); i += 2) {
        wick_value live = wk_items(snapshot)[i], *copy = &wk_items(snapshot)[i + 1], shared;
        if (live.tag != WICK_STORAGE || wk_storage_is_shared(wk_as_storage(*copy)) ||
            wk_as_storage(live)->size < SMALLEST_SHARED)
            continue;
        const wick_value *older = wk_map_get(earlier, live.as.p, WK_BY_ADDRESS);
        if (older && !wk_is_none(*older)) continue; /* the live one may have moved on from it */
        WK_CHECK(wk_storage_share(cx, wk_as_storage(live)));
        WK_CHECK(wk_storage_slice(cx, live, 0, wk_as_storage(live)->size, 1, &shared));
        wk_release(cx, *copy);
        *copy = shared;
    }
    return WICK_OK;
}

wick_status wk_model_settle(wick_ctx *cx, wk_model *model) {
    wick_value baseline;
    WK_CHECK(take_snapshot(cx, model, model->baseline, &baseline));
    wk_map earlier = {0};
    wick_status st = wk_snapshot_index(cx, model->baseline, &earlier);
    if (!st) st = share_large_storages(cx, baseline, &earlier);
    wk_map_free(cx, &earlier);
    wk_assign(cx, &model->baseline, baseline);
    wk_release(cx, baseline);
    return st;
}

wick_status wk_model_overwrite(wick_ctx *cx, wk_model *model, size_t count,
                               wk_tensor *const *targets, const wk_tensor *const *sources) {
    wick_status st = WICK_OK;
    wk_map copies = {0};
    WK_TRY(wk_snapshot_index(cx, model->baseline, &copies));
    for (size_t i = 0; i < count; i++) {
        wick_value *copy = wk_map_get(&copies, targets[i]->storage, WK_BY_ADDRESS);
        WK_TRY(wk_tensor_write(cx, targets[i]));
        WK_TRY(wk_copy_into(cx, targets[i], sources[i]));
        if (copy) wk_assign(cx, copy, wk_none());
    }
    WK_TRY(wk_model_settle(cx, model));
    wk_pool_trim(&cx->pool);
done:
    wk_map_free(cx, &copies);
    return st;
}

wick_status wick_state_save(wick_ctx *cx, wick_value model, wick_value *out) {
    wk_model *source;
    WK_CHECK(wk_model_of(cx, model, &source));
    return take_snapshot(cx, source, wk_none(), out);
}

static wick_status restore(wick_ctx *cx, wk_model *model, wick_value snapshot) {
    model->instance.edits++;
    return wk_snapshot_restore(cx, snapshot);
}

wick_status wick_state_restore(wick_ctx *cx, wick_value model, wick_value state) {
    wk_model *target;
    WK_CHECK(wk_model_of(cx, model, &target));
    WK_CHECK(wk_expect_kind(cx, state, WICK_STATE, "a state from wick_state_save"));
    WK_REQUIRE(wk_identical(wk_as_seq(state)->tag, target->root), WICK_EVALUE,
               "this state was saved from another model; to start a second stream from a state, "
               "restore it and clone that model");
    return restore(cx, target, state);
}

wick_status wick_reset(wick_ctx *cx, wick_value model) {
    wk_model *target;
    WK_CHECK(wk_model_of(cx, model, &target));
    return restore(cx, target, target->baseline);
}

static wick_status copy_parts(wick_ctx *cx, wk_copier *copier, const wk_model *source,
                              wk_model *clone) {
    clone->instance.program = source->instance.program;
    WK_CHECK(wk_copier_copy(cx, copier, source->instance.hold, &clone->instance.hold));
    WK_CHECK(wk_copier_copy(cx, copier, source->instance.packs, &clone->instance.packs));
    WK_CHECK(wk_copier_copy(cx, copier, source->instance.constants, &clone->instance.constants));
    WK_CHECK(wk_copier_copy(cx, copier, source->root, &clone->root));
    WK_CHECK(wk_copier_copy(cx, copier, source->extra_files, &clone->extra_files));
    WK_CHECK(wk_copier_copy(cx, copier, source->file, &clone->file));
    return wk_copier_copy(cx, copier, source->baseline, &clone->baseline);
}

static wick_status clone_model(wick_ctx *cx, const wick_ctx *from, wick_value model,
                               wick_value *out) {
    wk_model *source;
    wk_copier copier = {.across = cx != from};
    wick_value clone;
    WK_CHECK(wk_model_of(cx, model, &source));
    WK_CHECK(wk_model_new(cx, &clone));
    WK_CHECK(wk_temporary(cx, clone));
    wick_status st = copy_parts(cx, &copier, source, clone.as.p);
    wk_copier_free(cx, &copier);
    if (!st) *out = wk_retain(clone);
    return st;
}

static wick_status clone_value(wick_ctx *cx, const wick_ctx *from, wick_value value,
                               wick_value *out) {
    wk_copier copier = {.across = cx != from};
    wick_status st = wk_copier_copy(cx, &copier, value, out);
    wk_copier_free(cx, &copier);
    return st;
}

wick_status wick_clone(wick_ctx *cx, wick_ctx *from, wick_value model, wick_value *out) {
    WK_ENTRY(cx, (model.tag < WICK_MODEL ? clone_value : clone_model)(cx, from, model, out));
}
