/* What calling a global gives: a value for the few that wick knows, and otherwise a record. */
#include "format/bytes.h"
#include "format/unpickler.h"

bool wk_arguments_match(wick_value arguments, const char *kinds) {
    static const char letters[WICK_RECORD + 1] = {
        [WICK_BOOL] = 'b',  [WICK_INT] = 'i',    [WICK_FLOAT] = 'f',   [WICK_STRING] = 's',
        [WICK_BYTES] = 'y', [WICK_TENSOR] = 'T', [WICK_STORAGE] = 'S', [WICK_LIST] = 'l',
        [WICK_TUPLE] = 't', [WICK_DICT] = 'd',   [WICK_RECORD] = 'r'};
    if (arguments.tag != WICK_TUPLE || wk_count(arguments) < strlen(kinds)) return false;
    for (size_t i = 0; kinds[i]; i++) {
        int64_t kind = wk_items(arguments)[i].tag;
        if (kinds[i] != '.' && (kind > WICK_RECORD || letters[kind] != kinds[i])) return false;
    }
    return true;
}

wick_status wk_global_new(wick_ctx *cx, const char *module, const char *name, wick_value *out) {
    wick_status st = WICK_OK;
    wick_value record = {0};
    wk_text full_name = {0};
    WK_TRY(wk_seq_new(cx, WICK_RECORD, WK_RECORD_FIELDS, NULL, &record));
    WK_TRY(wk_string_from(cx, module, &wk_items(record)[WK_RECORD_MODULE]));
    wk_text_printf(cx, &full_name, "%s%s%s", module, *module ? "." : "", name);
    WK_TRY(wk_string_from_text(cx, &full_name, &wk_items(record)[WK_RECORD_NAME]));
    *out = wk_retain(record);
done:
    wk_release(cx, record);
    return st;
}

wick_status wk_record_apply(wick_ctx *cx, wick_value global, int how, wick_value arguments,
                            wick_value *out) {
    wick_value fields[WK_RECORD_FIELDS] = {[WK_RECORD_MODULE] = wk_items(global)[WK_RECORD_MODULE],
                                           [WK_RECORD_NAME] = wk_items(global)[WK_RECORD_NAME],
                                           [WK_RECORD_ARGUMENTS] = arguments};
    WK_CHECK(wk_seq_new(cx, WICK_RECORD, WK_RECORD_FIELDS, fields, out));
    wk_as_cell(*out)->flags |= how;
    return WICK_OK;
}

/* Each of these gets arguments of the kinds in its row of the table. It may leave `*out` None, and
 * the call then stays a record. */
typedef wick_status maker(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                          wick_value *out);

static wick_status make_ordered_dict(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                                     wick_value *out) {
    (void)reader, (void)argument;
    WK_CHECK(wk_dict_new(cx, out));
    wk_as_cell(*out)->flags |= WK_DICT_ORDERED;
    return WICK_OK;
}

/* Python 2 passes the entries, as a list of [key, value]. */
static wick_status make_ordered_dict_of(wick_ctx *cx, wk_unpickler *reader,
                                        const wick_value *argument, wick_value *out) {
    const wick_value *pairs = wk_items(argument[0]);
    size_t count = wk_count(argument[0]);
    for (size_t i = 0; i < count; i++) {
        WK_CHECK(wk_unpickler_spend(cx, reader, 2 * sizeof(wick_value)));
        if ((pairs[i].tag != WICK_LIST && pairs[i].tag != WICK_TUPLE) || wk_count(pairs[i]) != 2)
            return WICK_OK;
        wick_value key = wk_items(pairs[i])[0];
        if (key.tag != WICK_STRING && wk_is_cell(key)) return WICK_OK;
        if (wk_is_cell(key)) WK_CHECK(wk_unpickler_spend(cx, reader, wk_as_string(key)->length));
    }
    WK_CHECK(make_ordered_dict(cx, reader, argument, out));
    for (size_t i = 0; i < count; i++)
        WK_CHECK(wk_dict_set(cx, *out, wk_items(pairs[i])[0], wk_items(pairs[i])[1]));
    return WICK_OK;
}

static wick_status make_complex(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                                wick_value *out) {
    (void)reader;
    return wk_complex_new(cx, argument[0].as.f, argument[1].as.f, out);
}

