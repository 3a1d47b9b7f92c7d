#include "format/flatbuffer.h"

#include <inttypes.h>

enum {
    OFFSET_SIZE = 4,
    FIELD_SIZE = 2,
    VTABLE_HEADER = 2 * FIELD_SIZE,
    /* Writers share strings, so vectors may add up to some multiple of the file. */
    BUDGET_FACTOR = 16
};

static bool check(wk_flatbuffer *file, uint64_t offset, uint64_t size) {
    if (!file->status && !wk_within(offset, size, file->size))
        file->status = wk_errorf(file->cx, WICK_EFORMAT,
                                 "the flatbuffer is truncated or damaged: it refers to %" PRIu64
                                 " bytes at offset %" PRIu64
                                 ", but has only %zu in all. Download or copy it again",
                                 size, offset, file->size);
    return !file->status;
}

static void damaged(wk_flatbuffer *file, const char *how) {
    if (!file->status)
        file->status = wk_errorf(file->cx, WICK_EFORMAT, "the flatbuffer is damaged: %s", how);
}

static uint64_t load(wk_flatbuffer *file, uint64_t offset, size_t size) {
    uint64_t bits = 0;
    if (!check(file, offset, size)) return 0;
    while (size--) bits = bits << 8 | file->bytes[offset + size];
    return bits;
}

static uint64_t follow(wk_flatbuffer *file, uint64_t offset) {
    return offset + load(file, offset, OFFSET_SIZE);
}

static wk_fb_table table_at(wk_flatbuffer *file, uint64_t start) {
    uint64_t vtable = start - (uint64_t)(int32_t)load(file, start, OFFSET_SIZE);
    uint64_t size = load(file, vtable, FIELD_SIZE);
    if (size < VTABLE_HEADER) damaged(file, "a table has no list of fields");
    if (!check(file, vtable, size)) return (wk_fb_table){file};
    return (wk_fb_table){file, start, vtable + VTABLE_HEADER, (size - VTABLE_HEADER) / FIELD_SIZE};
}

static wk_fb_vector span(wk_flatbuffer *file, uint64_t start, uint64_t count, size_t item_size) {
    if (check(file, start, count * item_size) &&
        !wk_checked_sub(file->budget, count * item_size, &file->budget))
        damaged(file, "its vectors overlap");
    return file->status ? (wk_fb_vector){file} : (wk_fb_vector){file, start, count, item_size};
}

static wk_fb_vector vector_at(wk_flatbuffer *file, uint64_t start, size_t item_size) {
    return span(file, start + OFFSET_SIZE, load(file, start, OFFSET_SIZE), item_size);
}

static wk_fb_vector string_at(wk_flatbuffer *file, uint64_t start) {
    wk_fb_vector string = vector_at(file, start, 1);
    if (load(file, string.start + string.count, 1) != 0) damaged(file, "a string has no end");
    return file->status ? (wk_fb_vector){file} : string;
}

/* 0 if the field is absent. */
static uint64_t locate(wk_fb_table table, size_t field) {
    if (field >= table.field_count) return 0;
    uint64_t offset = load(table.file, table.fields + field * FIELD_SIZE, FIELD_SIZE);
    return offset ? table.start + offset : 0;
}

wk_fb_table wk_fb_open(wick_ctx *cx, const void *bytes, size_t size, wk_flatbuffer *file) {
    *file = (wk_flatbuffer){cx, bytes, size, (uint64_t)size * BUDGET_FACTOR};
    return table_at(file, follow(file, 0));
}

bool wk_fb_has(wk_fb_table table, size_t field) { return locate(table, field) != 0; }

uint64_t wk_fb_scalar(wk_fb_table table, size_t field, size_t size, uint64_t if_absent) {
    uint64_t place = locate(table, field);
    return place ? load(table.file, place, size) : if_absent;
}

wk_fb_table wk_fb_child(wk_fb_table table, size_t field) {
    uint64_t place = locate(table, field);
    return place ? table_at(table.file, follow(table.file, place)) : (wk_fb_table){table.file};
}

wk_fb_vector wk_fb_items(wk_fb_table table, size_t field, size_t item_size) {
    uint64_t place = locate(table, field);
    if (!place) return (wk_fb_vector){table.file};
    return vector_at(table.file, follow(table.file, place), item_size);
}

wk_fb_vector wk_fb_string(wk_fb_table table, size_t field) {
    uint64_t place = locate(table, field);
    return place ? string_at(table.file, follow(table.file, place)) : (wk_fb_vector){table.file};
}

wk_fb_vector wk_fb_struct(wk_fb_table table, size_t field, size_t count, size_t member_size) {
    uint64_t place = locate(table, field);
    if (!place) damaged(table.file, "a value has no content");
    return span(table.file, follow(table.file, place), count, member_size);
}

uint64_t wk_fb_scalar_at(wk_fb_vector vector, size_t at) {
    return load(vector.file, vector.start + at * vector.item_size, vector.item_size);
}

wk_fb_table wk_fb_table_at(wk_fb_vector vector, size_t at) {
    return table_at(vector.file, follow(vector.file, vector.start + at * OFFSET_SIZE));
}

wk_fb_vector wk_fb_string_at(wk_fb_vector vector, size_t at) {
    return string_at(vector.file, follow(vector.file, vector.start + at * OFFSET_SIZE));
}
