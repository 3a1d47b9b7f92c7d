#include "passes/guards.h"

#include "value/enums.h"
#include "value/tensor.h"
#include "value/type.h"

enum { DEEPEST_GUARDED = 6, LONGEST_GUARDED = 64 };

/* It owns both values. */
typedef struct wk_guard {
    enum { SAME_ITEM, SAME_COUNT, SAME_STAMP } claim;
    wick_value subject;
    uint64_t number; /* the item's index, the count, or the stamp of a tensor's storage */
    wick_value item;
} wk_guard;

/* `address` identifies the claim. */
static wick_status add(wick_ctx *cx, wk_guards *guards, const void *address, wk_guard guard) {
    if (wk_map_get(&guards->known, address, WK_BY_ADDRESS)) return WICK_OK;
    wk_guard_list *list =
        guard.subject.tag == WICK_OBJECT ? &guards->attributes : &guards->contents;
    WK_CHECK(WK_PUSH(cx, list, guard));
    wk_retain(guard.subject);
    wk_retain(guard.item);
    return wk_map_set(cx, &guards->known, address, WK_BY_ADDRESS, address);
}

static wick_status guard_item(wick_ctx *cx, wk_guards *guards, wick_value seq, size_t at) {
    return add(cx, guards, &wk_items(seq)[at], (wk_guard){SAME_ITEM, seq, at, wk_items(seq)[at]});
}

wick_status wk_guard_attribute(wick_ctx *cx, wk_guards *guards, wick_value object, size_t slot,
                               bool *guarded) {
    *guarded =
        slot < wk_count(object) && !((uint64_t)wk_as_seq(object)->extra.as.i & wk_slot_bit(slot));
    return *guarded ? guard_item(cx, guards, object, slot) : WICK_OK;
}

static bool can_guard(wick_value value, int depth, size_t *budget) {
    if (value.tag <= WICK_BIGINT || wk_is_enum(value)) return true;
    if (value.tag == WICK_TENSOR) {
        const wk_storage *storage = wk_as_tensor(value)->storage;
        return !(storage->cell.flags & WK_CHANGING) && !wk_storage_is_exposed(storage);
    }
    if (!wk_is_seq(value) || value.tag == WICK_OBJECT || (wk_as_cell(value)->flags & WK_CHANGING))
        return false;
    if (depth == DEEPEST_GUARDED || wk_count(value) > *budget) return false;
    *budget -= wk_count(value);
    for (size_t i = 0; i < wk_count(value); i++)
        if (!can_guard(wk_items(value)[i], depth + 1, budget)) return false;
    return true;
}

static wick_status guard_all(wick_ctx *cx, wk_guards *guards, wick_value value) {
    if (value.tag == WICK_TENSOR)
        return add(cx, guards, value.as.p,
                   (wk_guard){SAME_STAMP, value, wk_as_tensor(value)->storage->stamp});
    if (!wk_is_seq(value) || wk_is_enum(value)) return WICK_OK;
    bool fixed = value.tag == WICK_TUPLE;
    if (!fixed)
        WK_CHECK(add(cx, guards, value.as.p, (wk_guard){SAME_COUNT, value, wk_count(value)}));
    for (size_t i = 0; i < wk_count(value); i++) {
        if (!fixed) WK_CHECK(guard_item(cx, guards, value, i));
        WK_CHECK(guard_all(cx, guards, wk_items(value)[i]));
    }
    return WICK_OK;
}

wick_status wk_guard_content(wick_ctx *cx, wk_guards *guards, wick_value value, bool *guarded) {
    size_t budget = LONGEST_GUARDED;
    *guarded = can_guard(value, 0, &budget);
    return *guarded ? guard_all(cx, guards, value) : WICK_OK;
}

static inline bool holds(const wk_guard *guard) {
    if (guard->claim == SAME_STAMP)
        return wk_as_tensor(guard->subject)->storage->stamp == guard->number;
    const wk_seq *seq = wk_as_seq(guard->subject);
    if (guard->claim == SAME_COUNT) return seq->count == guard->number;
    return guard->number < seq->count && wk_identical(seq->items[guard->number], guard->item);
}

static void mark_changing(const wk_guard *guard) {
    if (guard->subject.tag == WICK_OBJECT) {
        wick_value *slots = &wk_as_seq(guard->subject)->extra;
        *slots = wk_int((int64_t)((uint64_t)slots->as.i | wk_slot_bit(guard->number)));
    } else if (guard->subject.tag == WICK_TENSOR) {
        wk_as_tensor(guard->subject)->storage->cell.flags |= WK_CHANGING;
    } else {
        wk_as_cell(guard->subject)->flags |= WK_CHANGING;
    }
}

static bool all_hold(const wk_guard_list *list) {
    bool all = true;
    for (size_t i = 0; i < list->count; i++) {
        if (WK_LIKELY(holds(&list->items[i]))) continue;
        mark_changing(&list->items[i]);
        all = false;
    }
    return all;
}

bool wk_guards_hold(const wk_guards *guards, bool check_attributes) {
    bool attributes_hold = !check_attributes || all_hold(&guards->attributes);
    return all_hold(&guards->contents) && attributes_hold;
}

static void free_list(wick_ctx *cx, wk_guard_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        wk_release(cx, list->items[i].subject);
        wk_release(cx, list->items[i].item);
    }
    WK_VECTOR_FREE(cx, list);
}

void wk_guards_free(wick_ctx *cx, wk_guards *guards) {
    free_list(cx, &guards->attributes);
    free_list(cx, &guards->contents);
    wk_map_free(cx, &guards->known);
}
