/* Backporting and converting through the API. What PyTorch's own runtimes make of the results is
 * for .ci/checks/mobile. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/platform.h"
#include "mobile/backport.h"
#include "mobile/signatures.h"
#include "support/checkpoints.h"
#include "support/kernels.h"
#include "support/replay.h"

typedef struct path {
    char text[128];
} path;

static path case_file(const char *name, const char *suffix) {
    path made;
    snprintf(made.text, sizeof made.text, "cases/%s.%s", name, suffix);
    return made;
}

/* The file's bytes, as a temporary. */
static wk_string *read_file(wick_ctx *cx, const char *name) {
    wk_blob *file;
    wick_value bytes;
    WK_ASSERT_OK(wk_file_open(cx, name, &file));
    WK_ASSERT_OK(wick_bytes(cx, file->data, file->size, &bytes));
    wk_shared_release(&file->shared);
    return wk_as_string(wk_test_keep(cx, bytes));
}

static wk_string *backport(wick_ctx *cx, const wk_string *file, int version, const char *release) {
    wick_value bytes;
    WK_ASSERT_OK(wick_backport_memory(cx, file->bytes, file->length, version, release, &bytes));
    return wk_as_string(wk_test_keep(cx, bytes));
}

static void assert_same_results(wick_ctx *cx, const wk_string *file, const char *name) {
    wick_value model;
    WK_ASSERT_OK(wick_load_memory(cx, file->bytes, file->length, &model));
    assert_int_equal(wk_test_replay(cx, model, case_file(name, "calls").text, name), 0);
    wick_release(cx, model);
}

static void read_flat(wick_ctx *cx, const wk_string *file, wk_bytecode *model) {
    wk_blob *blob;
    wk_source source;
    WK_ASSERT_OK(wk_blob_borrow(cx, file->bytes, file->length, &blob));
    WK_ASSERT_OK(wk_source_of_blob(cx, blob, &source));
    WK_ASSERT_OK(wk_read_mobile_file(cx, &source, model));
    wk_source_close(cx, &source);
}

static size_t count_reasons(wick_ctx *cx, wk_bytecode *model, wk_pytorch release) {
    wick_value reasons;
    WK_ASSERT_OK(wk_dict_new(cx, &reasons));
    WK_ASSERT_OK(wk_check_for_release(cx, model, release, wk_test_keep(cx, reasons)));
    return wk_dict_count(reasons);
}

static void assert_fits_its_release(wick_ctx *cx, const wk_string *file, int version) {
    wk_bytecode model = {0};
    read_flat(cx, file, &model);
    assert_int_equal(model.version, version);
    assert_int_equal(count_reasons(cx, &model, wk_pytorch_reading(version)), 0);
    wk_bytecode_free(cx, &model);
}

WK_TEST(every_lower_version_gives_the_same_results) {
    static const struct {
        const char *name;
        int version;
    } cases[] = {{"mobile-v9", 9},       {"mobile-v8", 8},         {"mobile-v5-backported", 5},
                 {"mobile-by-1.9", 5},   {"mobile-by-1.10", 7},    {"mobile-by-1.11", 7},
                 {"mobile-steps-v7", 7}, {"mobile-upgraded-v8", 8}};
    wick_ctx *cx = wk_test_context();
    for (size_t i = 0; i < WK_COUNT(cases); i++) {
        const wk_string *original = read_file(cx, case_file(cases[i].name, "model").text);
        const wk_string *stepped = original;
        for (int version = cases[i].version - 1; version >= WK_OLDEST_BYTECODE; version--) {
            const wk_string *direct = backport(cx, original, version, NULL);
            stepped = backport(cx, stepped, version, NULL);
            assert_fits_its_release(cx, direct, version);
            assert_fits_its_release(cx, stepped, version);
            assert_same_results(cx, direct, cases[i].name);
            assert_same_results(cx, stepped, cases[i].name);
        }
    }
    wk_test_context_end(cx);
}

WK_TEST(what_a_release_lacks_still_runs_in_wick) {
    wick_ctx *cx = wk_test_context();
    const wk_string *original = read_file(cx, "cases/mobile-recent.model");
    assert_same_results(cx, backport(cx, original, 6, NULL), "mobile-recent");
    wk_test_context_end(cx);
}

static int count_of(const wk_flat_function *function, const char *name) {
    for (size_t i = 0; i < function->operators.count; i++)
        if (strcmp(function->operators.items[i].name, name) == 0)
            return function->operators.items[i].count;
    return -1;
}

WK_TEST(an_old_file_gains_the_counts_that_a_new_release_needs) {
    wick_ctx *cx = wk_test_context();
    wk_bytecode model = {0};
    const wk_string *original = read_file(cx, "cases/mobile-by-1.8.model");
    read_flat(cx, original, &model);
    assert_int_equal(count_reasons(cx, &model, WK_PYTORCH_1_8), 0);
    assert_int_not_equal(count_reasons(cx, &model, WK_PYTORCH_NEWEST), 0);
    wk_bytecode_free(cx, &model);
    const wk_string *ported = backport(cx, original, 0, "2.14");
    assert_same_results(cx, ported, "mobile-by-1.8");
    read_flat(cx, ported, &model);
    assert_int_equal(count_reasons(cx, &model, WK_PYTORCH_NEWEST), 0);
    assert_int_equal(count_of(model.functions.items[0], "prim::RaiseException"), 2);
    wk_bytecode_free(cx, &model);
    wk_test_context_end(cx);
}

