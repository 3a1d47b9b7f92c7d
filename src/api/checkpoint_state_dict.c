/* wick.h: a model's parameters and buffers, by name. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "format/pickle.h"
#include "format/tree.h"
#include "value/copy.h"
#include "value/report.h"
#include "value/repr.h"

enum { KEYS_IN_ERROR = 20, LONGEST_KEY = 200 };

typedef struct collection {
    wk_text path;
    wick_value tensors;
    bool every_tensor; /* the file doesn't say which tensors are parameters and buffers */
} collection;

/* PyTorch lists a module's entries in this order. */
typedef enum role { PARAMETER, BUFFER, SUBMODULE, NO_ROLE } role;

static role role_of(const collection *c, const wk_attribute *attribute, wick_value value) {
    if (value.tag == WICK_OBJECT)
        return wk_as_seq(value)->cls->kind == WK_CLASS_MODULE || c->every_tensor ? SUBMODULE
                                                                                 : NO_ROLE;
    if (value.tag != WICK_TENSOR || attribute->is_transient) return NO_ROLE;
    if (attribute->is_parameter || c->every_tensor) return PARAMETER;
    return attribute->is_buffer ? BUFFER : NO_ROLE;
}

static wick_status collect(wick_ctx *cx, collection *c, wick_value module);

static wick_status collect_entry(wick_ctx *cx, collection *c, wick_value value) {
    if (value.tag == WICK_TENSOR)
        return wk_dict_put(cx, c->tensors, c->path.bytes, wk_retain(value));
    WK_CHECK(wk_descend(cx, "the model's modules"));
    wick_status st = collect(cx, c, value);
    wk_ascend(cx);
    return st;
}

static wick_status collect(wick_ctx *cx, collection *c, wick_value module) {
    const wk_class *cls = wk_as_seq(module)->cls;
    size_t length = c->path.length, count = WK_MIN(wk_count(module), cls->attribute_count);
    for (role wanted = PARAMETER; wanted < NO_ROLE; wanted++) {
        for (size_t i = 0; i < count; i++) {
            wk_child child = wk_child_at(module, i);
            if (role_of(c, &cls->attributes[i], child.value) != wanted) continue;
            WK_CHECK(wk_path_add(cx, &c->path, !length, child));
            WK_CHECK(collect_entry(cx, c, child.value));
            wk_path_cut(&c->path, length);
        }
    }
    return WICK_OK;
}

static bool tells_roles(const wk_model *model) {
    const wk_program *program = wk_held(wk_as_seq(model->root)->tag);
    for (const wk_class *cls = program->classes; cls; cls = cls->next)
        for (size_t i = 0; i < cls->attribute_count; i++)
            if (cls->attributes[i].is_parameter || cls->attributes[i].is_buffer) return true;
    return !program->bytecode_version;
}

/* A temporary dict of the model's own tensors. */
static wick_status own_tensors(wick_ctx *cx, const wk_model *model, wick_value *out) {
    WK_CHECK(wk_tree_check_sharing(cx, model->root, 1u << WICK_OBJECT));
    WK_CHECK(wk_report_new(cx, WICK_DICT, out));
    wk_as_cell(*out)->flags |= WK_DICT_ORDERED;
    collection c = {.tensors = *out, .every_tensor = !tells_roles(model)};
    wick_status st = collect(cx, &c, model->root);
    wk_text_free(cx, &c.path);
    return st;
}

static wick_status copy_state_dict(wick_ctx *cx, wick_value value, wick_value *out) {
    wk_model *model;
    wick_value tensors;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(own_tensors(cx, model, &tensors));
    WK_CHECK(wk_deep_copy(cx, tensors, out));
    for (size_t i = 0; i < wk_dict_count(*out); i++)
        wk_as_cell(wk_dict_value(*out, i))->flags &= ~(WK_PARAMETER | WK_REQUIRES_GRAD);
    return WICK_OK;
}

wick_status wick_state_dict(wick_ctx *cx, wick_value model, wick_value *out) {
    WK_ENTRY(cx, copy_state_dict(cx, model, out));
}

/* ---- Loading ---- */

enum { MISSING, UNEXPECTED, MISMATCHED, FAULT_KINDS };
static const char *const fault_names[FAULT_KINDS] = {"missing", "unexpected", "mismatched"};

