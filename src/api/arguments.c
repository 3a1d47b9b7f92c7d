#include "api/arguments.h"

#include <string.h>

#include "value/repr.h"
#include "value/tensor.h"

enum { LONGEST_QUOTED = 60, WORK_PER_ITEM = 32 };

static wick_status mismatch(wick_ctx *cx, const wk_type *type, wick_value value) {
    wk_text text = {0};
    wk_text_type(cx, &text, type);
    wk_text_printf(cx, &text, ", but got %s", wk_kind_name(value));
    if (!wk_is_none(value) && value.tag <= WICK_DICT) {
        wk_text_puts(cx, &text, " ");
        wk_text_repr(cx, &text, value, LONGEST_QUOTED);
    }
    wick_status st =
        text.status ? text.status : wk_errorf(cx, WICK_ETYPE, "expected %s", text.bytes);
    wk_text_free(cx, &text);
    return st;
}

/* A model means an int by a dtype, which a pickle holds as the global torch.float32. */
static bool dtype_code(wick_value value, wick_value *out) {
    static const char prefix[] = "torch.";
    wick_dtype dtype;
    const char *name = value.tag == WICK_RECORD ? wk_record_name(value) : "";
    if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
    if (!wk_dtype_from_name(name + strlen(prefix), strlen(name) - strlen(prefix), &dtype))
        return false;
    *out = wk_int(dtype);
    return true;
}

static wick_status coerce_number(wick_ctx *cx, const wk_type *type, wick_value value,
                                 wick_value *out) {
    wick_value number = value;
    if (value.tag == WICK_TENSOR && wk_as_tensor(value)->numel == 1 &&
        !wk_dtype_is_complex(wk_as_tensor(value)->dtype))
        WK_CHECK(wk_item(cx, wk_as_tensor(value), &number));
    bool is_integer = number.tag == WICK_INT || number.tag == WICK_BOOL;
    if (type->kind == WK_TYPE_INT && dtype_code(value, out)) return WICK_OK;
    if (!is_integer &&
        (number.tag != WICK_FLOAT || type->kind == WK_TYPE_INT || type->kind == WK_TYPE_BOOL))
        return mismatch(cx, type, value);
    switch (type->kind) {
    case WK_TYPE_BOOL: *out = wk_bool(number.as.i); return WICK_OK;
    case WK_TYPE_INT: *out = wk_int(number.as.i); return WICK_OK;
    case WK_TYPE_FLOAT: *out = wk_float(wk_to_double(number)); return WICK_OK;
    case WK_TYPE_NUMBER: *out = number; return WICK_OK;
    default:
        WK_CHECK(wk_complex_new(cx, wk_to_double(number), 0, out));
        return wk_temporary(cx, *out);
    }
}

/* Python pickles a named tuple as an instance that is made from its fields. */
static wick_value fields_if_named_tuple(wick_value value) {
    if (value.tag != WICK_RECORD || wk_as_cell(value)->flags != WK_RECORD_INSTANCE) return value;
    wick_value fields = wk_items(value)[WK_RECORD_ARGUMENTS];
    return fields.tag == WICK_TUPLE && wk_count(fields) > 0 ? fields : value;
}

static wick_status coerce_container(wick_ctx *cx, const wk_instance *instance, const wk_type *type,
                                    wick_value value, wick_value *out) {
    wick_kind kind = type->kind == WK_TYPE_LIST    ? WICK_LIST
                     : type->kind == WK_TYPE_TUPLE ? WICK_TUPLE
                                                   : WICK_DICT;
    if (kind == WICK_TUPLE) value = fields_if_named_tuple(value);
    bool fits = kind == WICK_DICT ? value.tag == WICK_DICT
                                  : value.tag == WICK_LIST || value.tag == WICK_TUPLE;
    if (!fits || (kind == WICK_TUPLE && wk_count(value) != type->count))
        return mismatch(cx, type, value);
    /* A saved state whose lists share their items is copied here in full. */
    WK_CHECK(wk_spend(cx, (int64_t)wk_count(value) * WORK_PER_ITEM));
    WK_CHECK(wk_seq_new(cx, kind, wk_count(value), NULL, out));
    WK_CHECK(wk_temporary(cx, *out));
    for (size_t i = 0; i < wk_count(value); i++) {
        wick_value item;
        wick_status st =
            wk_coerce(cx, instance, type->parts[i % type->count], wk_items(value)[i], &item);
        if (st == WICK_ETYPE)
            wk_message_prepend(cx, "item %zu of the %s: ", kind == WICK_DICT ? i / 2 : i,
                               wk_kind_name(value));
        WK_CHECK(st);
        wk_items(*out)[i] = wk_retain(item);
    }
    if (type->cls) wk_seq_set_class(cx, *out, type->cls, instance->hold);
    if (kind == WICK_DICT) WK_CHECK(wk_dict_make_index(cx, wk_as_seq(*out)));
    return kind == WICK_TUPLE ? WICK_OK : wk_type_tag(cx, type, &wk_as_seq(*out)->tag);
}

/* The member that the value already is, or else the first that it converts to. */
static wick_status coerce_union(wick_ctx *cx, const wk_instance *instance, const wk_type *type,
                                wick_value value, wick_value *out) {
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < type->count; i++) {
            bool fits = true;
            if (exact) WK_CHECK(wk_is_instance(cx, value, type->parts[i], &fits));
            wick_status st =
                fits ? wk_coerce(cx, instance, type->parts[i], value, out) : WICK_ETYPE;
            if (st != WICK_ETYPE) return st;
        }
    }
    return mismatch(cx, type, value);
}

