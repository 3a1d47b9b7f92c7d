/* Programs and values that would take hours. Steps, time and cancelling must each end them. */
#include <string.h>

#include "support/checkpoints.h"
#include "support/scripts.h"
#include "value/sequence.h"

#define CLASS "class M(Module):\n  count : int\n"
#define FORWARD "  def forward(self: __torch__.M, n: int) -> Any:\n"
#define SOUND "  def sound(self: __torch__.M) -> int:\n    return 7\n"
/* Sets `name` to a tuple that stands for 2^60 items. */
#define VAST(name)                                                                                 \
    "    " name " : Any = (n, n)\n" SIXTY_TIMES "      " name " = (" name ", " name ")\n"
#define SIXTY_TIMES "    for i in range(60):\n"
#define EXPANDED(name, sizes) "    " name " = torch.expand(torch.rand([1]), " sizes ")\n"
#define ONES(name, sizes) "    " name " = torch.ones(" sizes ")\n"
#define LONG_TEXT                                                                                  \
    "    a = torch.zfill(\"\", 8000000)\n    b = torch.add(torch.zfill(\"\", 4000000), \"b\")\n"

static const char *const endless[] = {
    "    while True:\n      n = torch.add(n, 1)\n    return n\n",
    VAST("t") "    return torch.hash(t)\n",
    VAST("t") "    return str(t)\n",
    VAST("a") VAST("b") "    return torch.sorted([a, b])\n",
    LONG_TEXT "    return torch.find(a, b)\n",
    LONG_TEXT "    return torch.split(a, b)\n",
    "    a = torch.mul([torch.zfill(\"\", 8000000)], 1000000)\n"
    "    return torch.count(a, torch.zfill(\"\", 8000000))\n",
    ONES("x", "[1, 1, 4000000]") "    return torch.max_pool1d(x, [2000000], [1])\n",
    ONES("x", "[1, 1, 2000, 2000]")
        ONES("w", "[1, 1, 1000, 1000]") "    return torch.conv2d(x, w)\n",
    ONES("x", "[1, 8, 800000]")
        ONES("w", "[8, 1, 400000]") "    return torch.conv1d(x, w, None, [1], [0], [1], 8)\n",
    ONES("x", "[1, 1, 1500, 1500]") "    return torch.conv_transpose2d(x, x)\n",
    ONES("x", "[1, 1, 1000000, 2]") "    return torch.scaled_dot_product_attention(x, x, x)\n",
    ONES("x", "[1000000]") "    i = torch.zeros([1000000], dtype=4)\n"
                           "    return torch.index_put_(torch.view(x, [1, -1]), [i], x, True)\n",
    "    return torch.inverse(torch.eye(1500))\n",
    "    return torch.linalg_cholesky(torch.eye(1500))\n",
    ONES("x", "[1000, 1000]") "    return torch.linalg_solve_triangular(x, x, upper=True)\n",
    ONES("x", "[700, 700]") "    return torch.linalg_matrix_norm(x, 2)\n",
    ONES("x", "[4000, 500]") "    return torch.cdist(x, x)\n",
    ONES("x", "[2000, 500]") "    return torch.pdist(x, 3.)\n",
    ONES("x", "[1, 1000000]") "    i = torch.zeros([1000000], dtype=4)\n"
                              "    return torch.embedding_bag(x, i, torch.zeros([1], dtype=4))\n",
    ONES("x", "[30000, 1, 1]") ONES("h", "[1, 1, 2000]") ONES("a", "[2000, 1]")
        ONES("b", "[2000, 2000]") "    return torch.rnn_tanh(x, h, [a, b], False, 1, 0., False, "
                                  "False, False)\n"};

static wick_status run(wick_ctx *cx, const char *body) {
    wk_text source = {0};
    wick_value model, result;
    wk_text_printf(cx, &source, CLASS SOUND FORWARD "%s", body);
    WK_ASSERT_OK(wk_test_script_load(cx, (wk_test_script){source.bytes}, &model));
    wk_text_free(cx, &source);
    wick_status st = wick_call(cx, model, "forward", 1, (wick_value[]){wk_int(3)}, &result);
    if (!st) wick_release(cx, result);
    WK_ASSERT_OK(wick_call(cx, model, "sound", 0, NULL, &result));
    wk_temporaries_release(cx, 0);
    return st;
}

static wick_ctx *context_with(wick_option option, int64_t value) {
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_OK(wick_set_option(cx, option, value));
    return cx;
}

