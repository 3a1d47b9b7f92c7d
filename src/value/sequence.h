/* Containers. Lists, tuples, dicts, objects and records are all a wk_seq, so that releasing,
 * copying and restoring are each written once. Items given to these functions are borrowed. */
#ifndef WK_SEQUENCE_H
#define WK_SEQUENCE_H

#include "value/value.h"

typedef struct wk_seq {
    wk_cell cell;
    size_t count, capacity;
    wick_value *items; /* of a dict: key, value, key, value... in order of insertion */
    /* A list or dict: its type as a string, such as "List[int]", or None if that is not known.
     * An object or named tuple: the hold on the program that `cls` lives in. */
    wick_value tag;
    /* An OrderedDict: None, or a dict of its attributes (a state_dict's `_metadata`).
     * An object: None, or an int with the wk_slot_bit of each slot that is WK_CHANGING. */
    wick_value extra;
    const struct wk_class *cls; /* of an object or named tuple; otherwise NULL */
    union {
        uint32_t *index;            /* of a dict that is large enough: its hash table */
        struct wk_seq *next_doomed; /* while it is being released */
    };
    wick_value inside[]; /* `cell.spare` items, where `items` points until it outgrows them */
} wk_seq;

enum { WK_DICT_ORDERED = 1 }; /* in `cell.flags`: it is a collections.OrderedDict */

static inline wk_seq *wk_as_seq(wick_value value) { return value.as.p; }
static inline bool wk_is_seq(wick_value value) {
    return (value.tag >= WICK_LIST && value.tag <= WICK_RECORD) || value.tag == WICK_STATE;
}
static inline size_t wk_count(wick_value seq) { return wk_as_seq(seq)->count; }
static inline wick_value *wk_items(wick_value seq) { return wk_as_seq(seq)->items; }

/* With NULL `items` it holds `count` Nones, for the caller to overwrite with owned values. */
wick_status wk_seq_new(wick_ctx *cx, wick_kind kind, size_t count, const wick_value *items,
                       wick_value *out);
static inline wick_status wk_list_new(wick_ctx *cx, size_t count, const wick_value *items,
                                      wick_value *out) {
    return wk_seq_new(cx, WICK_LIST, count, items, out);
}
static inline wick_status wk_tuple_new(wick_ctx *cx, size_t count, const wick_value *items,
                                       wick_value *out) {
    return wk_seq_new(cx, WICK_TUPLE, count, items, out);
}
wick_status wk_int_list_new(wick_ctx *cx, size_t count, const int64_t *numbers, wick_value *out);
/* Makes an object or a tuple an instance of `cls`, which lives in the held `program`. */
void wk_seq_set_class(wick_ctx *cx, wick_value seq, const struct wk_class *cls, wick_value program);

/* A new container of the same kind, class and tag, with the same items. */
wick_status wk_seq_copy(wick_ctx *cx, wick_value seq, wick_value *out);
/* Gives `seq` the items of `source`, which is of the same kind. */
wick_status wk_seq_assign(wick_ctx *cx, wick_value seq, wick_value source);
/* Drops the items from `count` on, or adds Nones up to it. For a dict, only 0. */
wick_status wk_seq_resize(wick_ctx *cx, wick_value seq, size_t count);

wick_status wk_list_append(wick_ctx *cx, wick_value list, wick_value item);
/* The same for an item that the caller owns and gives up, also on failure. */
wick_status wk_list_append_owned(wick_ctx *cx, wick_value list, wick_value item);
/* `at` is at most the count. */
wick_status wk_list_insert(wick_ctx *cx, wick_value list, size_t at, wick_value item);
void wk_list_remove(wick_ctx *cx, wick_value list, size_t at);

/* For wk_destroy. */
void wk_seq_destroy(wick_ctx *cx, wk_seq *seq);

/* ---- Dicts. Keys compare by kind and content; mutable ones, such as tensors, by identity ---- */

static inline wick_status wk_dict_new(wick_ctx *cx, wick_value *out) {
    return wk_seq_new(cx, WICK_DICT, 0, NULL, out);
}
static inline size_t wk_dict_count(wick_value dict) { return wk_count(dict) / 2; }
static inline wick_value wk_dict_key(wick_value dict, size_t at) { return wk_items(dict)[2 * at]; }
static inline wick_value wk_dict_value(wick_value dict, size_t at) {
    return wk_items(dict)[2 * at + 1];
}

/* The place of the key's value, until the dict next changes; NULL if the key is absent. */
wick_value *wk_dict_find(wick_value dict, wick_value key);
wick_value *wk_dict_find_text(wick_value dict, const char *key, size_t length);
wick_status wk_dict_set(wick_ctx *cx, wick_value dict, wick_value key, wick_value value);
/* With a string for a key, and a value that the caller owns and gives up, also on failure. */
wick_status wk_dict_put(wick_ctx *cx, wick_value dict, const char *key, wick_value owned);
/* Returns whether the key was there. */
bool wk_dict_remove(wick_ctx *cx, wick_value dict, wick_value key);

/* For code that writes a dict's `items` itself: drop the index before, and make it again after.
 * A dict without an index is slow, but right. */
void wk_dict_drop_index(wick_ctx *cx, wk_seq *dict);
wick_status wk_dict_make_index(wick_ctx *cx, wk_seq *dict);

/* ---- Records: what a pickle builds from a global that wick has no code for ----
 * Instances of PyTorch's C++ classes are records too: a quantized weight is one named
 * "__torch__.torch.classes.quantized.LinearPackedParamsBase", whose operators read its state. */

enum {
    WK_RECORD_MODULE,    /* string: the global's module, such as "torch" */
    WK_RECORD_NAME,      /* string: its full name, such as "torch.float32" */
    WK_RECORD_ARGUMENTS, /* what REDUCE or NEWOBJ gave it, usually a tuple */
    WK_RECORD_STATE,     /* what BUILD gave it */
    WK_RECORD_ITEMS,     /* None, or a list of what APPENDS added */
    WK_RECORD_ENTRIES,   /* None, or a dict of what SETITEMS added */
    WK_RECORD_FIELDS
};

/* In `cell.flags`. With neither of the first two, the record is the bare global. */
enum { WK_RECORD_CALLED = 1, WK_RECORD_INSTANCE = 2, WK_RECORD_HAS_STATE = 4 };

/* An instance with no arguments and this state. The module is the name up to its last dot. */
wick_status wk_record_new(wick_ctx *cx, const char *name, wick_value state, wick_value *out);
static inline const char *wk_record_name(wick_value record) {
    return wk_as_string(wk_items(record)[WK_RECORD_NAME])->bytes;
}
static inline bool wk_record_is(wick_value value, const char *name) {
    return value.tag == WICK_RECORD && wk_string_is(wk_items(value)[WK_RECORD_NAME], name);
}

#endif
