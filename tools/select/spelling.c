#include "spelling.h"

#include <stdio.h>

enum { LONGEST_COMPARED = 128, MOST_TYPOS = 2, MOST_TYPOS_TO_SUGGEST = 5 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t edit_distance(span a, span b) {
    size_t row[LONGEST_COMPARED + 1], length = least(b.length, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; i < a.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t replaced = diagonal + (a.start[i] != b.start[j]);
            diagonal = row[j + 1];
            row[j + 1] = least(replaced, least(row[j], row[j + 1]) + 1);
        }
    }
    return row[length];
}

typedef struct likeness {
    span name;
    size_t distance;
} likeness;

static void consider(likeness *closest, span wanted, span name) {
    size_t distance = edit_distance(wanted, name);
    if (distance < closest->distance) *closest = (likeness){name, distance};
}

static likeness closest_operator(const dictionary *known, span wanted) {
    likeness closest = {.distance = SIZE_MAX};
    FOR_EACH (const overload, op, *known->operators) {
        consider(&closest, wanted, op->full_name);
        consider(&closest, wanted, op->name);
        if (span_ends(op->full_name, wanted) && op->full_name.length == wanted.length + 6)
            return (likeness){op->full_name, 1}; /* only "aten::" or "prim::" is missing */
    }
    return closest;
}

static bool is_in_wick(const dictionary *known, span name) {
    FOR_EACH (const overload, op, *known->operators)
        if (span_equals(op->full_name, name) || span_equals(op->name, name)) return true;
    return false;
}

/* Whether a line starts with the text, and goes on with one of those characters. */
static bool starts_a_line(span lines, span text, const char *then) {
    while (lines.length) {
        span line = span_take_line(&lines);
        if (line.length > text.length && span_starts(line, text) &&
            strchr(then, line.start[text.length]))
            return true;
    }
    return false;
}

static bool is_known_namespace(const dictionary *known, span name) {
    FOR_EACH (const overload, op, *known->operators)
        if (span_equals(span_before(op->name, "::"), name)) return true;
    return starts_a_line(known->signatures, name, ":");
}

/* The importer of bytecode makes a node of its own for this one. */
static bool needs_no_operator(span name) { return span_is(name, "prim::TupleUnpack"); }

static bool check_operator(const dictionary *known, const char *path, const entry *listed,
                           bool warns) {
    span name = span_of(listed->name), owner = span_before(name, "::");
    if (listed->is_not_in_wick || needs_no_operator(name) || is_in_wick(known, name)) return true;
    if (owner.length < name.length && starts_a_line(known->signatures, name, "(.")) {
        if (warns && listed->is_root)
            fprintf(stderr, "%s:%zu: warning: wick lacks %s, so a method that needs it will fail\n",
                    path, listed->line, listed->name);
        return true;
    }
    likeness closest = closest_operator(known, name);
    if (owner.length < name.length && !is_known_namespace(known, owner) &&
        closest.distance > MOST_TYPOS) {
        if (warns)
            fprintf(stderr,
                    "%s:%zu: warning: %s is neither wick's nor PyTorch's, so your program must add "
                    "it with wick_register_operator\n",
                    path, listed->line, listed->name);
        return true;
    }
    fprintf(stderr, "%s:%zu: error: there is no operator '%s'", path, listed->line, listed->name);
    if (closest.distance <= MOST_TYPOS_TO_SUGGEST)
        fprintf(stderr, "; did you mean %.*s?\n", SPAN(closest.name));
    else
        fputs("; `wick ops` lists them\n", stderr);
    return false;
}

static bool check_feature(const dictionary *known, const char *path, const entry *listed) {
    span name = span_of(listed->name);
    /* `wick trace` reports this one, which comes and goes with the operators that use it. */
    if (span_is(name, "fft") || reach_feature(known->code, name)) return true;
    fprintf(stderr, "%s:%zu: error: there is no build feature '%s'; there are fft", path,
            listed->line, listed->name);
    FOR_EACH (const feature, other, known->code->features)
        fprintf(stderr, ", %.*s", SPAN(other->name));
    fputc('\n', stderr);
    return false;
}

static bool lists_name(const selection_file *file, span name) {
    FOR_EACH (const entry, listed, file->operators)
        if (span_equals(name_without_overload(span_of(listed->name)), name)) return true;
    return false;
}

bool check_spelling(const dictionary *known, const char *path, const selection_file *file) {
    bool is_sound = true;
    FOR_EACH (const entry, listed, file->operators)
        is_sound &= check_operator(known, path, listed, true);
    FOR_EACH (const entry, kernel, file->kernels)
        is_sound &=
            lists_name(file, span_of(kernel->name)) || check_operator(known, path, kernel, false);
    FOR_EACH (const entry, listed, file->features) is_sound &= check_feature(known, path, listed);
    return is_sound;
}
