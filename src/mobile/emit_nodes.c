/* The instructions for each node that has no blocks. */
#include <string.h>

#include "format/bytes.h"
#include "import/lite/lite.h"
#include "mobile/calls.h"
#include "mobile/emitter.h"

#define CANNOT "mobile bytecode can't "

static wick_status push_all(wk_emitter *emitter, const wk_node *node) {
    return wk_emit_inputs(emitter, node, 0, node->inputs.count);
}

static wick_status put_typed(wk_emitter *emitter, wk_opcode opcode, const wk_type *type, size_t n) {
    const char *text;
    WK_CHECK(wk_mobile_type(emitter->code.cx, &emitter->arena, type, &text));
    return wk_put_typed(&emitter->code, opcode, text, (int64_t)n);
}

/* What a variable is where it is used, which is never None. */
static const wk_type *type_in_use(const wk_var *var) {
    const wk_type *type = var->type;
    return type->kind == WK_TYPE_OPTIONAL || type->kind == WK_TYPE_FUTURE ? type->parts[0] : type;
}

/* Replaces the tuple on the stack by one of its items. */
static wick_status put_tuple_item(wk_assembler *code, size_t index) {
    WK_CHECK(wk_put_constant(code, wk_int((int64_t)index)));
    return wk_put_operator(code, "prim::TupleIndex", 2);
}

static wick_status put_method_call(wk_assembler *code, const char *name, size_t count) {
    wick_value text;
    int64_t index;
    WK_CHECK(wk_string_from(code->cx, name, &text));
    WK_CHECK(wk_temporary(code->cx, text));
    WK_CHECK(wk_constant_index(code, text, &index));
    return wk_put(code, WK_BC_INTERFACE_CALL, index, (int64_t)count);
}

/* ---- Operators ---- */

static wick_status is_default(wick_ctx *cx, const wk_var *input, const wk_param *param, bool *out) {
    wick_value value;
    *out = false;
    if (!param->default_text || !wk_constant_of(input)) return WICK_OK;
    WK_CHECK(wk_default_value(cx, param, &value));
    *out = wk_same_constant(input->node->constant, value);
    return WICK_OK;
}

/* Leaving out the last arguments where they are defaults lets releases without them run
 * the call. */
static wick_status emit_plain_call(wk_emitter *emitter, const wk_node *node) {
    const wk_schema *schema = node->schema;
    size_t all = node->inputs.count, outs = wk_out_count(schema), given = all - outs;
    for (bool is_spare = true; is_spare && given; given -= is_spare)
        WK_CHECK(is_default(emitter->code.cx, wk_input(node, given - 1),
                            &schema->arguments[given - 1], &is_spare));
    WK_CHECK(wk_emit_inputs(emitter, node, 0, given));
    WK_CHECK(wk_emit_inputs(emitter, node, all - outs, all));
    return wk_put_operator(&emitter->code, schema->full_name, (int64_t)(given + outs));
}

static wick_status emit_variadic(wk_emitter *emitter, const wk_node *node) {
    WK_CHECK(push_all(emitter, node));
    return wk_put_variadic(&emitter->code, node->schema->full_name, (int64_t)node->inputs.count);
}

static bool names_a_class(const wk_type *type) {
    bool found = type->cls != NULL;
    for (size_t i = 0; !found && i < type->count; i++) found = names_a_class(type->parts[i]);
    return found;
}

static wick_status emit_text_of(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    for (size_t i = 0; i < node->inputs.count; i++)
        WK_REQUIRE(!names_a_class(wk_input(node, i)->type), WICK_EUNSUPPORTED,
                   CANNOT "write an object, an enum or a named tuple as text");
    return (node->schema->variadic ? emit_variadic : emit_plain_call)(emitter, node);
}

/* PyTorch's own overload for an int rounds to 32 bits, and its compiler never picks that one. */
static wick_status emit_int_to_float(wk_emitter *emitter, const wk_node *node) {
    WK_CHECK(push_all(emitter, node));
    return wk_put_operator(&emitter->code, "aten::Float.Scalar", 1);
}

static wick_status emit_warning(wk_emitter *emitter, const wk_node *node) {
    WK_CHECK(push_all(emitter, node));
    return wk_put(&emitter->code, WK_BC_WARN, 0, 0);
}

static wick_status emit_enum_field(wk_emitter *emitter, const wk_node *node) {
    bool is_name = strcmp(node->schema->name, "prim::EnumName") == 0;
    WK_CHECK(push_all(emitter, node));
    return put_tuple_item(&emitter->code, is_name ? WK_ENUM_NAME : WK_ENUM_VALUE);
}

