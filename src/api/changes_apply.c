/* Makes changes to a model: first it finds or makes what each entry is about, while the steps still
 * lead where they did, and then it fills them in. */
#include <string.h>

#include "api/changes.h"
#include "format/unpickler.h"
#include "value/report.h"

static const char wrong_entry[] = "an entry of its state doesn't fit its file";

typedef struct applier {
    wk_model *model;
    wick_value constants; /* as wk_constant_tensors gives them */
    wick_value subjects;  /* a list: what each entry is about */
} applier;

/* -1 if the step names no position, which may still lie past the end. */
static int64_t position_of(wick_value parent, wick_value step) {
    if (step.tag == WICK_STRING && parent.tag == WICK_OBJECT)
        return wk_class_slot(wk_as_seq(parent)->cls, wk_as_string(step)->bytes,
                             wk_as_string(step)->length);
    return step.tag == WICK_INT && step.as.i >= 0 ? step.as.i : -1;
}

/* `*out` is borrowed. */
static wick_status follow(wick_ctx *cx, const applier *a, wick_value steps, wick_value *out) {
    const wick_value *constant =
        wk_count(steps) ? wk_dict_find(a->constants, wk_items(steps)[0]) : NULL;
    *out = constant ? *constant : a->model->root;
    for (size_t i = constant != NULL; i < wk_count(steps); i++) {
        int64_t at = position_of(*out, wk_items(steps)[i]);
        WK_REQUIRE_INTACT((uint64_t)at < wk_part_count(*out), wrong_entry);
        *out = wk_part_at(*out, (size_t)at);
    }
    return WICK_OK;
}

/* The count of a container with `present` items, which can't grow by more than it is given. */
static wick_status read_length(wick_ctx *cx, wick_value entry, size_t present, size_t *out) {
    wick_value length = wk_field(entry, "length"), parts = wk_field(entry, "parts");
    WK_REQUIRE_INTACT(length.tag == WICK_INT && parts.tag == WICK_DICT &&
                          (uint64_t)length.as.i <= present + wk_dict_count(parts),
                      wrong_entry);
    *out = (size_t)length.as.i;
    return WICK_OK;
}

static wick_status make_instance(wick_ctx *cx, const applier *a, wick_kind kind,
                                 const wk_string *name, wick_value *out) {
    const wk_instance *instance = &a->model->instance;
    const wk_class *cls = wk_program_class(instance->program, name->bytes, name->length);
    WK_REQUIRE_INTACT(cls && cls->kind != WK_CLASS_INTERFACE &&
                          (cls->kind == WK_CLASS_NAMED_TUPLE) == (kind == WICK_TUPLE),
                      "its state names a class that its file lacks");
    WK_CHECK(wk_seq_new(cx, kind, cls->attribute_count, NULL, out));
    wk_seq_set_class(cx, *out, cls, instance->hold);
    return WICK_OK;
}

static wick_status make_container(wick_ctx *cx, wick_kind kind, wick_value entry, wick_value *out) {
    size_t length;
    wick_value type = wk_field(entry, "type");
    WK_CHECK(read_length(cx, entry, 0, &length));
    WK_CHECK(wk_seq_new(cx, kind, kind == WICK_TUPLE ? length : 0, NULL, out));
    if (kind != WICK_TUPLE && type.tag == WICK_STRING) wk_as_seq(*out)->tag = wk_retain(type);
    return WICK_OK;
}

/* `*out` is owned. */
static wick_status make(wick_ctx *cx, const applier *a, wick_value entry, wick_value *out) {
    wick_value kind = wk_field(entry, "new"), name = wk_field(entry, "class");
    const wk_string *cls = name.tag == WICK_STRING ? wk_as_string(name) : NULL;
    if (wk_string_is(kind, "list")) return make_container(cx, WICK_LIST, entry, out);
    if (wk_string_is(kind, "dict")) return make_container(cx, WICK_DICT, entry, out);
    if (wk_string_is(kind, "tuple"))
        return cls ? make_instance(cx, a, WICK_TUPLE, cls, out)
                   : make_container(cx, WICK_TUPLE, entry, out);
    if (wk_string_is(kind, "object") && cls) return make_instance(cx, a, WICK_OBJECT, cls, out);
    if (wk_string_is(kind, "record") && cls) return wk_record_new(cx, cls->bytes, wk_none(), out);
    if (wk_string_is(kind, "tensor")) {
        wk_tensor *empty;
        WK_CHECK(wk_empty(cx, WICK_U8, 1, &(int64_t){0}, &empty));
        *out = wk_retain(wk_value_of(empty));
        return WICK_OK;
    }
    WK_REQUIRE_INTACT(wk_string_is(kind, "storage"), wrong_entry);
    WK_CHECK(wk_bytes_of_tensor(cx, wk_field(entry, "bytes"), out));
    wk_retain(*out);
    return WICK_OK;
}

static wick_status add_subject(wick_ctx *cx, const applier *a, wick_value entry) {
    wick_value steps = wk_field(entry, "at"), subject;
    if (steps.tag == WICK_LIST) {
        WK_CHECK(follow(cx, a, steps, &subject));
        WK_REQUIRE_INTACT(!wk_is_fixed(subject) || wk_is_none(wk_field(entry, "parts")),
                          wrong_entry);
        wk_retain(subject);
    } else {
        WK_CHECK(make(cx, a, entry, &subject));
    }
    WK_CHECK(wk_list_append_owned(cx, a->subjects, subject));
    WK_REQUIRE_INTACT(wk_entry_kind(subject), wrong_entry);
    return WICK_OK;
}

