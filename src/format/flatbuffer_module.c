/* Reads bytecode version 9: a flatbuffer of the schema mobile_bytecode.fbs. */
#include <inttypes.h>
#include <string.h>

#include "format/bytecode.h"
#include "format/elements.h"
#include "format/flatbuffer.h"

/* The fields of each table, in the schema's order. */
enum {
    MODULE_VERSION,
    MODULE_EXTRA_FILES,
    MODULE_METHODS,
    MODULE_STATE,
    MODULE_VALUES,
    MODULE_STORAGE_COUNT,
    MODULE_STORAGES,
    MODULE_OBJECT_TYPES,
    MODULE_SOURCES,
    MODULE_SOURCE_CONSTANTS,
    MODULE_OPERATOR_VERSION
};
enum { FILE_NAME, FILE_CONTENT };
enum { VALUE_TAG, VALUE_CONTENT };
enum { ONLY_FIELD };
enum { LIST_ITEMS, LIST_TYPE };
enum { DICT_KEYS, DICT_VALUES, DICT_TYPE };
enum { CLASS_NAME, CLASS_KIND, CLASS_ATTRIBUTES };
enum { OBJECT_CLASS, OBJECT_STATE, OBJECT_ATTRIBUTES };
enum { MEMBER_CLASS, MEMBER_VALUE };
enum { OPERATOR_NAME, OPERATOR_OVERLOAD, OPERATOR_COUNT };
enum { ARGUMENT_NAME, ARGUMENT_TYPE, ARGUMENT_DEFAULT };
enum { SCHEMA_ARGUMENTS, SCHEMA_RESULTS };
enum {
    TENSOR_STORAGE,
    TENSOR_DTYPE,
    TENSOR_OFFSET,
    TENSOR_SIZES,
    TENSOR_STRIDES,
    TENSOR_REQUIRES_GRAD,
    TENSOR_QUANTIZER
};
enum {
    QUANTIZER_SCHEME,
    QUANTIZER_SCALE,
    QUANTIZER_ZERO,
    QUANTIZER_SCALES,
    QUANTIZER_ZEROS,
    QUANTIZER_AXIS
};
enum {
    FUNCTION_NAME,
    FUNCTION_INSTRUCTIONS,
    FUNCTION_OPERATORS,
    FUNCTION_CONSTANTS,
    FUNCTION_TYPES,
    FUNCTION_REGISTER_COUNT,
    FUNCTION_SCHEMA
};

enum {
    TAG_NONE,
    TAG_INT,
    TAG_BOOL,
    TAG_DOUBLE,
    TAG_COMPLEX,
    TAG_TENSOR,
    TAG_STRING,
    TAG_LIST,
    TAG_TUPLE,
    TAG_DICT,
    TAG_OBJECT,
    TAG_INT_LIST,
    TAG_DOUBLE_LIST,
    TAG_BOOL_LIST,
    TAG_DEVICE,
    TAG_ENUM,
    TAG_FUNCTION
};
enum { CLASS_WITH_FIELDS = 1, PER_TENSOR_AFFINE = 0 };
enum { BYTE = 1, WORD = 4, LONG = 8 };
/* `operator_version` is 1 where no changed operator is used, as the file format of a zip is 3. */
enum { PLAIN_FILE_VERSION = 3 };

typedef struct reader {
    wick_ctx *cx;
    wk_bytecode *model;
    wick_value file;
    wk_flatbuffer buffer;
    wk_fb_vector classes, storage_tables;
    wick_value storages; /* list: None for each that no tensor has used yet */
    wick_value decoded;  /* the cache of wk_decode_elements */
    wick_value values;   /* list: those read so far. Each refers only to earlier ones */
} reader;

static const char *text_of(wk_fb_table table, size_t field) {
    return wk_fb_text(wk_fb_string(table, field));
}

static int32_t int_of(wk_fb_table table, size_t field) {
    return (int32_t)wk_fb_scalar(table, field, WORD, 0);
}

static wick_value number_from(uint64_t bits, wick_kind kind) {
    if (kind == WICK_BOOL) return wk_bool(bits != 0);
    wick_value number = {kind};
    memcpy(&number.as, &bits, sizeof bits);
    return number;
}

