#include "format/elements.h"

#include <string.h>

#include "base/platform.h"
#include "value/sequence.h"
#include "value/walk.h"

enum {
    PIECE_SIZE = 256 << 10,     /* stays in the cache between its checksum and its write */
    LARGE_FILE_SIZE = 64 << 20, /* smaller ones may as well stay in memory */
    DROP_SIZE = 16 << 20,
    HUGE_PAGE_SIZE = 2 << 20, /* reading one byte may bring in this much around it */
    WORD_SIZES = 4            /* 1, 2, 4 and 8 bytes: one way to decode for each */
};

static bool holds_only_bools(const wk_storage *storage) {
    const unsigned char *bytes = storage->data;
    unsigned char seen = 0;
    for (size_t i = 0; i < storage->size; i++) seen |= bytes[i];
    return seen <= 1;
}

static wick_status decode(wick_ctx *cx, wick_value raw, size_t word, wick_value *out) {
    const wk_storage *storage = wk_as_storage(raw);
    if (word == 1 && holds_only_bools(storage)) return *out = wk_retain(raw), WICK_OK;
    WK_CHECK(wk_storage_new_shared(cx, storage->size, out));
    const unsigned char *from = storage->data;
    unsigned char *to = wk_as_storage(*out)->data;
    size_t whole = storage->size / word * word;
    for (size_t i = 0; i < whole; i++) to[i] = word == 1 ? from[i] != 0 : from[i ^ (word - 1)];
    for (size_t i = whole; i < storage->size; i++) to[i] = from[i];
    return WICK_OK;
}

/* The place in the cache for `raw` decoded as words of that size. */
static wick_status cache_place(wick_ctx *cx, wick_value *cache, wick_value raw, size_t word,
                               wick_value **out) {
    if (wk_is_none(*cache)) WK_CHECK(wk_dict_new(cx, cache));
    if (!wk_dict_find(*cache, raw)) {
        wick_value forms;
        WK_CHECK(wk_list_new(cx, WORD_SIZES, NULL, &forms));
        wick_status st = wk_dict_set(cx, *cache, raw, forms);
        wk_release(cx, forms);
        WK_CHECK(st);
    }
    *out = wk_items(*wk_dict_find(*cache, raw)) + __builtin_ctzll(word);
    return WICK_OK;
}

wick_status wk_decode_elements(wick_ctx *cx, wick_value *cache, wick_value raw, wick_dtype dtype,
                               bool swapped, wick_value *out) {
    size_t word = wk_dtype_alignment(dtype);
    if (dtype != WICK_B8 && (!swapped || word == 1)) return *out = wk_retain(raw), WICK_OK;
    if (!cache) return decode(cx, raw, word, out);
    wick_value *place;
    WK_CHECK(cache_place(cx, cache, raw, word, &place));
    if (wk_is_none(*place)) WK_CHECK(decode(cx, raw, word, place));
    *out = wk_retain(*place);
    return WICK_OK;
}

void wk_done_reading(const wk_storage *storage, size_t offset, size_t size) {
    if (!wk_storage_is_shared(storage) || size < PIECE_SIZE) return;
    const wk_blob *file = wk_held(storage->blob);
    if (file->size < LARGE_FILE_SIZE) return;
    size_t start = (size_t)((const unsigned char *)storage->data - file->data) + offset;
    size_t before = WK_MIN(start, (size_t)HUGE_PAGE_SIZE);
    wk_file_done_with(file, file->data + start - before, before + size);
}

wick_status wk_write_stored(wick_ctx *cx, const wk_storage *storage, size_t offset, size_t size,
                            wk_sink sink) {
    for (size_t written = 0, dropped = 0; written < size;) {
        const char *bytes = (const char *)storage->data + offset;
        size_t piece = WK_MIN(size - written, (size_t)PIECE_SIZE);
        WK_CHECK(wk_sink_write(cx, sink, bytes + written, piece));
        written += piece;
        if (written - dropped < DROP_SIZE && written < size) continue;
        wk_done_reading(storage, offset + dropped, written - dropped);
        dropped = written;
    }
    return WICK_OK;
}

int64_t wk_elements_size(const wk_tensor *tensor, wick_dtype dtype) {
    int64_t size;
    return wk_checked_mul(tensor->numel, wk_dtype_size(dtype), &size) ? size : INT64_MAX;
}

static void gather(char *to, const char *from, ptrdiff_t step, size_t count, size_t size) {
#define GATHER(bytes)                                                                              \
    for (size_t i = 0; i < count; i++) memcpy(to + i * (bytes), from + (ptrdiff_t)i * step, bytes)
    switch (size) {
    case 2: GATHER(2); break;
    case 4: GATHER(4); break;
    default: GATHER(size); break;
    }
#undef GATHER
}

/* Writes the first `count` elements of `buffer`, which has the signs of the tensor it serves. */
static wick_status write_gathered(wick_ctx *cx, const wk_tensor *buffer, size_t count,
                                  wick_dtype dtype, wk_sink sink) {
    size_t mark = wk_temporaries_mark(cx);
    wk_tensor *resolved;
    wick_status st = wk_resolve_signs(cx, buffer, &resolved);
    if (!st) st = wk_dense(cx, resolved, dtype, &resolved);
    if (!st) st = wk_sink_write(cx, sink, wk_data(resolved), count * wk_dtype_size(dtype));
    wk_temporaries_release(cx, mark);
    return st;
}

static wick_status write_strided(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                                 wk_sink sink) {
    size_t size = wk_dtype_size(tensor->dtype), used = 0;
    int64_t capacity = WK_MIN(tensor->numel, (int64_t)(PIECE_SIZE / size));
    wk_tensor *buffer;
    WK_CHECK(wk_zeros(cx, tensor->dtype, 1, &capacity, &buffer));
    buffer->cell.flags |= tensor->cell.flags & (WK_CONJUGATED | WK_NEGATED);
    wk_walk walk;
    for (bool more = wk_walk_start(&walk, 1, &tensor); more; more = wk_walk_next(&walk)) {
        for (size_t at = 0; at < walk.length;) {
            size_t count = WK_MIN(walk.length - at, (size_t)capacity - used);
            gather((char *)wk_data(buffer) + used * size,
                   walk.row[0] + (ptrdiff_t)at * walk.step[0], walk.step[0], count, size);
            at += count;
            used = (used + count) % (size_t)capacity;
            if (!used) WK_CHECK(write_gathered(cx, buffer, (size_t)capacity, dtype, sink));
        }
    }
    return used ? write_gathered(cx, buffer, used, dtype, sink) : WICK_OK;
}

wick_status wk_write_elements(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                              wk_sink sink) {
    if (!tensor->numel) return WICK_OK;
    size_t size = wk_dtype_size(tensor->dtype);
    if (dtype == tensor->dtype && wk_is_contiguous(tensor) &&
        !(tensor->cell.flags & (WK_CONJUGATED | WK_NEGATED)))
        return wk_write_stored(cx, tensor->storage, (size_t)tensor->offset * size,
                               (size_t)tensor->numel * size, sink);
    size_t mark = wk_temporaries_mark(cx);
    wick_status st = write_strided(cx, tensor, dtype, sink);
    wk_temporaries_release(cx, mark);
    return st;
}
