/* Targets for models. Each goes on to call what it has loaded, since the VM trusts the importers.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/targets.h"
#include "value/sequence.h"

enum { MOST_CALLS = 8, MOST_ARGUMENTS = 24 };

/* ---- Loading and calling ---- */

static bool load(wk_fuzz_session *session, wk_fuzz_bytes file, wick_value *model) {
    wick_ctx *cx = session->cx;
    bool loaded =
        wk_fuzz_got(session, wick_load_memory(cx, file.data, file.size, &session->result));
    *model = session->result;
    return loaded;
}

/* None if they are damaged. */
static wick_value read_calls(wk_fuzz_session *session) {
    wk_fuzz_bytes file = session->calls = wk_bundle_pack(&session->bundle, true);
    wick_value calls;
    if (wick_values_load_memory(session->cx, file.data, file.size, wk_none(), &calls) ||
        wk_temporary(session->cx, calls))
        return wk_none();
    return calls;
}

static void make_call(wk_fuzz_session *session, wick_value model, wick_value call, bool prepare) {
    wick_ctx *cx = session->cx;
    wick_value method = wick_item(call, 0), arguments[MOST_ARGUMENTS];
    const char *names[MOST_ARGUMENTS];
    size_t count = 0;
    if (method.tag != WICK_STRING) return;
    for (size_t part = 1; part <= 2; part++) {
        wick_value given = wick_item(call, part);
        for (size_t i = 0; i < wick_length(given) && count < MOST_ARGUMENTS; i++) {
            wick_value key = wick_key(given, i);
            names[count] = key.tag == WICK_STRING ? wk_as_string(key)->bytes : NULL;
            arguments[count++] = wick_item(given, i);
        }
    }
    const char *name = wk_as_string(method)->bytes;
    if (prepare) wk_fuzz_ok(session, wick_prepare(cx, model, name, count, arguments, names));
    if (wk_fuzz_got(session,
                    wick_call_named(cx, model, name, count, arguments, names, &session->result)))
        wk_fuzz_got(session, wick_repr(cx, session->result, &session->result));
}

static void make_calls(wk_fuzz_session *session, wick_value model, wick_value calls, bool prepare) {
    for (size_t i = 0; i < wick_length(calls) && i < MOST_CALLS; i++)
        make_call(session, model, wick_item(calls, i), prepare);
}

/* What `wick inspect --graph` asks. */
static void inspect(wk_fuzz_session *session, wick_value model) {
    wick_ctx *cx = session->cx;
    wk_fuzz_got(session, wick_describe(cx, model, &session->result));
    if (!wk_fuzz_got(session, wick_methods(cx, model, &session->result))) return;
    wick_value methods = session->result;
    for (size_t i = 0; i < wick_length(methods) && i < MOST_CALLS; i++) {
        wick_value name = *wk_dict_find_text(wick_item(methods, i), "name", strlen("name"));
        wk_fuzz_got(session, wick_listing(cx, model, wk_as_string(name)->bytes, &session->result));
    }
}

/* A number that depends on the whole input, to choose among what is too slow to do every time. */
static size_t choice_of(const wk_fuzz_session *session) {
    size_t sum = 0;
    for (size_t i = 0; i < session->bundle.count; i++)
        sum += session->bundle.records[i].content.size;
    return sum;
}

static bool load_and_call(wk_fuzz_session *session, wick_value *model, wick_value *calls) {
    size_t choice = choice_of(session);
    wick_set_option(session->cx, WICK_OPTIMIZE, choice % 5 != 0);
    if (!load(session, session->file, model)) return false;
    *calls = read_calls(session);
    make_calls(session, *model, *calls, false);
    if (choice % 4 == 0 || !wick_length(*calls)) inspect(session, *model);
    return true;
}

void wk_fuzz_model(wk_fuzz_session *session) {
    wick_value model, calls;
    load_and_call(session, &model, &calls);
}

/* ---- Mobile bytecode ---- */

