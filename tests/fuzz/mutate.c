#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for rand_r

#include "fuzz/mutate.h"

#include <ctype.h>
#include <stdlib.h>

#include "format/bytes.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

enum { MOST_GROWTH = 1024, LONGEST_WORD = 100, TRIES = 64 };

typedef struct mutation {
    unsigned seed;
    wk_fuzz_bytes words, record, donor;
    wk_fuzz_bytes old, new; /* a part of the record, and what takes its place */
    char scratch[LONGEST_WORD + 8];
} mutation;

static size_t below(mutation *m, size_t limit) {
    return limit ? (size_t)rand_r(&m->seed) % limit : 0;
}

#define ANY_OF(m, array) (array)[below(m, WK_COUNT(array))]

static wk_fuzz_bytes bytes_of(const char *text) { return (wk_fuzz_bytes){text, strlen(text)}; }

/* ---- Text: TorchScript, JSON, expressions and headers ---- */

typedef wk_fuzz_bytes finder(wk_fuzz_bytes text, size_t at);

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static wk_fuzz_bytes word_at(wk_fuzz_bytes text, size_t at) {
    size_t end = at;
    while (end < text.size && is_in_word(text.data[end])) end++;
    while (end > at && at && is_in_word(text.data[at - 1])) at--;
    return (wk_fuzz_bytes){text.data + at, end - at};
}

static wk_fuzz_bytes number_at(wk_fuzz_bytes text, size_t at) {
    for (; at < text.size; at++)
        if (isdigit((unsigned char)text.data[at]) && (!at || !is_in_word(text.data[at - 1])))
            return word_at(text, at);
    return (wk_fuzz_bytes){text.data, 0};
}

static wk_fuzz_bytes line_at(wk_fuzz_bytes text, size_t at) {
    size_t end = at;
    while (end < text.size && text.data[end++] != '\n') {
    }
    while (at && text.data[at - 1] != '\n') at--;
    return (wk_fuzz_bytes){text.data + at, end - at};
}

/* The next argument, item or value: up to a comma or a bracket that closes what it is in. */
static wk_fuzz_bytes item_at(wk_fuzz_bytes text, size_t at) {
    while (at < text.size && !strchr("([,=:", text.data[at++])) {
    }
    size_t end = at;
    for (int depth = 0; end < text.size; end++) {
        char next = text.data[end];
        depth += (next == '(' || next == '[' || next == '{');
        depth -= (next == ')' || next == ']' || next == '}');
        if (depth < 0 || next == '\n' || (depth == 0 && next == ',')) break;
    }
    return (wk_fuzz_bytes){text.data + at, end - at};
}

/* A word that follows a dot, which is most often an operator's name. */
static wk_fuzz_bytes member_at(wk_fuzz_bytes text, size_t at) {
    const char *dot = memchr(text.data + at, '.', text.size - at);
    return word_at(text, dot ? (size_t)(dot + 1 - text.data) : text.size);
}

static wk_fuzz_bytes find_some(mutation *m, finder *find, wk_fuzz_bytes text) {
    wk_fuzz_bytes found = {text.data, 0};
    for (int i = 0; i < 8 && !found.size; i++) found = find(text, below(m, text.size));
    return found;
}

/* Of several finds, the one that starts most like `model`: in JSON, a value with the same key. */
static wk_fuzz_bytes find_like(mutation *m, finder *find, wk_fuzz_bytes model) {
    wk_fuzz_bytes found = {0};
    for (size_t tries = 1 + below(m, 2) * TRIES; tries; tries--) {
        found = find_some(m, find, m->donor);
        size_t common = WK_MIN(WK_MIN(found.size, model.size), (size_t)6);
        if (!memcmp(found.data, model.data, common)) break;
    }
    return found;
}

static wk_fuzz_bytes some_word(mutation *m) {
    wk_fuzz_bytes line = find_some(m, line_at, m->words);
    return (wk_fuzz_bytes){line.data, WK_MIN(line.size - !!line.size, (size_t)LONGEST_WORD)};
}