WK_TEST(debug_handles_follow_their_instructions) {
    wick_ctx *cx = wk_test_context();
    wk_bytecode before = {0}, after = {0};
    const wk_string *original = read_file(cx, "mobile/files/debug.ptl");
    read_flat(cx, original, &before);
    read_flat(cx, backport(cx, original, 5, NULL), &after);
    assert_true(before.has_debug_handles && after.has_debug_handles);
    const wk_instructions *old = &before.functions.items[0]->instructions;
    const wk_instructions *new = &after.functions.items[0]->instructions;
    size_t source = 0;
    assert_true(new->count > old->count);
    for (size_t at = 0; at < new->count; at++) {
        if (new->items[at].debug_handle != old->items[source].debug_handle) source++;
        assert_int_equal(new->items[at].debug_handle, old->items[source].debug_handle);
    }
    assert_int_equal(source, old->count - 1);
    wk_bytecode_free(cx, &before);
    wk_bytecode_free(cx, &after);
    wk_test_context_end(cx);
}

static path scratch_file(void) {
    path made = {"/tmp/wick-test-XXXXXX"};
    int descriptor = mkstemp(made.text);
    assert_true(descriptor >= 0);
    close(descriptor);
    return made;
}

WK_TEST(converted_models_give_the_same_results) {
    static const struct {
        const char *name, *release;
    } cases[] = {{"mobile-unsaveable", NULL},
                 {"mobile-unsaveable", "1.8"},
                 {"mobile-upgraded-script", "1.9"},
                 {"mobile-steps-script", NULL},
                 {"mobile-recent", NULL},
                 {"script-traced", "1.10"},
                 {"quantized-int8", NULL},
                 {"recurrent", NULL},
                 {"export-control-core", NULL},
                 {"export-control", NULL},
                 {"export-lstm", NULL},
                 {"script-flow", NULL},
                 {"rarer-operators", NULL},
                 {"passes", NULL},
                 {"script-frozen", NULL},
                 {"script-modules", NULL},
                 {"script-oldest", NULL},
                 {"language-containers", NULL},
                 {"language-numbers", NULL},
                 {"language-strings", NULL},
                 {"quantized-fp16", NULL},
                 {"quantized-per-channel", NULL},
                 {"layers-int8-network", NULL}};
    wick_ctx *cx = wk_test_context();
    path output = scratch_file();
    for (size_t i = 0; i < WK_COUNT(cases); i++) {
        WK_ASSERT_OK(wick_convert_model(cx, case_file(cases[i].name, "model").text, output.text,
                                        cases[i].release));
        assert_same_results(cx, read_file(cx, output.text), cases[i].name);
    }
    remove(output.text);
    wk_test_context_end(cx);
}

WK_TEST(a_with_block_is_left_before_its_raise) {
    wick_ctx *cx = wk_test_context();
    wk_bytecode model = {0};
    path output = scratch_file();
    wk_text order = {0};
    WK_ASSERT_OK(wick_convert_model(cx, "cases/mobile-unsaveable.model", output.text, NULL));
    read_flat(cx, read_file(cx, output.text), &model);
    const wk_flat_function *forward = model.functions.items[0];
    for (size_t at = 0; at < forward->instructions.count; at++) {
        wk_instruction instruction = forward->instructions.items[at];
        if (instruction.opcode != WK_BC_OP) continue;
        const char *name = forward->operators.items[instruction.x].name;
        if (strcmp(name, "aten::set_grad_enabled") == 0) wk_text_puts(cx, &order, "set ");
        if (strcmp(name, "prim::RaiseException") == 0) wk_text_puts(cx, &order, "raise ");
    }
    assert_string_equal(wk_text_string(&order), "set set raise set ");
    wk_text_free(cx, &order);
    wk_bytecode_free(cx, &model);
    remove(output.text);
    wk_test_context_end(cx);
}

/* Bytecode binds by position, so any difference here would misread or miswrite a call. */
WK_TEST(this_builds_operators_have_pytorchs_signatures) {
    wick_ctx *cx = wk_test_context();
    wk_signatures signatures = {0};
    size_t compared = 0, faults = 0;
    WK_ASSERT_OK(wk_signatures_open(cx, &signatures));
    for (size_t i = 0; i < wk_op_count; i++) {
        wk_schema *own;
        const wk_history *history;
        WK_ASSERT_OK(wk_schema_parse(cx, &signatures.arena, wk_op_table[i]->schema, &own));
        WK_ASSERT_OK(wk_signatures_find(cx, &signatures, own->full_name, &history));
        if (!history || history->result_count < 0) continue;
        compared++;
        if (own->argument_count == history->newest->argument_count &&
            own->result_count == (size_t)history->result_count)
            continue;
        print_error("%s\n", wk_op_table[i]->schema);
        faults++;
    }
    assert_int_equal(faults, 0);
    assert_true(compared > wk_op_count / 2);
    wk_signatures_close(cx, &signatures);
    wk_test_context_end(cx);
}

