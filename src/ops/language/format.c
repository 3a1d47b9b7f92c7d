/* Values as text: str(), the two kinds of format string, and print(). */
#include <math.h>

#include "base/platform.h"
#include "ops/language/language.h"

enum { DOUBLE_TEXT_SIZE = 336 }; /* %f of the largest double, with 17 decimals */

void wk_text_padded_double(wick_ctx *cx, wk_text *text, int width, char style, int precision,
                           double value) {
    char digits[DOUBLE_TEXT_SIZE];
    wk_format_double(digits, sizeof digits, style, precision, value);
    wk_text_printf(cx, text, "%*s", width, digits);
}

static void add_float(wick_ctx *cx, wk_text *text, double value) {
    if (wk_fits_int64(value) && value == trunc(value))
        wk_text_printf(cx, text, "%" PRId64 ".", (int64_t)value);
    else
        wk_text_padded_double(cx, text, 0, 'g', 17, value);
}

static void add_complex(wick_ctx *cx, wk_text *text, const wk_complex *number) {
    add_float(cx, text, number->real);
    wk_text_puts(cx, text, number->imaginary >= 0 ? "+" : "-");
    add_float(cx, text, fabs(number->imaginary));
    wk_text_puts(cx, text, "j");
}

static void add_container(wick_ctx *cx, wk_text *text, wick_value seq, const char *brackets) {
    if (text->status || (text->status = wk_descend(cx, "containers"))) return;
    wk_text_add(cx, text, &brackets[0], 1);
    for (size_t i = 0; i < wk_count(seq) && !text->status; i++) {
        if (i > 0) wk_text_puts(cx, text, seq.tag == WICK_DICT && i % 2 ? ": " : ", ");
        wk_text_script_value(cx, text, wk_items(seq)[i]);
    }
    if (seq.tag == WICK_TUPLE && wk_count(seq) == 1) wk_text_puts(cx, text, ",");
    wk_text_add(cx, text, &brackets[1], 1);
    wk_ascend(cx);
}

static void add_object(wick_ctx *cx, wk_text *text, wick_value object) {
    wick_value name = wk_is_enum_member(object) ? wk_items(object)[WK_ENUM_NAME] : wk_none();
    if (name.tag == WICK_STRING)
        wk_text_printf(cx, text, "Enum<%s.%s>", wk_last_name(wk_kind_name(object)),
                       wk_as_string(name)->bytes);
    else
        wk_text_printf(cx, text, "<%s object>", wk_kind_name(object));
}

void wk_text_script_value(wick_ctx *cx, wk_text *text, wick_value value) {
    enum { WORK_PER_VALUE = 256 };
    if (text->status || (text->status = wk_spend(cx, WORK_PER_VALUE))) return;
    switch (value.tag) {
    case WICK_NONE: wk_text_puts(cx, text, "None"); break;
    case WICK_BOOL: wk_text_puts(cx, text, value.as.i ? "True" : "False"); break;
    case WICK_INT: wk_text_printf(cx, text, "%" PRId64, value.as.i); break;
    case WICK_FLOAT: add_float(cx, text, value.as.f); break;
    case WICK_COMPLEX: add_complex(cx, text, wk_as_complex(value)); break;
    case WICK_DEVICE: wk_text_device(cx, text, value); break;
    case WICK_STRING:
        wk_text_add(cx, text, wk_as_string(value)->bytes, wk_as_string(value)->length);
        break;
    case WICK_TENSOR: wk_text_script_tensor(cx, text, wk_as_tensor(value)); break;
    case WICK_LIST: add_container(cx, text, value, "[]"); break;
    case WICK_TUPLE: add_container(cx, text, value, "()"); break;
    case WICK_DICT: add_container(cx, text, value, "{}"); break;
    default: add_object(cx, text, value);
    }
}

wick_status wk_fail_about(wick_ctx *cx, wick_status code, const char *before, wick_value value,
                          const char *after) {
    wk_text text = {0};
    wk_text_script_value(cx, &text, value);
    wk_message_set(cx, "%s%.200s%s", before, wk_text_string(&text), after);
    wk_text_free(cx, &text);
    return code;
}

WK_OP(format_str, "aten::str(t elem) -> str") {
    wk_text text = {0};
    wk_text_script_value(cx, &text, arg[0]);
    return wk_string_from_text(cx, &text, out);
}

static wick_status too_few_arguments(wick_ctx *cx, const wk_string *format) {
    return wk_errorf(cx, WICK_EVALUE, "too few arguments for format string: %.200s", format->bytes);
}

