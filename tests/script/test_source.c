/* Source that PyTorch would never write: unusual, wrong, damaged and very large. */
#include <string.h>

#include "support/scripts.h"

#define CLASS_START "class M(Module):\n  count : int\n"
#define SOUND_METHOD "  def sound(self: __torch__.M) -> int:\n    return self.count\n"
#define FORWARD_START CLASS_START SOUND_METHOD "  def forward(self: __torch__.M, n: int) -> int:\n"

/* Loads the archive and calls a method, `forward` with the argument 3. */
static wick_status run_archive(wick_ctx *cx, wk_test_script script, const char *method,
                               int64_t *out) {
    wick_status st = WICK_OK;
    wick_value model = {0}, result = {0}, argument = wk_int(3);
    wk_text file = {0};
    WK_TRY(wk_test_script_archive(cx, script, &file));
    WK_TRY(wick_load_memory(cx, file.bytes, file.length, &model));
    WK_TRY(wick_call(cx, model, method, strcmp(method, "forward") == 0, &argument, &result));
    *out = result.tag == WICK_INT ? result.as.i : -1;
done:
    wk_release(cx, result);
    wk_release(cx, model);
    wk_text_free(cx, &file);
    return st;
}

static wick_status run(wick_ctx *cx, const char *source, const char *method, int64_t *out) {
    return run_archive(cx, (wk_test_script){source}, method, out);
}

static void assert_gives(wick_ctx *cx, const char *source, const char *method, int64_t expected) {
    int64_t result = 0;
    WK_ASSERT_OK(run(cx, source, method, &result));
    assert_int_equal(result, expected);
}

/* It has every kind of statement, declaration and literal. With 3, it gives 27. */
static const char varied[] = FORWARD_START
    "    _0 = __torch__.twice\n"
    "    box = __torch__.Box.__new__(__torch__.Box)\n"
    "    box.inner = n\n"
    "    pair = __torch__.Pair(n, [1.5, -inf])\n"
    "    table = {\"a\\n\\001\": (n, 1.+2.j)}\n"
    "    total : Optional[int] = None\n"
    "    with box as entered:\n"
    "      for i in range(entered):\n"
    "        if isinstance(total, (int, str)):\n"
    "          total = torch.add(unchecked_cast(int, total), i)\n"
    "        else:\n"
    "          total = (__torch__.Kind.ONE).value\n"
    "    def later():\n"
    "      return _0((pair)[0], 2, )\n"
    "    future = fork(later)\n"
    "    a, b, = ((n, torch.wait(future), 0))[0:2]\n"
    "    while torch.lt(a, 5):\n"
    "      a, b = torch.add(a, 1), torch.add(b, a)\n"
    "    _1 = [b, unchecked_cast(int, total), CONSTANTS.c0, torch.len(CONSTANTS.c1)]\n"
    "    return torch.add(torch.sum(_1), torch.len(table))\n"
    "def twice(n: int,\n    by: int=2) -> int:\n  return torch.mul(n, by)\n"
    "class Pair(NamedTuple):\n  first : int\n  second : List[float]\n"
    "class Kind(Enum):\n  ONE = 1\n"
    "class Box:\n  inner : int\n"
    "  def __enter__(self: __torch__.Box) -> int:\n    return self.inner\n"
    "  def __exit__(self: __torch__.Box, a: Any, b: Any, c: Any) -> NoneType:\n    return None\n";

WK_TEST(layout_does_not_matter) {
    wick_ctx *cx = wk_test_context();
    assert_gives(cx, varied, "forward", 27);
    assert_gives(cx, FORWARD_START "    return n", "forward", 3);
    assert_gives(cx, FORWARD_START "\r\n    # note\r\n    return torch.neg(\r\n     -4 ,) # n\r\n",
                 "forward", 4);
    assert_gives(cx, FORWARD_START "    return -9223372036854775808\n", "forward", INT64_MIN);
    assert_gives(cx, FORWARD_START "    if True:\n    else:\n      pass\n    return n\n", "forward",
                 3);
    wk_test_context_end(cx);
}

/* PyTorch's isnan gives an int, and can't branch on it. */
WK_TEST(isnan_serves_as_a_condition) {
    wick_ctx *cx = wk_test_context();
    assert_gives(cx,
                 FORWARD_START "    x = torch.mul(inf, torch.sub(n, 3))\n"
                               "    if torch.isnan(x):\n"
                               "      n = int(torch.__not__(torch.isinf(x)))\n"
                               "    return n\n",
                 "forward", 1);
    wk_test_context_end(cx);
}

