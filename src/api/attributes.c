/* wick.h: attributes, by their dotted paths. */
#include <string.h>

#include "api/arguments.h"
#include "api/entry.h"
#include "api/model.h"
#include "value/copy.h"
#include "value/snapshot.h"

enum { MOST_LISTED_ATTRIBUTES = 40 };

static wick_status find_slot(wick_ctx *cx, wick_value object, const char *name, size_t length,
                             size_t *out) {
    const wk_class *cls = wk_as_seq(object)->cls;
    int64_t slot = wk_class_slot(cls, name, length);
    if (slot >= 0 && (size_t)slot < wk_count(object)) {
        *out = (size_t)slot;
        return WICK_OK;
    }
    wk_message_set(cx, "%s has no attribute '%.*s'; it has %s", cls->name, (int)length, name,
                   cls->attribute_count ? "" : "none with a name");
    for (size_t i = 0; i < WK_MIN(cls->attribute_count, MOST_LISTED_ATTRIBUTES); i++)
        wk_message_append(cx, "%s%s", i ? ", " : "", cls->attributes[i].name);
    return WICK_ENOTFOUND;
}

static bool has_attributes(wick_value value) {
    return (value.tag == WICK_OBJECT || value.tag == WICK_TUPLE) && wk_as_seq(value)->cls;
}

wick_status wk_follow_path(wick_ctx *cx, wick_value object, const char *path, wick_value *owner,
                           const char **name) {
    const char *rest = path;
    for (const char *dot; (dot = strchr(rest, '.')); rest = dot + 1) {
        size_t slot;
        WK_CHECK(find_slot(cx, object, rest, (size_t)(dot - rest), &slot));
        object = wk_items(object)[slot];
        WK_REQUIRE(has_attributes(object), WICK_ENOTFOUND,
                   "expected '%.*s' to be a submodule or object, but it is %s", (int)(dot - path),
                   path, wk_kind_name(object));
    }
    *owner = object;
    *name = rest;
    return WICK_OK;
}

static wick_status locate(wick_ctx *cx, wick_value start, const char *path, wick_value *owner,
                          size_t *slot) {
    const char *name;
    WK_CHECK(wk_expect_pointer(cx, path, "an attribute's name"));
    WK_CHECK(wk_follow_path(cx, start, path, owner, &name));
    return find_slot(cx, *owner, name, strlen(name), slot);
}

wick_status wick_get_attribute(wick_ctx *cx, wick_value owner, const char *path, wick_value *out) {
    size_t slot;
    if (owner.tag == WICK_MODEL) owner = ((const wk_model *)owner.as.p)->root;
    WK_REQUIRE(has_attributes(owner), WICK_ETYPE,
               "expected a model, an object or a named tuple, but got %s", wk_kind_name(owner));
    WK_CHECK(locate(cx, owner, path, &owner, &slot));
    *out = wk_retain(wk_items(owner)[slot]);
    return WICK_OK;
}

static bool is_same_view(wick_value candidate, const wk_tensor *tensor) {
    const wk_tensor *other = candidate.tag == WICK_TENSOR ? wk_as_tensor(candidate) : NULL;
    return other && other->storage == tensor->storage && other->offset == tensor->offset &&
           other->dtype == tensor->dtype && wk_same_sizes(other, tensor) &&
           memcmp(other->strides, tensor->strides, (size_t)tensor->rank * sizeof(int64_t)) == 0;
}

/* A parameter may also stand elsewhere: tied to another, or in a recurrent layer's list of its
 * weights, which is the one that the layer reads. The baseline lists every container. */
static void replace_everywhere(wick_ctx *cx, wick_value baseline, const wk_tensor *parameter,
                               wick_value value) {
    for (size_t i = 0; i < wk_count(baseline); i++) {
        wick_value container = wk_items(baseline)[i];
        if (container.tag != WICK_LIST && container.tag != WICK_OBJECT) continue;
        for (size_t at = 0; at < wk_count(container); at++)
            if (is_same_view(wk_items(container)[at], parameter))
                wk_assign(cx, &wk_items(container)[at], value);
    }
}

static wick_status checked_copy(wick_ctx *cx, const wk_model *model, const wk_attribute *attribute,
                                wick_value old, wick_value value, wick_value *out) {
    WK_CHECK(wk_coerce(cx, &model->instance, attribute->type, value, &value));
    /* Where the file declares no type, the present value stands for it. */
    if ((!attribute->type || attribute->type->kind == WK_TYPE_ANY) && !wk_is_none(old) &&
        !wk_is_none(value)) {
        if (old.tag == WICK_FLOAT && value.tag == WICK_INT) value = wk_float((double)value.as.i);
        WK_REQUIRE(old.tag == value.tag, WICK_ETYPE, "expected %s, but got %s", wk_kind_name(old),
                   wk_kind_name(value));
    }
    WK_CHECK(wk_deep_copy(cx, value, out));
    return wk_temporary(cx, *out);
}

static wick_status set_attribute(wick_ctx *cx, wick_value target, const char *path,
                                 wick_value value) {
    wk_model *model;
    wick_value owner;
    size_t slot;
    WK_CHECK(wk_model_of(cx, target, &model));
    WK_CHECK(locate(cx, model->root, path, &owner, &slot));
    WK_REQUIRE(owner.tag == WICK_OBJECT && wk_as_seq(owner)->cls->kind != WK_CLASS_ENUM, WICK_ETYPE,
               "'%s' is part of a named tuple or an enum, which can only be replaced whole", path);
    const wk_attribute *attribute = &wk_as_seq(owner)->cls->attributes[slot];
    wick_value old = wk_items(owner)[slot],
               *saved_owner = wk_snapshot_copy_of(model->baseline, owner);
    WK_CHECK(wk_temporary(cx, wk_retain(old)));
    wick_status st = checked_copy(cx, model, attribute, old, value, &value);
    if (st) wk_message_prepend(cx, "attribute '%s': ", path);
    WK_CHECK(st);
    model->instance.edits++;
    if (old.tag == WICK_TENSOR && value.tag == WICK_TENSOR &&
        (attribute->is_parameter || (wk_as_cell(old)->flags & WK_REQUIRES_GRAD))) {
        wk_as_cell(value)->flags |= wk_as_cell(old)->flags & WK_REQUIRES_GRAD;
        replace_everywhere(cx, model->baseline, wk_as_tensor(old), value);
    }
    wk_assign(cx, &wk_items(owner)[slot], value);
    if (saved_owner && !wk_is_none(*saved_owner) && slot < wk_count(*saved_owner))
        wk_assign(cx, &wk_items(*saved_owner)[slot], value);
    return old.tag < WICK_TENSOR && value.tag < WICK_TENSOR ? WICK_OK : wk_model_settle(cx, model);
}

wick_status wick_set_attribute(wick_ctx *cx, wick_value model, const char *path, wick_value value) {
    WK_ENTRY(cx, set_attribute(cx, model, path, value));
}
