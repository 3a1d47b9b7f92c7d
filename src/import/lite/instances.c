/* Bytecode declares no classes, so they are learned from their instances. */
#include <string.h>

#include "import/lite/parts.h"
#include "import/objects.h"
#include "value/tensor.h"

typedef struct maker {
    wick_ctx *cx;
    wk_objects objects;
    wk_unpickling hooks;
    wk_map made;    /* from each container that has been visited to the cell that stands for it */
    wk_map sampled; /* the classes of which an instance has been made */
    wk_values replaced; /* keeps the keys of `made` alive */
} maker;

static wick_status find_class(wick_ctx *cx, void *user, const char *name, bool called,
                              wk_class **out) {
    wk_program *program = user;
    WK_CHECK(wk_lite_class(cx, program, called ? WK_CLASS_ENUM : WK_CLASS_MODULE, name,
                           strlen(name), out));
    if ((*out)->kind != WK_CLASS_ENUM || (*out)->attribute_count) return WICK_OK;
    return wk_enum_declare(cx, program, *out, wk_simple_type(WK_TYPE_ANY));
}

/* An attribute has a class for its type if, in every instance, it holds an object of that class. */
static wick_status sample_attributes(maker *make, wick_value object) {
    const wk_class *cls = wk_as_seq(object)->cls;
    bool is_first = !wk_map_get(&make->sampled, cls, WK_BY_ADDRESS);
    for (size_t slot = 0; slot < cls->attribute_count; slot++) {
        wk_attribute *attribute = &cls->attributes[slot];
        wick_value value = wk_items(object)[slot];
        const wk_type *type = value.tag == WICK_OBJECT ? &wk_as_seq(value)->cls->type : NULL;
        attribute->type =
            type && (is_first || type == attribute->type) ? type : wk_simple_type(WK_TYPE_ANY);
        if (value.tag != WICK_TENSOR) continue;
        attribute->is_parameter |= (wk_as_cell(value)->flags & WK_REQUIRES_GRAD) != 0;
        attribute->is_buffer = !attribute->is_parameter;
    }
    return wk_map_set(make->cx, &make->sampled, cls, WK_BY_ADDRESS, cls);
}

/* Leaves `*place` as it is for a record that is none of the model's own. */
static wick_status instantiate(maker *make, wick_value *place) {
    wick_ctx *cx = make->cx;
    wick_value record = *place, instance = {0};
    unsigned flags = wk_as_cell(record)->flags;
    const char *name = wk_record_name(record);
    if (!wk_is_script_class(name) || !(flags & (WK_RECORD_CALLED | WK_RECORD_INSTANCE)))
        return WICK_OK;
    WK_CHECK(WK_RESERVE(cx, &make->replaced, make->replaced.count + 1));
    WK_CHECK(make->hooks.instantiate(cx, make->hooks.user, name, flags & WK_RECORD_CALLED,
                                     wk_items(record)[WK_RECORD_ARGUMENTS], &instance));
    make->replaced.items[make->replaced.count++] = record;
    *place = instance;
    if (flags & WK_RECORD_CALLED) return WICK_OK;
    WK_CHECK(make->hooks.build(cx, make->hooks.user, instance, wk_items(record)[WK_RECORD_STATE]));
    return sample_attributes(make, instance);
}

/* Works in place, inner values first. `*place` owns its value. */
static wick_status make_instances(maker *make, wick_value *place) {
    wick_ctx *cx = make->cx;
    if (!wk_is_seq(*place) || place->tag == WICK_OBJECT) return WICK_OK;
    wk_seq *seq = wk_as_seq(*place);
    const void *known = wk_map_get(&make->made, seq, WK_BY_ADDRESS);
    if (known) {
        wk_assign(cx, place, wk_value_of(known));
        return WICK_OK;
    }
    wick_status st = WICK_OK;
    size_t step = place->tag == WICK_DICT ? 2 : 1; /* a key stays as it was hashed */
    WK_CHECK(wk_descend(cx, "the model's values"));
    for (size_t i = step - 1; !st && i < seq->count; i += step)
        st = make_instances(make, &seq->items[i]);
    wk_ascend(cx);
    WK_CHECK(st);
    if (place->tag == WICK_RECORD) WK_CHECK(instantiate(make, place));
    return wk_map_set(cx, &make->made, seq, WK_BY_ADDRESS, place->as.p);
}