static wick_status emit_enum_comparison(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    bool is_equal = strcmp(node->schema->name, "aten::eq") == 0;
    WK_REQUIRE(type_in_use(wk_input(node, 0))->cls == type_in_use(wk_input(node, 1))->cls,
               WICK_EUNSUPPORTED, CANNOT "compare members of different enums");
    for (size_t i = 0; i < 2; i++) {
        WK_CHECK(wk_emit_inputs(emitter, node, i, i + 1));
        WK_CHECK(put_tuple_item(&emitter->code, WK_ENUM_NAME));
    }
    return wk_put_operator(&emitter->code, is_equal ? "aten::eq.str" : "aten::ne.str", 2);
}

/* A method of a C++ class, which wick names as in "quantized.LinearPackedParamsBase::bias". */
static wick_status emit_native_call(wk_emitter *emitter, const wk_node *node) {
    WK_CHECK(push_all(emitter, node));
    WK_CHECK(
        put_method_call(&emitter->code, strrchr(node->schema->name, ':') + 1, node->inputs.count));
    return node->outputs.count ? WICK_OK : wk_put(&emitter->code, WK_BC_DROP, 0, 0);
}

static wick_status emit_operator(wk_emitter *emitter, const wk_node *node) {
    static const struct {
        const char *start; /* of the operator's full name */
        wick_status (*emit)(wk_emitter *, const wk_node *);
    } special[] = {
        {"aten::format", emit_text_of},
        {"aten::percentFormat", emit_text_of},
        {"prim::Print", emit_text_of},
        {"aten::warn", emit_warning},
        {"aten::Float.int", emit_int_to_float},
        {"aten::wait", push_all}, /* a fork has run at once */
        {"prim::Enum", emit_enum_field},
        {"aten::eq.enum", emit_enum_comparison},
        {"aten::ne.enum", emit_enum_comparison},
    };
    wick_ctx *cx = emitter->code.cx;
    const char *name = node->schema->full_name;
    size_t length = strlen(name);
    for (size_t i = 0; i < WK_COUNT(special); i++)
        if (wk_starts_with(name, length, special[i].start)) return special[i].emit(emitter, node);
    if (strcmp(name, "aten::str") == 0) return emit_text_of(emitter, node);
    if (name[strcspn(name, ".:")] == '.') return emit_native_call(emitter, node);
    WK_REQUIRE(!wk_starts_with(name, length, "wick::"), WICK_EUNSUPPORTED,
               CANNOT "express %s, which is not one of PyTorch's operators", name);
    return (node->schema->variadic ? emit_variadic : emit_plain_call)(emitter, node);
}

/* ---- Objects ---- */

static wick_status emit_new_object(wk_emitter *emitter, const wk_type *type) {
    wick_ctx *cx = emitter->code.cx;
    if (type->kind == WK_TYPE_NATIVE) return put_typed(emitter, WK_BC_CREATE_OBJECT, type, 0);
    WK_REQUIRE(type->cls && type->cls->kind == WK_CLASS_PLAIN, WICK_EUNSUPPORTED,
               CANNOT "make a module while it runs");
    for (size_t i = 0; i < type->cls->attribute_count; i++)
        WK_CHECK(wk_put_constant(&emitter->code, wk_none()));
    return wk_put_typed(&emitter->code, WK_BC_LIST_CONSTRUCT, "List[Any]",
                        (int64_t)type->cls->attribute_count);
}

static bool has_recast_class(const wk_program *program) {
    for (const wk_class *cls = program->classes; cls; cls = cls->next)
        if (wk_recast_class_in(&cls->type)) return true;
    return false;
}

static wick_status emit_attribute(wk_emitter *emitter, const wk_node *node) {
    wk_assembler *code = &emitter->code;
    wick_ctx *cx = code->cx;
    const wk_class *cls = type_in_use(wk_input(node, 0))->cls;
    bool reads = node->kind == WK_NODE_GET_ATTR;
    WK_REQUIRE(cls || !has_recast_class(emitter->program), WICK_EUNSUPPORTED,
               CANNOT "use an attribute of an object whose class is only known while it runs");
    if (!cls || cls->kind == WK_CLASS_MODULE || cls->kind == WK_CLASS_INTERFACE) {
        WK_CHECK(push_all(emitter, node));
        return wk_put(code, reads ? WK_BC_GET_ATTR : WK_BC_SET_ATTR, (int64_t)node->index, 0);
    }
    WK_CHECK(wk_emit_inputs(emitter, node, 0, 1));
    if (cls->kind != WK_CLASS_PLAIN) return put_tuple_item(code, node->index);
    WK_CHECK(wk_put_constant(code, wk_int((int64_t)node->index)));
    if (reads) return wk_put_operator(code, "aten::__getitem__.t", 2);
    WK_CHECK(wk_emit_inputs(emitter, node, 1, 2));
    WK_CHECK(wk_put_operator(code, "aten::_set_item.t", 3));
    return wk_put(code, WK_BC_DROP, 0, 0);
}

