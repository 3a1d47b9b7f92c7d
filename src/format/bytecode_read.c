/* Reads versions 4 to 8: a TorchScript archive with the further record bytecode.pkl. */
#include <inttypes.h>
#include <string.h>

#include "format/bytecode.h"
#include "format/bytes.h"
#include "format/pickle.h"

enum { MOST_TABLE_ROWS = 64, TEXT_FOR_EACH_BYTE = 256 };

typedef struct reader {
    wick_ctx *cx;
    wk_bytecode *model;
    wk_flat_function *function;
    /* A pickle can use one table or string many times over, and stand for far more than
     * its size. */
    uint64_t rows_left, text_left;
} reader;

/* ---- The shapes that bytecode.pkl is made of ---- */

static wick_status expect(wick_ctx *cx, wick_value value, wick_kind kind, const char *what) {
    WK_REQUIRE(value.tag == kind, WICK_EFORMAT, "found %s in place of %s", wk_kind_name(value),
               what);
    return WICK_OK;
}

static wick_status expect_row(wick_ctx *cx, wick_value row, size_t least, const char *what) {
    WK_CHECK(expect(cx, row, WICK_TUPLE, what));
    WK_REQUIRE(wk_count(row) >= least, WICK_EFORMAT, "%s has %zu of its %zu parts", what,
               wk_count(row), least);
    return WICK_OK;
}

static wick_status read_text(reader *in, wick_value value, const char *what, const char **out) {
    wick_ctx *cx = in->cx;
    WK_CHECK(expect(cx, value, WICK_STRING, what));
    WK_REQUIRE(wk_checked_sub(in->text_left, wk_as_string(value)->length, &in->text_left),
               WICK_EFORMAT, "its names are out of all proportion to the record's size");
    *out = wk_as_string(value)->bytes;
    return WICK_OK;
}

static wick_status read_number(wick_ctx *cx, wick_value value, const char *what, int32_t *out) {
    WK_CHECK(expect(cx, value, WICK_INT, what));
    WK_REQUIRE(value.as.i >= INT32_MIN && value.as.i <= INT32_MAX, WICK_EFORMAT,
               "%s is out of range: %" PRId64, what, value.as.i);
    *out = (int32_t)value.as.i;
    return WICK_OK;
}

/* A table is a tuple of (key, value). */
static wick_status field(wick_ctx *cx, wick_value table, const char *key, wick_value *out) {
    WK_CHECK(expect(cx, table, WICK_TUPLE, "a table"));
    for (size_t i = 0; i < WK_MIN(wk_count(table), (size_t)MOST_TABLE_ROWS); i++) {
        wick_value pair = wk_items(table)[i];
        WK_CHECK(expect_row(cx, pair, 2, "a table's row"));
        if (!wk_string_is(wk_items(pair)[0], key)) continue;
        *out = wk_items(pair)[1];
        return WICK_OK;
    }
    return wk_errorf(cx, WICK_EFORMAT, "a table lacks its '%s'", key);
}

/* ---- Functions ---- */

typedef wick_status row_reader(reader *in, wick_value row);

static wick_status read_rows(reader *in, wick_value table, const char *key, row_reader *read_row) {
    wick_ctx *cx = in->cx;
    wick_value rows;
    WK_CHECK(field(cx, table, key, &rows));
    WK_CHECK(expect(cx, rows, WICK_TUPLE, key));
    WK_REQUIRE(wk_checked_sub(in->rows_left, wk_count(rows), &in->rows_left), WICK_EFORMAT,
               "its tables have more rows than the record has bytes");
    for (size_t i = 0; i < wk_count(rows); i++) WK_CHECK(read_row(in, wk_items(rows)[i]));
    return WICK_OK;
}

static wick_status read_instruction(reader *in, wick_value row) {
    wick_ctx *cx = in->cx;
    const char *name;
    wk_instruction instruction = {.debug_handle = -1};
    WK_CHECK(expect_row(cx, row, 3, "an instruction"));
    WK_CHECK(read_text(in, wk_items(row)[0], "an instruction's name", &name));
    WK_CHECK(read_number(cx, wk_items(row)[1], "an operand", &instruction.x));
    WK_CHECK(read_number(cx, wk_items(row)[2], "an operand", &instruction.n));
    for (int opcode = 0; opcode < WK_OPCODE_COUNT; opcode++) {
        if (!wk_opcodes[opcode].name || strcmp(wk_opcodes[opcode].name, name) != 0) continue;
        instruction.opcode = (wk_opcode)opcode;
        return WK_PUSH(cx, &in->function->instructions, instruction);
    }
    return wk_errorf(cx, WICK_EFORMAT, "'%s' is no instruction of mobile bytecode", name);
}

