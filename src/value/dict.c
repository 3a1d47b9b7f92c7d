/* A dict's index is an open-addressed table of entry numbers plus one; its first word is the
 * number of places after it. */
#include <string.h>

#include "base/map.h"
#include "value/enums.h"
#include "value/sequence.h"

enum {
    MOST_UNINDEXED = 8,
    /* Chance stays far below this. Keys made to collide, or NaNs, would take quadratic time. */
    MOST_PROBES = 500,
    /* A key is a tree that may share its branches, so only a bounded part of one is looked at. */
    HASHED_ITEMS = 128,
    COMPARED_DEPTH = 64,
    COMPARED_ITEMS = 1 << 16
};

static bool is_text(wick_value key) { return key.tag >= WICK_STRING && key.tag <= WICK_BIGINT; }

/* Tuples, enum members and bare globals (such as torch.float32) are values, not identities. */
static bool compares_by_items(wick_value key) {
    if (key.tag == WICK_OBJECT) return wk_is_enum(key);
    if (key.tag == WICK_RECORD)
        return !(wk_as_cell(key)->flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE));
    return key.tag == WICK_TUPLE;
}

static uint64_t hash_bits(wick_value key) {
    return wk_hash_word((uint64_t)key.as.i + wk_hash_seed());
}
static uint64_t hash_double(double number) { return hash_bits(wk_float(number + 0.0)); }

static uint64_t hash_part(wick_value key, int *budget) {
    if (is_text(key)) return wk_hash_bytes(wk_as_string(key)->bytes, wk_as_string(key)->length);
    if (key.tag == WICK_FLOAT) return hash_double(key.as.f);
    if (key.tag == WICK_COMPLEX)
        return hash_double(wk_as_complex(key)->real) +
               3 * hash_double(wk_as_complex(key)->imaginary);
    if (!compares_by_items(key)) return hash_bits(key);
    uint64_t hash = wk_count(key);
    for (size_t i = 0; i < wk_count(key) && --*budget >= 0; i++)
        hash = wk_hash_word(hash + hash_part(wk_items(key)[i], budget));
    return hash;
}

static uint64_t hash_key(wick_value key) { return hash_part(key, &(int){HASHED_ITEMS}); }

static bool same_text(wick_value key, const char *bytes, size_t length) {
    return wk_as_string(key)->length == length &&
           memcmp(wk_as_string(key)->bytes, bytes, length) == 0;
}

static bool same_key(wick_value a, wick_value b, int depth, int *budget) {
    if (a.tag != b.tag) return false;
    if (a.tag == WICK_FLOAT) return a.as.f == b.as.f;
    if (a.as.i == b.as.i) return true;
    if (is_text(a)) return same_text(a, wk_as_string(b)->bytes, wk_as_string(b)->length);
    if (a.tag == WICK_COMPLEX)
        return wk_as_complex(a)->real == wk_as_complex(b)->real &&
               wk_as_complex(a)->imaginary == wk_as_complex(b)->imaginary;
    if (!compares_by_items(a) || !compares_by_items(b) || wk_count(a) != wk_count(b)) return false;
    if (a.tag == WICK_OBJECT && wk_as_seq(a)->cls != wk_as_seq(b)->cls) return false;
    for (size_t i = 0; i < wk_count(a); i++) {
        if (depth == COMPARED_DEPTH || --*budget < 0) return false;
        if (!same_key(wk_items(a)[i], wk_items(b)[i], depth + 1, budget)) return false;
    }
    return true;
}

/* A key as a value, or with `bytes` set, as the text of a string. */
typedef struct wanted_key {
    wick_value value;
    const char *bytes;
    size_t length;
} wanted_key;

static bool matches(wick_value key, const wanted_key *wanted) {
    int budget = COMPARED_ITEMS;
    if (!wanted->bytes) return same_key(key, wanted->value, 0, &budget);
    return key.tag == WICK_STRING && same_text(key, wanted->bytes, wanted->length);
}