WK_TEST(a_bad_function_fails_alone_with_its_place) {
    static const char *const faults[][2] = {
        {"return n + 1", "found '+'"},
        {"return (n", "expected ')'"},
        {"return \"open", "expected an expression"},
        {"return 9223372036854775808", "fits in 64 bits"},
        {"return m", "m has no value"},
        {"return self.lost", "no attribute 'lost'"},
        {"self.lost = n", "no attribute 'lost'"},
        {"return n.count", "expected an object, but found int"},
        {"return (self).lost()", "no method 'lost'"},
        {"return (self).sound(n, )", "takes 1 argument, but is given 2"},
        {"return __torch__.lost(n)", "no code for the function __torch__.lost"},
        {"return annotate(__torch__.Lost, n)", "no code for the class __torch__.Lost"},
        {"return annotate(Dict[int], n)", "Dict takes 2 types"},
        {"return annotate(n)", "annotate takes 2 arguments"},
        {"return CONSTANTS.c0.count", "expected an object, but found int"},
        {"return CONSTANTS.c2", "has 2 constants"},
        {"return CONSTANTS.c99999999999999999999999", "has 2 constants"},
        {"return ((n, n))[2]", "out of range"},
        {"return ((n, n))[-9223372036854775808]", "out of range"},
        {"a, b, = (n, n, n)", "tuple of 2, but it has 3"},
        {"a, b, = n", "expected a tuple or a list"},
        {"3 = n", "can be assigned"},
        {"return torch.add(a=n, n)", "follows a keyword"},
        {"return fork(n)", "nested function"},
        {"return __torch__.M.__new__(__torch__.M)", "no module"},
        {"for i in [n]:", "'in range'"},
        {"n", "without returning"}};
    wick_ctx *cx = wk_test_context();
    for (size_t i = 0; i < WK_COUNT(faults); i++) {
        wk_text source = {0};
        int64_t result;
        wk_text_printf(cx, &source, FORWARD_START "    %s", faults[i][0]);
        WK_ASSERT_FAILS(run(cx, source.bytes, "forward", &result), WICK_EFORMAT, faults[i][1],
                        "__torch__.M.forward (code/__torch__.py:6)", faults[i][0]);
        assert_gives(cx, source.bytes, "sound", 7);
        wk_text_free(cx, &source);
    }
    wk_test_context_end(cx);
}

WK_TEST(a_variable_lives_only_where_every_path_sets_it) {
    wick_ctx *cx = wk_test_context();
    int64_t result;
    WK_ASSERT_FAILS(run(cx, FORWARD_START "    if torch.gt(n, 0):\n      m = n\n    return m\n",
                        "forward", &result),
                    WICK_EFORMAT, "m has no value", ".py:8");
    WK_ASSERT_FAILS(run(cx, FORWARD_START "    for i in range(n):\n      m = n\n    return m\n",
                        "forward", &result),
                    WICK_EFORMAT, "m has no value", ".py:8");
    wk_test_context_end(cx);
}

WK_TEST(bad_declarations_refuse_the_file) {
    static const char *const faults[][2] = {
        {"class M(Module):\n  count : int\n  count : int\n", "line 3: the attribute 'count' is"},
        {CLASS_START "  other : int\n", "lacks its attribute 'other'"},
        {CLASS_START CLASS_START, "line 3: __torch__.M is defined twice"},
        {CLASS_START SOUND_METHOD SOUND_METHOD, "sound is defined twice"},
        {CLASS_START "class N(M):\n  pass\n", "can't derive from M"},
        {CLASS_START "class N(NamedTuple):\n  a : List[__torch__.N]\n", "contains itself"},
        {CLASS_START "class N(Enum):\n  A = [1]\n", "line 4: expected a member's name"},
        {CLASS_START "    def sound(self) -> int:\n", "line 3: expected less indentation"},
        {CLASS_START "print(1)\n", "line 3: expected a class or a function"},
        {"class M(Enum):\n  A = 1\n", "not saved as its kind of class"},
        {"", "no code for that class"}};
    wick_ctx *cx = wk_test_context();
    int64_t result;
    for (size_t i = 0; i < WK_COUNT(faults); i++)
        WK_ASSERT_FAILS(run(cx, faults[i][0], "sound", &result), WICK_EFORMAT, faults[i][1]);
    WK_ASSERT_FAILS(run_archive(cx, (wk_test_script){CLASS_START, "11\n"}, "sound", &result),
                    WICK_EUNSUPPORTED, "version 11", "up to 10", "update wick");
    wk_test_context_end(cx);
}

