/* At the default limits, everything works on a thread with 256 KB of stack. Each recursion that a
 * file controls is driven to the deepest that is accepted, and beyond. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fences.h"
#include "export/archives.h"
#include "support/checkpoints.h"
#include "support/scripts.h"

#ifdef WK_ADDRESS_SANITIZER
enum { STACK_SIZE = 1 << 20 }; /* it fences every array */
#else
enum { STACK_SIZE = 256 << 10 };
#endif
enum { TOO_DEEP = 450, LONG_CHAIN = 300000 };

static char scratch_path[] = "/tmp/wick-stack-XXXXXX";

/* Does all that can be done with something `depth` deep, and gives the first failure. */
typedef wick_status attempt(wick_ctx *cx, const void *subject, size_t depth);

static bool is_accepted(attempt *use, const void *subject, size_t depth) {
    wick_ctx *cx = wk_test_context();
    wick_status st = use(cx, subject, depth);
    if (st && !strstr(wick_error(cx), "nested more than"))
        fail_msg("%s, %zu deep: %.500s", *(const char *const *)subject, depth, wick_error(cx));
    wk_test_context_end(cx);
    return !st;
}

/* A subject starts with its name. */
static void find_deepest(attempt *use, const void *subject) {
    size_t accepted = 10, refused = TOO_DEEP;
    if (!is_accepted(use, subject, accepted) || is_accepted(use, subject, refused))
        fail_msg("the limit of %s is not between %zu and %zu", *(const char *const *)subject,
                 accepted, refused);
    while (refused - accepted > 1) {
        size_t depth = (accepted + refused) / 2;
        *(is_accepted(use, subject, depth) ? &accepted : &refused) = depth;
    }
}

/* Each use goes on after a failure, so that it meets its own limit. */
static void note(wick_ctx *cx, wick_status *first, wick_status st, wick_value *made) {
    if (st && !strstr(wick_error(cx), "nested more than")) fail_msg("%.500s", wick_error(cx));
    if (!st && made) wick_release(cx, *made);
    if (!*first) *first = st;
}

/* ---- Programs ---- */

static wick_status use_model(wick_ctx *cx, wick_value model) {
    wick_status st = WICK_OK;
    wick_value out, argument = wk_int(1);
    note(cx, &st, wick_describe(cx, model, &out), &out);
    note(cx, &st, wick_state_dict(cx, model, &out), &out);
    for (int optimize = 0; optimize <= 1; optimize++) {
        WK_ASSERT_OK(wick_set_option(cx, WICK_OPTIMIZE, optimize));
        note(cx, &st, wick_listing(cx, model, "forward", &out), &out);
        note(cx, &st, wick_call(cx, model, "forward", 1, &argument, &out), &out);
    }
    note(cx, &st, wick_state_save(cx, model, &out), &out);
    note(cx, &st, wick_clone(cx, cx, model, &out), &out);
    return st;
}

static wick_status use_as_bytecode(wick_ctx *cx, wk_test_script script) {
    wk_text file = {0};
    wick_value model, reasons;
    FILE *stream = fopen(scratch_path, "wb");
    WK_ASSERT_OK(wk_test_script_archive(cx, script, &file));
    assert_int_equal(fwrite(file.bytes, 1, file.length, stream), file.length);
    fclose(stream);
    wk_text_free(cx, &file);
    wick_status st = wick_convert_model(cx, scratch_path, scratch_path, NULL);
    if (st) return st == WICK_EUNSUPPORTED ? WICK_OK : st;
    note(cx, &st, wick_check(cx, scratch_path, "1.8", &reasons), &reasons);
    note(cx, &st, wick_backport(cx, scratch_path, scratch_path, 7, NULL), NULL);
    WK_CHECK(wick_load(cx, scratch_path, &model));
    note(cx, &st, use_model(cx, wk_test_keep(cx, model)), NULL);
    return st;
}

/* Source is `head`, `opening` for each level, `middle`, `closing` for each level, and `tail`. In
 * them, > stands for the level's indentation, # for its number and + for the next one's. */