/* `*out` is borrowed. */
static wick_status resolve(wick_ctx *cx, const applier *a, wick_value part, wick_value *out) {
    *out = part;
    if (part.tag != WICK_TUPLE) return WICK_OK;
    WK_REQUIRE_INTACT(wk_arguments_match(part, "i") &&
                          (uint64_t)wk_items(part)[0].as.i < wk_count(a->subjects),
                      wrong_entry);
    *out = wk_items(a->subjects)[wk_items(part)[0].as.i];
    return WICK_OK;
}

static wick_status fill_tensor(wick_ctx *cx, wk_tensor *tensor, wick_value layout,
                               wick_value storage) {
    wick_dtype dtype;
    wk_tensor *view;
    WK_REQUIRE_INTACT(storage.tag == WICK_STORAGE && wk_arguments_match(layout, "sitt.bb"),
                      wrong_entry);
    const wick_value *field = wk_items(layout), quantizer = field[4];
    const wk_string *name = wk_as_string(field[0]);
    WK_REQUIRE_INTACT(wk_dtype_from_name(name->bytes, name->length, &dtype) &&
                          (uintptr_t)wk_as_storage(storage)->data % wk_dtype_alignment(dtype) == 0,
                      wrong_entry);
    WK_CHECK(wk_lay_out(cx, field, storage, dtype, &view));
    WK_REQUIRE_INTACT(wk_dtype_category(dtype) == WK_QUANTIZED
                          ? quantizer.tag == WICK_TUPLE &&
                                wk_quantizer_fits(wk_count(quantizer), wk_items(quantizer), view)
                          : wk_is_none(quantizer),
                      wrong_entry);
    tensor->dtype = dtype;
    WK_CHECK(wk_set_layout(cx, tensor, view->storage, view->rank, view->sizes, view->strides,
                           view->offset));
    wk_assign(cx, &tensor->quantizer, quantizer);
    tensor->cell.flags &= ~(WK_REQUIRES_GRAD | WK_PARAMETER);
    tensor->cell.flags |=
        (field[5].as.i ? WK_REQUIRES_GRAD : 0) | (field[6].as.i ? WK_PARAMETER : 0);
    return WICK_OK;
}

static wick_status set_part(wick_ctx *cx, wick_value subject, wick_value entry, int64_t at,
                            wick_value part) {
    /* Bytecode's objects may have more slots than their class has names. */
    if (subject.tag == WICK_OBJECT && !wk_is_fixed(subject) && (uint64_t)at == wk_count(subject))
        WK_CHECK(wk_seq_resize(cx, subject, (size_t)at + 1));
    WK_REQUIRE_INTACT((uint64_t)at < wk_part_count(subject), wrong_entry);
    if (subject.tag == WICK_TENSOR)
        return fill_tensor(cx, wk_as_tensor(subject), wk_field(entry, "layout"), part);
    wk_assign(cx, &wk_items(subject)[subject.tag == WICK_RECORD ? WK_RECORD_STATE : at], part);
    return WICK_OK;
}

static wick_status fill(wick_ctx *cx, const applier *a, wick_value subject, wick_value entry) {
    wick_value parts = wk_field(entry, "parts"), bytes = wk_field(entry, "bytes"), part;
    if (subject.tag == WICK_STORAGE && !wk_is_none(bytes) && wk_is_none(wk_field(entry, "new"))) {
        WK_CHECK(wk_bytes_of_tensor(cx, bytes, &part));
        return wk_storage_assign(cx, wk_as_storage(subject), wk_as_storage(part));
    }
    if (parts.tag != WICK_DICT) return WICK_OK;
    if (subject.tag == WICK_LIST || subject.tag == WICK_DICT) {
        size_t length;
        WK_CHECK(read_length(cx, entry, wk_count(subject), &length));
        WK_REQUIRE_INTACT(subject.tag == WICK_LIST || length % 2 == 0, wrong_entry);
        WK_CHECK(wk_seq_resize(cx, subject, length));
    }
    for (size_t i = 0; i < wk_dict_count(parts); i++) {
        WK_CHECK(resolve(cx, a, wk_dict_value(parts, i), &part));
        WK_CHECK(set_part(cx, subject, entry, position_of(subject, wk_dict_key(parts, i)), part));
    }
    return WICK_OK;
}

wick_status wk_changes_apply(wick_ctx *cx, wk_model *model, wick_value changes) {
    applier a = {model};
    WK_REQUIRE_INTACT(changes.tag == WICK_LIST, "it lacks its state");
    size_t count = wk_count(changes);
    WK_CHECK(wk_constant_tensors(cx, model, &a.constants));
    WK_CHECK(wk_report_new(cx, WICK_LIST, &a.subjects));
    for (size_t i = 0; i < count; i++) WK_CHECK(add_subject(cx, &a, wk_items(changes)[i]));
    const wick_value *subject = wk_items(a.subjects);
    for (size_t i = 0; i < count; i++) WK_CHECK(fill(cx, &a, subject[i], wk_items(changes)[i]));
    /* Keys may be tuples, which are only now complete. */
    for (size_t i = 0; i < count; i++) {
        if (subject[i].tag != WICK_DICT) continue;
        wk_dict_drop_index(cx, wk_as_seq(subject[i]));
        WK_CHECK(wk_dict_make_index(cx, wk_as_seq(subject[i])));
    }
    return WICK_OK;
}