static wick_status make_all(maker *make, wk_bytecode *model) {
    wick_ctx *cx = make->cx;
    WK_CHECK(make_instances(make, &model->root));
    WK_REQUIRE(model->root.tag == WICK_OBJECT, WICK_EFORMAT,
               "the file holds %s where its module should be", wk_kind_name(model->root));
    for (size_t i = 0; i < model->functions.count; i++) {
        wk_values *constants = &model->functions.items[i]->constants;
        for (size_t at = 0; at < constants->count; at++)
            WK_CHECK(make_instances(make, &constants->items[at]));
    }
    return WICK_OK;
}

wick_status wk_lite_make_instances(wick_ctx *cx, wk_bytecode *model, wk_import *import) {
    maker make = {cx, {import, find_class, import->program, .sourceless = true}};
    make.hooks = wk_objects_unpickling(&make.objects, NULL);
    wick_status st = make_all(&make, model);
    if (!st) import->root = wk_retain(model->root);
    wk_map_free(cx, &make.made);
    wk_map_free(cx, &make.sampled);
    wk_values_free(cx, &make.replaced);
    wk_release(cx, make.objects.enums);
    return st;
}

/* ---- Attributes that hold an interface ---- */

typedef struct survey {
    uint64_t class_slots; /* by wk_slot_bit: some attribute there has a class for its type */
    bool may_change_class;
} survey;

static wick_status note_store(wick_ctx *cx, void *user, const wk_node *node) {
    survey *found = user;
    (void)cx;
    if (node->kind != WK_NODE_SET_ATTR) return WICK_OK;
    const wk_class *cls = wk_input(node, 0)->type->cls;
    if (!cls) {
        found->may_change_class |= (found->class_slots & wk_slot_bit(node->index)) != 0;
    } else if (node->index < cls->attribute_count) {
        const wk_type *type = cls->attributes[node->index].type;
        found->may_change_class |= type->cls && type != wk_input(node, 1)->type;
    }
    return WICK_OK;
}

static wick_status forget_class(wick_ctx *cx, void *user, const wk_node *node) {
    (void)cx, (void)user;
    if (node->kind == WK_NODE_GET_ATTR) wk_result(node, 0)->type = wk_simple_type(WK_TYPE_ANY);
    return WICK_OK;
}

static wick_status visit_all(wick_ctx *cx, wk_program *program, wk_node_visitor *visit,
                             void *user) {
    for (const wk_function *function = program->functions; function; function = function->next)
        if (!function->failure) WK_CHECK(wk_block_visit(cx, &function->graph.body, visit, user));
    return WICK_OK;
}

wick_status wk_lite_confirm_attribute_classes(wick_ctx *cx, wk_program *program) {
    survey found = {0};
    for (const wk_class *cls = program->classes; cls; cls = cls->next)
        for (size_t slot = 0; slot < cls->attribute_count; slot++)
            if (cls->attributes[slot].type->cls) found.class_slots |= wk_slot_bit(slot);
    WK_CHECK(visit_all(cx, program, note_store, &found));
    if (!found.may_change_class) return WICK_OK;
    for (const wk_class *cls = program->classes; cls; cls = cls->next)
        for (size_t slot = 0; cls->kind == WK_CLASS_MODULE && slot < cls->attribute_count; slot++)
            cls->attributes[slot].type = wk_simple_type(WK_TYPE_ANY);
    return visit_all(cx, program, forget_class, NULL);
}