WK_TEST(steps_end_any_call) {
    wick_ctx *cx = context_with(WICK_MAX_STEPS, 50000);
    for (size_t i = 0; i < WK_COUNT(endless); i++) {
        WK_ASSERT_FAILS(run(cx, endless[i]), WICK_ELIMIT, "50000 steps",
                        "WICK_MAX_STEPS (--max-steps)");
    }
    wk_test_context_end(cx);
}

static void cancel_on_tick(void *cx, wick_event event, const char *text, size_t length) {
    (void)event, (void)text, (void)length;
    wick_cancel(cx);
}

/* Cancels at the first tick within the program's last operator, so that its inputs get made. */
static void cancel_late(void *cx, wick_event event, const char *text, size_t length) {
    static bool preparing;
    if (event == WICK_EVENT_OPERATOR_BEGIN)
        preparing = strstr(text, "ones") || strstr(text, "eye") || strstr(text, "zeros") ||
                    strstr(text, "mul") || strstr(text, "zfill");
    else if (!preparing)
        cancel_on_tick(cx, event, text, length);
    else if (event == WICK_EVENT_OPERATOR_END)
        preparing = false;
}

WK_TEST(cancelling_ends_any_call) {
    wick_ctx *cx = context_with(WICK_OPTIMIZE, 0);
    wick_listen(cx, 1u << WICK_EVENT_TICK | 1u << WICK_EVENT_OPERATOR_BEGIN, cancel_late, cx);
    for (size_t i = 0; i < WK_COUNT(endless); i++) {
        WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 1 + (int64_t)i % 2));
        WK_ASSERT_FAILS(run(cx, endless[i]), WICK_ECANCELLED, "cancelled");
    }
    wk_test_context_end(cx);
}

WK_TEST(time_ends_a_call) {
    wick_ctx *cx = wk_test_context();
    wick_value model, result;
    WK_ASSERT_OK(wk_test_script_load(
        cx,
        (wk_test_script){CLASS FORWARD
                         "    while True:\n      n = torch.add(n, 1)\n    return n\n"},
        &model));
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MILLISECONDS, 20));
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", 1, (wick_value[]){wk_int(3)}, &result),
                    WICK_ELIMIT, "20 ms", "WICK_MAX_MILLISECONDS (--max-milliseconds)");
    wk_test_context_end(cx);
}

WK_TEST(time_ends_loading_and_saving) {
    wick_ctx *cx = wk_test_context();
    wick_value values = wk_test_values(cx, "values.pt"), out;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MILLISECONDS, 0));
    WK_ASSERT_FAILS(wick_load(cx, "cases/script-flow.model", &out), WICK_ELIMIT, "0 ms");
    WK_ASSERT_FAILS(wick_load(cx, "cases/export-lstm.model", &out), WICK_ELIMIT, "0 ms");
    WK_ASSERT_FAILS(wick_load(cx, "cases/mobile-v9.model", &out), WICK_ELIMIT, "0 ms");
    WK_ASSERT_FAILS(wick_values_load(cx, "checkpoints/values.pt", &out), WICK_ELIMIT, "0 ms");
    WK_ASSERT_FAILS(wick_check(cx, "cases/mobile-v8.model", "1.8", &out), WICK_ELIMIT, "0 ms");
    WK_ASSERT_FAILS(wick_backport(cx, "cases/mobile-v8.model", "unwritten", 4, NULL), WICK_ELIMIT,
                    "0 ms");
    WK_ASSERT_FAILS(wk_test_save(cx, values, (wick_saving){0}, &out), WICK_ELIMIT, "0 ms");
    wk_test_context_end(cx);
}

/* With no budget at all, since one pass over such a tensor can't be stopped. */
WK_TEST(an_operator_refuses_a_vast_expansion_but_a_view_does_not) {
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_FAILS(run(cx, EXPANDED("x", "[1000000, 1000000]") "    return torch.fill_(x, 1)\n"),
                    WICK_ELIMIT, "[1000000, 1000000]", "WICK_MAX_INFLATED (--max-inflated)");
    WK_ASSERT_FAILS(run(cx, ONES("x", "[1000000000000, 0]") "    return torch.cumsum(x, 1)\n"),
                    WICK_ELIMIT, "WICK_MAX_INFLATED");
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, 100));
    WK_ASSERT_OK(run(
        cx,
        EXPANDED(
            "x",
            "[1000000, 1000000]") "    y = torch.select(torch.narrow(x, 0, 5, 5), 1, 9)\n"
                                  "    return (torch.sum(y), torch.size(x), torch.numel(x))\n"));
    wk_test_context_end(cx);
}

