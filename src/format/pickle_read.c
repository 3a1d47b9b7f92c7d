/* The pickle machine. It doesn't recurse, and bounds the depth and the extent of what it builds, so
 * that whatever walks the result can't be made to run out of stack or time. */
#include <inttypes.h>

#include "format/bytes.h"
#include "format/unpickler.h"

/* With its shared parts counted each time, a value may have this many parts. */
enum { FREE_EXTENT = 1 << 22, EXTENT_PER_BYTE = 64, STRING_BYTES_PER_PART = 64 };
/* What wk_unpickler_spend allows. */
enum { FREE_SPENDING = 64 << 20, SPENDING_PER_BYTE = 64 };

/* A value on the stack or in the memo. */
typedef struct slot {
    wick_value value;
    uint64_t extent; /* 0 for a place in the memo that was never filled */
    uint32_t depth;
    /* On the stack: 1 + the value's place in the memo, or 0. */
    uint32_t memo;
    /* On the stack: it was made here, so it may be filled. In the memo: it has not been fetched.
     * Only what is open in both places can change, so no value comes to contain itself. */
    bool open;
} slot;

typedef WK_VECTOR(slot) slots;

typedef struct machine {
    wk_unpickler *reader;
    slots stack, memo;
    WK_VECTOR(size_t) marks;
    /* A first run notes here each record that was filled after being fetched: its place in the
     * memo, and the offset of its last change. A second gives back references until that offset. */
    wick_value cyclic;
    bool second_run;
} machine;

#define DAMAGED(...) wk_errorf(cx, WICK_EFORMAT, "the pickle is damaged: " __VA_ARGS__)

static size_t position(const wk_unpickler *reader) { return (size_t)(reader->at - reader->start); }

static wick_status too_repetitive(wick_ctx *cx) {
    return wk_errorf(cx, WICK_ELIMIT,
                     "the pickle repeats its shared parts so often that it expands far beyond its "
                     "size, which no real checkpoint does");
}

wick_status wk_unpickler_spend(wick_ctx *cx, wk_unpickler *reader, uint64_t bytes) {
    reader->spent += bytes;
    uint64_t allowed = FREE_SPENDING + (uint64_t)SPENDING_PER_BYTE * position(reader);
    return reader->spent <= allowed ? WICK_OK : too_repetitive(cx);
}

/* ---- Input ---- */

static wick_status truncated(wick_ctx *cx) {
    return wk_errorf(cx, WICK_EFORMAT,
                     "the pickle is truncated: it ends in the middle of a value. Download or copy "
                     "the file again");
}

static wick_status take(wick_ctx *cx, machine *m, uint64_t size, const char **out) {
    wk_unpickler *reader = m->reader;
    if (size > (uint64_t)(reader->end - reader->at)) return truncated(cx);
    *out = (const char *)reader->at;
    reader->at += size;
    return WICK_OK;
}

static wick_status take_number(wick_ctx *cx, machine *m, size_t width, uint64_t *out) {
    const char *bytes;
    WK_CHECK(take(cx, m, width, &bytes));
    *out = wk_little_endian(bytes, width);
    return WICK_OK;
}

/* Bytes that follow their own length. */
static wick_status take_counted(wick_ctx *cx, machine *m, size_t width, const char **bytes,
                                uint64_t *size) {
    WK_CHECK(take_number(cx, m, width, size));
    return take(cx, m, *size, bytes);
}

static wick_status take_line(wick_ctx *cx, machine *m, const char **line, size_t *length) {
    const unsigned char *at = m->reader->at;
    const unsigned char *newline = memchr(at, '\n', (size_t)(m->reader->end - at));
    if (!newline) return truncated(cx);
    *length = (size_t)(newline - at);
    return take(cx, m, *length + 1, line);
}

/* ---- The stack ---- */

/* It takes over the slot's value, also on failure. */
static wick_status push_slot(wick_ctx *cx, machine *m, slot pushed) {
    wick_status st = WK_PUSH(cx, &m->stack, pushed);
    if (st) wk_release(cx, pushed.value);
    return st;
}

