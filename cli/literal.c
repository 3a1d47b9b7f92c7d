#include "literal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 32 };

typedef struct parser {
    wick_ctx *cx;
    const char *at;
    int depth;
} parser;

static bool accept(parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    if (strncmp(p->at, token, strlen(token)) != 0) return false;
    p->at += strlen(token);
    return true;
}

static bool parse_number(parser *p, wick_value *out) {
    char *integer_end, *real_end;
    double real = strtod(p->at, &real_end);
    errno = 0;
    int64_t integer = strtoll(p->at, &integer_end, 10);
    if (real_end == p->at || (integer_end == real_end && errno)) return false;
    *out = integer_end == real_end ? wick_int(integer) : wick_float(real);
    p->at = real_end;
    return true;
}

/* There are no escapes: a string that holds one kind of quote goes in the other. */
static bool parse_string(parser *p, wick_value *out) {
    const char *start = p->at, *end = strchr(start, start[-1]);
    if (!end) return false;
    p->at = end + 1;
    return !wick_string(p->cx, start, (size_t)(end - start), out);
}

static bool parse_value(parser *p, wick_value *out);

/* items: { value [":" value] "," } closing, where the last comma is optional */
static bool parse_items(parser *p, const char *closing, wick_value container) {
    if (++p->depth > DEEPEST) return false;
    for (bool separated = true; !accept(p, closing); separated = accept(p, ",")) {
        wick_value item, entry;
        if (!separated || !parse_value(p, &item)) return false;
        if (wick_kind_of(container) == WICK_LIST) {
            if (wick_list_append(p->cx, container, item)) return false;
        } else if (!accept(p, ":") || !parse_value(p, &entry) ||
                   wick_dict_set(p->cx, container, item, entry)) {
            return false;
        }
    }
    p->depth--;
    return true;
}

static bool parse_tuple(parser *p, wick_value *out) {
    wick_value list;
    if (wick_list(p->cx, 0, NULL, &list) || !parse_items(p, ")", list)) return false;
    size_t count = wick_length(list);
    wick_value *items = calloc(count + 1, sizeof *items);
    for (size_t i = 0; items && i < count; i++) items[i] = wick_item(list, i);
    bool made = items && !wick_tuple(p->cx, count, items, out);
    free(items);
    return made;
}

static bool parse_value(parser *p, wick_value *out) {
    if (accept(p, "[")) return !wick_list(p->cx, 0, NULL, out) && parse_items(p, "]", *out);
    if (accept(p, "{")) return !wick_dict(p->cx, out) && parse_items(p, "}", *out);
    if (accept(p, "(")) return parse_tuple(p, out);
    if (accept(p, "\"") || accept(p, "'")) return parse_string(p, out);
    if (accept(p, "None") || accept(p, "null"))
        *out = wick_none();
    else if (accept(p, "True") || accept(p, "true"))
        *out = wick_bool(true);
    else if (accept(p, "False") || accept(p, "false"))
        *out = wick_bool(false);
    else
        return parse_number(p, out);
    return true;
}

bool cli_parse_literal(wick_ctx *cx, const char *text, wick_value *out) {
    parser p = {cx, text, 0};
    return parse_value(&p, out) && accept(&p, "") && !*p.at;
}

/* The numbers of a literal, both ways, since its dtype is only known at the end. */
typedef struct numbers {
    size_t rank, count;
    int64_t sizes[DEEPEST];
    wick_kind widest;
    float *reals; /* NULL while only measuring */
    int64_t *integers;
} numbers;

static bool is_nested(wick_value value) {
    return wick_kind_of(value) == WICK_LIST || wick_kind_of(value) == WICK_TUPLE;
}

static bool collect(wick_ctx *cx, numbers *all, wick_value value, size_t axis) {
    wick_kind kind = wick_kind_of(value);
    if (axis < all->rank) {
        bool regular = is_nested(value) && (int64_t)wick_length(value) == all->sizes[axis];
        for (size_t i = 0; regular && i < wick_length(value); i++)
            regular = collect(cx, all, wick_item(value, i), axis + 1);
        return regular;
    }
    bool truth = false;
    int64_t integer = 0;
    double real = 0;
    if (kind == WICK_BOOL  ? wick_read_bool(cx, value, &truth)
        : kind == WICK_INT ? wick_read_int(cx, value, &integer)
                           : wick_read_float(cx, value, &real))
        return false;
    if (kind > all->widest) all->widest = kind;
    if (all->reals) {
        all->integers[all->count] = integer + truth;
        all->reals[all->count] = kind == WICK_FLOAT ? (float)real : (float)(integer + truth);
    }
    all->count++;
    return true;
}

int cli_literal_tensor(const cli *run, wick_value literal, wick_value *out) {
    wick_ctx *cx = run->cx;
    numbers all = {0};
    for (wick_value first = literal; is_nested(first); first = wick_item(first, 0))
        all.sizes[all.rank++] = (int64_t)wick_length(first);
    if (!collect(cx, &all, literal, 0))
        return cli_failf("expected a tensor: numbers, in lists of equal lengths such as [[1.0, "
                         "2.0], [3.0, 4.0]]");
    all.integers = calloc(all.count + 1, sizeof(int64_t) + sizeof(float));
    if (!all.integers) return cli_failf("%s", wick_error(NULL));
    all.reals = (float *)(all.integers + all.count);
    all.count = 0;
    collect(cx, &all, literal, 0);
    bool is_real = all.widest == WICK_FLOAT || all.count == 0;
    wick_status st = wick_tensor_new(cx, is_real ? (void *)all.reals : all.integers,
                                     is_real ? WICK_F32 : WICK_I64, all.rank, all.sizes, out);
    free(all.integers);
    CLI_CALL(run, st);
    if (all.widest == WICK_BOOL) CLI_CALL(run, wick_tensor_convert(cx, *out, WICK_B8, out));
    return CLI_OK;
}
