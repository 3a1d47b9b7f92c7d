#include "support/context.h"

#include <string.h>

#include "base/platform.h"
#include "ops/op.h"

static void *counting_allocate(void *user, size_t size, size_t alignment) {
    wk_test_heap *heap = user;
    if (++heap->calls == heap->failing_call) return NULL;
    void *memory = wk_system_allocator.allocate(NULL, size, alignment);
    if (memory) heap->bytes += size;
    return memory;
}

static void counting_release(void *user, void *memory, size_t size) {
    ((wk_test_heap *)user)->bytes -= size;
    wk_system_allocator.release(NULL, memory, size);
}

wick_ctx *wk_test_context_on(wk_test_heap *heap) {
    return wick_ctx_new(&(wick_allocator){counting_allocate, counting_release, heap});
}

wick_ctx *wk_test_context(void) {
    wick_ctx *cx = wick_ctx_new(NULL);
    assert_non_null(cx);
    return cx;
}

void wk_test_context_end(wick_ctx *cx) {
    WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 1));
    wk_temporaries_release(cx, 0);
    WK_VECTOR_FREE(cx, &cx->temporaries);
    assert_int_equal(cx->depth, 0);
    assert_int_equal(cx->pool.blocks_in_use, 0);
    wick_ctx_free(cx);
}

void wk_test_ok(wick_ctx *cx, wick_status status, const char *file, int line) {
    if (status) fail_msg("%s:%d: %s", file, line, wick_error(cx));
}

void wk_test_fails(wick_ctx *cx, wick_status status, wick_status expected, const char *const *words,
                   const char *file, int line) {
    if (status != expected)
        fail_msg("%s:%d: status %d, expected %d: %s", file, line, status, expected,
                 status ? wick_error(cx) : "");
    for (; *words; words++)
        if (!strstr(wick_error(cx), *words))
            fail_msg("%s:%d: the message lacks '%s': %s", file, line, *words, wick_error(cx));
}

static wick_status run_schema(wick_ctx *cx, const wk_schema *schema, size_t count,
                              const wick_value *arguments, wick_value *out) {
    wk_site site = {schema->op, schema, WK_MAX(count, schema->argument_count)};
    wick_value *all;
    WK_CHECK(WK_SCRATCH(cx, site.argument_count, &all));
    for (size_t i = 0; i < site.argument_count; i++) {
        if (i < count) {
            all[i] = arguments[i];
        } else {
            assert_non_null(schema->arguments[i].default_text);
            WK_CHECK(wk_param_default(cx, &schema->arguments[i], &all[i]));
            WK_CHECK(wk_temporary(cx, all[i]));
        }
        if (i < schema->argument_count) WK_CHECK(wk_op_admit(cx, &schema->arguments[i], all[i]));
    }
    for (size_t i = 0; i < schema->result_count; i++) out[i] = wk_none();
    wick_status st = schema->op->run(cx, &site, all, out);
    for (size_t i = 0; i < schema->result_count; i++) WK_ASSERT_OK(wk_temporary(cx, out[i]));
    wk_release(cx, site.cache);
    return st;
}

wick_status wk_test_operator(wick_ctx *cx, const char *full_name, size_t count,
                             const wick_value *arguments, wick_value *out) {
    wk_arena arena = {0};
    wk_schemas schemas = {{.arena = &arena}};
    const wk_schema *schema = NULL;
    WK_ASSERT_OK(wk_schemas_find(cx, &schemas, full_name, &schema));
    wick_status st = schema ? run_schema(cx, schema, count, arguments, out)
                            : wk_errorf(cx, WICK_ENOTFOUND, "no operator %s", full_name);
    wk_arena_free(cx, &arena);
    return st;
}