static wick_status string_from(reader *in, wk_fb_vector text, wick_value *out) {
    return wk_string_new(in->cx, wk_fb_text(text), text.count, out);
}

static wick_status check_index(reader *in, const char *what, uint64_t index, size_t count) {
    wick_ctx *cx = in->cx;
    WK_CHECK(in->buffer.status);
    WK_REQUIRE(index < count, WICK_EFORMAT,
               "the flatbuffer is damaged: it refers to %s %" PRIu64 ", of only %zu", what, index,
               count);
    return WICK_OK;
}

/* `*out` is borrowed. */
static wick_status earlier_value(reader *in, uint64_t index, wick_value *out) {
    WK_CHECK(check_index(in, "value", index, wk_count(in->values)));
    *out = wk_items(in->values)[index];
    return WICK_OK;
}

static wick_status value_in(reader *in, wk_fb_table table, size_t field, wick_value *out) {
    return earlier_value(in, wk_fb_scalar(table, field, WORD, 0), out);
}

/* ---- Tensors. What these give are temporaries ---- */

static wick_status read_storage(reader *in, uint64_t index, wick_dtype dtype, wk_storage **out) {
    WK_CHECK(check_index(in, "storage", index, in->storage_tables.count));
    wick_value *storage = &wk_items(in->storages)[index];
    if (wk_is_none(*storage)) {
        wk_fb_vector data = wk_fb_items(wk_fb_table_at(in->storage_tables, index), ONLY_FIELD, 1);
        WK_CHECK(in->buffer.status);
        WK_CHECK(wk_storage_slice(in->cx, in->file, data.start, data.count, WK_ELEMENT_ALIGNMENT,
                                  storage));
    }
    wick_value elements;
    WK_CHECK(wk_decode_elements(in->cx, &in->decoded, *storage, dtype, false, &elements));
    *out = wk_as_storage(elements);
    return wk_temporary(in->cx, elements);
}

static wick_status read_elements(reader *in, wk_fb_table table, wk_tensor **out) {
    wick_ctx *cx = in->cx;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
    wick_dtype dtype;
    wk_storage *storage;
    wk_fb_vector stored_sizes = wk_fb_items(table, TENSOR_SIZES, WORD);
    wk_fb_vector stored_strides = wk_fb_items(table, TENSOR_STRIDES, WORD);
    WK_REQUIRE(stored_sizes.count == stored_strides.count && stored_sizes.count <= WK_MAX_RANK,
               WICK_EFORMAT, "a tensor has %zu sizes and %zu strides", stored_sizes.count,
               stored_strides.count);
    for (size_t i = 0; i < stored_sizes.count; i++) {
        sizes[i] = (int32_t)wk_fb_scalar_at(stored_sizes, i);
        strides[i] = (int32_t)wk_fb_scalar_at(stored_strides, i);
    }
    WK_CHECK(wk_dtype_from_code(cx, (int64_t)wk_fb_scalar(table, TENSOR_DTYPE, BYTE, 0), &dtype));
    WK_CHECK(read_storage(in, wk_fb_scalar(table, TENSOR_STORAGE, WORD, 0), dtype, &storage));
    return wk_tensor_over(cx, storage, dtype, (int)stored_sizes.count, sizes, strides,
                          int_of(table, TENSOR_OFFSET), out);
}

static bool fits_channels(const wk_tensor *values, int64_t channels) {
    return values->rank == 1 && values->numel == channels &&
           wk_dtype_category(values->dtype) <= WK_FLOATING;
}