typedef struct matching {
    wick_value own, given; /* dicts */
    wick_value faults[FAULT_KINDS];
    wk_tensor **targets;
    const wk_tensor **sources;
    size_t count;
} matching;

/* A quantized tensor's scale is not among its elements, so copying those would be wrong. */
static bool fits(const wk_tensor *target, const wk_tensor *source) {
    return source && wk_same_sizes(target, source) && wk_is_none(target->quantizer) &&
           wk_is_none(source->quantizer);
}

static wick_status match(wick_ctx *cx, matching *m) {
    WK_CHECK(WK_SCRATCH(cx, wk_dict_count(m->own), &m->targets));
    WK_CHECK(WK_SCRATCH(cx, wk_dict_count(m->own), &m->sources));
    for (size_t i = 0; i < wk_dict_count(m->own); i++) {
        wick_value key = wk_dict_key(m->own, i);
        const wick_value *given = wk_dict_find(m->given, key);
        m->targets[m->count] = wk_as_tensor(wk_dict_value(m->own, i));
        m->sources[m->count] = given ? wk_tensor_in(*given) : NULL;
        if (fits(m->targets[m->count], m->sources[m->count]))
            m->count++;
        else
            WK_CHECK(wk_list_append(cx, m->faults[given ? MISMATCHED : MISSING], key));
    }
    for (size_t i = 0; i < wk_dict_count(m->given); i++) {
        wick_value key = wk_dict_key(m->given, i);
        if (!wk_dict_find(m->own, key)) WK_CHECK(wk_list_append(cx, m->faults[UNEXPECTED], key));
    }
    return WICK_OK;
}

static void describe_faults(wick_ctx *cx, wk_text *text, const matching *m, int kind) {
    size_t count = wk_count(m->faults[kind]);
    if (count) wk_text_printf(cx, text, "\n  %s: ", fault_names[kind]);
    for (size_t i = 0; i < count && i < KEYS_IN_ERROR; i++) {
        wick_value key = wk_items(m->faults[kind])[i];
        wk_text_puts(cx, text, i ? ", " : "");
        wk_text_repr(cx, text, key, LONGEST_KEY);
        if (kind != MISMATCHED) continue;
        wk_text_puts(cx, text, " (the model has ");
        wk_text_repr(cx, text, *wk_dict_find(m->own, key), 0);
        wk_text_puts(cx, text, ", and the dict ");
        wk_text_repr(cx, text, *wk_dict_find(m->given, key), 0);
        wk_text_puts(cx, text, ")");
    }
    if (count > KEYS_IN_ERROR) wk_text_printf(cx, text, " and %zu more", count - KEYS_IN_ERROR);
}

static wick_status require_no_faults(wick_ctx *cx, const matching *m) {
    wk_text text = {0};
    for (int kind = 0; kind < FAULT_KINDS; kind++) describe_faults(cx, &text, m, kind);
    wick_status st = text.status;
    if (!st && text.length)
        st = wk_errorf(cx, wk_count(m->faults[MISMATCHED]) ? WICK_ESHAPE : WICK_ENOTFOUND,
                       "the state_dict doesn't fit the model%s", text.bytes);
    wk_text_free(cx, &text);
    return st;
}

static wick_status load_state_dict(wick_ctx *cx, wick_value value, wick_value state_dict,
                                   wick_value *report) {
    wk_model *model;
    matching m = {.given = state_dict};
    wick_value faults;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_expect_kind(cx, state_dict, WICK_DICT, "a dict from name to tensor"));
    WK_CHECK(own_tensors(cx, model, &m.own));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &faults));
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        WK_CHECK(wk_report_put_empty(cx, faults, fault_names[kind], WICK_LIST, &m.faults[kind]));
    WK_CHECK(match(cx, &m));
    if (!report) WK_CHECK(require_no_faults(cx, &m));
    WK_CHECK(wk_model_overwrite(cx, model, m.count, m.targets, m.sources));
    if (report) *report = wk_retain(faults);
    return WICK_OK;
}

wick_status wick_load_state_dict(wick_ctx *cx, wick_value model, wick_value state_dict,
                                 wick_value *report) {
    WK_ENTRY(cx, load_state_dict(cx, model, state_dict, report));
}
