/* Writes values as a pickle of protocol 2. */
#include "format/bytes.h"
#include "format/pickler.h"
#include "value/type.h"

enum { BATCH = 1000 }; /* items for each APPENDS or SETITEMS, which keeps a reader's stack small */

#define REFUSE(p, code, ...)                                                                       \
    ((p)->output->status ? false : wk_pickler_ok(p, wk_errorf((p)->cx, code, __VA_ARGS__)))

/* ---- Opcodes and the memo ---- */

void wk_put_opcode(wk_pickler *p, int opcode) {
    wk_text_little_endian(p->cx, p->output, (uint64_t)opcode, 1);
}

static void put_with_number(wk_pickler *p, int opcode, uint64_t number, size_t width) {
    wk_put_opcode(p, opcode);
    wk_text_little_endian(p->cx, p->output, number, width);
}

uint32_t wk_put_memo(wk_pickler *p) {
    bool is_short = p->memo_size <= UINT8_MAX;
    put_with_number(p, is_short ? PICKLE_BINPUT : PICKLE_LONG_BINPUT, p->memo_size,
                    is_short ? 1 : 4);
    return ++p->memo_size;
}

void wk_put_fetch(wk_pickler *p, uint32_t entry) {
    bool is_short = entry - 1 <= UINT8_MAX;
    put_with_number(p, is_short ? PICKLE_BINGET : PICKLE_LONG_BINGET, entry - 1, is_short ? 1 : 4);
}

/* Pushes it from the memo if it has been written before. */
static bool put_known(wk_pickler *p, const wk_map *map, const void *key, size_t length) {
    uintptr_t entry = (uintptr_t)wk_map_get(map, key, length);
    if (entry) wk_put_fetch(p, (uint32_t)entry);
    return entry;
}

static void note(wk_pickler *p, wk_map *map, const void *key, size_t length, uintptr_t entry) {
    if (!p->output->status) wk_pickler_ok(p, wk_map_set(p->cx, map, key, length, (void *)entry));
}

/* ---- Scalars and strings ---- */

static void put_int(wk_pickler *p, int64_t number) {
    uint64_t bits = (uint64_t)number;
    if (bits <= UINT8_MAX) {
        put_with_number(p, PICKLE_BININT1, bits, 1);
    } else if (bits <= UINT16_MAX) {
        put_with_number(p, PICKLE_BININT2, bits, 2);
    } else if (number >= INT32_MIN && number <= INT32_MAX) {
        put_with_number(p, PICKLE_BININT, bits, 4);
    } else { /* PyTorch's C++ reader takes only this length */
        put_with_number(p, PICKLE_LONG1, 8, 1);
        wk_text_little_endian(p->cx, p->output, bits, 8);
    }
}

static void put_big_int(wk_pickler *p, const wk_string *digits) {
    bool is_short = digits->length <= UINT8_MAX;
    put_with_number(p, is_short ? PICKLE_LONG1 : PICKLE_LONG4, digits->length, is_short ? 1 : 4);
    wk_text_add(p->cx, p->output, digits->bytes, digits->length);
}

static void put_float(wk_pickler *p, double number) {
    put_with_number(p, PICKLE_BINFLOAT, __builtin_bswap64(wk_little_endian(&number, 8)), 8);
}

static void put_text_length(wk_pickler *p, uint64_t length) {
    bool is_short = length <= UINT32_MAX;
    put_with_number(p, is_short ? PICKLE_BINUNICODE : PICKLE_BINUNICODE8, length, is_short ? 4 : 8);
}

static void put_text(wk_pickler *p, const char *text, size_t length) {
    if (put_known(p, &p->strings, text, length)) return;
    if (!p->options->for_torchscript && !wk_is_utf8(text, length))
        REFUSE(p, WICK_EVALUE, "a string that is not UTF-8 can't be saved; save it as bytes");
    put_text_length(p, length);
    wk_text_add(p->cx, p->output, text, length);
    note(p, &p->strings, text, length, wk_put_memo(p));
}