static wick_status push(wick_ctx *cx, machine *m, wick_value owned) {
    return push_slot(cx, m, (slot){owned, .extent = 1, .open = true});
}

static void drop_from(wick_ctx *cx, slots *list, size_t first) {
    while (list->count > first) wk_release(cx, list->items[--list->count].value);
}

/* Where the top `count` values start. They must lie above the last mark. */
static wick_status top(wick_ctx *cx, const machine *m, size_t count, size_t *first) {
    size_t floor = m->marks.count ? m->marks.items[m->marks.count - 1] : 0;
    if (m->stack.count - floor < count) return DAMAGED("an opcode lacks its operands");
    *first = m->stack.count - count;
    return WICK_OK;
}

/* Where the operands start: the top `count` values, or with FROM_MARK all since the last mark. */
enum { FROM_MARK = -1 };
static wick_status operands(wick_ctx *cx, machine *m, int count, size_t *first) {
    if (count != FROM_MARK) return top(cx, m, (size_t)count, first);
    if (!m->marks.count) return DAMAGED("an opcode lacks its mark");
    *first = m->marks.items[--m->marks.count];
    return WICK_OK;
}

static wick_value value_at(const machine *m, size_t index) { return m->stack.items[index].value; }

/* Accounts for the values from `first` on being `levels` below `whole`, and drops them. */
static wick_status absorb(wick_ctx *cx, machine *m, slot *whole, size_t first, uint32_t levels) {
    uint64_t allowed = FREE_EXTENT + (uint64_t)EXTENT_PER_BYTE * position(m->reader);
    for (size_t i = first; i < m->stack.count; i++) {
        const slot *part = &m->stack.items[i];
        whole->depth = WK_MAX(whole->depth, part->depth + levels);
        whole->extent += part->extent;
        if (whole->extent > allowed) return too_repetitive(cx);
    }
    if (whole->depth > cx->options[WICK_MAX_NESTING]) return wk_too_deep(cx, "the pickle's values");
    drop_from(cx, &m->stack, first);
    return WICK_OK;
}

/* Replaces the values from `first` on by what was made of them, which it takes over. */
static wick_status replace(wick_ctx *cx, machine *m, size_t first, wick_value made, bool open,
                           uint32_t levels) {
    slot whole = {made, .extent = 1, .open = open};
    wick_status st = absorb(cx, m, &whole, first, levels);
    if (st) return wk_release(cx, made), st;
    if (made.tag == WICK_TENSOR || made.tag == WICK_STORAGE) whole = (slot){made, .extent = 1};
    return push_slot(cx, m, whole);
}

/* ---- Scalars and strings ---- */

static wick_status read_int(wick_ctx *cx, machine *m, size_t width) {
    uint64_t number;
    WK_CHECK(take_number(cx, m, width, &number));
    return push(cx, m, wk_int(width == 4 ? (int32_t)number : (int64_t)number));
}

/* Python 2 writes an int of more than 32 bits as text. */
static wick_status read_decimal_int(wick_ctx *cx, machine *m) {
    const char *line;
    size_t length;
    WK_CHECK(take_line(cx, m, &line, &length));
    int sign = length > 1 && line[0] == '-' ? -1 : 1;
    int64_t number = 0;
    for (size_t i = sign < 0; i < length; i++)
        if (line[i] < '0' || line[i] > '9' || !wk_checked_mul(number, 10, &number) ||
            !wk_checked_add(number, sign * (line[i] - '0'), &number))
            return DAMAGED("INT holds no 64-bit number");
    return push(cx, m, wk_int(number));
}

static wick_status push_bytes(wick_ctx *cx, machine *m, wick_kind kind, const char *bytes,
                              size_t size) {
    slot pushed = {.extent = 1 + size / STRING_BYTES_PER_PART};
    WK_CHECK(wk_bytes_new(cx, kind, bytes, size, &pushed.value));
    return push_slot(cx, m, pushed);
}