typedef struct pattern {
    const char *name, *head, *opening, *middle, *closing, *tail;
} pattern;

static void add_piece(wick_ctx *cx, wk_text *text, const char *piece, size_t level) {
    for (; piece && *piece; piece++) {
        if (*piece == '>' && piece[-1] != '-')
            wk_test_repeat(cx, text, " ", 4 + level);
        else if (*piece == '#' || *piece == '+')
            wk_text_printf(cx, text, "%zu", level + (*piece == '+'));
        else
            wk_text_add(cx, text, piece, 1);
    }
}

static void expand(wick_ctx *cx, const pattern *form, size_t depth, wk_text *text) {
    add_piece(cx, text, form->head, depth);
    for (size_t level = 0; level < depth; level++) add_piece(cx, text, form->opening, level);
    add_piece(cx, text, form->middle, depth);
    for (size_t level = depth; level-- > 0;) add_piece(cx, text, form->closing, level);
    add_piece(cx, text, form->tail, depth);
}

static wick_status use_script(wick_ctx *cx, wk_test_script script) {
    wick_value model;
    WK_CHECK(wk_test_script_load(cx, script, &model));
    wick_status st = WICK_OK;
    note(cx, &st, use_as_bytecode(cx, script), NULL);
    note(cx, &st, use_model(cx, model), NULL);
    return st;
}

static wick_status use_source(wick_ctx *cx, const void *form, size_t depth) {
    wk_text source = {0};
    expand(cx, form, depth, &source);
    wick_status st = use_script(cx, (wk_test_script){source.bytes});
    wk_text_free(cx, &source);
    return st;
}

#define CLASS "class M(Module):\n  count : int\n"
#define FORWARD CLASS "  def forward(self: __torch__.M, n: int) -> Any:"
#define RETURN FORWARD "\n    return "
/* Among the operators with the largest frames. */
#define HEAVY                                                                                      \
    "int(torch.sum(torch.add(torch.conv2d(torch.ones([n, 16, 9, 9]), torch.ones([16, 16, 3, "      \
    "3])), "                                                                                       \
    "torch.fft_irfft(torch.einsum(\"ij,jk\", [torch.ones([7, n], dtype=7), torch.ones([n, 4], "    \
    "dtype=7)]), 7))))"

WK_TEST(source_of_any_depth) {
    static const pattern forms[] = {
        {"parentheses", RETURN, "(", "n", ")"},
        {"lists", RETURN, "[", "n", "]"},
        {"tuples", RETURN, "(", "n", ",)"},
        {"dicts", RETURN, "{1: ", "n", "}"},
        {"operators", RETURN, "torch.neg(", "n", ")"},
        {"indices", RETURN, "[", "n", "][0]"},
        {"types", RETURN "annotate(", "List[", "int", "]", ", [])"},
        {"defaults", RETURN "n\ndef f(a: Any=", "[", "1", "]", ") -> int:\n  return 1\n"},
        {"branches", FORWARD, "\n>if torch.gt(n, 0):", "\n>n = " HEAVY, "\n>else:\n> n = #",
         "\n    return n"},
        {"loops", FORWARD, "\n>for i# in range(n):", "\n>m = " HEAVY, NULL, "\n    return n"},
        {"conditional loops", FORWARD, "\n>while torch.gt(n, 0):", "\n>n = 0", NULL,
         "\n    return n"},
        {"managers",
         "class W:\n  def __enter__(self: __torch__.W) -> int:\n    return 1\n"
         "  def __exit__(self: __torch__.W, a: Any, b: Any, c: Any) -> NoneType:\n    return "
         "None\n" FORWARD "\n    w = __torch__.W.__new__(__torch__.W)",
         "\n>with w as m:", "\n>n = m", NULL, "\n    return n"},
        {"forks", FORWARD, "\n>def f#():", "\n>return n", "\n>return torch.wait(fork(f#))"},
        {"functions", RETURN "__torch__.f0(n, )\n",
         "def f#(n: int) -> int:\n  return __torch__.f+(n, )\n",
         "def f#(n: int) -> int:\n  return " HEAVY},
        {"named tuples", RETURN "annotate(List[__torch__.T0], [])\n",
         "class T#(NamedTuple):\n  a : __torch__.T+\n", "class T#(NamedTuple):\n  a : int\n"},
        {"calls through an interface",
         "class I(Interface):\n  def f(self: __torch__.I, n: int, left: int) -> int:\n    pass\n"
         "class C:\n  def f(self: __torch__.C, n: int, left: int) -> int:\n    if torch.gt(left, "
         "0):\n"
         "      r = (annotate(List[__torch__.I], [self])[torch.sub(n, 1)]).f(n, torch.sub(left, "
         "1), )\n"
         "    else:\n      r = " HEAVY "\n    return r\n" RETURN
         "(__torch__.C.__new__(__torch__.C)).f(n, #, )"},
        {"printing",
         FORWARD "\n    a : Any = n\n    for i in range(#):\n      a = (a,)\n    return str(a)"},
        {"hashing", FORWARD
         "\n    a : Any = n\n    for i in range(#):\n      a = (a,)\n    return torch.hash(a)"},
        {"comparing", FORWARD "\n    a : Any = n\n    b : Any = n\n    for i in range(#):\n"
                              "      a, b = (a,), (b,)\n    return torch.sorted([a, b])"}};
    for (size_t i = 0; i < WK_COUNT(forms); i++) find_deepest(use_source, &forms[i]);
}

