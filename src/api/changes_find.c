/* Finds how one model differs from another.
 *
 * Each value of the later model is paired with the one that stands in its place in the earlier,
 * if that is of its sort and still free. Any such pairing gives the right result, aliases and all,
 * since a pair that differs is written out; a good one only keeps the changes small. */
#include <string.h>

#include "api/changes.h"
#include "value/report.h"

typedef struct pairing {
    wick_value before, after; /* `before` is None for what is new */
    /* The way to `before`: part `at` of the parent's; with no parent, `first_step` or none. */
    const struct pairing *parent;
    size_t at;
    wick_value first_step;
    wick_value entry; /* None until it is written; borrowed from the list */
    size_t number;    /* of that entry */
} pairing;

typedef struct finder {
    wk_arena arena;
    wk_map pairings;          /* by the later value */
    wk_map taken;             /* the earlier values that have been paired */
    WK_VECTOR(pairing *) all; /* those that may have to be written, which grows meanwhile */
    const wk_program *program;
    wick_value entries;
} finder;

/* ---- Comparing ---- */

static bool same_elements(const wk_tensor *a, const wk_tensor *b) {
    return a->dtype == b->dtype && wk_same_sizes(a, b) && wk_is_contiguous(a) &&
           wk_is_contiguous(b) &&
           memcmp(wk_data(a), wk_data(b), (size_t)a->numel * wk_dtype_size(a->dtype)) == 0;
}

/* For what has no entry. It may take equal values as different. */
static bool same_leaf(wick_value a, wick_value b) {
    if (a.tag != b.tag || a.tag != WICK_STRING) return wk_identical(a, b);
    const wk_string *x = wk_as_string(a), *y = wk_as_string(b);
    return x->length == y->length && memcmp(x->bytes, y->bytes, x->length) == 0;
}

static bool same_quantizer(wick_value a, wick_value b) {
    if (wk_is_none(a) || wk_is_none(b)) return a.tag == b.tag;
    bool same = wk_count(a) == wk_count(b);
    for (size_t i = 0; same && i < wk_count(a); i++) {
        wick_value x = wk_items(a)[i], y = wk_items(b)[i];
        same = x.tag == WICK_TENSOR && y.tag == WICK_TENSOR
                   ? same_elements(wk_as_tensor(x), wk_as_tensor(y))
                   : wk_identical(x, y);
    }
    return same;
}

static bool same_layout(const wk_tensor *a, const wk_tensor *b) {
    return a->dtype == b->dtype && a->offset == b->offset && wk_same_sizes(a, b) &&
           memcmp(a->strides, b->strides, (size_t)a->rank * sizeof(int64_t)) == 0 &&
           !((a->cell.flags ^ b->cell.flags) & (WK_REQUIRES_GRAD | WK_PARAMETER)) &&
           same_quantizer(a->quantizer, b->quantizer);
}

static bool same_part(const finder *f, const pairing *pair, size_t at) {
    if (at >= wk_part_count(pair->before)) return false;
    wick_value before = wk_part_at(pair->before, at), after = wk_part_at(pair->after, at);
    if (!wk_entry_kind(after)) return same_leaf(before, after);
    const pairing *known = wk_map_get(&f->pairings, after.as.p, WK_BY_ADDRESS);
    return known && !wk_is_none(known->before) && wk_identical(known->before, before);
}

static bool is_unchanged(const finder *f, const pairing *pair) {
    wick_value before = pair->before, after = pair->after;
    if (wk_is_none(before)) return false;
    if (after.tag == WICK_STORAGE) {
        const wk_storage *a = wk_as_storage(before), *b = wk_as_storage(after);
        return a->data == b->data || memcmp(a->data, b->data, a->size) == 0;
    }
    bool same = after.tag == WICK_TENSOR ? same_layout(wk_as_tensor(before), wk_as_tensor(after))
                                         : wk_part_count(before) == wk_part_count(after);
    for (size_t i = 0; same && i < wk_part_count(after); i++) same = same_part(f, pair, i);
    return same;
}

/* ---- Pairing ---- */

/* NULL where there is none. */
static const char *class_name(wick_value value) {
    if (value.tag == WICK_RECORD) return wk_record_name(value);
    return wk_is_seq(value) && wk_as_seq(value)->cls ? wk_as_seq(value)->cls->name : NULL;
}