WK_TEST(indexing_a_long_list_costs_one_step) {
    wick_ctx *cx = context_with(WICK_MAX_STEPS, 60000);
    WK_ASSERT_OK(run(cx,
                     "    a = [n]\n    for i in range(10000):\n"
                     "      _0 = torch.append(a, torch.add(a[i], torch.len(a)))\n    return a\n"));
    wk_test_context_end(cx);
}

WK_TEST(folding_draws_on_the_calls_steps) {
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    wk_text body = {0};
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, 3000));
    wk_text_puts(cx, &body, "    if torch.lt(n, 0):\n");
    wk_test_repeat(cx, &body, "      n = torch.add(n, int(torch.sum(torch.ones([100000]))))\n",
                   200);
    wk_text_puts(cx, &body, "    return n\n");
    /* Folding stops when the steps run out, so it has made few of the 200 tensors. */
    wick_status st = run(cx, body.bytes);
    assert_true(st == WICK_OK || st == WICK_ELIMIT);
    assert_true(heap.calls < 150);
    wk_text_free(cx, &body);
    wk_test_context_end(cx);
}

/* A module with a list of `count` objects, each of whose __setstate__ takes 100 loop turns. */
static wick_status load_restoring(wick_ctx *cx, size_t count) {
    static const char source[] =
        "class M(Module):\n  c : Any\n"
        "class S:\n  def __getstate__(self: __torch__.S) -> int:\n    return 0\n"
        "  def __setstate__(self: __torch__.S, n: int) -> NoneType:\n"
        "    for i in range(n):\n      print()\n    return None\n";
    wk_text module = {0};
    wick_value model;
    wk_text_puts(cx, &module,
                 "\x80\x02"
                 "c__torch__\nM\n)\x81}(\x8c\x01"
                 "c](");
    wk_test_repeat(cx, &module,
                   "c__torch__\nS\n)\x81K\x64"
                   "b",
                   count);
    wk_text_puts(cx, &module, "eub.");
    wick_status st = wk_test_script_load(cx, (wk_test_script){source, .module = &module}, &model);
    wk_text_free(cx, &module);
    return st;
}

WK_TEST(loading_has_one_budget_for_every_setstate) {
    wick_ctx *cx = context_with(WICK_MAX_STEPS, 1000);
    WK_ASSERT_OK(load_restoring(cx, 2));
    WK_ASSERT_FAILS(load_restoring(cx, 20), WICK_ELIMIT, "WICK_MAX_STEPS");
    wk_test_context_end(cx);
}

WK_TEST(steps_that_do_for_a_call_do_to_prepare_for_it) {
    wick_ctx *cx = context_with(WICK_MAX_STEPS, 1000);
    wick_value model;
    WK_ASSERT_OK(wick_load(cx, "data/tools.pt", &model));
    WK_ASSERT_OK(wick_prepare(cx, model, "spin", 1, (wick_value[]){wk_int(250)}, NULL));
    WK_ASSERT_FAILS(wick_prepare(cx, model, "spin", 1, (wick_value[]){wk_int(2000)}, NULL),
                    WICK_ELIMIT, "WICK_MAX_STEPS");
    wick_release(cx, model);
    wk_test_context_end(cx);
}

/* ---- Values that share their parts: these need no budget ---- */

WK_TEST(shared_values_are_walked_once_or_refused) {
    wick_ctx *cx = wk_test_context();
    for (wick_kind kind = WICK_LIST; kind <= WICK_TUPLE; kind++) {
        wick_value vast[2] = {wk_int(1), wk_int(1)}, out, table;
        for (size_t i = 0; i < 120; i++) {
            WK_ASSERT_OK(wk_seq_new(cx, kind, 2, (wick_value[]){vast[i % 2], vast[i % 2]}, &out));
            vast[i % 2] = wk_test_keep(cx, out);
        }
        WK_ASSERT_OK(wick_copy(cx, vast[0], &out));
        wick_release(cx, out);
        WK_ASSERT_OK(wick_repr(cx, vast[0], &out));
        wick_release(cx, out);
        WK_ASSERT_OK(wick_dict(cx, &table));
        for (size_t i = 0; i < 2 && kind == WICK_TUPLE; i++)
            WK_ASSERT_OK(wick_dict_set(cx, table, vast[i], vast[i]));
        wick_release(cx, table);
        WK_ASSERT_OK(wk_test_save(cx, vast[0], (wick_saving){0}, &out));
        WK_ASSERT_FAILS(
            wk_test_save(cx, vast[0],
                         (wick_saving){.format = WICK_FILE_NPZ, .flags = WICK_SAVE_PARTIAL}, &out),
            WICK_ELIMIT, "WICK_MAX_NODES (--max-nodes)");
    }
    wk_test_context_end(cx);
}