static wick_status read_long(wick_ctx *cx, machine *m, size_t width) {
    const char *bytes;
    uint64_t size;
    WK_CHECK(take_counted(cx, m, width, &bytes, &size));
    const unsigned char *digits = (const unsigned char *)bytes;
    while (size > 1 && digits[size - 1] == (digits[size - 2] & 0x80 ? 0xff : 0)) size--;
    if (size > 8) return push_bytes(cx, m, WICK_BIGINT, bytes, size);
    int64_t number = size && digits[size - 1] & 0x80 ? -1 : 0;
    memcpy(&number, bytes, size);
    return push(cx, m, wk_int(number));
}

static wick_status read_float(wick_ctx *cx, machine *m) {
    uint64_t bits;
    WK_CHECK(take_number(cx, m, 8, &bits));
    bits = __builtin_bswap64(bits);
    double number;
    memcpy(&number, &bits, sizeof number);
    return push(cx, m, wk_float(number));
}

/* WICK_NONE as `kind` is for Python 2's str, which served for both text and bytes. */
static wick_status read_string(wick_ctx *cx, machine *m, wick_kind kind, size_t width) {
    const char *bytes;
    uint64_t size;
    WK_CHECK(take_counted(cx, m, width, &bytes, &size));
    if (kind == WICK_NONE) kind = wk_is_utf8(bytes, size) ? WICK_STRING : WICK_BYTES;
    return push_bytes(cx, m, kind, bytes, size);
}

/* ---- Making containers ---- */

static wick_status make_sequence(wick_ctx *cx, machine *m, wick_kind kind, int count) {
    size_t first;
    wick_value made;
    WK_CHECK(operands(cx, m, count, &first));
    WK_CHECK(wk_seq_new(cx, kind, m->stack.count - first, NULL, &made));
    for (size_t i = first; i < m->stack.count; i++)
        wk_items(made)[i - first] = wk_retain(value_at(m, i));
    return replace(cx, m, first, made, true, 1);
}

/* Replaces the top `count` values by a record of calling a global with them, as protocol 2 spells
 * what later protocols have opcodes for. */
static wick_status make_call(wick_ctx *cx, machine *m, const char *module, const char *name,
                             int count) {
    WK_CHECK(make_sequence(cx, m, WICK_TUPLE, count));
    size_t first = m->stack.count - 1;
    wick_value global, made;
    WK_CHECK(wk_global_new(cx, module, name, &global));
    wick_status st = wk_record_apply(cx, global, WK_RECORD_CALLED, value_at(m, first), &made);
    wk_release(cx, global);
    return st ? st : replace(cx, m, first, made, true, 0);
}

static wick_status make_set(wick_ctx *cx, machine *m, const char *name, int count) {
    WK_CHECK(make_sequence(cx, m, WICK_LIST, count));
    return make_call(cx, m, "builtins", name, 1);
}

/* ---- Filling containers ---- */

/* Changes `target` by the values from `first` on. */
typedef wick_status filler(wick_ctx *cx, machine *m, wick_value target, size_t first);

static wick_status cannot_fill(wick_ctx *cx, const char *opcode, wick_value target) {
    return DAMAGED("%s is applied to a value of type %s", opcode, wk_kind_name(target));
}

/* The container that a record keeps in `field`, or another target as it is. */
static wick_status container_of(wick_ctx *cx, wick_value *target, int field, wick_kind kind) {
    if (target->tag != WICK_RECORD) return WICK_OK;
    wick_value *place = &wk_items(*target)[field];
    if (wk_is_none(*place)) WK_CHECK(wk_seq_new(cx, kind, 0, NULL, place));
    *target = *place;
    return WICK_OK;
}

static wick_status append_items(wick_ctx *cx, machine *m, wick_value target, size_t first) {
    WK_CHECK(container_of(cx, &target, WK_RECORD_ITEMS, WICK_LIST));
    if (target.tag != WICK_LIST) return cannot_fill(cx, "APPEND", target);
    for (size_t i = first; i < m->stack.count; i++)
        WK_CHECK(wk_list_append(cx, target, value_at(m, i)));
    return WICK_OK;
}