static void change_text(mutation *m) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "4",
                                          "5",
                                          "7",
                                          "11",
                                          "15",
                                          "33",
                                          "-1",
                                          "-2",
                                          "-5",
                                          "65",
                                          "257",
                                          "70000",
                                          "2147483647",
                                          "2147483648",
                                          "-2147483649",
                                          "4294967296",
                                          "4611686018427387904",
                                          "9223372036854775807",
                                          "-9223372036854775807",
                                          "-9223372036854775808",
                                          "1e308",
                                          "1e-320",
                                          "0.5"};
    static const char *const items[] = {"None",  "[]",   "[0]",  "True",
                                        "False", "\"\"", "()",   "float(\"nan\")",
                                        "null",  "{}",   "true", "self"};
    static finder *const finders[] = {word_at, item_at, item_at, member_at, line_at};
    size_t way = below(m, 12);
    if (way < 3) {
        m->old = find_some(m, number_at, m->record);
        m->new = bytes_of(ANY_OF(m, numbers));
    } else if (way == 3) {
        m->old = find_some(m, item_at, m->record);
        m->new = bytes_of(below(m, 2) ? ANY_OF(m, items) : ANY_OF(m, numbers));
    } else if (way > 9) {
        m->old = find_some(m, way == 10 ? word_at : member_at, m->record);
        m->new = some_word(m);
    } else if (way == 4) {
        m->old = find_some(m, line_at, m->record);
        m->new = find_some(m, line_at, m->donor);
        *(below(m, 2) ? &m->old.size : &m->new.size) = 0;
    } else {
        finder *find = ANY_OF(m, finders);
        m->old = find_some(m, find, m->record);
        m->new = find == item_at ? find_like(m, find, m->old) : find_some(m, find, m->donor);
    }
}

/* ---- Pickles ---- */

/* The size of the opcode at `at` with its argument, for those that PyTorch writes. */
static size_t opcode_size(wk_fuzz_bytes pickle, size_t at) {
    const char *code = pickle.data + at;
    size_t left = pickle.size - at, size = 1;
    if (*code && strchr("Khq\x80", *code)) size = 2;
    if (*code == 'M') size = 3;
    if (*code && strchr("Jjr", *code)) size = 5;
    if (*code == 'G' || *code == '\x95') size = 9;
    if ((*code == '\x8a' || *code == '\x8c') && left >= 2) size = 2 + (unsigned char)code[1];
    if ((*code == 'X' || *code == 'B') && left >= 5) size = 5 + wk_little_endian(code + 1, 4);
    for (int lines = *code == 'c' ? 2 : 0; lines && size < left;) lines -= code[size++] == '\n';
    return WK_MIN(size, left);
}

/* One of the opcodes that are among `codes`, each as likely as another. */
static wk_fuzz_bytes some_opcode(mutation *m, wk_fuzz_bytes pickle, const char *codes) {
    wk_fuzz_bytes found = {pickle.data, 0};
    for (size_t at = 0, seen = 0, size; at < pickle.size; at += size) {
        size = opcode_size(pickle, at);
        if ((!codes || strchr(codes, pickle.data[at])) && !below(m, ++seen))
            found = (wk_fuzz_bytes){pickle.data + at, size};
    }
    return found;
}

static wk_fuzz_bytes some_integer(mutation *m, wk_fuzz_bytes old) {
    static const int64_t extremes[] = {
        -1,        -2,       255, 65536, INT32_MAX, INT32_MIN, (int64_t)1 << 32, (int64_t)1 << 62,
        INT64_MAX, INT64_MIN};
    size_t way = below(m, 3);
    int64_t near = (old.size == 2 ? (unsigned char)old.data[1] : 0) + (int64_t)below(m, 5) - 2;
    int64_t number = way == 0 ? ANY_OF(m, extremes) : way == 1 ? near : (int64_t)below(m, 16);
    bool is_byte = number >= 0 && number < 256;
    memcpy(m->scratch, is_byte ? "K" : "\x8a\x08", 2);
    memcpy(m->scratch + (is_byte ? 1 : 2), &number, sizeof number);
    return (wk_fuzz_bytes){m->scratch, is_byte ? 2 : 10};
}

/* A word as a string, or if `as_global` as a module and a name. */
static wk_fuzz_bytes pickled_word(mutation *m, bool as_global) {
    wk_fuzz_bytes word = some_word(m);
    size_t header = as_global ? 1 : 2;
    m->scratch[0] = as_global ? 'c' : '\x8c';
    m->scratch[1] = (char)word.size;
    char *text = memcpy(m->scratch + header, word.data, word.size);
    char *dot = memrchr(text, '.', word.size);
    if (as_global && dot) *dot = '\n';
    text[word.size] = '\n';
    return (wk_fuzz_bytes){m->scratch, header + word.size + as_global};
}

static void change_pickle(mutation *m) {
    static const char integers[] = "KMJ\x8a", values[] = "KMJ\x8aGXhjN)]}\x88\x89";
    static const char *const alike[] = {"hjX\x8c", "hjX\x8c", "c", values, values, NULL};
    if (below(m, 5) < 2) {
        m->old = some_opcode(m, m->record, integers);
        m->new = some_integer(m, m->old);
        return;
    }
    const char *codes = ANY_OF(m, alike);
    m->old = some_opcode(m, m->record, codes);
    m->new = some_opcode(m, m->donor, codes);
    if (codes && codes != values && below(m, 2)) m->new = pickled_word(m, *codes == 'c');
    if (!codes) *(below(m, 2) ? &m->old.size : &m->new.size) = 0;
}

/* ---- Flatbuffers and archives, whose offsets break if anything moves ---- */