static bool are_of_a_sort(wick_value a, wick_value b) {
    if (a.tag != b.tag) return false;
    if (a.tag == WICK_STORAGE) return wk_as_storage(a)->size == wk_as_storage(b)->size;
    if (a.tag == WICK_LIST || a.tag == WICK_DICT)
        return same_leaf(wk_as_seq(a)->tag, wk_as_seq(b)->tag);
    const char *x = class_name(a), *y = class_name(b);
    return x && y ? strcmp(x, y) == 0 : x == y;
}

static wick_status add_pairing(wick_ctx *cx, finder *f, pairing content, pairing **out) {
    WK_CHECK(WK_ARENA_NEW(cx, &f->arena, 1, out));
    **out = content;
    WK_CHECK(wk_map_set(cx, &f->pairings, content.after.as.p, WK_BY_ADDRESS, *out));
    return WK_PUSH(cx, &f->all, *out);
}

static wick_status pair_up(wick_ctx *cx, finder *f, pairing wanted) {
    wick_value before = wanted.before, after = wanted.after;
    pairing *pair;
    if (!wk_entry_kind(after) || !are_of_a_sort(before, after) ||
        wk_map_get(&f->pairings, after.as.p, WK_BY_ADDRESS) ||
        wk_map_get(&f->taken, before.as.p, WK_BY_ADDRESS))
        return WICK_OK;
    WK_CHECK(add_pairing(cx, f, wanted, &pair));
    WK_CHECK(wk_map_set(cx, &f->taken, before.as.p, WK_BY_ADDRESS, pair));
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "containers"));
    for (size_t i = 0; i < WK_MIN(wk_part_count(before), wk_part_count(after)) && !st; i++)
        st = pair_up(cx, f, (pairing){wk_part_at(before, i), wk_part_at(after, i), pair, i});
    wk_ascend(cx);
    return st;
}

/* A tuple that differs becomes a new one, and then so do the tuples around it. */
static void unpair_changed_tuples(const finder *f) {
    for (bool again = true; again;) {
        again = false;
        for (size_t i = f->all.count; i-- > 0;) {
            pairing *pair = f->all.items[i];
            if (wk_is_none(pair->before) || !wk_is_fixed(pair->after) || is_unchanged(f, pair))
                continue;
            pair->before = wk_none();
            again = true;
        }
    }
}

/* ---- Writing ---- */

/* A temporary, or a number. */
static wick_status step_to(wick_ctx *cx, wick_value parent, size_t at, wick_value *out) {
    const char *name = parent.tag == WICK_OBJECT ? wick_item_name(parent, at) : NULL;
    *out = wk_int((int64_t)at);
    if (!name) return WICK_OK;
    WK_CHECK(wk_string_from(cx, name, out));
    return wk_temporary(cx, *out);
}

static wick_status put_steps(wick_ctx *cx, const pairing *pair, wick_value entry) {
    wick_value steps, step;
    WK_CHECK(wk_report_put_empty(cx, entry, "at", WICK_LIST, &steps));
    for (; pair->parent; pair = pair->parent) {
        WK_CHECK(step_to(cx, pair->parent->after, pair->at, &step));
        WK_CHECK(wk_list_insert(cx, steps, 0, step));
    }
    return wk_is_none(pair->first_step) ? WICK_OK : wk_list_insert(cx, steps, 0, pair->first_step);
}

static wick_status put_sort(wick_ctx *cx, const finder *f, wick_value value, wick_value entry) {
    const char *name = class_name(value);
    WK_CHECK(wk_report_put_text(cx, entry, "new", wk_entry_kind(value)));
    WK_REQUIRE(!name || value.tag == WICK_RECORD ||
                   wk_program_class(f->program, name, strlen(name)),
               WICK_EUNSUPPORTED,
               "the model holds an instance of %s, which its file doesn't define", name);
    if (name) return wk_report_put_text(cx, entry, "class", name);
    if (value.tag != WICK_LIST && value.tag != WICK_DICT) return WICK_OK;
    return wk_dict_put(cx, entry, "type", wk_retain(wk_as_seq(value)->tag));
}

/* Gives it an entry that says what it is, unless it has one. */
static wick_status open_entry(wick_ctx *cx, finder *f, pairing *pair) {
    if (!wk_is_none(pair->entry)) return WICK_OK;
    pair->number = wk_count(f->entries);
    WK_CHECK(wk_report_add_dict(cx, f->entries, &pair->entry));
    return wk_is_none(pair->before) ? put_sort(cx, f, pair->after, pair->entry)
                                    : put_steps(cx, pair, pair->entry);
}

