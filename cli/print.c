/* Results and reports on standard output. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef struct printer {
    const cli *run;
    cli_style style;
    int64_t depth;
    bool started; /* for CLI_FLAT: something is on the line */
} printer;

static void punctuate(const printer *p, const char *text) {
    if (p->style != CLI_FLAT) fputs(text, stdout);
}

static void begin_leaf(printer *p) {
    if (p->style == CLI_FLAT && p->started) putchar(' ');
    p->started = true;
}

static void put_word(printer *p, const char *python, const char *json) {
    begin_leaf(p);
    fputs(p->style == CLI_JSON ? json : python, stdout);
}

/* With the fewest digits that read back as the same float or double. JSON has no way to write the
 * other numbers, so it gets them as strings. */
static void put_real(printer *p, double value, bool single) {
    char digits[40];
    if (isnan(value)) {
        put_word(p, "nan", "\"NaN\"");
    } else if (isinf(value)) {
        put_word(p, value < 0 ? "-inf" : "inf", value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    } else {
        for (int precision = single ? 6 : 15; precision <= 17; precision++) {
            snprintf(digits, sizeof digits, "%.*g", precision, value);
            if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == value) break;
        }
        begin_leaf(p);
        printf("%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
    }
}

static void put_complex(printer *p, double real, double imaginary, bool single) {
    punctuate(p, p->style == CLI_JSON ? "[" : "complex(");
    put_real(p, real, single);
    punctuate(p, ", ");
    put_real(p, imaginary, single);
    punctuate(p, p->style == CLI_JSON ? "]" : ")");
}

static void put_bool(printer *p, bool value) {
    put_word(p, value ? "True" : "False", value ? "true" : "false");
}

/* The dtype, among the few that put_element knows, that holds every value of another. */
static wick_dtype printed_dtype(wick_dtype dtype) {
    const char *name = wick_dtype_name(dtype);
    if (dtype == WICK_F64 || dtype == WICK_C128 || dtype == WICK_B8 || dtype == WICK_U64)
        return dtype;
    return strstr(name, "float") ? WICK_F32 : strstr(name, "complex") ? WICK_C64 : WICK_I64;
}

static void put_element(printer *p, const wick_view *view, size_t at) {
    const float *singles = view->data;
    const double *doubles = view->data;
    switch (view->dtype) {
    case WICK_F32: put_real(p, singles[at], true); break;
    case WICK_F64: put_real(p, doubles[at], false); break;
    case WICK_C64: put_complex(p, singles[2 * at], singles[2 * at + 1], true); break;
    case WICK_C128: put_complex(p, doubles[2 * at], doubles[2 * at + 1], false); break;
    case WICK_B8: put_bool(p, ((const uint8_t *)view->data)[at]); break;
    case WICK_U64: begin_leaf(p), printf("%" PRIu64, ((const uint64_t *)view->data)[at]); break;
    default: begin_leaf(p), printf("%" PRId64, ((const int64_t *)view->data)[at]);
    }
}

static void put_axis(printer *p, const wick_view *view, size_t axis, size_t *next) {
    if (axis == view->rank) {
        put_element(p, view, (*next)++);
        return;
    }
    punctuate(p, "[");
    /* An empty tensor may have any number of empty rows. */
    for (int64_t i = 0; view->count && i < view->sizes[axis]; i++) {
        if (i && p->style == CLI_PYTHON && p->depth == 0 && axis + 1 < view->rank)
            printf(",\n%*s", (int)axis + 1, "");
        else if (i)
            punctuate(p, ", ");
        put_axis(p, view, axis + 1, next);
    }
    punctuate(p, "]");
}

static int put_tensor(printer *p, wick_value tensor) {
    wick_ctx *cx = p->run->cx;
    wick_view view;
    wick_value dense;
    size_t next = 0;
    CLI_CALL(p->run, wick_tensor_view(cx, tensor, &view));
    CLI_CALL(p->run, wick_tensor_convert(cx, tensor, printed_dtype(view.dtype), &dense));
    CLI_CALL(p->run, wick_tensor_view(cx, dense, &view));
    put_axis(p, &view, 0, &next);
    wick_release(cx, dense);
    return CLI_OK;
}

/* A string as itself, and any other value as its repr. */
static int put_as_text(printer *p, wick_value value) {
    bool is_string = wick_kind_of(value) == WICK_STRING;
    const char *text;
    size_t length;
    if (!is_string) CLI_CALL(p->run, wick_repr(p->run->cx, value, &value));
    CLI_CALL(p->run, wick_read_string(p->run->cx, value, &text, &length));
    begin_leaf(p);
    if (p->style == CLI_JSON || (is_string && p->style == CLI_PYTHON && p->depth > 0))
        cli_put_json_text(stdout, text, length);
    else
        cli_put_text(stdout, text, length, p->style == CLI_PYTHON && p->depth == 0);
    if (!is_string) wick_release(p->run->cx, value);
    return CLI_OK;
}

static int put_value(printer *p, wick_value value);

static int put_items(printer *p, wick_value container) {
    wick_kind kind = wick_kind_of(container);
    bool is_python_tuple = kind == WICK_TUPLE && p->style == CLI_PYTHON;
    p->depth++;
    punctuate(p, kind == WICK_DICT ? "{" : is_python_tuple ? "(" : "[");
    for (size_t i = 0; i < wick_length(container); i++) {
        if (i) punctuate(p, ", ");
        if (kind == WICK_DICT && p->style != CLI_FLAT) {
            CLI_CHECK(put_as_text(p, wick_key(container, i)));
            punctuate(p, ": ");
        }
        CLI_CHECK(put_value(p, wick_item(container, i)));
    }
    punctuate(p, kind == WICK_DICT             ? "}"
                 : !is_python_tuple            ? "]"
                 : wick_length(container) == 1 ? ",)"
                                               : ")");
    p->depth--;
    return CLI_OK;
}

static int put_value(printer *p, wick_value value) {
    wick_ctx *cx = p->run->cx;
    bool truth;
    int64_t integer;
    double real, imaginary;
    switch (wick_kind_of(value)) {
    case WICK_NONE: put_word(p, "None", "null"); return CLI_OK;
    case WICK_BOOL:
        CLI_CALL(p->run, wick_read_bool(cx, value, &truth));
        put_bool(p, truth);
        return CLI_OK;
    case WICK_INT:
        CLI_CALL(p->run, wick_read_int(cx, value, &integer));
        begin_leaf(p), printf("%" PRId64, integer);
        return CLI_OK;
    case WICK_FLOAT:
        CLI_CALL(p->run, wick_read_float(cx, value, &real));
        put_real(p, real, false);
        return CLI_OK;
    case WICK_COMPLEX:
        CLI_CALL(p->run, wick_read_complex(cx, value, &real, &imaginary));
        put_complex(p, real, imaginary, false);
        return CLI_OK;
    case WICK_TENSOR: return put_tensor(p, value);
    case WICK_LIST:
    case WICK_TUPLE:
    case WICK_DICT: return put_items(p, value);
    default: return put_as_text(p, value);
    }
}

/* What is left to print. A small result may stand for any amount, by sharing and by expanding. */
typedef struct allowance {
    wick_ctx *cx;
    int64_t items, numbers;
} allowance;

static int too_much(const char *reason, const char *limit) {
    return cli_failf("the result %s to print; the limit is %s. Save it with -o instead", reason,
                     limit);
}

static int check_printable(allowance *left, wick_value value, int64_t levels) {
    enum { BYTES_LIKE_A_NUMBER = 16 };
    wick_kind kind = wick_kind_of(value);
    wick_view view = {0};
    const char *text;
    size_t length = 0;
    if (kind == WICK_TENSOR) wick_tensor_view(left->cx, value, &view);
    if (kind == WICK_STRING) wick_read_string(left->cx, value, &text, &length);
    left->numbers -= (int64_t)(view.count + length / BYTES_LIKE_A_NUMBER);
    if (left->numbers < 0) return too_much("has too many elements", "WICK_MAX_STEPS (--max-steps)");
    if (kind != WICK_LIST && kind != WICK_TUPLE && kind != WICK_DICT) return CLI_OK;
    if (!levels)
        return too_much("contains itself, or is nested too deeply",
                        "WICK_MAX_NESTING (--max-nesting)");
    left->items -= (int64_t)wick_length(value);
    if (left->items < 0) return too_much("has too many items", "WICK_MAX_NODES (--max-nodes)");
    for (size_t i = 0; i < wick_length(value); i++) {
        CLI_CHECK(check_printable(left, wick_key(value, i), levels - 1));
        CLI_CHECK(check_printable(left, wick_item(value, i), levels - 1));
    }
    return CLI_OK;
}

int cli_print(const cli *run, wick_value value, cli_style style) {
    const int64_t always_allowed = 1 << 20;
    int64_t items = wick_get_option(run->cx, WICK_MAX_NODES),
            steps = wick_get_option(run->cx, WICK_MAX_STEPS);
    allowance left = {run->cx, items > always_allowed ? items : always_allowed,
                      steps > always_allowed ? steps : always_allowed};
    CLI_CHECK(check_printable(&left, value, wick_get_option(run->cx, WICK_MAX_NESTING)));
    int status = put_value(&(printer){run, style}, value);
    putchar('\n');
    return status;
}

void cli_put_bytes(int64_t bytes) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.95; unit++) amount /= 1000;
    printf("%.*f %s", unit > 0, amount, units[unit]);
}
