/* wick.h: the inputs that a model carries. torch.utils.bundled_inputs stores them as methods. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "format/detect.h"
#include "import/export/export.h"
#include "value/report.h"

#define DIRECTORY "get_bundled_inputs_functions_and_info"
#define GETTER_KEY "get_inputs_function_name"
#define OLD_GETTER "get_all_bundled_inputs" /* before the directory, only `forward` had any */

static bool has_method(const wk_model *model, const char *name) {
    return wk_class_method(wk_as_seq(model->root)->cls, name, strlen(name)) != NULL;
}

/* `keywords` may be None. */
static wick_status add_call(wick_ctx *cx, wick_value calls, const char *method,
                            wick_value arguments, wick_value keywords) {
    wick_value call;
    WK_CHECK(wk_report_add_dict(cx, calls, &call));
    WK_CHECK(wk_report_put_text(cx, call, "method", method));
    WK_CHECK(wk_dict_put(cx, call, "args", wk_retain(arguments)));
    return wk_is_none(keywords) ? wk_report_put_empty(cx, call, "kwargs", WICK_DICT, &keywords)
                                : wk_dict_put(cx, call, "kwargs", wk_retain(keywords));
}

/* The result is a temporary. */
static wick_status ask(wick_ctx *cx, wk_model *model, const char *getter, wick_kind kind,
                       wick_value *out) {
    wick_status st = wick_call(cx, wk_value_of(model), getter, 0, NULL, out);
    if (st) wk_message_prepend(cx, "reading the bundled inputs: ");
    WK_CHECK(st ? st : wk_temporary(cx, *out));
    WK_REQUIRE(out->tag == kind, WICK_EFORMAT, "expected %s to give a %s, but got %s", getter,
               kind == WICK_DICT ? "dict" : "list", wk_kind_name(*out));
    return WICK_OK;
}

static wick_status add_calls_of(wick_ctx *cx, wk_model *model, const char *method,
                                const char *getter, wick_value calls) {
    wick_value inputs;
    WK_CHECK(ask(cx, model, getter, WICK_LIST, &inputs));
    for (size_t i = 0; i < wk_count(inputs); i++) {
        wick_value arguments = wk_items(inputs)[i];
        WK_REQUIRE(arguments.tag == WICK_TUPLE, WICK_EFORMAT,
                   "expected %s to give tuples of arguments, but got %s", getter,
                   wk_kind_name(arguments));
        WK_CHECK(add_call(cx, calls, method, arguments, wk_none()));
    }
    return WICK_OK;
}

/* NULL unless the entry is {GETTER_KEY: [name], ...}. */
static const char *getter_in(wick_value entry) {
    wick_value names = wk_field(entry, GETTER_KEY);
    if (names.tag != WICK_LIST || wk_count(names) != 1) return NULL;
    return wk_items(names)[0].tag == WICK_STRING ? wk_as_string(wk_items(names)[0])->bytes : NULL;
}

/* The directory is copied, since the getters could change what the model gave. */
static wick_status add_listed_calls(wick_ctx *cx, wk_model *model, wick_value calls) {
    wick_value directory;
    WK_CHECK(ask(cx, model, DIRECTORY, WICK_DICT, &directory));
    WK_CHECK(wick_copy(cx, directory, &directory));
    WK_CHECK(wk_temporary(cx, directory));
    for (size_t i = 0; i < wk_dict_count(directory); i++) {
        wick_value method = wk_dict_key(directory, i);
        const char *getter = getter_in(wk_dict_value(directory, i));
        WK_REQUIRE(method.tag == WICK_STRING && getter, WICK_EFORMAT,
                   "expected " DIRECTORY " to give {method: {\"" GETTER_KEY "\": [name]}}");
        WK_CHECK(add_calls_of(cx, model, wk_as_string(method)->bytes, getter, calls));
    }
    return WICK_OK;
}

static wick_status add_sample_call(wick_ctx *cx, const wk_model *model, wick_value calls) {
    wick_value pair;
    WK_CHECK(wk_export_read_samples(cx, model->file, &pair));
    return wk_is_none(pair) ? WICK_OK
                            : add_call(cx, calls, "forward", wk_items(pair)[0], wk_items(pair)[1]);
}

static wick_status list_inputs(wick_ctx *cx, wick_value value, wick_value *out) {
    wk_model *model;
    wick_value calls;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_report_new(cx, WICK_LIST, &calls));
    if (strcmp(model->instance.program->format, wk_format_name(WK_FORMAT_EXPORT)) == 0)
        WK_CHECK(add_sample_call(cx, model, calls));
    else if (has_method(model, DIRECTORY))
        WK_CHECK(add_listed_calls(cx, model, calls));
    else if (has_method(model, OLD_GETTER))
        WK_CHECK(add_calls_of(cx, model, "forward", OLD_GETTER, calls));
    *out = wk_retain(calls);
    return WICK_OK;
}

wick_status wick_bundled_inputs(wick_ctx *cx, wick_value model, wick_value *out) {
    WK_ENTRY(cx, list_inputs(cx, model, out));
}
