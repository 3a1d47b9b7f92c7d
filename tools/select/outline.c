#include "outline.h"

#include <stdlib.h>

#include "tokens.h"

typedef struct scanner {
    outline *sources;
    span code, system;
} scanner;

/* A marker reads `# 12 "ops/op.h" 1`. */
static void follow_marker(scanner *s, span marker) {
    const char *quote = span_find(marker, span_of("\""));
    if (!quote) return;
    span path = span_before(span_between(quote + 1, span_end(marker)), "\"");
    const char *system = span_find(path, s->system);
    size_t count = s->sources->units.count, defined = s->sources->definitions.count;
    unit *current = count ? &s->sources->units.items[count - 1] : NULL;
    if (span_ends(path, span_of(".c")) && !(current && span_equals(current->path, path)))
        APPEND(s->sources->units, (unit){path, .first = defined, .end = defined});
    else if (current && system)
        APPEND(current->headers, span_between(system + s->system.length, span_end(path)));
}

static token next_token(scanner *s) {
    token next;
    while ((next = take_token_or_marker(&s->code)).kind == TOKEN_MARKER)
        follow_marker(s, next.text);
    return next;
}

static int depth_change(token t) {
    if (t.kind != TOKEN_OTHER) return 0;
    char c = *t.text.start;
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

/* After a bracket has opened: all up to the one that closes it, with both. */
static span take_bracketed(scanner *s, token opening) {
    token next = opening;
    for (int depth = 1; depth > 0 && next.kind != TOKEN_END; depth += depth_change(next))
        next = next_token(s);
    return span_between(opening.text.start, s->code.start);
}

/* Gives the comma or semicolon that ends it. */
static token take_initializer(scanner *s, span *out) {
    const char *start = s->code.start;
    token next;
    while ((next = next_token(s)).kind != TOKEN_END && !token_is(next, ',') && !token_is(next, ';'))
        if (depth_change(next) > 0) take_bracketed(s, next);
    *out = span_between(start, next.text.start);
    return next;
}

static void add_definition(scanner *s, definition *found) {
    outline *sources = s->sources;
    if (!sources->units.count) give_up("the preprocessor's output has no line markers");
    found->unit = sources->units.count - 1;
    APPEND(sources->definitions, *found);
    unit_of(sources, found)->end = sources->definitions.count;
}

/* The name in the `(*const name[2])` of a pointer to a function or an array; otherwise none. */
static span name_of_pointer(span parentheses) {
    span name = {0};
    take_token(&parentheses);
    if (!token_is(take_token(&parentheses), '*')) return name;
    for (token next; (next = take_token(&parentheses)).kind == TOKEN_NAME;) name = next.text;
    return name;
}

static void read_parentheses(scanner *s, token opening, definition *found) {
    span parentheses = take_bracketed(s, opening), pointer = name_of_pointer(parentheses);
    if (pointer.length) found->name = pointer;
    if (!span_is(found->name, "WK_TURNS_INTO")) return;
    add_definition(s, &(definition){found->name, parentheses, .is_static = true});
}

/* One declaration at the top level. False at the end of the code. */
static bool read_declaration(scanner *s) {
    definition found = {0};
    for (token before = {0}, next; (next = next_token(s)).kind != TOKEN_END; before = next) {
        if (next.kind == TOKEN_NAME) {
            found.is_static |= span_is(next.text, "static");
            found.is_inline |= span_is(next.text, "inline");
            if (!span_is(next.text, "__attribute__")) found.name = next.text;
        } else if (token_is(next, '(')) {
            read_parentheses(s, next, &found);
        } else if (depth_change(next) > 0) {
            found.body = take_bracketed(s, next);
            found.is_function = token_is(next, '{') && token_is(before, '(');
        } else if (token_is(next, '=')) {
            next = take_initializer(s, &found.body);
            add_definition(s, &found);
        }
        if (found.is_function) add_definition(s, &found);
        if (found.is_function || token_is(next, ';')) return true;
    }
    return false;
}

/* By name; within that, the globals come first, and then the statics by unit. */
static int compare_names(const void *first, const void *second) {
    const definition *a = *(definition *const *)first, *b = *(definition *const *)second;
    size_t a_scope = a->is_static ? a->unit + 1 : 0, b_scope = b->is_static ? b->unit + 1 : 0;
    int order = span_compare(a->name, b->name);
    return order ? order : (a_scope > b_scope) - (a_scope < b_scope);
}

outline outline_read(span code, span system) {
    outline sources = {0};
    scanner s = {&sources, code, system};
    while (read_declaration(&s)) continue;
    FOR_EACH (definition, defined, sources.definitions) APPEND(sources.by_name, defined);
    if (!sources.by_name.count) give_up("the preprocessor's output defines nothing");
    qsort(sources.by_name.items, sources.by_name.count, sizeof(definition *), compare_names);
    return sources;
}

static definition **find_like(const outline *sources, const definition *key) {
    return bsearch(&key, sources->by_name.items, sources->by_name.count, sizeof key, compare_names);
}

definition *outline_static(const outline *sources, span name, size_t in_unit) {
    definition **found =
        find_like(sources, &(definition){name, .unit = in_unit, .is_static = true});
    return found ? *found : NULL;
}

definition **outline_globals(const outline *sources, span name, size_t *count) {
    const definition *key = &(definition){name};
    definition **all = sources->by_name.items, **first = find_like(sources, key);
    *count = 0;
    if (!first) return NULL;
    while (first > all && !compare_names(first - 1, &key)) first--;
    while (first + *count < all + sources->by_name.count && !compare_names(first + *count, &key))
        ++*count;
    return first;
}