static wick_value *find(const wk_seq *dict, const wanted_key *wanted) {
    if (!dict->index) {
        for (size_t i = 0; i < dict->count; i += 2)
            if (matches(dict->items[i], wanted)) return &dict->items[i + 1];
        return NULL;
    }
    uint64_t at =
        wanted->bytes ? wk_hash_bytes(wanted->bytes, wanted->length) : hash_key(wanted->value);
    for (size_t entry; (entry = dict->index[1 + (at & (dict->index[0] - 1))]); at++)
        if (matches(dict->items[2 * entry - 2], wanted)) return &dict->items[2 * entry - 1];
    return NULL;
}

wick_value *wk_dict_find(wick_value dict, wick_value key) {
    return find(wk_as_seq(dict), &(wanted_key){key});
}

wick_value *wk_dict_find_text(wick_value dict, const char *key, size_t length) {
    return find(wk_as_seq(dict), &(wanted_key){.bytes = key ? key : "", .length = length});
}

/* Gives the number of places that were taken. */
static size_t index_entry(wk_seq *dict, size_t entry) {
    uint32_t *places = dict->index + 1, mask = dict->index[0] - 1;
    uint64_t start = hash_key(dict->items[2 * entry]), at = start;
    while (places[at & mask]) at++;
    places[at & mask] = (uint32_t)entry + 1;
    return (size_t)(at - start);
}

static void index_all(wk_seq *dict) {
    memset(dict->index + 1, 0, dict->index[0] * sizeof(uint32_t));
    for (size_t entry = 0; entry < dict->count / 2; entry++) index_entry(dict, entry);
}

void wk_dict_drop_index(wick_ctx *cx, wk_seq *dict) {
    if (dict->index) wk_free(cx, dict->index, (dict->index[0] + (size_t)1) * sizeof(uint32_t));
    dict->index = NULL;
}

wick_status wk_dict_make_index(wick_ctx *cx, wk_seq *dict) {
    size_t entries = dict->count / 2, places = 32;
    wk_dict_drop_index(cx, dict);
    if (entries <= MOST_UNINDEXED) return WICK_OK;
    WK_REQUIRE(entries < 1u << 29, WICK_ELIMIT, "a dict can't have %zu entries", entries);
    while (places < 3 * entries) places *= 2;
    WK_CHECK(wk_alloc(cx, (places + 1) * sizeof(uint32_t), &dict->index));
    dict->index[0] = (uint32_t)places;
    index_all(dict);
    return WICK_OK;
}

wick_status wk_dict_set(wick_ctx *cx, wick_value dict, wick_value key, wick_value value) {
    wk_seq *seq = wk_as_seq(dict);
    wick_value *place = wk_dict_find(dict, key);
    if (place) {
        wk_assign(cx, place, value);
        return WICK_OK;
    }
    WK_CHECK(wk_list_append(cx, dict, key));
    wick_status st = wk_list_append(cx, dict, value);
    if (st) {
        wk_list_remove(cx, dict, seq->count - 1);
        return st;
    }
    if (!seq->index || seq->count > seq->index[0]) return wk_dict_make_index(cx, seq);
    if (WK_LIKELY(index_entry(seq, seq->count / 2 - 1) <= MOST_PROBES)) return WICK_OK;
    wk_list_remove(cx, dict, seq->count - 1);
    wk_list_remove(cx, dict, seq->count - 1);
    index_all(seq);
    return wk_errorf(cx, WICK_ELIMIT, "more than %d keys of a dict have the same hash, as NaNs do",
                     MOST_PROBES);
}

wick_status wk_dict_put(wick_ctx *cx, wick_value dict, const char *key, wick_value owned) {
    wick_value name = {0};
    wick_status st = wk_string_from(cx, key, &name);
    if (!st) st = wk_dict_set(cx, dict, name, owned);
    wk_release(cx, name);
    wk_release(cx, owned);
    return st;
}

bool wk_dict_remove(wick_ctx *cx, wick_value dict, wick_value key) {
    wick_value *place = wk_dict_find(dict, key);
    if (!place) return false;
    size_t at = (size_t)(place - wk_items(dict));
    wk_list_remove(cx, dict, at);
    wk_list_remove(cx, dict, at - 1);
    if (wk_as_seq(dict)->index) index_all(wk_as_seq(dict));
    return true;
}