static wick_status read_quantizer(reader *in, wk_fb_table table, wk_tensor *tensor) {
    wick_ctx *cx = in->cx;
    if (wk_fb_scalar(table, QUANTIZER_SCHEME, BYTE, 0) == PER_TENSOR_AFFINE) {
        wick_value parts[] = {
            number_from(wk_fb_scalar(table, QUANTIZER_SCALE, LONG, 0), WICK_FLOAT),
            wk_int(int_of(table, QUANTIZER_ZERO))};
        return wk_tuple_new(in->cx, WK_COUNT(parts), parts, &tensor->quantizer);
    }
    wk_tensor *scales, *zeros;
    WK_CHECK(read_elements(in, wk_fb_child(table, QUANTIZER_SCALES), &scales));
    WK_CHECK(read_elements(in, wk_fb_child(table, QUANTIZER_ZEROS), &zeros));
    int32_t axis = int_of(table, QUANTIZER_AXIS);
    WK_REQUIRE(axis >= 0 && axis < tensor->rank && fits_channels(scales, tensor->sizes[axis]) &&
                   fits_channels(zeros, tensor->sizes[axis]),
               WICK_EFORMAT,
               "a quantized tensor of sizes %s lacks a scale and zero point for every channel",
               wk_shape(tensor).text);
    wick_value parts[] = {wk_value_of(scales), wk_value_of(zeros), wk_int(axis)};
    return wk_tuple_new(in->cx, WK_COUNT(parts), parts, &tensor->quantizer);
}

static wick_status read_tensor(reader *in, wk_fb_table table, wick_value *out) {
    wk_tensor *tensor;
    WK_CHECK(read_elements(in, table, &tensor));
    if (wk_dtype_category(tensor->dtype) == WK_QUANTIZED)
        WK_CHECK(read_quantizer(in, wk_fb_child(table, TENSOR_QUANTIZER), tensor));
    if (wk_fb_scalar(table, TENSOR_REQUIRES_GRAD, BYTE, 0)) tensor->cell.flags |= WK_REQUIRES_GRAD;
    *out = wk_retain(wk_value_of(tensor));
    return WICK_OK;
}

/* ---- Other values. Each leaves in `*out` what it has made, also when it fails ---- */

static wick_status read_items(reader *in, wk_fb_vector indices, wick_kind kind, wick_value *out) {
    WK_CHECK(wk_seq_new(in->cx, kind, indices.count, NULL, out));
    for (size_t i = 0; i < indices.count; i++) {
        wick_value item;
        WK_CHECK(earlier_value(in, wk_fb_scalar_at(indices, i), &item));
        wk_items(*out)[i] = wk_retain(item);
    }
    return WICK_OK;
}

static wick_status read_tag(reader *in, wk_fb_table table, size_t field, wick_value container) {
    wk_fb_vector type = wk_fb_string(table, field);
    return type.count ? string_from(in, type, &wk_as_seq(container)->tag) : WICK_OK;
}

static wick_status read_numbers(reader *in, wk_fb_table table, wick_kind kind, const char *type,
                                wick_value *out) {
    wk_fb_vector numbers = wk_fb_items(table, ONLY_FIELD, kind == WICK_BOOL ? BYTE : LONG);
    WK_CHECK(wk_list_new(in->cx, numbers.count, NULL, out));
    for (size_t i = 0; i < numbers.count; i++)
        wk_items(*out)[i] = number_from(wk_fb_scalar_at(numbers, i), kind);
    return wk_string_from(in->cx, type, &wk_as_seq(*out)->tag);
}

/* The keys are values, or with `keys_are_names` strings. */
static wick_status read_pairs(reader *in, wk_fb_vector keys, bool keys_are_names,
                              wk_fb_vector values, wick_value *out) {
    wick_ctx *cx = in->cx;
    WK_CHECK(in->buffer.status);
    WK_REQUIRE(keys.count == values.count, WICK_EFORMAT,
               "the flatbuffer is damaged: %zu keys have %zu values", keys.count, values.count);
    WK_CHECK(wk_dict_new(cx, out));
    for (size_t i = 0; i < keys.count; i++) {
        wick_value key, value;
        WK_CHECK(earlier_value(in, wk_fb_scalar_at(values, i), &value));
        if (keys_are_names) {
            WK_CHECK(wk_dict_put(cx, *out, wk_fb_text(wk_fb_string_at(keys, i)), wk_retain(value)));
        } else {
            WK_CHECK(earlier_value(in, wk_fb_scalar_at(keys, i), &key));
            WK_CHECK(wk_dict_set(cx, *out, key, value));
        }
    }
    return WICK_OK;
}