static wick_status read_operator(reader *in, wick_value row) {
    wick_ctx *cx = in->cx;
    const char *name, *overload;
    int32_t count = -1;
    WK_CHECK(expect_row(cx, row, 2, "an operator"));
    WK_CHECK(read_text(in, wk_items(row)[0], "an operator's name", &name));
    WK_CHECK(read_text(in, wk_items(row)[1], "an overload's name", &overload));
    if (wk_count(row) > 2) WK_CHECK(read_number(cx, wk_items(row)[2], "a count", &count));
    return wk_flat_add_operator(cx, in->model, in->function, name, overload, count);
}

static wick_status read_constant(reader *in, wick_value row) {
    return wk_flat_add_constant(in->cx, in->function, row);
}

static wick_status read_type(reader *in, wick_value row) {
    const char *type;
    WK_CHECK(read_text(in, row, "a type", &type));
    return wk_flat_add_type(in->cx, in->model, in->function, type);
}

static wick_status read_parameter(reader *in, wick_value row, wk_flat_arguments *list) {
    wick_ctx *cx = in->cx;
    wick_value value;
    const char *name, *type;
    WK_CHECK(field(cx, row, "name", &value));
    WK_CHECK(read_text(in, value, "an argument's name", &name));
    WK_CHECK(field(cx, row, "type", &value));
    WK_CHECK(read_text(in, value, "an argument's type", &type));
    WK_CHECK(field(cx, row, "default_value", &value));
    return wk_flat_add_argument(cx, in->model, list, name, type, value);
}

static wick_status read_argument(reader *in, wick_value row) {
    return read_parameter(in, row, &in->function->arguments);
}

static wick_status read_result(reader *in, wick_value row) {
    return read_parameter(in, row, &in->function->results);
}

static wick_status read_function(reader *in, wick_value row) {
    wick_ctx *cx = in->cx;
    const char *name;
    wick_value registers;
    WK_CHECK(expect_row(cx, row, 2, "a function"));
    WK_CHECK(read_text(in, wk_items(row)[0], "a function's name", &name));
    WK_CHECK(wk_bytecode_add_function(cx, in->model, name, strlen(name), &in->function));
    wick_value code = wk_items(row)[1];
    WK_CHECK(read_rows(in, code, "instructions", read_instruction));
    WK_CHECK(read_rows(in, code, "operators", read_operator));
    WK_CHECK(read_rows(in, code, "constants", read_constant));
    WK_CHECK(read_rows(in, code, "types", read_type));
    WK_CHECK(field(cx, code, "register_size", &registers));
    WK_CHECK(read_number(cx, registers, "register_size", &in->function->register_count));
    in->function->has_schema = wk_count(row) > 2;
    if (!in->function->has_schema) return WICK_OK;
    WK_CHECK(read_rows(in, wk_items(row)[2], "arguments", read_argument));
    return read_rows(in, wk_items(row)[2], "returns", read_result);
}

static wick_status read_functions(wick_ctx *cx, wick_value all, uint64_t size, wk_bytecode *model) {
    enum { VERSION_WITHOUT_NUMBER = 3 };
    WK_CHECK(expect_row(cx, all, 1, "the bytecode"));
    wick_value first = wk_items(all)[0];
    model->version = first.tag == WICK_INT ? first.as.i : VERSION_WITHOUT_NUMBER;
    WK_CHECK(wk_bytecode_check_version(cx, model->version));
    reader in = {cx, model, NULL, size, size * TEXT_FOR_EACH_BYTE};
    for (size_t i = 1; i < wk_count(all); i++) {
        wick_status st = read_function(&in, wk_items(all)[i]);
        if (st == WICK_EFORMAT) wk_message_prepend(cx, "bad bytecode in function %zu: ", i);
        WK_CHECK(st);
    }
    return wk_bytecode_check_ranges(cx, model);
}

/* ---- Debug handles: (version, (name, (("function_debug_handles", ((handle...),)),))...) ---- */