static wick_status add_to_set(wick_ctx *cx, machine *m, wick_value target, size_t first) {
    if (!wk_record_is(target, "builtins.set")) return cannot_fill(cx, "ADDITEMS", target);
    /* Only a set that EMPTY_SET made is sure to be alone with its list. */
    wick_value arguments = wk_items(target)[WK_RECORD_ARGUMENTS];
    if (!wk_arguments_match(arguments, "l") || wk_as_cell(arguments)->references > 1 ||
        wk_as_cell(wk_items(arguments)[0])->references > 1)
        return cannot_fill(cx, "ADDITEMS", target);
    return append_items(cx, m, wk_items(arguments)[0], first);
}

static wick_status set_entries(wick_ctx *cx, machine *m, wick_value target, size_t first) {
    WK_CHECK(container_of(cx, &target, WK_RECORD_ENTRIES, WICK_DICT));
    if (target.tag != WICK_DICT) return cannot_fill(cx, "SETITEM", target);
    if ((m->stack.count - first) % 2) return DAMAGED("SETITEMS has a key without a value");
    for (size_t i = first; i < m->stack.count; i += 2) {
        const slot *key = &m->stack.items[i];
        WK_CHECK(wk_unpickler_spend(cx, m->reader, (key->extent - 1) * sizeof(wick_value)));
        WK_CHECK(wk_dict_set(cx, target, key->value, value_at(m, i + 1)));
    }
    return WICK_OK;
}

static wick_status set_state(wick_ctx *cx, machine *m, wick_value target, size_t first) {
    const wk_unpickling *options = m->reader->options;
    wick_value state = value_at(m, first);
    if (target.tag == WICK_OBJECT && options->build) {
        m->stack.items[first - 1].open = false;
        return options->build(cx, options->user, target, state);
    }
    if (target.tag == WICK_RECORD) {
        wk_assign(cx, &wk_items(target)[WK_RECORD_STATE], state);
        wk_as_cell(target)->flags |= WK_RECORD_HAS_STATE;
        return WICK_OK;
    }
    if (target.tag != WICK_DICT || state.tag != WICK_DICT ||
        !(wk_as_cell(target)->flags & WK_DICT_ORDERED))
        return cannot_fill(cx, "BUILD", target);
    wk_assign(cx, &wk_as_seq(target)->extra, state);
    return WICK_OK;
}

/* For a container that is filled after it was fetched, which is how a pickle closes a cycle. */
static wick_status note_cycle(wick_ctx *cx, machine *m, const slot *target) {
    WK_REQUIRE(target->open && target->value.tag == WICK_RECORD && !m->second_run &&
                   !m->reader->options->instantiate,
               WICK_EUNSUPPORTED,
               "the pickle has a cycle: a value of type %s contains itself, or changes after it "
               "was used. Save the values without that reference",
               wk_kind_name(target->value));
    if (wk_is_none(m->cyclic)) WK_CHECK(wk_dict_new(cx, &m->cyclic));
    return wk_dict_set(cx, m->cyclic, wk_int(target->memo - 1),
                       wk_int((int64_t)position(m->reader)));
}

static wick_status fill(wick_ctx *cx, machine *m, int count, filler *change) {
    size_t first, below;
    WK_CHECK(operands(cx, m, count, &first));
    WK_CHECK(top(cx, m, m->stack.count - first + 1, &below));
    slot *target = &m->stack.items[below];
    if (!wk_is_seq(target->value) || wk_is_global(target->value))
        return DAMAGED("it adds to a value of type %s", wk_kind_name(target->value));
    slot *remembered = target->memo ? &m->memo.items[target->memo - 1] : NULL;
    if (!target->open || (remembered && !remembered->open)) {
        WK_CHECK(note_cycle(cx, m, target));
        drop_from(cx, &m->stack, first);
        return WICK_OK;
    }
    WK_CHECK(change(cx, m, target->value, first));
    WK_CHECK(absorb(cx, m, target, first, 1));
    if (remembered) {
        remembered->depth = target->depth;
        remembered->extent = target->extent;
    }
    return WICK_OK;
}