WK_TEST(missing_operators_are_named_together) {
    wick_ctx *cx = wk_test_context();
    int64_t result;
    WK_ASSERT_FAILS(run(cx,
                        FORWARD_START "    a, b = ops.acme.split(n)\n"
                                      "    c = torch.add(torch.len((a).items()[0]), b.size)\n"
                                      "    d = torch.neg(\"text\", loud=True)\n"
                                      "    return torch.no_such_thing([c, d])\n",
                        "forward", &result),
                    WICK_EUNSUPPORTED, "acme::split", "aten::neg(str, loud=bool)",
                    "aten::no_such_thing");
    assert_null(strstr(wick_error(cx), "aten::add"));
    assert_null(strstr(wick_error(cx), "aten::len"));
    assert_gives(cx,
                 FORWARD_START "    if False:\n      m = ops.acme.unused(n)\n"
                               "    else:\n      m = n\n    return torch.neg(m)\n",
                 "forward", -3);
    wk_test_context_end(cx);
}

WK_TEST(deep_nesting_is_refused) {
    static const char *const pieces[][3] = {{"(", "n", ")"},          {"[", "n", "]"},
                                            {"torch.neg(", "n", ")"}, {"", "self", ".count"},
                                            {"", "n", "[0]"},         {"", "n", ".f()"}};
    wick_ctx *cx = wk_test_context();
    int64_t result;
    for (size_t i = 0; i <= WK_COUNT(pieces); i++) {
        wk_text source = {0};
        wk_text_puts(cx, &source, FORWARD_START);
        if (i < WK_COUNT(pieces)) {
            wk_text_puts(cx, &source, "    return ");
            wk_test_repeat(cx, &source, pieces[i][0], 50000);
            wk_text_puts(cx, &source, pieces[i][1]);
            wk_test_repeat(cx, &source, pieces[i][2], 50000);
        } else {
            for (int depth = 4; depth < 1000; depth++)
                wk_text_printf(cx, &source, "%*sif True:\n", depth, "");
        }
        WK_ASSERT_FAILS(run(cx, source.bytes, "forward", &result), WICK_ELIMIT,
                        "more than 200 deep");
        wk_text_free(cx, &source);
    }
    wk_test_context_end(cx);
}

WK_TEST(types_cannot_double_without_end) {
    wick_ctx *cx = wk_test_context();
    wk_text source = {0};
    int64_t result;
    wk_text_puts(cx, &source, FORWARD_START);
    wk_test_repeat(cx, &source, "    n = (n, n)\n", 60);
    WK_ASSERT_FAILS(run(cx, source.bytes, "forward", &result), WICK_EFORMAT, "a type", "parts");
    wk_text_free(cx, &source);
    wk_test_context_end(cx);
}

/* Cutting the source anywhere, or changing any byte of it, gives a result or a message. */
WK_TEST(damage_is_survived) {
    static const char replacements[] = "\n (),:=.[]\"0n\\";
    char source[sizeof varied];
    wick_ctx *cx = wk_test_context();
    size_t refused = 0, tried = 0;
    int64_t result;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, 1000));
    for (size_t at = 0; at + 1 < sizeof varied; at++) {
        for (size_t i = 0; i < sizeof replacements; i++, tried++) {
            memcpy(source, varied, sizeof varied);
            source[at] = replacements[i];
            wick_status st = run(cx, source, "forward", &result);
            refused += st != WICK_OK;
            assert_int_not_equal(st, WICK_ENOMEM);
            assert_int_equal(cx->depth, 0);
        }
    }
    assert_true(refused > tried / 2 && refused < tried);
    wk_test_context_end(cx);
}

WK_TEST(every_allocation_may_fail) {
    for (size_t failing = 2;; failing++) {
        wk_test_heap heap = {0};
        wick_ctx *cx = wk_test_context_on(&heap);
        int64_t result = 0;
        heap.failing_call = failing;
        wick_status st = run(cx, varied, "forward", &result);
        assert_true(st == WICK_OK ? result == 27 : st == WICK_ENOMEM);
        wk_test_context_end(cx);
        if (heap.calls < failing) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_does_not_matter),
        cmocka_unit_test(isnan_serves_as_a_condition),
        cmocka_unit_test(a_bad_function_fails_alone_with_its_place),
        cmocka_unit_test(a_variable_lives_only_where_every_path_sets_it),
        cmocka_unit_test(bad_declarations_refuse_the_file),
        cmocka_unit_test(missing_operators_are_named_together),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(types_cannot_double_without_end),
        cmocka_unit_test(damage_is_survived),
        cmocka_unit_test(every_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