void wk_put_string(wk_pickler *p, const char *text) { put_text(p, text, strlen(text)); }

/* ---- Globals ---- */

static void put_global_lines(wk_pickler *p, const char *name, size_t module_length, size_t length) {
    wk_put_opcode(p, PICKLE_GLOBAL);
    wk_text_add(p->cx, p->output, name, module_length);
    wk_put_opcode(p, '\n');
    wk_text_add(p->cx, p->output, name + module_length + 1, length - module_length - 1);
    wk_put_opcode(p, '\n');
}

/* Protocol 2 has no nested names, so it reaches Outer.Inner as getattr(Outer, "Inner"). */
static void put_global_of(wk_pickler *p, const char *name, size_t module_length) {
    size_t length = strlen(name);
    if (put_known(p, &p->globals, name, length)) return;
    if (!module_length || module_length + 1 >= length || name[module_length + 1] == '.' ||
        strchr(name, '\n')) {
        REFUSE(p, WICK_EVALUE, "the class '%s' can't be saved: its name must be module.Name", name);
        return;
    }
    const char *nested = strchr(name + module_length + 1, '.');
    for (const char *dot = nested; dot; dot = strchr(dot + 1, '.'))
        wk_put_global(p, "builtins.getattr");
    put_global_lines(p, name, module_length, nested ? (size_t)(nested - name) : length);
    for (const char *dot = nested; dot; dot = strchr(dot + 1, '.')) {
        put_text(p, dot + 1, strcspn(dot + 1, "."));
        wk_put_opcode(p, PICKLE_TUPLE2);
        wk_put_opcode(p, PICKLE_REDUCE);
    }
    note(p, &p->globals, name, length, wk_put_memo(p));
}

static size_t module_length_of(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : 0;
}

void wk_put_global(wk_pickler *p, const char *name) {
    put_global_of(p, name, module_length_of(name));
}

/* The name to write for a class, which is `name` itself unless the caller wants another. */
static const char *written_name(wk_pickler *p, const char *name) {
    if (!p->options->rename || p->output->status) return name;
    const char *written = wk_map_get(&p->renamed, name, strlen(name));
    if (written) return written;
    const char *other = p->options->rename(p->options->user, name);
    written = name;
    if (other) wk_pickler_ok(p, wk_arena_text(p->cx, &p->arena, other, strlen(other), &written));
    note(p, &p->renamed, name, strlen(name), (uintptr_t)written);
    return written;
}

static void put_class(wk_pickler *p, const char *name, size_t module_length) {
    const char *written = written_name(p, name);
    put_global_of(p, written, strcmp(written, name) ? module_length_of(written) : module_length);
}

/* ---- Values that are spelt as calls ---- */

static void put_call_end(wk_pickler *p, size_t count) {
    wk_put_tuple_end(p, count);
    wk_put_opcode(p, PICKLE_REDUCE);
}

static void put_complex(wk_pickler *p, const wk_complex *number) {
    wk_put_global(p, "builtins.complex");
    put_float(p, number->real);
    put_float(p, number->imaginary);
    put_call_end(p, 2);
}

static void put_device(wk_pickler *p, wick_value device) {
    wk_text text = {0};
    wick_value name;
    wk_text_device(p->cx, &text, device);
    if (!wk_pickler_keep_text(p, &text, &name)) return;
    wk_put_global(p, "torch.device");
    wk_put_value(p, name);
    put_call_end(p, 1);
}

/* As text with one code point for each byte. */
static void put_bytes(wk_pickler *p, const wk_string *string) {
    const unsigned char *bytes = (const unsigned char *)string->bytes;
    uint64_t length = string->length;
    for (size_t i = 0; i < string->length; i++) length += bytes[i] >> 7;
    wk_put_global(p, "_codecs.encode");
    put_text_length(p, length);
    for (size_t i = 0; i < string->length; i++) {
        unsigned char pair[] = {0xc0 | bytes[i] >> 6, 0x80 | (bytes[i] & 0x3f)};
        wk_text_add(p->cx, p->output, bytes[i] < 0x80 ? &bytes[i] : pair, 1 + (bytes[i] >> 7));
    }
    wk_put_string(p, "latin1");
    put_call_end(p, 2);
}