/* `*out` is a temporary, or borrowed. */
static wick_status refer_to(wick_ctx *cx, finder *f, wick_value value, wick_value *out) {
    *out = value;
    if (!wk_entry_kind(value)) return WICK_OK;
    pairing *pair = wk_map_get(&f->pairings, value.as.p, WK_BY_ADDRESS);
    if (!pair) WK_CHECK(add_pairing(cx, f, (pairing){.after = value}, &pair));
    WK_CHECK(open_entry(cx, f, pair));
    return wk_int_tuple(cx, 1, &(int64_t){(int64_t)pair->number}, out);
}

static wick_status put_layout(wick_ctx *cx, const wk_tensor *tensor, wick_value entry) {
    wick_value layout, field[] = {[1] = wk_int(tensor->offset),
                                  [4] = tensor->quantizer,
                                  [5] = wk_bool(tensor->cell.flags & WK_REQUIRES_GRAD),
                                  [6] = wk_bool(tensor->cell.flags & WK_PARAMETER)};
    WK_CHECK(wk_string_from(cx, wk_dtype_name(tensor->dtype), &field[0]));
    WK_CHECK(wk_temporary(cx, field[0]));
    WK_CHECK(wk_int_tuple(cx, tensor->rank, tensor->sizes, &field[2]));
    WK_CHECK(wk_int_tuple(cx, tensor->rank, tensor->strides, &field[3]));
    WK_CHECK(wk_tuple_new(cx, WK_COUNT(field), field, &layout));
    return wk_dict_put(cx, entry, "layout", layout);
}

static wick_status put_content(wick_ctx *cx, finder *f, pairing *pair) {
    wick_value value = pair->after, parts, step, part;
    WK_CHECK(open_entry(cx, f, pair));
    if (value.tag == WICK_STORAGE) {
        WK_CHECK(wk_bytes_as_tensor(cx, value, &part));
        return wk_dict_put(cx, pair->entry, "bytes", wk_retain(part));
    }
    if (value.tag == WICK_TENSOR) WK_CHECK(put_layout(cx, wk_as_tensor(value), pair->entry));
    if (value.tag >= WICK_LIST && value.tag <= WICK_DICT)
        WK_CHECK(wk_dict_put(cx, pair->entry, "length", wk_int((int64_t)wk_count(value))));
    WK_CHECK(wk_report_put_empty(cx, pair->entry, "parts", WICK_DICT, &parts));
    for (size_t i = 0; i < wk_part_count(value); i++) {
        if (value.tag != WICK_TENSOR && same_part(f, pair, i)) continue;
        WK_CHECK(step_to(cx, value, i, &step));
        WK_CHECK(refer_to(cx, f, wk_part_at(value, i), &part));
        WK_CHECK(wk_dict_set(cx, parts, step, part));
    }
    return WICK_OK;
}

static wick_status find(wick_ctx *cx, finder *f, const wk_model *before, const wk_model *after) {
    wick_value earlier, later;
    WK_CHECK(wk_constant_tensors(cx, before, &earlier));
    WK_CHECK(wk_constant_tensors(cx, after, &later));
    WK_REQUIRE(wk_count(earlier) == wk_count(later), WICK_EUNSUPPORTED,
               "the model has changed a list among its constants, so it can't be serialized");
    for (size_t i = 0; i < wk_dict_count(earlier); i++)
        WK_CHECK(pair_up(cx, f,
                         (pairing){wk_dict_value(earlier, i), wk_dict_value(later, i),
                                   .first_step = wk_dict_key(earlier, i)}));
    WK_CHECK(pair_up(cx, f, (pairing){before->root, after->root}));
    unpair_changed_tuples(f);
    WK_CHECK(wk_report_new(cx, WICK_LIST, &f->entries));
    for (size_t i = 0; i < f->all.count; i++)
        if (!is_unchanged(f, f->all.items[i])) WK_CHECK(put_content(cx, f, f->all.items[i]));
    return WICK_OK;
}

wick_status wk_changes_find(wick_ctx *cx, const wk_model *before, const wk_model *after,
                            wick_value *out) {
    finder f = {.program = after->instance.program};
    wick_status st = find(cx, &f, before, after);
    WK_VECTOR_FREE(cx, &f.all);
    wk_map_free(cx, &f.taken);
    wk_map_free(cx, &f.pairings);
    wk_arena_free(cx, &f.arena);
    *out = f.entries;
    return st;
}