/* ---- The memo ---- */

static wick_status remember(wick_ctx *cx, machine *m, uint64_t index) {
    size_t first;
    WK_CHECK(top(cx, m, 1, &first));
    if (index > position(m->reader) + UINT8_MAX || index >= UINT32_MAX)
        return DAMAGED("memo entry %" PRIu64 " is out of all proportion", index);
    while (m->memo.count <= index) WK_CHECK(WK_PUSH(cx, &m->memo, (slot){.open = true}));
    slot *source = &m->stack.items[first], *entry = &m->memo.items[index];
    /* One entry can only watch over one value, and one value be watched by one entry. */
    entry->open = !entry->extent;
    if (source->memo) source->open = false;
    source->memo = (uint32_t)index + 1;
    wk_assign(cx, &entry->value, source->value);
    entry->depth = source->depth;
    entry->extent = source->extent;
    return WICK_OK;
}

static bool is_unfinished(const machine *m, uint64_t index) {
    if (!m->second_run || m->memo.items[index].value.tag != WICK_RECORD) return false;
    const wick_value *last_change = wk_dict_find(m->cyclic, wk_int((int64_t)index));
    return last_change && (int64_t)position(m->reader) < last_change->as.i;
}

static wick_status fetch(wick_ctx *cx, machine *m, uint64_t index) {
    if (index >= m->memo.count || !m->memo.items[index].extent)
        return DAMAGED("it uses memo entry %" PRIu64 " before defining it", index);
    slot *entry = &m->memo.items[index];
    if (is_unfinished(m, index)) {
        wick_value *reference = &wk_as_seq(entry->value)->tag;
        if (wk_is_none(*reference))
            WK_CHECK(wk_global_new(cx, "", WK_RECORD_BACK_REFERENCE, reference));
        return push_slot(cx, m, (slot){wk_retain(*reference), .extent = 1});
    }
    entry->open = false;
    return push_slot(cx, m, (slot){wk_retain(entry->value), entry->extent, entry->depth});
}

static wick_status use_memo(wick_ctx *cx, machine *m, size_t width,
                            wick_status (*use)(wick_ctx *, machine *, uint64_t)) {
    uint64_t index;
    WK_CHECK(take_number(cx, m, width, &index));
    return use(cx, m, index);
}

/* ---- Globals ---- */

static bool is_name(wick_value value) {
    if (value.tag != WICK_STRING) return false;
    const wk_string *name = wk_as_string(value);
    return name->length && strcspn(name->bytes, "\n") == name->length;
}

static wick_status make_global(wick_ctx *cx, machine *m) {
    size_t first;
    WK_CHECK(top(cx, m, 2, &first));
    if (!is_name(value_at(m, first)) || !is_name(value_at(m, first + 1)))
        return DAMAGED("a global lacks its module or its name");
    const wk_string *module = wk_as_string(value_at(m, first));
    const wk_string *name = wk_as_string(value_at(m, first + 1));
    WK_CHECK(wk_unpickler_spend(cx, m->reader, module->length + name->length));
    wick_value global;
    WK_CHECK(wk_global_new(cx, module->bytes, name->bytes, &global));
    WK_CHECK(replace(cx, m, first, global, false, 0));
    wick_value seen = m->reader->options->globals;
    if (wk_is_none(seen)) return WICK_OK;
    return wk_dict_set(cx, seen, wk_items(global)[WK_RECORD_NAME], wk_none());
}

static wick_status read_global(wick_ctx *cx, machine *m) {
    for (int i = 0; i < 2; i++) {
        const char *line;
        size_t length;
        WK_CHECK(take_line(cx, m, &line, &length));
        WK_CHECK(push_bytes(cx, m, WICK_STRING, line, length));
    }
    return make_global(cx, m);
}