/* ---- Containers ---- */

void wk_put_tuple_start(wk_pickler *p, size_t count) {
    if (count > 3) wk_put_opcode(p, PICKLE_MARK);
}

void wk_put_tuple_end(wk_pickler *p, size_t count) {
    static const uint8_t opcodes[] = {PICKLE_EMPTY_TUPLE, PICKLE_TUPLE1, PICKLE_TUPLE2,
                                      PICKLE_TUPLE3};
    wk_put_opcode(p, count > 3 ? PICKLE_TUPLE : opcodes[count]);
}

static void put_tuple(wk_pickler *p, const wk_seq *tuple) {
    bool is_size = tuple->cell.flags & WK_TUPLE_IS_SIZE && !p->options->for_torchscript;
    size_t count = tuple->count;
    if (is_size) wk_put_global(p, "torch.Size");
    wk_put_tuple_start(p, count);
    for (size_t i = 0; i < count; i++) wk_put_value(p, tuple->items[i]);
    wk_put_tuple_end(p, count);
    if (is_size) put_call_end(p, 1);
}

/* Adds a list's items or a dict's entries to what is on the stack. None adds nothing. */
static void put_contents(wk_pickler *p, wick_value container) {
    if (container.tag != WICK_LIST && container.tag != WICK_DICT) return;
    /* An object's `__getstate__` may change the container on the way. */
    for (size_t at = 0; at < wk_count(container) && !p->output->status;) {
        wk_put_opcode(p, PICKLE_MARK);
        for (size_t end = at + BATCH; at < end && at < wk_count(container); at++)
            wk_put_value(p, wk_items(container)[at]);
        wk_put_opcode(p, container.tag == WICK_LIST ? PICKLE_APPENDS : PICKLE_SETITEMS);
    }
}

static void put_untagged(wk_pickler *p, wick_value container) {
    const wk_seq *seq = wk_as_seq(container);
    bool ordered = container.tag == WICK_DICT && seq->cell.flags & WK_DICT_ORDERED &&
                   !p->options->for_torchscript;
    if (ordered) {
        wk_put_global(p, "collections.OrderedDict");
        put_call_end(p, 0);
    } else {
        wk_put_opcode(p, container.tag == WICK_LIST ? PICKLE_EMPTY_LIST : PICKLE_EMPTY_DICT);
    }
    put_contents(p, container);
    if (!ordered || wk_is_none(seq->extra)) return;
    wk_put_value(p, seq->extra);
    wk_put_opcode(p, PICKLE_BUILD);
}

static bool is_name_character(char c) {
    return c != '[' && c != ']' && c != ',' && c != ' ' && c != '\0';
}

/* A type tag names classes too. */
static void put_type_tag(wk_pickler *p, wick_value tag) {
    if (p->options->rename) {
        wk_text text = {0};
        for (const char *at = wk_as_string(tag)->bytes; *at;) {
            size_t length = 1;
            while (is_name_character(*at) && is_name_character(at[length])) length++;
            const char *name = "";
            wk_pickler_ok(p, wk_arena_text(p->cx, &p->arena, at, length, &name));
            wk_text_puts(p->cx, &text, strchr(name, '.') ? written_name(p, name) : name);
            at += length;
        }
        if (!wk_pickler_keep_text(p, &text, &tag)) return;
    }
    wk_put_value(p, tag);
}

static void put_list_or_dict(wk_pickler *p, wick_value container) {
    wick_value tag = wk_as_seq(container)->tag;
    if (!p->options->type_tags || tag.tag != WICK_STRING) {
        put_untagged(p, container);
        return;
    }
    const char *builder = NULL;
    for (size_t i = 0; i < WK_LIST_BUILDERS && container.tag == WICK_LIST; i++)
        if (wk_string_is(tag, wk_list_builders[i].type)) builder = wk_list_builders[i].global;
    wk_put_global(p, builder ? builder : "torch.jit._pickle.restore_type_tag");
    put_untagged(p, container);
    if (!builder) put_type_tag(p, tag);
    put_call_end(p, builder ? 1 : 2);
}

