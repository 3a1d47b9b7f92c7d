/* Exported programs that are damaged, malformed or not programs at all. */
#include "export/archives.h"

enum { STEP_LIMIT = 10000, MEMORY_LIMIT = 64 << 20 };

WK_TEST(refuses_malformed_json) {
    wick_ctx *cx = wk_test_context();
    test_archive archive;
    wick_value model;
    open_archive(cx, "lstm", &archive);
    const char *entry = archive.program_entry;
    WK_ASSERT_FAILS(load_with_text(cx, &archive, entry, "{\"graph_module\": [1, 2", &model),
                    WICK_EFORMAT, "models/model.json", "not valid JSON", "truncated");
    WK_ASSERT_FAILS(load_with_text(cx, &archive, entry, "{\"a\": oops}", &model), WICK_EFORMAT,
                    "not valid JSON at byte 6");
    WK_ASSERT_FAILS(load_with_text(cx, &archive, entry, "[]", &model), WICK_EFORMAT, "malformed",
                    "schema_version");
    WK_ASSERT_FAILS(load_with_text(cx, &archive, "data/weights/weight_0", "short", &model),
                    WICK_EFORMAT, "lstm.weight_ih_l0");
    close_archive(cx, &archive);
    wk_test_context_end(cx);
}

WK_TEST(refuses_unknown_major_versions) {
    wick_ctx *cx = wk_test_context();
    test_archive archive;
    wick_value model;
    open_archive(cx, "lstm", &archive);
    json_object *json = read_json(cx, &archive, archive.program_entry);
    json_object *version = json_object_object_get(json, "schema_version");
    json_object_object_add(version, "minor", json_object_new_int(99));
    WK_ASSERT_OK(load_with_json(cx, &archive, archive.program_entry, json, &model));
    wk_temporaries_release(cx, 0);
    json_object_object_add(version, "major", json_object_new_int(9));
    WK_ASSERT_FAILS(load_with_json(cx, &archive, archive.program_entry, json, &model),
                    WICK_EUNSUPPORTED, "schema version 9.99", "5 to 8");
    json_object_put(json);
    close_archive(cx, &archive);
    wk_test_context_end(cx);
}

WK_TEST(refuses_an_archive_of_compiled_code) {
    wick_ctx *cx = wk_test_context();
    test_archive archive;
    wick_value model;
    open_archive(cx, "lstm", &archive);
    archive.new_name = "data/aotinductor/model/wrapper.so";
    WK_ASSERT_FAILS(load_with_text(cx, &archive, archive.program_entry, "ELF", &model),
                    WICK_EUNSUPPORTED, "AOTInductor", "torch.export.save");
    archive.new_name = "notes.txt";
    WK_ASSERT_FAILS(load_with_text(cx, &archive, archive.program_entry, "", &model), WICK_EFORMAT,
                    "no program");
    close_archive(cx, &archive);
    wk_test_context_end(cx);
}

typedef struct sweep {
    wick_ctx *cx;
    test_archive archive;
    const char *entry;
    json_object *root;
    size_t variants, refused;
} sweep;

static void try_variant(sweep *run) {
    wick_value model;
    wick_status st = load_with_json(run->cx, &run->archive, run->entry, run->root, &model);
    if (st == WICK_OK) st = make_first_call(run->cx, &run->archive, model);
    assert_true(st == WICK_OK || *wick_error(run->cx));
    run->refused += st != WICK_OK;
    wk_temporaries_release(run->cx, 0);
}

/* Takes turns among values of the same type and of others. */
static json_object *wrong_value(json_object *old, size_t turn) {
    static const char *const others[] = {"null",           "[]", "{}", "\"x\"", "-1", "[{}]",
                                         "{\"as_int\": 2}"};
    static const int64_t numbers[] = {0, -1, 33, INT64_MAX, INT64_MIN};
    if (turn % 2 && json_object_is_type(old, json_type_int))
        return json_object_new_int64(numbers[turn / 2 % WK_COUNT(numbers)]);
    if (turn % 2 && json_object_is_type(old, json_type_string))
        return json_object_new_string_len(json_object_get_string(old),
                                          json_object_get_string_len(old) * 2 / 3);
    return json_tokener_parse(others[turn % WK_COUNT(others)]);
}