static wick_status make_empty_bytes(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                                    wick_value *out) {
    (void)reader, (void)argument;
    return wk_bytes_new(cx, WICK_BYTES, "", 0, out);
}

/* Protocol 2 spells bytes as text with one code point for each. */
static wick_status make_latin1_bytes(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                                     wick_value *out) {
    if (!wk_string_is(argument[1], "latin1")) return WICK_OK;
    const wk_string *text = wk_as_string(argument[0]);
    const unsigned char *at = (const unsigned char *)text->bytes;
    WK_CHECK(wk_unpickler_spend(cx, reader, text->length));
    size_t size = 0;
    for (size_t i = 0; i < text->length; i++, size++)
        if (at[i] >= 0x80 && ((at[i] & 0xfe) != 0xc2 || (at[++i] & 0xc0) != 0x80)) return WICK_OK;
    WK_CHECK(wk_bytes_new(cx, WICK_BYTES, NULL, size, out));
    for (size_t i = 0; i < size; i++, at += *at < 0x80 ? 1 : 2)
        wk_as_string(*out)->bytes[i] = (char)(*at < 0x80 ? *at : *at << 6 | (at[1] & 0x3f));
    return WICK_OK;
}

static wick_status make_size(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                             wick_value *out) {
    size_t count = wk_count(argument[0]);
    WK_CHECK(wk_unpickler_spend(cx, reader, count * sizeof(wick_value)));
    WK_CHECK(wk_tuple_new(cx, count, wk_items(argument[0]), out));
    wk_as_cell(*out)->flags |= WK_TUPLE_IS_SIZE;
    return WICK_OK;
}

/* A device that wick has no name for stays a record. */
static wick_status make_device(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                               wick_value *out) {
    (void)reader;
    const wk_string *name = wk_as_string(argument[0]);
    if (wk_device_parse(cx, name->bytes, name->length, out)) *out = wk_none();
    return WICK_OK;
}

static wick_status make_indexed_device(wick_ctx *cx, wk_unpickler *reader,
                                       const wick_value *argument, wick_value *out) {
    wk_text text = {0};
    wick_value name;
    wk_text_printf(cx, &text, "%.32s:%lld", wk_as_string(argument[0])->bytes,
                   (long long)argument[1].as.i);
    WK_CHECK(wk_string_from_text(cx, &text, &name));
    wick_status st = make_device(cx, reader, &name, out);
    wk_release(cx, name);
    return st;
}

static wick_status make_tagged(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                               wick_value *out) {
    (void)reader;
    wk_assign(cx, &wk_as_seq(argument[0])->tag, argument[1]);
    *out = wk_retain(argument[0]);
    return WICK_OK;
}

static wick_status make_from_table(wick_ctx *cx, wk_unpickler *reader, const wick_value *argument,
                                   wick_value *out) {
    wick_value table = reader->options->tensor_table;
    int64_t id = argument[0].as.i;
    if (wk_is_none(table)) return WICK_OK;
    WK_REQUIRE(id >= 0 && (uint64_t)id < wk_count(table), WICK_EVALUE,
               "the pickle uses tensor %lld of a table of %zu", (long long)id, wk_count(table));
    *out = wk_retain(wk_items(table)[id]);
    return WICK_OK;
}

static wick_status make_nested_storage(wick_ctx *cx, wk_unpickler *reader,
                                       const wick_value *argument, wick_value *out) {
    if (reader->nested) return WICK_OK;
    WK_CHECK(wk_unpickler_spend(cx, reader, wk_as_string(argument[0])->length));
    return wk_unpickle_nested(cx, reader, wk_as_string(argument[0]), out);
}

static const struct {
    const char *name, *kinds;
    maker *make;
} known[] = {
    {"collections.OrderedDict", "", make_ordered_dict},
    {"collections.OrderedDict", "l", make_ordered_dict_of},
    {"torch.jit._pickle.restore_type_tag", "ls", make_tagged},
    {"torch.jit._pickle.restore_type_tag", "ds", make_tagged},
    {"torch.jit._pickle.build_tensor_from_id", "i", make_from_table},
    {"builtins.complex", "ff", make_complex},
    {"__builtin__.complex", "ff", make_complex},
    {"builtins.bytes", "", make_empty_bytes},
    {"__builtin__.bytes", "", make_empty_bytes},
    {"_codecs.encode", "ss", make_latin1_bytes},
    {"torch.Size", "t", make_size},
    {"torch.Size", "l", make_size},
    {"torch.device", "s", make_device},
    {"torch.device", "si", make_indexed_device},
    {"torch.storage._load_from_bytes", "y", make_nested_storage},
};