static wick_status use_modules(wick_ctx *cx, const void *form, size_t depth) {
    wk_text module = {0};
    expand(cx, form, depth, &module);
    wick_status st = use_script(
        cx,
        (wk_test_script){"class M(Module):\n  a : Any\n"
                         "  def forward(self: __torch__.M, n: int) -> Any:\n    return self.a\n",
                         .module = &module});
    wk_text_free(cx, &module);
    return st;
}

#define MODULE                                                                                     \
    "c__torch__\nM\n)\x81}(\x8c\x01"                                                               \
    "a"

WK_TEST(attributes_of_any_depth) {
    static const pattern forms[] = {{"modules", "\x80\x02", MODULE, "N", "ub", "."},
                                    {"lists", "\x80\x02" MODULE, "]", "N", "a", "ub."},
                                    {"dicts", "\x80\x02" MODULE, "}K\x01", "N", "s", "ub."}};
    for (size_t i = 0; i < WK_COUNT(forms); i++) find_deepest(use_modules, &forms[i]);
}

/* ---- Exported programs ---- */

static wick_status use_export(wick_ctx *cx, const void *subject, size_t depth) {
    const pattern *form = subject;
    test_archive archive;
    wk_text text = {0};
    wick_value model;
    open_archive(cx, "call", &archive);
    json_object *json = read_json(cx, &archive, archive.program_entry);
    json_object_object_add(json, "guards_code", json_object_new_string("HERE"));
    const char *whole = json_object_to_json_string_ext(json, 0), *place = strstr(whole, "\"HERE\"");
    wk_text_add(cx, &text, whole, (size_t)(place - whole));
    expand(cx, form, depth, &text);
    wk_text_puts(cx, &text, place + strlen("\"HERE\""));
    wick_status st = load_with_text(cx, &archive, archive.program_entry, text.bytes, &model);
    if (!st) st = make_first_call(cx, &archive, model);
    wk_temporaries_release(cx, 0);
    wk_text_free(cx, &text);
    json_object_put(json);
    close_archive(cx, &archive);
    return st;
}

WK_TEST(exported_programs_of_any_depth) {
    static const pattern forms[] = {
        {"JSON", "[], \"more\": ", "{\"a\": ", "1", "}"},
        {"parentheses", "[\"", "(", "L['repeats']", ")", " == 2\"]"},
        {"functions", "[\"", "max(1, ", "L['repeats']", ")", " == 2\"]"},
        {"choices", "[\"", "False if L['repeats'] < 0 else ", "True", NULL, "\"]"},
        {"conjunctions", "[\"", "L['repeats'] == 2 and (", "True", ")", "\"]"}};
    for (size_t i = 0; i < WK_COUNT(forms); i++) find_deepest(use_export, &forms[i]);
}