wick_status wk_coerce(wick_ctx *cx, const wk_instance *instance, const wk_type *type,
                      wick_value value, wick_value *out) {
    bool fits;
    *out = value;
    if (value.tag == WICK_TENSOR) {
        wk_tensor *plain;
        WK_CHECK(wk_resolve_signs(cx, wk_as_tensor(value), &plain));
        *out = value = wk_value_of(plain);
    }
    switch (type ? type->kind : WK_TYPE_ANY) {
    case WK_TYPE_ANY:
        WK_REQUIRE(value.tag < WICK_MODEL, WICK_ETYPE, "a %s can't be given to a model",
                   wk_kind_name(value));
        return WICK_OK;
    case WK_TYPE_BOOL:
    case WK_TYPE_INT:
    case WK_TYPE_FLOAT:
    case WK_TYPE_COMPLEX:
    case WK_TYPE_NUMBER:
        return wk_type_kinds(type) >> value.tag & 1 ? WICK_OK : coerce_number(cx, type, value, out);
    case WK_TYPE_LIST:
    case WK_TYPE_TUPLE:
    case WK_TYPE_DICT: return coerce_container(cx, instance, type, value, out);
    case WK_TYPE_OPTIONAL:
        return wk_is_none(value) ? WICK_OK : wk_coerce(cx, instance, type->parts[0], value, out);
    case WK_TYPE_UNION: return coerce_union(cx, instance, type, value, out);
    case WK_TYPE_DEVICE:
        if (value.tag == WICK_STRING)
            return wk_device_parse(cx, wk_as_string(value)->bytes, wk_as_string(value)->length,
                                   out);
        break;
    default: break;
    }
    WK_CHECK(wk_is_instance(cx, value, type, &fits));
    return fits ? WICK_OK : mismatch(cx, type, value);
}

void wk_text_signature(wick_ctx *cx, wk_text *text, const wk_instance *instance,
                       const wk_function *method) {
    wk_text_printf(cx, text, "%s(", method->name);
    for (size_t i = 1; i < method->argument_count; i++) {
        const wk_argument *argument = &method->arguments[i];
        bool starts_keywords = argument->keyword_only && !argument[-1].keyword_only;
        wk_text_printf(cx, text, "%s%s%s: ", i > 1 ? ", " : "", starts_keywords ? "*, " : "",
                       argument->name);
        wk_text_type(cx, text, argument->type);
        if (!argument->has_default) continue;
        wk_text_puts(cx, text, " = ");
        wk_text_repr(cx, text, wk_instance_default(instance, argument), LONGEST_QUOTED);
    }
    wk_text_puts(cx, text, ") -> ");
    wk_text_type(cx, text, method->result);
}

enum { UNBOUND = -1 }; /* as a tag */

static wick_status find_named(wick_ctx *cx, const wk_function *method, const char *name,
                              size_t *out) {
    for (*out = 1; *out < method->argument_count; ++*out)
        if (strcmp(method->arguments[*out].name, name) == 0) return WICK_OK;
    return wk_errorf(cx, WICK_ETYPE, "got the unknown keyword argument '%s'", name);
}

static wick_status too_many(wick_ctx *cx, const wk_function *method, size_t count,
                            const char *const *names) {
    size_t allowed = 0, given = 0;
    for (size_t i = 1; i < method->argument_count; i++)
        allowed += !method->arguments[i].keyword_only;
    for (size_t i = 0; i < count; i++) given += !names || !names[i];
    return wk_errorf(cx, WICK_ETYPE, "expected at most %zu positional argument%s, but got %zu",
                     allowed, wk_plural(allowed), given);
}

static wick_status bind(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                        size_t count, const wick_value *arguments, const char *const *names,
                        wick_value *bound) {
    size_t next_position = 1, at;
    for (size_t i = 1; i < method->argument_count; i++) bound[i].tag = UNBOUND;
    for (size_t i = 0; i < count; i++) {
        if (names && names[i])
            WK_CHECK(find_named(cx, method, names[i], &at));
        else if ((at = next_position++) >= method->argument_count ||
                 method->arguments[at].keyword_only)
            return too_many(cx, method, count, names);
        const wk_argument *declared = &method->arguments[at];
        WK_REQUIRE(bound[at].tag == UNBOUND, WICK_ETYPE, "got two values for argument '%s'",
                   declared->name);
        wick_status st = wk_coerce(cx, instance, declared->type, arguments[i], &bound[at]);
        if (st) wk_message_prepend(cx, "argument '%s': ", declared->name);
        WK_CHECK(st);
    }
    for (size_t i = 1; i < method->argument_count; i++) {
        const wk_argument *declared = &method->arguments[i];
        if (bound[i].tag != UNBOUND) continue;
        WK_REQUIRE(declared->has_default, WICK_ETYPE,
                   "the argument '%s' is missing: expected a value for it, but got %zu argument%s",
                   declared->name, count, wk_plural(count));
        bound[i] = wk_instance_default(instance, declared);
    }
    return WICK_OK;
}

wick_status wk_bind_arguments(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                              wick_value self, size_t count, const wick_value *arguments,
                              const char *const *names, wick_value *bound) {
    bound[0] = self;
    wick_status st = bind(cx, instance, method, count, arguments, names, bound);
    if (WK_UNLIKELY(st == WICK_ETYPE)) {
        wk_text signature = {0};
        wk_text_signature(cx, &signature, instance, method);
        wk_message_append(cx, "\n  in a call of %s", wk_text_string(&signature));
        wk_text_free(cx, &signature);
    }
    return st;
}