static const char *some_release(const wk_fuzz_session *session) {
    static const char *const releases[] = {"1.8", "1.9", "1.10", "1.11", "1.13", "2.0", NULL};
    return releases[choice_of(session) % WK_COUNT(releases)];
}

void wk_fuzz_mobile_model(wk_fuzz_session *session) {
    wick_ctx *cx = session->cx;
    wick_value *result = &session->result, model;
    wk_fuzz_bytes file = session->file;
    size_t choice = choice_of(session);
    wk_fuzz_model(session);
    if (choice % 4 != 1) return; /* the rest takes several times as long */
    if (choice % 3 == 0)
        wk_fuzz_got(session,
                    wick_check(cx, wk_fuzz_input_path(session), some_release(session), result));
    else if (wk_fuzz_got(session, wick_backport_memory(cx, file.data, file.size,
                                                       4 + (int)(choice % 5), NULL, result)))
        load(session, (wk_fuzz_bytes){wk_as_string(*result)->bytes, wk_as_string(*result)->length},
             &model);
}

/* ---- Everything that can be done with a model ---- */

static void change_state(wk_fuzz_session *session, wick_value model, wick_value calls) {
    wick_ctx *cx = session->cx;
    wick_value *result = &session->result;
    if (!wk_fuzz_got(session, wick_state_save(cx, model, result))) return;
    wick_value state = *result;
    wk_fuzz_ok(session, wick_reset(cx, model));
    if (wk_fuzz_got(session, wick_state_dict(cx, model, result)))
        wk_fuzz_ok(session, wick_load_state_dict(cx, model, *result, NULL));
    make_calls(session, model, calls, true);
    wk_fuzz_ok(session, wick_state_restore(cx, model, state));
}

static bool discard(void *user, const void *bytes, size_t size) {
    (void)bytes;
    return (*(size_t *)user += size) < 1 << 18;
}

static void clone_and_save(wk_fuzz_session *session, wick_value model, wick_value calls) {
    wick_ctx *cx = session->cx;
    size_t written = 0;
    wick_saving saving = {sizeof saving, .model = model, .write = discard, .user = &written};
    for (size_t i = 0; i < wick_length(model); i++)
        wk_fuzz_ok(session, wick_values_save_with(cx, wick_item(model, i), NULL, &saving));
    if (wk_fuzz_got(session, wick_clone(cx, cx, model, &session->result)))
        make_calls(session, session->result, calls, false);
}

static void convert(wk_fuzz_session *session, wick_value calls) {
    wick_ctx *cx = session->cx;
    const char *input = wk_fuzz_input_path(session), *output = wk_fuzz_output_path();
    if (wk_fuzz_ok(session, wick_convert_model(cx, input, output, some_release(session))) &&
        wk_fuzz_got(session, wick_load(cx, output, &session->result)))
        make_calls(session, session->result, calls, false);
}

void wk_fuzz_everything(wk_fuzz_session *session) {
    wick_value model, calls;
    if (!load_and_call(session, &model, &calls)) return;
    switch (choice_of(session) % 6) {
    case 0: change_state(session, model, calls); break;
    case 1: clone_and_save(session, model, calls); break;
    case 2: convert(session, calls); break;
    default: break;
    }
}

/* ---- An exported program's expressions ---- */

#define LEAF "{'children_spec':[]}"
#define SIZE "{'as_expr':{'expr_str':$}}"
#define INPUTS                                                                                     \
    "{'as_tensor':{'name':'x'}},{'as_tensor':{'name':'y'}},{'as_sym_int':{'as_name':'n'}}"

/* forward(x, rest), where `rest` is (y, n). Each $ is a line of the input. Between backquotes is
 * JSON within a string. */
