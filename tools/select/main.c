/* Plans a selective build. cmake/Selection.cmake compiles and runs this on the build machine:
 *
 *     wick-select PREPROCESSED SYSTEM_FOLDER SIGNATURES SELECTION_FILE... > plan.cmake
 *
 * The plan sets these variables:
 *
 *     selected_operators           "name|id|refused dtypes" for cmake/OperatorTable.cmake
 *     library_features, library_sources, library_headers
 *     bare_command_features, ...   the same with the feature inspect
 *     command_features, ...        and with checkpoint_reading and checkpoint_writing
 *     gates_of_SOURCE              the definitions to compile that source with, if any */
#include <stdio.h>
#include <stdlib.h>

#include "spelling.h"

enum { PREPROCESSED = 1, SYSTEM_FOLDER, SIGNATURES, FIRST_SELECTION_FILE };

typedef ARRAY(selection_file) selection_files;
typedef ARRAY(definition *) definitions;

static selection_files read_files(const dictionary *known, int count, char **paths) {
    selection_files files = {0};
    bool is_sound = true;
    for (int i = 0; i < count; i++) {
        selection_file file;
        span text = read_whole_file(paths[i]);
        if (!selection_file_read(text.start, text.length, &file))
            give_up("%s:%zu: error: %s", paths[i], file.error_line, file.error);
        is_sound &= check_spelling(known, paths[i], &file);
        APPEND(files, file);
    }
    if (!is_sound) exit(1);
    return files;
}

/* ---- Features ---- */

static bool *is_kept(const reach *code, const char *name) {
    feature *found = reach_feature(code, span_of(name));
    if (!found) give_up("src/without/%s.c is missing", name);
    return &found->is_kept;
}

/* A list that names no importer may be for a model of any format. */
static void keep_features(reach *code, const selection_files *files) {
    static const char *const importers[] = {"bytecode", "flatbuffer", "torchscript", "export"};
    bool has_importer = false;
    FOR_EACH (const selection_file, file, *files)
        FOR_EACH (const entry, listed, file->features) {
            feature *named = reach_feature(code, span_of(listed->name));
            if (named) named->is_kept = true;
        }
    for (size_t i = 0; i < COUNT(importers); i++) has_importer |= *is_kept(code, importers[i]);
    for (size_t i = 0; i < COUNT(importers); i++) *is_kept(code, importers[i]) |= !has_importer;
    /* TorchScript's source is deflated, and so is the table of PyTorch's operators. */
    *is_kept(code, "inflate") |= *is_kept(code, "torchscript") || *is_kept(code, "backport");
    reach_units(code, NULL, 0);
}

/* ---- Operators ---- */

static definitions keep_operators(const reach *code, overloads *all, const selection_files *files) {
    definitions kept = {0};
    bool has_source = *is_kept(code, "torchscript");
    FOR_EACH (const selection_file, file, *files)
        operators_keep_listed(all, file, has_source || *is_kept(code, "export"));
    reach_from_api(code);
    /* PyTorch's lists are made from bytecode, where some operators are instructions. */
    if (has_source) reach_from(code, reach_global(code, span_of("wk_opcodes")), EVERY_DTYPE);
    operators_keep_implied(all, code);
    FOR_EACH (const overload, op, *all) {
        if (!op->dtypes) continue;
        /* wick's own fused operators come with those that they replace, which know the rank. */
        bool has_planes =
            !span_find(op->name, span_of("1d")) && !span_starts(op->name, span_of("wick::"));
        reach_from(code, op->defined, has_planes ? op->dtypes | PLANES : op->dtypes & ~PLANES);
        APPEND(kept, op->defined);
    }
    return kept;
}

/* ---- The plan ---- */

static void print_operators(const overloads *all) {
    puts("set(selected_operators");
    FOR_EACH (const overload, op, *all) {
        span symbol = op->defined->name;
        span id = span_between(symbol.start + strlen("wk_op_"), span_end(symbol));
        if (op->dtypes)
            printf("  %.*s|%.*s|%#x # %.*s\n", SPAN(op->name), SPAN(id),
                   (unsigned)(op->is_limited ? ~op->dtypes : 0), SPAN(op->full_name));
    }
    puts(")");
}

static void print_headers(const outline *sources) {
    ARRAY(span) printed = {0};
    FOR_EACH (const unit, source, sources->units)
        FOR_EACH (const span, header, source->headers) {
            bool is_new = source->is_compiled;
            FOR_EACH (const span, earlier, printed)
                is_new = is_new && !span_equals(*earlier, *header);
            if (!is_new) continue;
            printf(" %.*s", SPAN(*header));
            APPEND(printed, *header);
        }
    free(printed.items);
}

static void print_product(reach *code, const definitions *operators, const char *product) {
    reach_units(code, operators->items, operators->count);
    printf("set(%s_features", product);
    FOR_EACH (const feature, known, code->features)
        if (known->is_kept) printf(" %.*s", SPAN(known->name));
    printf(")\nset(%s_sources\n", product);
    FOR_EACH (const unit, source, code->sources.units)
        if (source->is_compiled) printf("  %.*s\n", SPAN(source->path));
    printf(")\nset(%s_headers", product);
    print_headers(&code->sources);
    puts(")");
}

static void note_closed_gate(void *found, span name, bool is_open) {
    (void)name;
    *(bool *)found |= !is_open;
}

static void print_gate(void *user, span name, bool is_open) {
    (void)user;
    printf(" WK_KEEPS_%.*s=%d", SPAN(name), is_open);
}

static void print_gates(const reach *code) {
    FOR_EACH (const unit, source, code->sources.units) {
        bool has_closed_gate = false;
        if (!source->is_compiled) continue;
        reach_visit_gates(code, source, note_closed_gate, &has_closed_gate);
        if (!has_closed_gate) continue;
        printf("set(gates_of_%.*s WK_HAS_CLOSED_GATES", SPAN(source->path));
        reach_visit_gates(code, source, print_gate, NULL);
        puts(")");
    }
}

int main(int argc, char **argv) {
    if (argc <= FIRST_SELECTION_FILE)
        give_up("usage: wick-select PREPROCESSED SYSTEM_FOLDER SIGNATURES SELECTION_FILE...");
    reach code =
        reach_new(outline_read(read_whole_file(argv[PREPROCESSED]), span_of(argv[SYSTEM_FOLDER])));
    overloads operators = operators_declared(&code.sources);
    dictionary known = {&code, &operators, read_whole_file(argv[SIGNATURES])};
    selection_files files =
        read_files(&known, argc - FIRST_SELECTION_FILE, argv + FIRST_SELECTION_FILE);

    keep_features(&code, &files);
    definitions kept = keep_operators(&code, &operators, &files);
    print_operators(&operators);
    print_product(&code, &kept, "library");
    *is_kept(&code, "inspect") = true;
    print_product(&code, &kept, "bare_command");
    *is_kept(&code, "checkpoint_reading") = *is_kept(&code, "checkpoint_writing") = true;
    print_product(&code, &kept, "command");
    print_gates(&code);
    return fflush(stdout) != 0 || ferror(stdout);
}