static wick_status read_object(reader *in, wk_fb_table table, wick_value *out) {
    uint64_t index = wk_fb_scalar(table, OBJECT_CLASS, WORD, 0);
    WK_CHECK(check_index(in, "class", index, in->classes.count));
    wk_fb_table cls = wk_fb_table_at(in->classes, index);
    WK_CHECK(wk_record_new(in->cx, text_of(cls, CLASS_NAME), wk_none(), out));
    wick_value *state = &wk_items(*out)[WK_RECORD_STATE], given;
    if (wk_fb_scalar(cls, CLASS_KIND, BYTE, 0) == CLASS_WITH_FIELDS)
        return read_pairs(in, wk_fb_items(cls, CLASS_ATTRIBUTES, WORD), true,
                          wk_fb_items(table, OBJECT_ATTRIBUTES, WORD), state);
    WK_CHECK(value_in(in, table, OBJECT_STATE, &given));
    *state = wk_retain(given);
    return WICK_OK;
}

/* A pickle has it as a call of its class on the bare value. */
static wick_status read_enum_member(reader *in, wk_fb_table table, wick_value *out) {
    wick_value value;
    WK_CHECK(value_in(in, table, MEMBER_VALUE, &value));
    WK_CHECK(wk_record_new(in->cx, text_of(table, MEMBER_CLASS), wk_none(), out));
    wk_as_cell(*out)->flags = WK_RECORD_CALLED;
    wk_assign(in->cx, &wk_items(*out)[WK_RECORD_ARGUMENTS], value);
    return WICK_OK;
}

/* The values that are structs rather than tables. */
static wick_status read_number(reader *in, wk_fb_table value, uint64_t tag, wick_value *out) {
    wick_kind kind = tag == TAG_INT ? WICK_INT : tag == TAG_BOOL ? WICK_BOOL : WICK_FLOAT;
    wk_fb_vector parts = wk_fb_struct(value, VALUE_CONTENT, tag == TAG_COMPLEX ? 2 : 1,
                                      tag == TAG_BOOL ? BYTE : LONG);
    *out = number_from(wk_fb_scalar_at(parts, 0), kind);
    if (tag != TAG_COMPLEX) return WICK_OK;
    return wk_complex_new(in->cx, out->as.f, number_from(wk_fb_scalar_at(parts, 1), kind).as.f,
                          out);
}

/* ---- Functions ---- */

static wick_status read_instructions(reader *in, wk_fb_vector code, wk_flat_function *function) {
    wick_ctx *cx = in->cx;
    for (size_t i = 0; i < code.count; i++) {
        uint64_t bits = wk_fb_scalar_at(code, i); /* opcode, padding, N of 16 bits, X of 32 */
        unsigned opcode = (uint8_t)bits;
        WK_REQUIRE(opcode < WK_OPCODE_COUNT && wk_opcodes[opcode].name, WICK_EFORMAT,
                   "bad bytecode in %s: %u is no instruction of mobile bytecode", function->name,
                   opcode);
        WK_CHECK(WK_PUSH(cx, &function->instructions,
                         (wk_instruction){(wk_opcode)opcode, (int32_t)(bits >> 32),
                                          (uint16_t)(bits >> 16), -1}));
    }
    return WICK_OK;
}

static wick_status read_arguments(reader *in, wk_fb_vector tables, wk_flat_arguments *arguments) {
    for (size_t i = 0; i < tables.count; i++) {
        wk_fb_table table = wk_fb_table_at(tables, i);
        wick_value default_value;
        WK_CHECK(value_in(in, table, ARGUMENT_DEFAULT, &default_value));
        WK_CHECK(wk_flat_add_argument(in->cx, in->model, arguments, text_of(table, ARGUMENT_NAME),
                                      text_of(table, ARGUMENT_TYPE), default_value));
    }
    return WICK_OK;
}