WK_TEST(a_state_dict_of_shared_modules_is_refused) {
    wick_ctx *cx = wk_test_context();
    wk_text module = {0};
    wick_value model, out;
    wk_text_puts(cx, &module, "\x80\x02");
    wk_test_repeat(cx, &module,
                   "c__torch__\nM\n)\x81}(\x8c\x01"
                   "a",
                   60);
    wk_text_puts(cx, &module, "N");
    wk_test_repeat(cx, &module,
                   "\x8c\x01"
                   "bNub",
                   60);
    wk_text_puts(cx, &module, ".");
    WK_ASSERT_OK(wk_test_script_load(
        cx, (wk_test_script){"class M(Module):\n  a : Any\n  b : Any\n", .module = &module},
        &model));
    /* As a model's own code can: each module's `b` becomes its `a`. */
    WK_ASSERT_OK(wick_get_attribute(cx, model, "a", &out));
    for (wick_value at = wk_test_keep(cx, out); !wk_is_none(at); at = wk_items(at)[0])
        wk_assign(cx, &wk_items(at)[1], wk_items(at)[0]);
    WK_ASSERT_FAILS(wick_state_dict(cx, model, &out), WICK_ELIMIT, "WICK_MAX_NODES");
    WK_ASSERT_OK(wick_describe(cx, model, &out));
    wick_release(cx, out);
    WK_ASSERT_OK(wick_clone(cx, cx, model, &out));
    wick_release(cx, out);
    wk_text_free(cx, &module);
    wk_test_context_end(cx);
}

WK_TEST(memory_that_small_values_filled_serves_large_ones_again) {
    wick_ctx *cx = context_with(WICK_MAX_MEMORY, 8 << 20);
    for (int round = 0; round < 2; round++) {
        WK_ASSERT_FAILS(
            run(cx, "    a : Any = n\n    while True:\n      a = (a, str(n))\n    return a\n"),
            WICK_ELIMIT, "WICK_MAX_MEMORY (--max-memory)");
        WK_ASSERT_OK(run(cx, "    return torch.ones([n, 400000])\n"));
    }
    wk_test_context_end(cx);
}

WK_TEST(the_rank_can_be_lowered) {
    wick_ctx *cx = context_with(WICK_MAX_RANK, 2);
    wick_value out;
    WK_ASSERT_OK(run(cx, ONES("x", "[2, 2]") "    return x\n"));
    WK_ASSERT_FAILS(run(cx, ONES("x", "[2, 2]") "    return torch.unsqueeze(x, 0)\n"), WICK_ELIMIT,
                    "at most 2 dimensions", "WICK_MAX_RANK (--max-rank)");
    WK_ASSERT_FAILS(wick_load(cx, "cases/layers-fused.model", &out), WICK_ELIMIT, "WICK_MAX_RANK");
    WK_ASSERT_FAILS(wick_set_option(cx, WICK_MAX_RANK, 33), WICK_EVALUE, "from 1 to 32");
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_end_any_call),
        cmocka_unit_test(cancelling_ends_any_call),
        cmocka_unit_test(time_ends_a_call),
        cmocka_unit_test(time_ends_loading_and_saving),
        cmocka_unit_test(an_operator_refuses_a_vast_expansion_but_a_view_does_not),
        cmocka_unit_test(indexing_a_long_list_costs_one_step),
        cmocka_unit_test(folding_draws_on_the_calls_steps),
        cmocka_unit_test(loading_has_one_budget_for_every_setstate),
        cmocka_unit_test(steps_that_do_for_a_call_do_to_prepare_for_it),
        cmocka_unit_test(shared_values_are_walked_once_or_refused),
        cmocka_unit_test(a_state_dict_of_shared_modules_is_refused),
        cmocka_unit_test(memory_that_small_values_filled_serves_large_ones_again),
        cmocka_unit_test(the_rank_can_be_lowered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