/* ---- Objects and records ---- */

static void put_attributes(wk_pickler *p, const wk_seq *object) {
    const wk_class *cls = object->cls;
    if (object->count != cls->attribute_count) {
        REFUSE(p, WICK_EUNSUPPORTED,
               "an object of class %s can't be saved: the file didn't name its attributes",
               cls->name);
        return;
    }
    wk_put_opcode(p, PICKLE_EMPTY_DICT);
    wk_put_opcode(p, PICKLE_MARK);
    for (size_t i = 0; i < cls->attribute_count; i++) {
        wk_put_string(p, cls->attributes[i].name);
        wk_put_value(p, object->items[i]);
    }
    wk_put_opcode(p, PICKLE_SETITEMS);
}

static void put_object(wk_pickler *p, wick_value object) {
    const wk_pickling *options = p->options;
    const wk_class *cls = wk_as_seq(object)->cls;
    put_class(p, cls->name, module_length_of(cls->name));
    if (cls->kind == WK_CLASS_ENUM && wk_count(object) > WK_ENUM_VALUE) {
        wk_put_value(p, wk_items(object)[WK_ENUM_VALUE]);
        /* C++ wants the bare value, which Python refuses. */
        if (!options->for_torchscript) wk_put_tuple_end(p, 1);
        wk_put_opcode(p, PICKLE_REDUCE);
        return;
    }
    wk_put_tuple_end(p, 0);
    wk_put_opcode(p, PICKLE_NEWOBJ);
    bool found = false;
    wick_value state = {0};
    if (options->get_state && !p->output->status)
        wk_pickler_ok(p, options->get_state(p->cx, options->user, object, &found, &state));
    wk_pickler_keep(p, state);
    if (found)
        wk_put_value(p, state);
    else
        put_attributes(p, wk_as_seq(object));
    wk_put_opcode(p, PICKLE_BUILD);
}

/* What a record is made of and made with, ready for REDUCE or NEWOBJ. */
static void put_callee_and_arguments(wk_pickler *p, wick_value record) {
    const wick_value *field = wk_items(record);
    wick_value arguments = field[WK_RECORD_ARGUMENTS];
    /* A flatbuffer or an export archive can give any name to a class. */
    if (wk_record_is(record, WK_RECORD_INDIRECT_CALL) && arguments.tag == WICK_TUPLE &&
        wk_count(arguments) == 2) {
        for (size_t i = 0; i < 2; i++) wk_put_value(p, wk_items(arguments)[i]);
        return;
    }
    put_class(p, wk_record_name(record), wk_as_string(field[WK_RECORD_MODULE])->length);
    int flags = wk_as_cell(record)->flags;
    if (flags & WK_RECORD_INSTANCE && wk_is_none(arguments))
        wk_put_tuple_end(p, 0);
    else if (flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE))
        wk_put_value(p, arguments);
}

static void put_record(wk_pickler *p, wick_value record) {
    const wk_seq *seq = wk_as_seq(record);
    if (wk_record_is(record, WK_RECORD_BACK_REFERENCE)) {
        if (!put_known(p, &p->cells, seq, WK_BY_ADDRESS))
            REFUSE(p, WICK_EVALUE, "the value refers back to an object that is not being saved");
        return;
    }
    if (wk_put_sparse(p, record)) return;
    put_callee_and_arguments(p, record);
    if (!(seq->cell.flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE))) return;
    wk_put_opcode(p, seq->cell.flags & WK_RECORD_CALLED ? PICKLE_REDUCE : PICKLE_NEWOBJ);
    if (seq->tag.tag == WICK_RECORD)
        note(p, &p->cells, seq->tag.as.p, WK_BY_ADDRESS, wk_put_memo(p));
    put_contents(p, seq->items[WK_RECORD_ITEMS]);
    put_contents(p, seq->items[WK_RECORD_ENTRIES]);
    if (!(seq->cell.flags & WK_RECORD_HAS_STATE)) return;
    wk_put_value(p, seq->items[WK_RECORD_STATE]);
    wk_put_opcode(p, PICKLE_BUILD);
}