/* Only "{}" is special, and spare arguments are ignored. */
WK_OP(format_braces, "aten::format(str self, ...) -> str") {
    const wk_string *format = wk_as_string(arg[0]);
    wk_text text = {0};
    size_t next = 1, copied = 0;
    for (size_t at = 0; at + 1 < format->length && !text.status; at++) {
        if (format->bytes[at] != '{' || format->bytes[at + 1] != '}') continue;
        wk_text_add(cx, &text, format->bytes + copied, at - copied);
        copied = at + 2;
        if (next < site->argument_count)
            wk_text_script_value(cx, &text, arg[next++]);
        else
            text.status = too_few_arguments(cx, format);
    }
    wk_text_add(cx, &text, format->bytes + copied, format->length - copied);
    return wk_string_from_text(cx, &text, out);
}

static wick_status add_specified(wick_ctx *cx, wk_text *text, char specifier, wick_value value) {
    WK_REQUIRE(specifier && strchr("sdieEfFc", specifier), WICK_EVALUE,
               "the specifier %%%c is not supported in TorchScript format strings", specifier);
    bool is_character = value.tag == WICK_STRING && wk_as_string(value)->length == 1;
    if (specifier == 's' || (specifier == 'c' && is_character)) {
        wk_text_script_value(cx, text, value);
        return text->status;
    }
    WK_REQUIRE(value.tag == WICK_INT || (value.tag == WICK_FLOAT && specifier != 'c'), WICK_ETYPE,
               "%%%c requires %s, not %s", specifier,
               specifier == 'c' ? "an int or one character" : "a number", wk_kind_name(value));
    size_t start = text->length;
    if (specifier == 'c') {
        wk_text_add(cx, text, &(char){(char)(value.as.i & 0xff)}, 1);
    } else if (specifier == 'd' || specifier == 'i') {
        if (value.tag == WICK_FLOAT) WK_CHECK(wk_whole_part(cx, value.as.f, &value));
        wk_text_script_value(cx, text, value);
    } else { /* PyTorch goes through float32 here */
        char style = specifier == 'e' || specifier == 'E' ? 'e' : 'f';
        wk_text_padded_double(cx, text, 0, style, 6, (float)wk_to_double(value));
    }
    for (size_t at = start; specifier == 'E' && at < text->length; at++)
        text->bytes[at] = wk_upper_case(text->bytes[at]);
    return text->status;
}

static wick_status add_percent_format(wick_ctx *cx, wk_text *text, const wk_string *format,
                                      size_t count, const wick_value *values) {
    size_t used = 0;
    for (size_t at = 0; at < format->length; at++) {
        if (format->bytes[at] != '%' || format->bytes[++at] == '%') {
            wk_text_add(cx, text, &format->bytes[at], 1);
            continue;
        }
        WK_REQUIRE(at < format->length, WICK_EVALUE, "incomplete format specifier");
        if (used == count) return too_few_arguments(cx, format);
        WK_CHECK(add_specified(cx, text, format->bytes[at], values[used++]));
    }
    WK_REQUIRE(used == count, WICK_EVALUE, "too many arguments for format string: %.200s",
               format->bytes);
    return text->status;
}

WK_OP(format_percent, "aten::percentFormat(str self, ...) -> str") {
    bool in_tuple = site->argument_count == 2 && arg[1].tag == WICK_TUPLE;
    size_t count = in_tuple ? wk_count(arg[1]) : site->argument_count - 1;
    wk_text text = {0};
    text.status = add_percent_format(cx, &text, wk_as_string(arg[0]), count,
                                     in_tuple ? wk_items(arg[1]) : arg + 1);
    return wk_string_from_text(cx, &text, out);
}

static wick_status print(WK_OP_PARAMETERS) {
    if (!wk_listening(cx, WICK_EVENT_PRINT)) return WICK_OK;
    wk_text text = {0};
    for (size_t i = 0; i < site->argument_count; i++) {
        if (i > 0) wk_text_puts(cx, &text, " ");
        wk_text_script_value(cx, &text, arg[i]);
    }
    wick_status st = text.status;
    if (!st) wk_notify(cx, WICK_EVENT_PRINT, wk_text_string(&text), text.length);
    wk_text_free(cx, &text);
    return st;
}
WK_OP_AS(format_print, "prim::Print(...) -> ()", print);
WK_OP_AS(format_print_string, "aten::_print(str s) -> ()", print);