static wick_status read_function_handles(wick_ctx *cx, wick_value row, wk_flat_function *function) {
    wick_value wrapped;
    WK_CHECK(expect_row(cx, row, 2, "a function"));
    WK_CHECK(field(cx, wk_items(row)[1], "function_debug_handles", &wrapped));
    WK_CHECK(expect_row(cx, wrapped, 1, "the handles"));
    wick_value handles = wk_items(wrapped)[0];
    WK_REQUIRE((handles.tag == WICK_LIST || handles.tag == WICK_TUPLE) &&
                   wk_count(handles) == function->instructions.count,
               WICK_EFORMAT, "the handles don't match the instructions");
    for (size_t at = 0; at < wk_count(handles); at++) {
        WK_CHECK(expect(cx, wk_items(handles)[at], WICK_INT, "a handle"));
        function->instructions.items[at].debug_handle = wk_items(handles)[at].as.i;
    }
    return WICK_OK;
}

static wick_status read_debug_handles(wick_ctx *cx, wick_value all, wk_bytecode *model) {
    WK_CHECK(expect_row(cx, all, model->functions.count + 1, "the debug handles"));
    for (size_t i = 0; i < model->functions.count; i++)
        WK_CHECK(read_function_handles(cx, wk_items(all)[i + 1], model->functions.items[i]));
    model->has_debug_handles = true;
    return WICK_OK;
}

/* ---- The archive ---- */

/* Whether the flat form holds this entry in some other way, or the writer makes it anew. */
static bool is_parsed(const char *name) {
    static const char *const records[] = {"data.pkl", "constants.pkl", "bytecode.pkl", "version",
                                          "byteorder"};
    static const char *const folders[] = {"data/", "constants/", "bytecode/", ".data/"};
    for (size_t i = 0; i < WK_COUNT(records); i++)
        if (strcmp(name, records[i]) == 0) return true;
    for (size_t i = 0; i < WK_COUNT(folders); i++)
        if (wk_starts_with(name, strlen(name), folders[i])) return true;
    return false;
}

static wick_status read_pickle(wick_ctx *cx, wk_zip *zip, const char *name, const char *folder,
                               wick_value *out) {
    wk_unpickling options = {.folder = folder, .resolve_signs = true};
    return wk_pickle_read(cx, zip, name, &options, out);
}

/* Handles that can't be understood stay an entry like any other. */
static wick_status try_debug_handles(wick_ctx *cx, wk_zip *zip, wk_bytecode *model) {
    wick_value all = {0};
    wick_status st = read_pickle(cx, zip, WK_DEBUG_HANDLES, NULL, &all);
    if (!st) st = read_debug_handles(cx, all, model);
    wk_release(cx, all);
    return st == WICK_EFORMAT ? WICK_OK : st;
}

static wick_status read_other_parts(wick_ctx *cx, wk_zip *zip, wk_bytecode *model) {
    if (wk_zip_find(zip, "constants.pkl"))
        WK_CHECK(read_pickle(cx, zip, "constants.pkl", "constants/", &model->source_constants));
    if (wk_zip_find(zip, WK_DEBUG_HANDLES)) WK_CHECK(try_debug_handles(cx, zip, model));
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        if (is_parsed(name)) continue;
        if (model->has_debug_handles && strcmp(name, WK_DEBUG_HANDLES) == 0) continue;
        wick_value content;
        WK_CHECK(wk_zip_read(cx, zip, name, &content));
        wick_status st = wk_bytecode_add_entry(cx, model, name, content);
        wk_release(cx, content);
        WK_CHECK(st);
    }
    return WICK_OK;
}

/* As PyTorch does, this goes by what the archive holds rather than by its version. */
static const char *tensor_folder(const wk_zip *zip) {
    for (size_t i = 0; i < zip->count; i++)
        if (wk_starts_with(zip->entries[i].name, strlen(zip->entries[i].name), "bytecode/"))
            return "bytecode/";
    return "constants/";
}

wick_status wk_bytecode_from_zip(wick_ctx *cx, wk_zip *zip, wk_bytecode_parts parts,
                                 wk_bytecode *model) {
    wick_value all;
    model->version_in_data_folder = wk_zip_find(zip, ".data/version") != NULL;
    WK_CHECK(wk_zip_read_number(cx, zip, wk_version_record(model), &model->file_version));
    WK_CHECK(read_pickle(cx, zip, "bytecode.pkl", tensor_folder(zip), &all));
    wick_status st = read_functions(cx, all, wk_zip_find(zip, "bytecode.pkl")->size, model);
    wk_release(cx, all);
    WK_CHECK(st);
    model->has_recent_writer =
        model->version >= WK_FIRST_PROMOTING_BYTECODE || wk_zip_find(zip, "byteorder");
    WK_CHECK(read_pickle(cx, zip, "data.pkl", "data/", &model->root));
    return parts == WK_ALL_PARTS ? read_other_parts(cx, zip, model) : WICK_OK;
}
