/* Writes versions 4 to 8. The model must already keep to its version's rules. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/bytecode.h"
#include "format/pickle.h"

/* ---- Nested tuples, built in the order in which they are written ---- */

/* After a failure additions do nothing, so check `status` once, at the end. */
typedef struct nest {
    wick_ctx *cx;
    wk_values stack;
    wick_status status;
} nest;

static void add(nest *rows, wick_value value) {
    if (!rows->status && !(rows->status = WK_PUSH(rows->cx, &rows->stack, value))) wk_retain(value);
}

static void add_text(nest *rows, const char *text, size_t length) {
    wick_value string = {0};
    if (!rows->status) rows->status = wk_string_new(rows->cx, text, length, &string);
    add(rows, string);
    wk_release(rows->cx, string);
}

static void add_name(nest *rows, const char *name) { add_text(rows, name, strlen(name)); }

/* Replaces the last `count` values by a container of them. */
static void gather_as(nest *rows, wick_kind kind, size_t count) {
    wick_value container = {0};
    wk_values *stack = &rows->stack;
    if (rows->status) return;
    const wick_value *items = count ? &stack->items[stack->count - count] : NULL;
    rows->status = wk_seq_new(rows->cx, kind, count, items, &container);
    while (count--) wk_release(rows->cx, stack->items[--stack->count]);
    add(rows, container);
    wk_release(rows->cx, container);
}

static void gather(nest *rows, size_t count) { gather_as(rows, WICK_TUPLE, count); }

/* Ends a table's row: its key, and then the tuple of the last `count` values. */
static void end_row(nest *rows, size_t count) {
    gather(rows, count);
    gather(rows, 2);
}

static void add_row(nest *rows, const char *key, const char *text) {
    add_name(rows, key);
    add_name(rows, text);
    gather(rows, 2);
}

/* ---- bytecode.pkl ---- */

static void add_instructions(nest *rows, const wk_instructions *code) {
    add_name(rows, "instructions");
    for (size_t at = 0; at < code->count; at++) {
        add_name(rows, wk_opcodes[code->items[at].opcode].name);
        add(rows, wk_int(code->items[at].x));
        add(rows, wk_int(code->items[at].n));
        gather(rows, 3);
    }
    end_row(rows, code->count);
}

static void add_operators(nest *rows, const wk_flat_function *function, bool with_counts) {
    add_name(rows, "operators");
    for (size_t i = 0; i < function->operators.count; i++) {
        wk_flat_operator entry = function->operators.items[i];
        size_t space = strcspn(entry.name, ":"), length = space + strcspn(entry.name + space, ".");
        add_text(rows, entry.name, length);
        add_name(rows, entry.name[length] ? entry.name + length + 1 : "");
        if (with_counts) add(rows, wk_int(entry.count));
        gather(rows, with_counts ? 3 : 2);
    }
    end_row(rows, function->operators.count);
}

static void add_code(nest *rows, const wk_flat_function *function, int64_t version) {
    add_instructions(rows, &function->instructions);
    add_operators(rows, function, version >= WK_FIRST_COUNTING_BYTECODE);
    add_name(rows, "constants");
    for (size_t i = 0; i < function->constants.count; i++) add(rows, function->constants.items[i]);
    end_row(rows, function->constants.count);
    add_name(rows, "types");
    for (size_t i = 0; i < function->types.count; i++) add_name(rows, function->types.items[i]);
    end_row(rows, function->types.count);
    add_name(rows, "register_size");
    add(rows, wk_int(function->register_count));
    gather(rows, 2);
    gather(rows, 5);
}

static void add_arguments(nest *rows, const char *key, const wk_flat_arguments *arguments) {
    add_name(rows, key);
    for (size_t i = 0; i < arguments->count; i++) {
        add_row(rows, "name", arguments->items[i].name);
        add_row(rows, "type", arguments->items[i].type);
        add_name(rows, "default_value");
        add(rows, arguments->items[i].default_value);
        gather(rows, 2);
        gather(rows, 3);
    }
    end_row(rows, arguments->count);
}

typedef void function_adder(nest *rows, const wk_flat_function *function, int64_t version);

static void add_function(nest *rows, const wk_flat_function *function, int64_t version) {
    add_name(rows, function->name);
    add_code(rows, function, version);
    if (function->has_schema) {
        add_arguments(rows, "arguments", &function->arguments);
        add_arguments(rows, "returns", &function->results);
        gather(rows, 2);
    }
    gather(rows, function->has_schema ? 3 : 2);
}