static const char program[] =
    "{'schema_version':{'major':8,'minor':0},'graph_module':{'graph':{"
    "'inputs':[" INPUTS "],'outputs':[{'as_tensor':{'name':'x'}}],'nodes':[],"
    "'tensor_values':{'x':{'dtype':7,'sizes':[" SIZE "," SIZE "]},"
    "'y':{'dtype':7,'sizes':[" SIZE "]}},'sym_int_values':{'n':" SIZE "}},"
    "'signature':{'input_specs':[{'user_input':{}},{'user_input':{}},{'user_input':{}}],"
    "'output_specs':[{'user_output':{}}]},"
    "'module_call_graph':[{'fqn':'','signature':{'forward_arg_names':['x','rest'],"
    "'in_spec':`[1,{'type':'builtins.tuple','children_spec':["
    "{'type':'builtins.tuple','children_spec':[" LEAF ","
    "{'type':'collections.namedtuple','context':'Rest','children_spec':[" LEAF "," LEAF "]}]},"
    "{'type':'builtins.dict','context':'[]','children_spec':[]}]}]`,"
    "'out_spec':`[1," LEAF "]`}}],"
    "'treespec_namedtuple_fields':{'Rest':{'field_names':['y','n']}}},"
    "'range_constraints':{'s0':{'min_val':3,'max_val':8},'s1':{'min_val':2,'max_val':null}},"
    "'guards_code':[$,$]}";

static void add_next_line(wick_ctx *cx, wk_text *json, wk_fuzz_bytes *lines) {
    const char *end = memchr(lines->data, '\n', lines->size);
    size_t length = end ? (size_t)(end - lines->data) : lines->size, used = length + !!end;
    wk_text_puts(cx, json, "\"");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)lines->data[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            wk_text_printf(cx, json, "\\u%04x", byte);
        else
            wk_text_add(cx, json, &byte, 1);
    }
    wk_text_puts(cx, json, "\"");
    *lines = (wk_fuzz_bytes){lines->data + used, lines->size - used};
}

static void write_program(wick_ctx *cx, wk_text *json, wk_fuzz_bytes lines) {
    bool is_inner = false;
    for (const char *at = program; *at; at++) {
        size_t plain = strcspn(at, "$`'");
        wk_text_add(cx, json, at, plain);
        at += plain;
        if (!*at) return;
        if (*at == '$')
            add_next_line(cx, json, &lines);
        else
            wk_text_puts(cx, json, *at == '\'' && is_inner ? "\\\"" : "\"");
        is_inner ^= *at == '`';
    }
}

static void call_with_sizes(wk_fuzz_session *session, wick_value model) {
    wick_ctx *cx = session->cx;
    wick_value *result = &session->result, arguments[2];
    if (!wk_fuzz_got(session, wick_tensor_new(cx, NULL, WICK_F32, 2, (int64_t[]){4, 9}, result)))
        return;
    arguments[0] = *result;
    if (!wk_fuzz_got(session, wick_tensor_new(cx, NULL, WICK_F32, 1, (int64_t[]){2}, result)) ||
        !wk_fuzz_got(session, wick_tuple(cx, 2, (wick_value[]){*result, wk_int(5)}, result)))
        return;
    arguments[1] = *result;
    wk_fuzz_got(session, wick_call(cx, model, "forward", 2, arguments, result));
}

/* The input is six lines: the sizes of x (4 by 9), y (2) and n (5), and two guards. */
void wk_fuzz_expressions(wk_fuzz_session *session) {
    wk_bundle *bundle = &session->bundle;
    wk_text json = {0};
    wick_value model;
    write_program(session->cx, &json, bundle->records[0].content);
    bundle->records[0].content.size = 0;
    bundle->records[1] =
        (wk_bundle_record){"serialized_exported_program.json", {json.bytes, json.length}};
    bundle->records[2] = (wk_bundle_record){"serialized_state_dict.pt", {"", 0}};
    bundle->records[3] = (wk_bundle_record){"serialized_constants.pt", {"", 0}};
    bundle->count = 4;
    wk_bundle_free(session->file);
    session->file = wk_bundle_pack(bundle, false);
    wk_text_free(session->cx, &json);
    if (load(session, session->file, &model)) call_with_sizes(session, model);
}