/* ---- Any value ---- */

static void put_nested(wk_pickler *p, wick_value value) {
    if (p->output->status || !wk_pickler_ok(p, wk_descend(p->cx, "the values to save"))) return;
    switch (value.tag) {
    case WICK_TUPLE: put_tuple(p, wk_as_seq(value)); break;
    case WICK_OBJECT: put_object(p, value); break;
    case WICK_RECORD: put_record(p, value); break;
    default: put_list_or_dict(p, value); break;
    }
    wk_ascend(p->cx);
}

static void put_cell(wk_pickler *p, wick_value value) {
    bool for_python = !p->options->for_torchscript;
    if (value.tag == WICK_TENSOR)
        wk_put_tensor(p, wk_as_tensor(value));
    else if (value.tag >= WICK_LIST && value.tag <= WICK_RECORD)
        put_nested(p, value);
    else if (value.tag == WICK_COMPLEX)
        put_complex(p, wk_as_complex(value));
    else if (value.tag == WICK_BYTES && for_python)
        put_bytes(p, wk_as_string(value));
    else if (value.tag == WICK_BIGINT && for_python)
        put_big_int(p, wk_as_string(value));
    else
        REFUSE(p, WICK_ETYPE, "a value of type %s can't be saved%s", wk_kind_name(value),
               for_python ? "" : " in a model");
}

static void put_once(wk_pickler *p, wick_value value, bool shared) {
    if (shared && put_known(p, &p->cells, value.as.p, WK_BY_ADDRESS)) return;
    put_cell(p, value);
    if (shared) note(p, &p->cells, value.as.p, WK_BY_ADDRESS, wk_put_memo(p));
}

/* A model's code runs between the steps, and could let go of what the maps point into. */
static void hold_while_writing(wk_pickler *p, wick_value value) {
    if (p->options->get_state && wk_is_cell(value)) wk_pickler_keep(p, wk_retain(value));
}

void wk_put_value(wk_pickler *p, wick_value value) {
    if (p->output->status) return;
    /* Only a cell with several references can come up again, so only those are memoized. */
    bool shared = wk_is_cell(value) && wk_as_cell(value)->references > 1;
    hold_while_writing(p, value);
    if (p->output->status) return;
    switch (value.tag) {
    case WICK_NONE: wk_put_opcode(p, PICKLE_NONE); break;
    case WICK_BOOL: wk_put_opcode(p, value.as.i ? PICKLE_NEWTRUE : PICKLE_NEWFALSE); break;
    case WICK_INT: put_int(p, value.as.i); break;
    case WICK_FLOAT: put_float(p, value.as.f); break;
    case WICK_DEVICE: put_device(p, value); break;
    case WICK_STRING: put_text(p, wk_as_string(value)->bytes, wk_as_string(value)->length); break;
    case WICK_STORAGE:
        wk_put_storage(p, wk_as_storage(value), wk_declared_dtype(wk_as_storage(value)));
        break;
    default: put_once(p, value, shared); break;
    }
}

wick_status wk_pickle_write(wick_ctx *cx, wick_value value, const wk_pickling *options,
                            wk_text *pickle) {
    wk_pickler p = {cx, options, pickle};
    size_t mark = wk_temporaries_mark(cx);
    put_with_number(&p, PICKLE_PROTO, 2, 1);
    wk_put_value(&p, value);
    wk_put_opcode(&p, PICKLE_STOP);
    wk_temporaries_release(cx, mark);
    wk_map *maps[] = {&p.cells, &p.strings, &p.globals, &p.renamed, &p.storages};
    for (size_t i = 0; i < WK_COUNT(maps); i++) wk_map_free(cx, maps[i]);
    wk_arena_free(cx, &p.arena);
    return pickle->status;
}
