#include "value/sequence.h"

#include <string.h>

/* As many items as keep the cell a small block. */
enum { MOST_INSIDE = (WK_SMALL_MAX - sizeof(wk_seq)) / sizeof(wick_value) };

static size_t cell_size(size_t inside) { return sizeof(wk_seq) + inside * sizeof(wick_value); }

static void free_items(wick_ctx *cx, wk_seq *seq) {
    if (seq->capacity > seq->cell.spare)
        wk_free(cx, seq->items, seq->capacity * sizeof(wick_value));
}

static wick_status reserve(wick_ctx *cx, wk_seq *seq, size_t needed) {
    if (WK_LIKELY(needed <= seq->capacity)) return WICK_OK;
    size_t capacity = WK_MAX(WK_MAX(needed, 2 * seq->capacity), 4), bytes;
    wick_value *items;
    if (!wk_checked_mul(capacity, sizeof *items, &bytes)) bytes = SIZE_MAX;
    WK_CHECK(wk_alloc(cx, bytes, &items));
    memcpy(items, seq->items, seq->count * sizeof *items);
    free_items(cx, seq);
    seq->items = items;
    seq->capacity = capacity;
    return WICK_OK;
}

wick_status wk_seq_new(wick_ctx *cx, wick_kind kind, size_t count, const wick_value *items,
                       wick_value *out) {
    size_t inside = count <= MOST_INSIDE ? count : 0;
    wk_seq *seq;
    WK_CHECK(wk_alloc(cx, cell_size(inside), &seq));
    seq->cell = (wk_cell){1, (uint8_t)kind, 0, (uint16_t)inside};
    seq->count = 0;
    seq->capacity = inside;
    seq->items = seq->inside;
    seq->tag = seq->extra = wk_none();
    seq->cls = NULL;
    seq->index = NULL;
    wick_status st = reserve(cx, seq, count);
    if (st) {
        wk_free(cx, seq, cell_size(inside));
        return st;
    }
    for (size_t i = 0; i < count; i++) seq->items[i] = items ? wk_retain(items[i]) : wk_none();
    seq->count = count;
    *out = wk_value_of(seq);
    return WICK_OK;
}

wick_status wk_int_list_new(wick_ctx *cx, size_t count, const int64_t *numbers, wick_value *out) {
    WK_CHECK(wk_list_new(cx, count, NULL, out));
    for (size_t i = 0; i < count; i++) wk_items(*out)[i] = wk_int(numbers[i]);
    return WICK_OK;
}

void wk_seq_set_class(wick_ctx *cx, wick_value seq, const struct wk_class *cls,
                      wick_value program) {
    wk_as_seq(seq)->cls = cls;
    wk_assign(cx, &wk_as_seq(seq)->tag, program);
}

wick_status wk_seq_copy(wick_ctx *cx, wick_value seq, wick_value *out) {
    const wk_seq *source = wk_as_seq(seq);
    wick_value copy;
    WK_CHECK(wk_seq_new(cx, (wick_kind)seq.tag, source->count, source->items, &copy));
    wk_seq *target = wk_as_seq(copy);
    target->cell.flags = source->cell.flags & ~WK_CHANGING;
    target->tag = wk_retain(source->tag);
    target->extra = wk_retain(source->extra);
    target->cls = source->cls;
    wick_status st = seq.tag == WICK_DICT ? wk_dict_make_index(cx, target) : WICK_OK;
    if (st)
        wk_release(cx, copy);
    else
        *out = copy;
    return st;
}

wick_status wk_seq_resize(wick_ctx *cx, wick_value seq, size_t count) {
    wk_seq *target = wk_as_seq(seq);
    WK_CHECK(reserve(cx, target, count));
    if (seq.tag == WICK_DICT) wk_dict_drop_index(cx, target);
    while (target->count > count) wk_release(cx, target->items[--target->count]);
    while (target->count < count) target->items[target->count++] = wk_none();
    return WICK_OK;
}

wick_status wk_seq_assign(wick_ctx *cx, wick_value seq, wick_value source) {
    WK_CHECK(wk_seq_resize(cx, seq, wk_count(source)));
    for (size_t i = 0; i < wk_count(source); i++)
        wk_assign(cx, &wk_items(seq)[i], wk_items(source)[i]);
    return seq.tag == WICK_DICT ? wk_dict_make_index(cx, wk_as_seq(seq)) : WICK_OK;
}

wick_status wk_list_append(wick_ctx *cx, wick_value list, wick_value item) {
    wk_seq *seq = wk_as_seq(list);
    WK_CHECK(reserve(cx, seq, seq->count + 1));
    seq->items[seq->count++] = wk_retain(item);
    return WICK_OK;
}

wick_status wk_list_append_owned(wick_ctx *cx, wick_value list, wick_value item) {
    wick_status st = wk_list_append(cx, list, item);
    wk_release(cx, item);
    return st;
}

wick_status wk_list_insert(wick_ctx *cx, wick_value list, size_t at, wick_value item) {
    WK_CHECK(wk_list_append(cx, list, item));
    wick_value *items = wk_items(list);
    memmove(items + at + 1, items + at, (wk_count(list) - 1 - at) * sizeof *items);
    items[at] = item;
    return WICK_OK;
}

void wk_list_remove(wick_ctx *cx, wick_value list, size_t at) {
    wk_seq *seq = wk_as_seq(list);
    wick_value removed = seq->items[at];
    memmove(seq->items + at, seq->items + at + 1, (--seq->count - at) * sizeof removed);
    wk_release(cx, removed);
}

/* Containers that die inside this one join a queue, so any depth of nesting takes one frame. */
void wk_seq_destroy(wick_ctx *cx, wk_seq *seq) {
    if (seq->index) wk_dict_drop_index(cx, seq);
    seq->next_doomed = cx->doomed;
    cx->doomed = seq;
    if (cx->releasing) return;
    cx->releasing = true;
    while ((seq = cx->doomed)) {
        cx->doomed = seq->next_doomed;
        for (size_t i = 0; i < seq->count; i++) wk_release(cx, seq->items[i]);
        wk_release(cx, seq->tag);
        wk_release(cx, seq->extra);
        free_items(cx, seq);
        wk_free(cx, seq, cell_size(seq->cell.spare));
    }
    cx->releasing = false;
}

wick_status wk_record_new(wick_ctx *cx, const char *name, wick_value state, wick_value *out) {
    wick_status st = WICK_OK;
    wick_value record = {0};
    const char *dot = strrchr(name, '.');
    WK_TRY(wk_seq_new(cx, WICK_RECORD, WK_RECORD_FIELDS, NULL, &record));
    wick_value *fields = wk_items(record);
    WK_TRY(wk_string_new(cx, name, dot ? (size_t)(dot - name) : 0, &fields[WK_RECORD_MODULE]));
    WK_TRY(wk_string_from(cx, name, &fields[WK_RECORD_NAME]));
    WK_TRY(wk_tuple_new(cx, 0, NULL, &fields[WK_RECORD_ARGUMENTS]));
    fields[WK_RECORD_STATE] = wk_retain(state);
    wk_as_cell(record)->flags = WK_RECORD_INSTANCE | WK_RECORD_HAS_STATE;
    *out = wk_retain(record);
done:
    wk_release(cx, record);
    return st;
}