static wick_status apply(wick_ctx *cx, machine *m, int how) {
    size_t first;
    WK_CHECK(top(cx, m, 2, &first));
    wick_value callee = value_at(m, first), arguments = value_at(m, first + 1), made;
    if (callee.tag != WICK_RECORD)
        return DAMAGED("it calls a value of type %s", wk_kind_name(callee));
    bool fresh;
    WK_CHECK(wk_unpickle_call(cx, m->reader, callee, how, arguments, &fresh, &made));
    /* A tagged list is no deeper than the list, though it came in a tuple of arguments. */
    slot *given = &m->stack.items[first + 1];
    if (!fresh && given->depth && made.tag != WICK_OBJECT && made.tag != WICK_TUPLE) given->depth--;
    return replace(cx, m, first, made, fresh, made.tag == WICK_RECORD || made.tag == WICK_OBJECT);
}

static wick_status load_persistent(wick_ctx *cx, machine *m) {
    size_t first;
    wick_value made;
    WK_CHECK(top(cx, m, 1, &first));
    WK_CHECK(wk_unpickle_persistent(cx, m->reader, value_at(m, first), &made));
    return replace(cx, m, first, made, false, 0);
}

/* ---- Running ---- */

static wick_status discard(wick_ctx *cx, machine *m, int count) {
    size_t first;
    WK_CHECK(operands(cx, m, count, &first));
    drop_from(cx, &m->stack, first);
    return WICK_OK;
}

static wick_status read_protocol(wick_ctx *cx, machine *m) {
    uint64_t protocol;
    WK_CHECK(take_number(cx, m, 1, &protocol));
    WK_REQUIRE(protocol <= 5, WICK_EUNSUPPORTED,
               "the pickle has protocol %d, and wick reads 2 to 5", (int)protocol);
    return WICK_OK;
}