static void change_in_place(mutation *m) {
    static const uint32_t extremes[] = {0, 1, 2, 4, 0xff, 0xffff, INT32_MAX, 1u << 31, UINT32_MAX};
    size_t width = (size_t)1 << below(m, 3);
    if (m->record.size < width || m->donor.size < width) return;
    m->old = (wk_fuzz_bytes){m->record.data + below(m, m->record.size / width) * width, width};
    uint64_t old = wk_little_endian(m->old.data, width);
    uint64_t other =
        wk_little_endian(m->donor.data + below(m, m->donor.size / width) * width, width);
    uint64_t choices[] = {ANY_OF(m, extremes), old + 1, old - 1, old + 4, old - 4, other,
                          below(m, 40)};
    memcpy(m->scratch, &ANY_OF(m, choices), width);
    m->new = (wk_fuzz_bytes){m->scratch, width};
}

/* ---- Choosing ---- */

/* Weighted by size, and away from tensors' elements. */
static const wk_bundle_record *some_record(mutation *m, const wk_bundle *bundle,
                                           const char *suffix) {
    const wk_bundle_record *found = bundle->records;
    size_t total = 0;
    for (size_t i = 0; i < bundle->count; i++) {
        const wk_bundle_record *record = &bundle->records[i];
        size_t size = record->content.size;
        bool is_parsed = !*record->name || strchr(record->name + 1, '.');
        size_t weight = is_parsed ? size : WK_MIN(size, (size_t)16);
        if (*record->name && !wk_ends_with(record->name, suffix)) weight /= 16;
        if (below(m, total += weight) < weight) found = record;
    }
    return found;
}

static bool is_text(wk_fuzz_bytes bytes) {
    size_t printable = 0, sample = WK_MIN(bytes.size, (size_t)64);
    for (size_t i = 0; i < sample; i++)
        printable += isprint((unsigned char)bytes.data[i]) || bytes.data[i] == '\n';
    return 4 * printable >= 3 * sample;
}

/* A safetensors file starts with the size of its header. */
static void keep_header_size(char *data, size_t size, size_t changed_at, size_t growth) {
    if (size < 9 || data[8] != '{' || changed_at < 8) return;
    uint64_t header = wk_little_endian(data, 8);
    if (changed_at - 8 < header) header += growth;
    memcpy(data, &header, sizeof header);
}

/* So does a .npy file, after its magic number and version. */
static void keep_npy_header_size(char *data, size_t size, size_t changed_at, size_t growth) {
    if (size < 10 || !wk_starts_with(data, size, "\x93NUMPY") || changed_at < 10) return;
    uint16_t header = (uint16_t)wk_little_endian(data + 8, 2);
    if (changed_at - 10 < header) header += growth;
    memcpy(data + 8, &header, sizeof header);
}

size_t wk_fuzz_mutate(const wk_mutator *mutator, char *data, size_t size, size_t room,
                      wk_fuzz_bytes donor, unsigned seed) {
    static wk_bundle bundle, donors;
    mutation m = {seed, mutator->words};
    if (below(&m, 32) == 0) return LLVMFuzzerMutate((uint8_t *)data, size, room);
    wk_bundle_split((wk_fuzz_bytes){data, size}, &bundle);
    wk_bundle_split(donor, &donors);
    const wk_bundle_record *record = some_record(&m, &bundle, mutator->target->focus);
    const char *suffix = strrchr(record->name, '.');
    m.record = m.old = m.new = record->content;
    m.donor = some_record(&m, &donors, suffix ? suffix : "")->content;

    char *copy = malloc(m.record.size + MOST_GROWTH);
    if (!copy) return size;
    if (below(&m, 4) == 0) {
        memcpy(copy, m.record.data, m.record.size);
        size_t most = m.record.size + MOST_GROWTH;
        m.new = (wk_fuzz_bytes){copy, LLVMFuzzerMutate((uint8_t *)copy, m.record.size, most)};
    } else {
        if (wk_starts_with(m.record.data, m.record.size, "\x80"))
            change_pickle(&m);
        else if (is_text(m.record) && !wk_starts_with(m.record.data, m.record.size, "PK"))
            change_text(&m);
        else
            change_in_place(&m);
        m.new.size = WK_MIN(m.new.size, m.record.size + MOST_GROWTH);
        memcpy(copy, m.new.data, m.new.size);
    }

    size_t at = (size_t)(m.old.data - data), growth = m.new.size - m.old.size;
    if (size + growth <= room) {
        char *start = data + (m.record.data - data);
        keep_header_size(start, m.record.size, (size_t)(m.old.data - start), growth);
        keep_npy_header_size(start, m.record.size, (size_t)(m.old.data - start), growth);
        memmove(data + at + m.new.size, data + at + m.old.size, size - at - m.old.size);
        memcpy(data + at, copy, m.new.size);
        size += growth;
    }
    free(copy);
    return size;
}
