#include "import/export/fields.h"

#include <math.h>

wick_status wk_json_expect(wick_ctx *cx, const json_object *value, json_type type,
                           const char *what) {
    WK_EXPORT_REQUIRE(json_object_is_type(value, type), "'%s' should be a JSON %s, but is %s", what,
                      json_type_to_name(type),
                      value ? json_type_to_name(json_object_get_type(value)) : "missing");
    return WICK_OK;
}

wick_status wk_json_field(wick_ctx *cx, const json_object *object, const char *key, json_type type,
                          json_object **out) {
    *out = NULL;
    json_object_object_get_ex(object, key, out);
    return wk_json_expect(cx, *out, type, key);
}

wick_status wk_json_text(wick_ctx *cx, const json_object *object, const char *key,
                         const char **out) {
    json_object *text;
    WK_CHECK(wk_json_field(cx, object, key, json_type_string, &text));
    *out = json_object_get_string(text);
    return WICK_OK;
}

wick_status wk_json_int(wick_ctx *cx, const json_object *object, const char *key, int64_t *out) {
    json_object *number;
    WK_CHECK(wk_json_field(cx, object, key, json_type_int, &number));
    *out = json_object_get_int64(number);
    return WICK_OK;
}

wick_status wk_json_union(wick_ctx *cx, json_object *object, wk_json_choice *out) {
    WK_EXPORT_REQUIRE(json_object_is_type(object, json_type_object) &&
                          json_object_object_length(object) == 1,
                      "an argument or a specification should be a JSON object with one key");
    struct json_object_iterator only = json_object_iter_begin(object);
    *out = (wk_json_choice){json_object_iter_peek_name(&only), json_object_iter_peek_value(&only)};
    return WICK_OK;
}

static wick_status dtype_for(wick_ctx *cx, int64_t code, wick_dtype *out) {
    enum { LAST_IN_ORDER = WICK_B8 + 1 };
    static const struct {
        int code;
        wick_dtype dtype;
    } others[] = {{13, WICK_BF16},    {28, WICK_U16},         {29, WICK_F8_E4M3FN},
                  {30, WICK_F8_E5M2}, {31, WICK_F8_E4M3FNUZ}, {32, WICK_F8_E5M2FNUZ},
                  {34, WICK_U32},     {35, WICK_U64}};
    if (code >= 1 && code <= LAST_IN_ORDER) return *out = (wick_dtype)(code - 1), WICK_OK;
    for (size_t i = 0; i < WK_COUNT(others); i++)
        if (others[i].code == code) return *out = others[i].dtype, WICK_OK;
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "the program uses dtype number %" PRId64 ", which wick doesn't know", code);
}

wick_status wk_export_dtype(wick_ctx *cx, const json_object *meta, wick_dtype *out) {
    int64_t code;
    WK_CHECK(wk_json_int(cx, meta, "dtype", &code));
    return dtype_for(cx, code, out);
}

/* Infinities and NaN are bare words in old files, and strings in later ones. */
static wick_status read_double(wick_ctx *cx, json_object *number, double *out) {
    if (json_object_is_type(number, json_type_string)) {
        const char *word = json_object_get_string(number);
        if (wk_same_text(word, "Infinity")) return *out = INFINITY, WICK_OK;
        if (wk_same_text(word, "-Infinity")) return *out = -INFINITY, WICK_OK;
        if (wk_same_text(word, "NaN")) return *out = NAN, WICK_OK;
    }
    if (!json_object_is_type(number, json_type_int))
        WK_CHECK(wk_json_expect(cx, number, json_type_double, "as_float"));
    *out = json_object_get_double(number);
    return WICK_OK;
}

static wick_status read_complex(wick_ctx *cx, json_object *parts, wick_value *out) {
    double real, imaginary;
    WK_CHECK(wk_json_expect(cx, parts, json_type_object, "as_complex"));
    WK_CHECK(read_double(cx, json_object_object_get(parts, "real"), &real));
    WK_CHECK(read_double(cx, json_object_object_get(parts, "imag"), &imaginary));
    WK_CHECK(wk_complex_new(cx, real, imaginary, out));
    return wk_temporary(cx, *out);
}

/* `codes` has the operators' number for each of the file's, which start at 1. */
static wick_status translate(wick_ctx *cx, wk_json_choice choice, const int *codes, size_t count,
                             wick_value *out) {
    int64_t code = json_object_get_int64(choice.value);
    WK_EXPORT_REQUIRE(code >= 1 && code <= (int64_t)count, "%" PRId64 " is no value of %s", code,
                      choice.tag);
    *out = wk_int(codes[code - 1]);
    return WICK_OK;
}

static wick_status read_whole(wick_ctx *cx, wk_json_choice choice, wick_value *out) {
    static const int layouts[] = {1, 2, 4, 5, 6, 3, 0}, memory_formats[] = {0, 2, 3, 1};
    WK_CHECK(wk_json_expect(cx, choice.value, json_type_int, choice.tag));
    if (wk_same_text(choice.tag, "as_layout"))
        return translate(cx, choice, layouts, WK_COUNT(layouts), out);
    if (wk_same_text(choice.tag, "as_memory_format"))
        return translate(cx, choice, memory_formats, WK_COUNT(memory_formats), out);
    *out = wk_int(json_object_get_int64(choice.value));
    if (wk_same_text(choice.tag, "as_int")) return WICK_OK;
    wick_dtype dtype;
    WK_CHECK(dtype_for(cx, out->as.i, &dtype));
    *out = wk_int(dtype);
    return WICK_OK;
}

wick_status wk_export_literal(wick_ctx *cx, wk_json_choice choice, wick_value *out) {
    const char *tag = choice.tag;
    if (wk_same_text(tag, "as_none")) return *out = wk_none(), WICK_OK;
    /* Whatever device the program was exported on, it runs on this one. */
    if (wk_same_text(tag, "as_device")) return *out = wk_cpu_device(), WICK_OK;
    if (wk_same_text(tag, "as_complex")) return read_complex(cx, choice.value, out);
    /* PyTorch 2.4 writes some bools as ints that hold true or false. */
    if (wk_same_text(tag, "as_bool") || json_object_is_type(choice.value, json_type_boolean)) {
        WK_CHECK(wk_json_expect(cx, choice.value, json_type_boolean, tag));
        return *out = wk_bool(json_object_get_boolean(choice.value)), WICK_OK;
    }
    if (wk_same_text(tag, "as_float")) {
        *out = wk_float(0);
        return read_double(cx, choice.value, &out->as.f);
    }
    if (wk_same_text(tag, "as_string")) {
        WK_CHECK(wk_json_expect(cx, choice.value, json_type_string, tag));
        WK_CHECK(wk_string_new(cx, json_object_get_string(choice.value),
                               (size_t)json_object_get_string_len(choice.value), out));
        return wk_temporary(cx, *out);
    }
    if (wk_same_text(tag, "as_int") || wk_same_text(tag, "as_scalar_type") ||
        wk_same_text(tag, "as_layout") || wk_same_text(tag, "as_memory_format"))
        return read_whole(cx, choice, out);
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "the program has an argument of the kind '%s', which wick doesn't know", tag);
}