static wick_status call_known(wick_ctx *cx, wk_unpickler *reader, const char *name,
                              wick_value arguments, wick_value *out) {
    for (size_t i = 0; i < WK_COUNT(known); i++)
        if (wk_arguments_match(arguments, known[i].kinds) &&
            wk_count(arguments) == strlen(known[i].kinds) && strcmp(name, known[i].name) == 0)
            return known[i].make(cx, reader, wk_items(arguments), out);
    for (size_t i = 0; i < WK_LIST_BUILDERS && wk_arguments_match(arguments, "l"); i++) {
        if (strcmp(name, wk_list_builders[i].global) != 0) continue;
        wick_value tagged[2] = {wk_items(arguments)[0]};
        WK_CHECK(wk_string_from(cx, wk_list_builders[i].type, &tagged[1]));
        WK_CHECK(wk_temporary(cx, tagged[1]));
        return make_tagged(cx, reader, tagged, out);
    }
    return wk_unpickle_tensor(cx, reader, name, arguments, out);
}

/* A tensor with Python attributes stays a record, so that they are written back. */
static wick_status note_tensor_inside(wick_ctx *cx, wk_unpickler *reader, wick_value record) {
    wick_value arguments = wk_items(record)[WK_RECORD_ARGUMENTS];
    wick_value *tensor = &wk_as_seq(record)->extra;
    if (wk_record_is(record, "torch._utils._rebuild_parameter_with_state"))
        return wk_unpickle_tensor(cx, reader, "torch._utils._rebuild_parameter", arguments, tensor);
    if (!wk_record_is(record, "torch._tensor._rebuild_from_type_v2") ||
        !wk_arguments_match(arguments, "rrt"))
        return WICK_OK;
    const wick_value *argument = wk_items(arguments);
    return wk_unpickle_tensor(cx, reader, wk_record_name(argument[0]), argument[2], tensor);
}

static wick_status call_indirect(wick_ctx *cx, wick_value callee, int how, wick_value arguments,
                                 wick_value *out) {
    wick_value global, both;
    WK_CHECK(wk_global_new(cx, "", WK_RECORD_INDIRECT_CALL, &global));
    WK_CHECK(wk_temporary(cx, global));
    WK_CHECK(wk_tuple_new(cx, 2, (wick_value[]){callee, arguments}, &both));
    WK_CHECK(wk_temporary(cx, both));
    return wk_record_apply(cx, global, how, both, out);
}

/* `*out` starts as None, and is the caller's to release also on failure. */
static wick_status call(wick_ctx *cx, wk_unpickler *reader, wick_value callee, int how,
                        wick_value arguments, bool *fresh, wick_value *out) {
    const wk_unpickling *options = reader->options;
    const wk_string *name = wk_as_string(wk_items(callee)[WK_RECORD_NAME]);
    bool called = how == WK_RECORD_CALLED;
    *fresh = true;
    if (!wk_is_global(callee) || wk_record_is(callee, WK_RECORD_BACK_REFERENCE))
        return call_indirect(cx, callee, how, arguments, out);
    if (options->instantiate && wk_starts_with(name->bytes, name->length, "__torch__.")) {
        WK_CHECK(wk_unpickler_spend(cx, reader, name->length / 4));
        WK_CHECK(options->instantiate(cx, options->user, name->bytes, called, arguments, out));
        *fresh = !called;
    } else if (called) {
        WK_CHECK(call_known(cx, reader, name->bytes, arguments, out));
        *fresh = out->tag == WICK_DICT && wk_as_cell(*out)->references == 1;
    }
    if (!wk_is_none(*out)) return WICK_OK;
    *fresh = true;
    WK_CHECK(wk_record_apply(cx, callee, how, arguments, out));
    return note_tensor_inside(cx, reader, *out);
}

wick_status wk_unpickle_call(wick_ctx *cx, wk_unpickler *reader, wick_value callee, int how,
                             wick_value arguments, bool *fresh, wick_value *out) {
    wick_value made = {0};
    wick_status st = call(cx, reader, callee, how, arguments, fresh, &made);
    if (st) return wk_release(cx, made), st;
    *out = made;
    return WICK_OK;
}