static void add_debug_handles(nest *rows, const wk_flat_function *function, int64_t version) {
    const wk_instructions *code = &function->instructions;
    (void)version;
    add_name(rows, function->name);
    add_name(rows, "function_debug_handles");
    for (size_t at = 0; at < code->count; at++) add(rows, wk_int(code->items[at].debug_handle));
    gather_as(rows, WICK_LIST, code->count);
    if (!rows->status)
        rows->status = wk_string_from(rows->cx, "List[int]",
                                      &wk_as_seq(rows->stack.items[rows->stack.count - 1])->tag);
    end_row(rows, 1);
    end_row(rows, 1);
}

/* ---- The archive ---- */

/* The storages of the pickles that share a folder. */
typedef struct folder {
    const char *name, *key_suffix;
    wick_value storages;
} folder;

static wick_status add_pickle(wick_ctx *cx, wk_zip_writer *zip, const char *name, wick_value value,
                              folder *tensors) {
    wk_text pickle = {0};
    if (wk_is_none(tensors->storages)) WK_CHECK(wk_dict_new(cx, &tensors->storages));
    wk_pickling options = {.for_torchscript = true,
                           .type_tags = true,
                           .storages = tensors->storages,
                           .key_suffix = tensors->key_suffix};
    wick_status st = wk_pickle_write(cx, value, &options, &pickle);
    if (!st) st = wk_zip_add(cx, zip, name, pickle.bytes, pickle.length);
    wk_text_free(cx, &pickle);
    return st;
}

/* A record of the form (version, function...). */
static wick_status add_functions(wick_ctx *cx, wk_zip_writer *zip, const char *name,
                                 const wk_bytecode *model, function_adder *add_one,
                                 folder *tensors) {
    nest rows = {cx};
    add(&rows, wk_int(model->version));
    for (size_t i = 0; i < model->functions.count; i++)
        add_one(&rows, model->functions.items[i], model->version);
    gather(&rows, model->functions.count + 1);
    wick_status st =
        rows.status ? rows.status : add_pickle(cx, zip, name, rows.stack.items[0], tensors);
    wk_values_free(cx, &rows.stack);
    return st;
}

static wick_status add_entries(wick_ctx *cx, wk_zip_writer *zip, wick_value entries) {
    for (size_t i = 0; !wk_is_none(entries) && i < wk_dict_count(entries); i++) {
        const wk_storage *content = wk_as_storage(wk_dict_value(entries, i));
        WK_CHECK(wk_zip_add(cx, zip, wk_as_string(wk_dict_key(entries, i))->bytes, content->data,
                            content->size));
    }
    return WICK_OK;
}

static wick_status add_version(wick_ctx *cx, wk_zip_writer *zip, const wk_bytecode *model) {
    char text[32];
    int length = snprintf(text, sizeof text, "%" PRId64 "\n", model->file_version);
    return wk_zip_add(cx, zip, wk_version_record(model), text, (size_t)length);
}

static wick_status fill_archive(wick_ctx *cx, void *content, wk_zip_writer *zip) {
    const wk_bytecode *model = content;
    wick_status st;
    /* From version 5 on, the bytecode shares its tensors with the source. */
    bool shares = model->version > WK_OLDEST_BYTECODE;
    folder folders[] = {{"data/"}, {"constants/", shares ? ".storage" : NULL}, {"bytecode/"}};
    folder *data = &folders[0], *source = &folders[1], *code = shares ? source : &folders[2];
    WK_TRY(add_pickle(cx, zip, "data.pkl", model->root, data));
    if (!wk_is_none(model->source_constants))
        WK_TRY(add_pickle(cx, zip, "constants.pkl", model->source_constants, source));
    WK_TRY(add_functions(cx, zip, "bytecode.pkl", model, add_function, code));
    if (model->has_debug_handles)
        WK_TRY(add_functions(cx, zip, WK_DEBUG_HANDLES, model, add_debug_handles, code));
    for (size_t i = 0; i < WK_COUNT(folders); i++)
        if (!wk_is_none(folders[i].storages))
            WK_TRY(wk_zip_add_storages(cx, zip, folders[i].name, folders[i].storages));
    WK_TRY(add_entries(cx, zip, model->entries));
    WK_TRY(add_version(cx, zip, model));
done:
    for (size_t i = 0; i < WK_COUNT(folders); i++) wk_release(cx, folders[i].storages);
    return st;
}

wick_status wk_bytecode_write(wick_ctx *cx, void *model, wk_sink sink) {
    return wk_zip_write(cx, sink, "model/", fill_archive, model);
}