static wick_status step(wick_ctx *cx, machine *m, int opcode) {
    uint64_t frame_size;
    switch (opcode) {
    case PICKLE_PROTO: return read_protocol(cx, m);
    case PICKLE_FRAME: return take_number(cx, m, 8, &frame_size);
    case PICKLE_MARK: return WK_PUSH(cx, &m->marks, m->stack.count);
    case PICKLE_POP: return discard(cx, m, 1);
    case PICKLE_POP_MARK: return discard(cx, m, FROM_MARK);

    case PICKLE_NONE: return push(cx, m, wk_none());
    case PICKLE_NEWTRUE: return push(cx, m, wk_bool(true));
    case PICKLE_NEWFALSE: return push(cx, m, wk_bool(false));
    case PICKLE_INT: return read_decimal_int(cx, m);
    case PICKLE_BININT1: return read_int(cx, m, 1);
    case PICKLE_BININT2: return read_int(cx, m, 2);
    case PICKLE_BININT: return read_int(cx, m, 4);
    case PICKLE_LONG1: return read_long(cx, m, 1);
    case PICKLE_LONG4: return read_long(cx, m, 4);
    case PICKLE_BINFLOAT: return read_float(cx, m);

    case PICKLE_SHORT_BINUNICODE: return read_string(cx, m, WICK_STRING, 1);
    case PICKLE_BINUNICODE: return read_string(cx, m, WICK_STRING, 4);
    case PICKLE_BINUNICODE8: return read_string(cx, m, WICK_STRING, 8);
    case PICKLE_SHORT_BINBYTES: return read_string(cx, m, WICK_BYTES, 1);
    case PICKLE_BINBYTES: return read_string(cx, m, WICK_BYTES, 4);
    case PICKLE_BINBYTES8: return read_string(cx, m, WICK_BYTES, 8);
    case PICKLE_SHORT_BINSTRING: return read_string(cx, m, WICK_NONE, 1);
    case PICKLE_BINSTRING: return read_string(cx, m, WICK_NONE, 4);
    case PICKLE_BYTEARRAY8:
        WK_CHECK(read_string(cx, m, WICK_BYTES, 8));
        return make_call(cx, m, "builtins", "bytearray", 1);

    case PICKLE_EMPTY_TUPLE: return make_sequence(cx, m, WICK_TUPLE, 0);
    case PICKLE_TUPLE1: return make_sequence(cx, m, WICK_TUPLE, 1);
    case PICKLE_TUPLE2: return make_sequence(cx, m, WICK_TUPLE, 2);
    case PICKLE_TUPLE3: return make_sequence(cx, m, WICK_TUPLE, 3);
    case PICKLE_TUPLE: return make_sequence(cx, m, WICK_TUPLE, FROM_MARK);
    case PICKLE_EMPTY_LIST: return make_sequence(cx, m, WICK_LIST, 0);
    case PICKLE_EMPTY_DICT: return make_sequence(cx, m, WICK_DICT, 0);
    case PICKLE_EMPTY_SET: return make_set(cx, m, "set", 0);
    case PICKLE_FROZENSET: return make_set(cx, m, "frozenset", FROM_MARK);

    case PICKLE_APPEND: return fill(cx, m, 1, append_items);
    case PICKLE_APPENDS: return fill(cx, m, FROM_MARK, append_items);
    case PICKLE_SETITEM: return fill(cx, m, 2, set_entries);
    case PICKLE_SETITEMS: return fill(cx, m, FROM_MARK, set_entries);
    case PICKLE_ADDITEMS: return fill(cx, m, FROM_MARK, add_to_set);
    case PICKLE_BUILD: return fill(cx, m, 1, set_state);

    case PICKLE_BINPUT: return use_memo(cx, m, 1, remember);
    case PICKLE_LONG_BINPUT: return use_memo(cx, m, 4, remember);
    case PICKLE_MEMOIZE: return remember(cx, m, m->memo.count);
    case PICKLE_BINGET: return use_memo(cx, m, 1, fetch);
    case PICKLE_LONG_BINGET: return use_memo(cx, m, 4, fetch);

    case PICKLE_GLOBAL: return read_global(cx, m);
    case PICKLE_STACK_GLOBAL: return make_global(cx, m);
    case PICKLE_REDUCE: return apply(cx, m, WK_RECORD_CALLED);
    case PICKLE_NEWOBJ: return apply(cx, m, WK_RECORD_INSTANCE);
    case PICKLE_NEWOBJ_EX: return make_call(cx, m, "copyreg", "__newobj_ex__", 3);
    case PICKLE_BINPERSID: return load_persistent(cx, m);
    default:
        return DAMAGED("byte %zu is 0x%02x, which is no opcode that PyTorch writes in protocols 2 "
                       "to 5",
                       position(m->reader) - 1, opcode);
    }
}

/* Leaves the result on top of the stack. */
static wick_status run(wick_ctx *cx, machine *m) {
    wk_unpickler *reader = m->reader;
    size_t mark = wk_temporaries_mark(cx);
    while (reader->at < reader->end) {
        int opcode = *reader->at++;
        if (opcode == PICKLE_STOP) return m->stack.count ? WICK_OK : DAMAGED("it holds no value");
        WK_CHECK(wk_poll(cx));
        wick_status st = step(cx, m, opcode);
        wk_temporaries_release(cx, mark);
        WK_CHECK(st);
    }
    return truncated(cx);
}

static void clear(wick_ctx *cx, machine *m) {
    drop_from(cx, &m->stack, 0);
    drop_from(cx, &m->memo, 0);
    WK_VECTOR_FREE(cx, &m->stack);
    WK_VECTOR_FREE(cx, &m->memo);
    WK_VECTOR_FREE(cx, &m->marks);
}

wick_status wk_unpickle(wick_ctx *cx, wk_unpickler *reader, wick_value *out) {
    machine m = {reader};
    const unsigned char *beginning = reader->at;
    wick_status st = run(cx, &m);
    if (!st && !wk_is_none(m.cyclic)) {
        clear(cx, &m);
        m.second_run = true;
        reader->at = beginning;
        st = run(cx, &m);
    }
    if (!st) *out = wk_retain(value_at(&m, m.stack.count - 1));
    clear(cx, &m);
    wk_release(cx, m.cyclic);
    return st;
}