static wick_status read_tables(reader *in, wk_fb_table table, wk_flat_function *function) {
    wk_fb_vector operators = wk_fb_items(table, FUNCTION_OPERATORS, WORD);
    for (size_t i = 0; i < operators.count; i++) {
        wk_fb_table row = wk_fb_table_at(operators, i);
        WK_CHECK(
            wk_flat_add_operator(in->cx, in->model, function, text_of(row, OPERATOR_NAME),
                                 text_of(row, OPERATOR_OVERLOAD),
                                 (int32_t)wk_fb_scalar(row, OPERATOR_COUNT, WORD, UINT32_MAX)));
    }
    wk_fb_vector constants = wk_fb_items(table, FUNCTION_CONSTANTS, WORD);
    for (size_t i = 0; i < constants.count; i++) {
        wick_value constant;
        WK_CHECK(earlier_value(in, wk_fb_scalar_at(constants, i), &constant));
        WK_CHECK(wk_flat_add_constant(in->cx, function, constant));
    }
    wk_fb_vector types = wk_fb_items(table, FUNCTION_TYPES, WORD);
    for (size_t i = 0; i < types.count; i++)
        WK_CHECK(
            wk_flat_add_type(in->cx, in->model, function, wk_fb_text(wk_fb_string_at(types, i))));
    return WICK_OK;
}

static wick_status read_function(reader *in, wk_fb_table table) {
    wk_flat_function *function;
    const char *name = text_of(table, FUNCTION_NAME);
    WK_CHECK(wk_bytecode_add_function(in->cx, in->model, name, strlen(name), &function));
    WK_CHECK(read_instructions(in, wk_fb_items(table, FUNCTION_INSTRUCTIONS, LONG), function));
    WK_CHECK(read_tables(in, table, function));
    function->register_count = int_of(table, FUNCTION_REGISTER_COUNT);
    function->has_schema = wk_fb_has(table, FUNCTION_SCHEMA);
    wk_fb_table schema = wk_fb_child(table, FUNCTION_SCHEMA);
    WK_CHECK(read_arguments(in, wk_fb_items(schema, SCHEMA_ARGUMENTS, WORD), &function->arguments));
    return read_arguments(in, wk_fb_items(schema, SCHEMA_RESULTS, WORD), &function->results);
}

/* ---- The module ---- */

/* A function goes to the model, and leaves a None in its place. */
static wick_status read_value(reader *in, wk_fb_table value, wick_value *out) {
    uint64_t tag = wk_fb_scalar(value, VALUE_TAG, BYTE, TAG_NONE);
    if (tag == TAG_NONE) return WICK_OK;
    if (tag <= TAG_COMPLEX) return read_number(in, value, tag, out);
    wk_fb_table table = wk_fb_child(value, VALUE_CONTENT);
    switch (tag) {
    case TAG_TENSOR: return read_tensor(in, table, out);
    case TAG_STRING: return string_from(in, wk_fb_string(table, ONLY_FIELD), out);
    case TAG_LIST:
        WK_CHECK(read_items(in, wk_fb_items(table, LIST_ITEMS, WORD), WICK_LIST, out));
        return read_tag(in, table, LIST_TYPE, *out);
    case TAG_TUPLE: return read_items(in, wk_fb_items(table, ONLY_FIELD, WORD), WICK_TUPLE, out);
    case TAG_DICT:
        WK_CHECK(read_pairs(in, wk_fb_items(table, DICT_KEYS, WORD), false,
                            wk_fb_items(table, DICT_VALUES, WORD), out));
        return read_tag(in, table, DICT_TYPE, *out);
    case TAG_OBJECT: return read_object(in, table, out);
    case TAG_INT_LIST: return read_numbers(in, table, WICK_INT, "List[int]", out);
    case TAG_DOUBLE_LIST: return read_numbers(in, table, WICK_FLOAT, "List[float]", out);
    case TAG_BOOL_LIST: return read_numbers(in, table, WICK_BOOL, "List[bool]", out);
    case TAG_DEVICE: {
        wk_fb_vector name = wk_fb_string(table, ONLY_FIELD);
        return wk_device_parse(in->cx, wk_fb_text(name), name.count, out);
    }
    case TAG_ENUM: return read_enum_member(in, table, out);
    case TAG_FUNCTION: return read_function(in, table);
    default:
        return wk_errorf(in->cx, WICK_EFORMAT,
                         "the flatbuffer is damaged: %" PRIu64 " is no kind of value", tag);
    }
}