static void replace(json_object *parent, const char *key, size_t at, json_object *value) {
    if (key)
        json_object_object_add_ex(parent, key, value, 0);
    else
        json_object_array_put_idx(parent, at, value);
}

static void damage_children(sweep *run, json_object *parent);

static void damage(sweep *run, json_object *parent, const char *key, size_t at,
                   json_object *child) {
    json_object_get(child);
    replace(parent, key, at, wrong_value(child, run->variants++));
    try_variant(run);
    replace(parent, key, at, child);
    damage_children(run, child);
}

static void damage_children(sweep *run, json_object *parent) {
    if (json_object_is_type(parent, json_type_array))
        for (size_t i = 0; i < json_object_array_length(parent); i++)
            damage(run, parent, NULL, i, json_object_array_get_idx(parent, i));
    if (!json_object_is_type(parent, json_type_object)) return;
    struct json_object_iterator at = json_object_iter_begin(parent),
                                end = json_object_iter_end(parent);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        damage(run, parent, json_object_iter_peek_name(&at), 0, json_object_iter_peek_value(&at));
}

/* Drops what wick never reads, which is most of the text. */
static void prune(json_object *json, bool outermost_graph) {
    if (json_object_is_type(json, json_type_array))
        for (size_t i = 0; i < json_object_array_length(json); i++)
            prune(json_object_array_get_idx(json, i), false);
    if (!json_object_is_type(json, json_type_object)) return;
    static const char *const unread[] = {"metadata", "device", "layout", "kind", "hint"};
    for (size_t i = 0; i < WK_COUNT(unread); i++) json_object_object_del(json, unread[i]);
    if (!outermost_graph) json_object_object_del(json, "tensor_values");
    struct json_object_iterator at = json_object_iter_begin(json), end = json_object_iter_end(json);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        prune(json_object_iter_peek_value(&at), outermost_graph);
}

static void sweep_entry(const char *name, const char *entry) {
    sweep run = {wk_test_context()};
    wick_ctx *cx = run.cx;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, STEP_LIMIT));
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, MEMORY_LIMIT));
    open_archive(cx, name, &run.archive);
    run.entry = entry ? entry : run.archive.program_entry;
    run.root = read_json(cx, &run.archive, run.entry);
    prune(run.root, true);
    try_variant(&run);
    assert_int_equal(run.refused, 0);
    damage_children(&run, run.root);
    assert_true(run.refused > run.variants / 8);
    json_object_put(run.root);
    close_archive(cx, &run.archive);
    wk_test_context_end(cx);
}

/* Each value of the JSON in turn is replaced by a wrong one. That may go unnoticed, or be refused
 * with a message, but must not crash or leak. */
WK_TEST(survives_any_wrong_value) {
    static const char *const names[] = {"state-core", "call", "control-core", "regions"};
    for (size_t i = 0; i < WK_COUNT(names); i++) sweep_entry(names[i], NULL);
    sweep_entry("state", "data/weights/model_weights_config.json");
}

WK_TEST(survives_any_failed_allocation) {
    static const char *const paths[] = {"cases/export-call.model", "cases/export-control.model",
                                        "cases/export-state-2.4.model"};
    for (size_t i = 0; i < WK_COUNT(paths); i++) {
        wick_status st = WICK_ENOMEM;
        for (size_t failing = 1; st == WICK_ENOMEM; failing++) {
            wk_test_heap heap = {0};
            wick_ctx *cx = wk_test_context_on(&heap);
            wick_value model = {0};
            heap.failing_call = heap.calls + failing;
            st = wick_load(cx, paths[i], &model);
            wk_release(cx, model);
            wk_test_context_end(cx);
            assert_int_equal(heap.bytes, 0);
        }
        assert_int_equal(st, WICK_OK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(refuses_malformed_json),
                                       cmocka_unit_test(refuses_unknown_major_versions),
                                       cmocka_unit_test(refuses_an_archive_of_compiled_code),
                                       cmocka_unit_test(survives_any_wrong_value),
                                       cmocka_unit_test(survives_any_failed_allocation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