static wick_status emit_interface_call(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    wk_method_names *called = emitter->called;
    size_t at = 0;
    for (const wk_class *cls = emitter->program->classes; cls; cls = cls->next)
        WK_REQUIRE(
            cls->kind != WK_CLASS_PLAIN || !wk_class_method(cls, node->name, strlen(node->name)),
            WICK_EUNSUPPORTED, CANNOT "call %s.%s through an interface, since %s is no module",
            cls->name, node->name, cls->name);
    while (at < called->count && strcmp(called->items[at], node->name) != 0) at++;
    if (at == called->count) WK_CHECK(WK_PUSH(cx, called, node->name));
    WK_CHECK(push_all(emitter, node));
    return put_method_call(&emitter->code, node->name, node->inputs.count);
}

/* ---- Containers and types ---- */

static wick_status emit_unpack(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    const wk_var *sequence = wk_input(node, 0);
    wk_type_kind kind = type_in_use(sequence)->kind;
    WK_REQUIRE(kind == WK_TYPE_LIST || kind == WK_TYPE_TUPLE, WICK_EUNSUPPORTED,
               CANNOT "unpack a value that may be either a list or a tuple");
    WK_CHECK(push_all(emitter, node));
    if (kind == WK_TYPE_LIST)
        return wk_put(&emitter->code, WK_BC_LIST_UNPACK, (int64_t)node->outputs.count, 0);
    if (!node->outputs.count) return wk_put(&emitter->code, WK_BC_DROP, 0, 0);
    return wk_put_operator(&emitter->code, "prim::TupleUnpack", 1);
}

static wick_status emit_is_instance(wk_emitter *emitter, const wk_node *node) {
    wk_assembler *code = &emitter->code;
    wick_ctx *cx = code->cx;
    bool is_union = node->type->kind == WK_TYPE_UNION;
    size_t count = is_union ? node->type->count : 1;
    WK_REQUIRE(!names_a_class(node->type) && !wk_recast_class_in(wk_input(node, 0)->type),
               WICK_EUNSUPPORTED, CANNOT "test whether a value is an instance of a class");
    WK_CHECK(push_all(emitter, node));
    if (node->type->kind == WK_TYPE_NONE) {
        WK_CHECK(wk_put_constant(code, wk_none()));
        return wk_put_operator(code, "aten::__is__", 2);
    }
    WK_CHECK(wk_put(code, WK_BC_ISINSTANCE, (int64_t)code->function->types.count, (int64_t)count));
    for (size_t i = 0; i < count; i++) {
        const char *text;
        WK_CHECK(wk_mobile_type(cx, &emitter->arena, is_union ? node->type->parts[i] : node->type,
                                &text));
        WK_CHECK(wk_flat_add_type(cx, code->model, code->function, text));
    }
    return WICK_OK;
}

static wick_status emit_container(wk_emitter *emitter, const wk_node *node) {
    const wk_type *type = wk_result(node, 0)->type;
    size_t count = node->inputs.count;
    WK_CHECK(push_all(emitter, node));
    if (node->kind == WK_NODE_TUPLE)
        return wk_put(&emitter->code, WK_BC_TUPLE_CONSTRUCT, (int64_t)count, 0);
    bool is_list = node->kind == WK_NODE_LIST;
    wk_opcode opcode = is_list ? WK_BC_LIST_CONSTRUCT : WK_BC_DICT_CONSTRUCT;
    if (type->kind == (is_list ? WK_TYPE_LIST : WK_TYPE_DICT))
        return put_typed(emitter, opcode, type, count);
    return wk_put_typed(&emitter->code, opcode, is_list ? "List[Any]" : "Dict[Any, Any]",
                        (int64_t)count);
}

wick_status wk_emit_plain_node(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    switch (node->kind) {
    case WK_NODE_OP: return emit_operator(emitter, node);
    case WK_NODE_NEW_OBJECT: return emit_new_object(emitter, wk_result(node, 0)->type);
    case WK_NODE_GET_ATTR:
    case WK_NODE_SET_ATTR: return emit_attribute(emitter, node);
    case WK_NODE_CALL_METHOD: return emit_interface_call(emitter, node);
    case WK_NODE_TUPLE:
    case WK_NODE_LIST:
    case WK_NODE_DICT: return emit_container(emitter, node);
    case WK_NODE_UNPACK: return emit_unpack(emitter, node);
    case WK_NODE_IS_INSTANCE: return emit_is_instance(emitter, node);
    case WK_NODE_CAST: return push_all(emitter, node);
    default: return wk_errorf(cx, WICK_EUNSUPPORTED, CANNOT "express this step");
    }
}