static wick_status read_values(reader *in, wk_fb_vector values) {
    for (size_t i = 0; i < values.count; i++) {
        wick_value value = {0};
        size_t mark = wk_temporaries_mark(in->cx);
        wick_status st = read_value(in, wk_fb_table_at(values, i), &value);
        wk_temporaries_release(in->cx, mark);
        if (st || in->buffer.status) {
            wk_release(in->cx, value);
            return st == WICK_ENOMEM || st == WICK_ELIMIT || st == WICK_ECANCELLED ? st
                                                                                   : WICK_EFORMAT;
        }
        WK_CHECK(wk_list_append_owned(in->cx, in->values, value));
    }
    return WICK_OK;
}

/* Names an entry as a zip would: a source file's name is its module's, such as "__torch__.net". */
static wick_status read_file(reader *in, wk_fb_table table, bool is_source) {
    wick_ctx *cx = in->cx;
    wick_status st;
    wick_value content = {0};
    wk_text path = {0};
    wk_fb_vector bytes = wk_fb_string(table, FILE_CONTENT);
    wk_text_puts(cx, &path, is_source ? "code/" : WK_EXTRA_FOLDER);
    for (const char *letter = text_of(table, FILE_NAME); *letter; letter++)
        wk_text_add(cx, &path, is_source && *letter == '.' ? "/" : letter, 1);
    wk_text_puts(cx, &path, is_source ? ".py" : "");
    WK_TRY(path.status);
    WK_TRY(in->buffer.status);
    WK_TRY(wk_storage_slice(cx, in->file, bytes.start, bytes.count, 1, &content));
    WK_TRY(wk_bytecode_add_entry(cx, in->model, wk_text_string(&path), content));
done:
    wk_release(cx, content);
    wk_text_free(cx, &path);
    return st;
}

static wick_status read_files(reader *in, wk_fb_vector files, bool are_sources) {
    for (size_t i = 0; i < files.count; i++)
        WK_CHECK(read_file(in, wk_fb_table_at(files, i), are_sources));
    return WICK_OK;
}

static wick_status read_module(reader *in, wk_fb_table module) {
    wk_bytecode *model = in->model;
    wick_value root;
    model->version = (int64_t)wk_fb_scalar(module, MODULE_VERSION, WORD, 0);
    model->file_version = (int64_t)wk_fb_scalar(module, MODULE_OPERATOR_VERSION, WORD, 0);
    model->file_version = WK_MAX(model->file_version, PLAIN_FILE_VERSION);
    model->has_recent_writer = true;
    in->classes = wk_fb_items(module, MODULE_OBJECT_TYPES, WORD);
    in->storage_tables = wk_fb_items(module, MODULE_STORAGES, WORD);
    WK_CHECK(in->buffer.status);
    WK_CHECK(wk_bytecode_check_version(in->cx, model->version));
    WK_CHECK(wk_list_new(in->cx, in->storage_tables.count, NULL, &in->storages));
    WK_CHECK(wk_list_new(in->cx, 0, NULL, &in->values));
    WK_CHECK(read_values(in, wk_fb_items(module, MODULE_VALUES, WORD)));
    WK_CHECK(value_in(in, module, MODULE_STATE, &root));
    model->root = wk_retain(root);
    WK_CHECK(read_files(in, wk_fb_items(module, MODULE_EXTRA_FILES, WORD), false));
    wk_fb_vector sources = wk_fb_items(module, MODULE_SOURCES, WORD);
    WK_CHECK(read_files(in, sources, true));
    if (sources.count)
        WK_CHECK(read_items(in, wk_fb_items(module, MODULE_SOURCE_CONSTANTS, WORD), WICK_TUPLE,
                            &model->source_constants));
    return in->buffer.status;
}

wick_status wk_bytecode_from_flatbuffer(wick_ctx *cx, wick_value file, wk_bytecode *model) {
    reader in = {cx, model, file};
    const wk_storage *whole = wk_as_storage(file);
    wick_status st = read_module(&in, wk_fb_open(cx, whole->data, whole->size, &in.buffer));
    wk_release(cx, in.storages);
    wk_release(cx, in.decoded);
    wk_release(cx, in.values);
    return st ? st : wk_bytecode_check_ranges(cx, model);
}
