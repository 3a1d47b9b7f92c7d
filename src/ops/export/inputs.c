/* The checks that an exported module makes of its inputs before it runs. Each takes the value and
 * its path in the call. A runtime that lacks them may drop them, as they have no results. */
#include <math.h>

#include "ops/op.h"
#include "value/repr.h"

enum { LONGEST_QUOTED = 100 };

static const char *text_of(wick_value string) { return wk_as_string(string)->bytes; }

/* Adds a value to the message, as Python would write it. */
static void append_value(wick_ctx *cx, wick_value value) {
    wk_text text = {0};
    wk_text_repr(cx, &text, value, LONGEST_QUOTED);
    wk_message_append(cx, "%s", wk_text_string(&text));
    wk_text_free(cx, &text);
}

static wick_status wrong_kind(wick_ctx *cx, const wick_value *arg, const char *expected) {
    return wk_errorf(cx, WICK_ETYPE, "input %s must be %s, but is %s", text_of(arg[1]), expected,
                     wk_kind_name(arg[0]));
}

WK_OP(export_check_length, "wick::check_length(Any value, str path, int length) -> ()") {
    if (arg[0].tag != WICK_LIST && arg[0].tag != WICK_TUPLE)
        return wrong_kind(cx, arg, "a list or a tuple");
    WK_REQUIRE((int64_t)wk_count(arg[0]) == arg[2].as.i, WICK_ETYPE,
               "input %s must have %" PRId64 " item%s, but has %zu", text_of(arg[1]), arg[2].as.i,
               wk_plural((size_t)arg[2].as.i), wk_count(arg[0]));
    return WICK_OK;
}

WK_OP(export_check_keys, "wick::check_keys(Any value, str path, Any[] keys) -> ()") {
    if (arg[0].tag != WICK_DICT) return wrong_kind(cx, arg, "a dict");
    bool fits = wk_dict_count(arg[0]) == wk_count(arg[2]);
    for (size_t i = 0; fits && i < wk_count(arg[2]); i++)
        fits = wk_dict_find(arg[0], wk_items(arg[2])[i]) != NULL;
    if (fits) return WICK_OK;
    wick_value given;
    WK_CHECK(wk_list_new(cx, wk_dict_count(arg[0]), NULL, &given));
    WK_CHECK(wk_temporary(cx, given));
    for (size_t i = 0; i < wk_count(given); i++)
        wk_items(given)[i] = wk_retain(wk_dict_key(arg[0], i));
    wk_message_set(cx, "input %s must be a dict with the keys ", text_of(arg[1]));
    append_value(cx, arg[2]);
    wk_message_append(cx, ", but has ");
    append_value(cx, given);
    for (size_t i = 0; i < wk_count(arg[2]); i++) {
        if (wk_dict_find(arg[0], wk_items(arg[2])[i])) continue;
        wk_message_append(cx, "; it lacks ");
        append_value(cx, wk_items(arg[2])[i]);
        break;
    }
    return WICK_ETYPE;
}

static bool is_same_constant(wick_value a, wick_value b) {
    if (a.tag == WICK_STRING && b.tag == WICK_STRING)
        return wk_as_string(a)->length == wk_as_string(b)->length && wk_string_is(a, text_of(b));
    if (a.tag == WICK_DEVICE) return b.tag == WICK_DEVICE;
    bool as_floats = (a.tag == WICK_FLOAT && (b.tag == WICK_FLOAT || b.tag == WICK_INT));
    if (!as_floats) return wk_identical(a, b);
    return a.as.f == wk_to_double(b) || (isnan(a.as.f) && isnan(wk_to_double(b)));
}

WK_OP(export_check_constant, "wick::check_constant(Any value, str path, Any constant) -> ()") {
    if (is_same_constant(arg[2], arg[0])) return WICK_OK;
    wk_message_set(cx, "input %s must be ", text_of(arg[1]));
    append_value(cx, arg[2]);
    wk_message_append(cx, ", as it was when the program was exported, but is ");
    append_value(cx, arg[0]);
    return WICK_EVALUE;
}

/* A negative size stands for one that may vary. */
WK_OP(export_check_tensor,
      "wick::check_tensor(Any value, str path, ScalarType dtype, int[] sizes) -> ()") {
    if (arg[0].tag != WICK_TENSOR) return wrong_kind(cx, arg, "a tensor");
    const wk_tensor *tensor = wk_as_tensor(arg[0]);
    const wick_value *sizes = wk_items(arg[3]);
    if (WK_UNLIKELY(tensor->dtype != arg[2].as.i)) {
        wick_dtype dtype;
        WK_CHECK(wk_dtype_from_code(cx, arg[2].as.i, &dtype));
        return wk_errorf(cx, WICK_ETYPE, "input %s must have dtype %s, but has %s", text_of(arg[1]),
                         wk_dtype_name(dtype), wk_dtype_name(tensor->dtype));
    }
    WK_REQUIRE((size_t)tensor->rank == wk_count(arg[3]), WICK_ESHAPE,
               "input %s must have %zu dimension%s, but has %d: its sizes are %s", text_of(arg[1]),
               wk_count(arg[3]), wk_plural(wk_count(arg[3])), tensor->rank, wk_shape(tensor).text);
    for (int axis = 0; axis < tensor->rank; axis++)
        WK_REQUIRE(tensor->sizes[axis] == sizes[axis].as.i || sizes[axis].as.i < 0 ||
                       !cx->options[WICK_CHECK_SIZES],
                   WICK_ESHAPE,
                   "dimension %d of input %s must be %" PRId64 ", but is %" PRId64
                   ". To let it vary, export the model with dynamic_shapes",
                   axis, text_of(arg[1]), sizes[axis].as.i, tensor->sizes[axis]);
    return WICK_OK;
}

/* The condition of the branch that holds the next two. */
WK_OP_WITH(export_checks_sizes, "wick::checks_sizes() -> bool", WK_OP_EFFECT) {
    return wk_return_value(out, wk_bool(cx->options[WICK_CHECK_SIZES] != 0));
}

WK_OP(export_check_size,
      "wick::check_size(int size, str subject, int least, int most, str reason) -> ()") {
    int64_t size = arg[0].as.i, least = arg[2].as.i, most = arg[3].as.i;
    const char *side = least == most ? "" : size < least ? "at least " : "at most ";
    WK_REQUIRE(size >= least && size <= most, WICK_ESHAPE,
               "%s must be %s%" PRId64 "%s, but is %" PRId64, text_of(arg[1]), side,
               size < least ? least : most, text_of(arg[4]), size);
    return WICK_OK;
}

/* The further arguments are the paths and values of the inputs that the condition is about. */
WK_OP(export_check_guard, "wick::check_guard(bool holds, str condition, ...) -> ()") {
    if (arg[0].as.i) return WICK_OK;
    wk_message_set(cx, "the program was exported for inputs with %s", text_of(arg[1]));
    for (size_t i = 2; i + 1 < site->argument_count && arg[i].tag == WICK_STRING; i += 2) {
        wk_message_append(cx, "%s %s is ", i == 2 ? ", but" : " and", text_of(arg[i]));
        append_value(cx, arg[i + 1]);
    }
    return WICK_ESHAPE;
}