/* ---- Values ---- */

typedef struct nest {
    const char *name;
    wick_kind kind;
} nest;

static const nest nests[] = {
    {"lists", WICK_LIST}, {"tuples", WICK_TUPLE}, {"dicts", WICK_DICT}, {"records", WICK_RECORD}};

static wick_value nested(wick_ctx *cx, wick_kind kind, size_t depth) {
    wick_value inner, outer;
    WK_ASSERT_OK(wick_tensor_new(cx, NULL, WICK_F32, 0, NULL, &inner));
    for (; depth; depth--, inner = outer) {
        if (kind == WICK_RECORD)
            WK_ASSERT_OK(wk_record_new(cx, "a.B", inner, &outer));
        else
            WK_ASSERT_OK(wk_seq_new(cx, kind, kind != WICK_DICT, &inner, &outer));
        if (kind == WICK_DICT) WK_ASSERT_OK(wick_dict_set(cx, outer, wk_int(0), inner));
        wick_release(cx, inner);
    }
    return inner;
}

static wick_status use_value(wick_ctx *cx, const void *subject, size_t depth) {
    wick_kind kind = ((const nest *)subject)->kind;
    wick_value value = wk_test_keep(cx, nested(cx, kind, depth)), out;
    wick_status st = WICK_OK;
    wk_text path = {0};
    wk_test_repeat(cx, &path, kind == WICK_RECORD ? ".state" : ".0", depth);
    note(cx, &st, wick_values_find(cx, value, path.bytes + 1, &out), &out);
    wk_text_free(cx, &path);
    note(cx, &st, wick_copy(cx, value, &out), &out);
    note(cx, &st, wick_repr(cx, value, &out), &out);
    note(cx, &st, wk_test_save(cx, value, (wick_saving){.format = WICK_FILE_SAFETENSORS}, &out),
         NULL);
    WK_CHECK(wick_values_save(cx, value, scratch_path));
    note(cx, &st, wick_values_load(cx, scratch_path, &out), &out);
    note(cx, &st, wick_values_describe(cx, scratch_path, &out), &out);
    return st;
}

WK_TEST(values_of_any_depth) {
    for (size_t i = 0; i < WK_COUNT(nests); i++) find_deepest(use_value, &nests[i]);
}

WK_TEST(a_long_chain_is_released) {
    wick_ctx *cx = wk_test_context();
    for (size_t i = 0; i < WK_COUNT(nests); i++)
        wick_release(cx, nested(cx, nests[i].kind, LONG_CHAIN));
    wk_test_context_end(cx);
}

static void *run_all(void *failures) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_of_any_depth), cmocka_unit_test(attributes_of_any_depth),
        cmocka_unit_test(exported_programs_of_any_depth), cmocka_unit_test(values_of_any_depth),
        cmocka_unit_test(a_long_chain_is_released)};
    *(int *)failures = cmocka_run_group_tests(tests, NULL, NULL);
    return NULL;
}

int main(void) {
    enum { GUARD_SIZE = 1 << 20 };
    pthread_attr_t attributes;
    pthread_t thread;
    int failures = 1;
    char *guard =
        mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *stack = guard + GUARD_SIZE;
    if (guard == MAP_FAILED || mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE) ||
        close(mkstemp(scratch_path)) || pthread_attr_init(&attributes) ||
        pthread_attr_setstack(&attributes, stack, STACK_SIZE) ||
        pthread_create(&thread, &attributes, run_all, &failures) || pthread_join(thread, NULL))
        perror("limits_stack");
    unlink(scratch_path);
    size_t untouched = 0;
    while (!failures && !stack[untouched]) untouched++;
    if (!failures)
        printf("%zu of %d KB of stack were used\n", (STACK_SIZE - untouched) >> 10,
               STACK_SIZE >> 10);
    return failures;
}