WK_TEST(every_recorded_signature_and_default_can_be_read) {
    wick_ctx *cx = wk_test_context();
    wk_signatures signatures = {0};
    char *lines = read_file(cx, "../src/mobile/signatures.txt")->bytes;
    WK_ASSERT_OK(wk_signatures_open(cx, &signatures));
    for (char *name = strtok(lines, "\n"); name; name = strtok(NULL, "\n")) {
        const wk_history *history;
        *strchr(name, '(') = '\0';
        WK_ASSERT_OK(wk_signatures_find(cx, &signatures, name, &history));
        assert_non_null(history);
        for (int release = 0; release < WK_PYTORCH_COUNT; release++) {
            const wk_schema *schema = wk_history_nearest(history, (wk_pytorch)release);
            for (size_t i = 0; i < schema->argument_count; i++) {
                wick_value value = {0};
                if (schema->arguments[i].default_text)
                    WK_ASSERT_OK(wk_param_default(cx, &schema->arguments[i], &value));
                wk_release(cx, value);
            }
        }
    }
    wk_signatures_close(cx, &signatures);
    wk_test_context_end(cx);
}

/* ---- Failures ---- */

/* Loads, compiles and backports. */
static wick_status use(wick_ctx *cx, const wk_string *file) {
    wick_value model = {0}, bytes = {0};
    wick_status st = wick_load_memory(cx, file->bytes, file->length, &model);
    if (!st) st = wick_prepare(cx, model, "forward", 0, NULL, NULL);
    wick_release(cx, model);
    wick_status ported = wick_backport_memory(cx, file->bytes, file->length, 4, NULL, &bytes);
    wick_release(cx, bytes);
    return st ? st : ported;
}

/* The span of the bytes that hold code: a zip's bytecode.pkl, or all of a flatbuffer. */
static void find_code(wick_ctx *cx, const wk_string *file, size_t *start, size_t *size) {
    wk_blob *blob;
    wk_source source;
    WK_ASSERT_OK(wk_blob_borrow(cx, file->bytes, file->length, &blob));
    WK_ASSERT_OK(wk_source_of_blob(cx, blob, &source));
    const wk_zip_entry *code = wk_zip_find(&source.zip, "bytecode.pkl");
    *start = code ? code->header_offset : 0;
    *size = code ? code->size : file->length;
    wk_source_close(cx, &source);
}

WK_TEST(damaged_copies_fail_cleanly) {
    static const char *const names[] = {"mobile-v9", "mobile-v8", "mobile-v5-backported"};
    const char *asked = wk_environment("WICK_DAMAGED_COPIES");
    long copies = asked ? strtol(asked, NULL, 10) : 150, refused = 0;
    for (long copy = 0; copy < copies; copy++) {
        wick_ctx *cx = wk_test_context();
        wk_string *file = read_file(cx, case_file(names[copy % 3], "model").text);
        size_t start, size;
        find_code(cx, file, &start, &size);
        for (uint32_t changes = 1 + wk_test_random() % 3; changes--;) {
            uint32_t noise = wk_test_random();
            char *byte = &file->bytes[start + wk_test_random() % size];
            *byte = (char)(noise >> 20 & 1 ? noise >> 8 : *byte + (noise >> 8) % 5 - 2);
        }
        refused += use(cx, file) != WICK_OK;
        wk_test_context_end(cx);
    }
    assert_in_range(refused, copies / 10, copies - 1);
}

WK_TEST(any_allocation_may_fail) {
    wick_ctx *owner = wk_test_context();
    const wk_string *file = read_file(owner, "cases/mobile-v9.model");
    path output = scratch_file();
    wick_status st = WICK_ENOMEM;
    for (size_t failing = 1; st; failing++) {
        wk_test_heap heap = {0};
        wick_ctx *cx = wk_test_context_on(&heap);
        heap.failing_call = heap.calls + failing;
        st = use(cx, file);
        if (!st) st = wick_convert_model(cx, "cases/mobile-unsaveable.model", output.text, "1.8");
        assert_true(st == WICK_OK || st == WICK_ENOMEM);
        if (heap.calls >= heap.failing_call) st = WICK_ENOMEM;
        wk_test_context_end(cx);
        assert_int_equal(heap.bytes, 0);
    }
    remove(output.text);
    wk_test_context_end(owner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lower_version_gives_the_same_results),
        cmocka_unit_test(what_a_release_lacks_still_runs_in_wick),
        cmocka_unit_test(an_old_file_gains_the_counts_that_a_new_release_needs),
        cmocka_unit_test(debug_handles_follow_their_instructions),
        cmocka_unit_test(converted_models_give_the_same_results),
        cmocka_unit_test(a_with_block_is_left_before_its_raise),
        cmocka_unit_test(this_builds_operators_have_pytorchs_signatures),
        cmocka_unit_test(every_recorded_signature_and_default_can_be_read),
        cmocka_unit_test(damaged_copies_fail_cleanly),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
