/* Classes, attributes and signatures: everything but the bodies of functions. */
#include "import/script/unit.h"

static wick_status at_line(wick_ctx *cx, wick_status status, const char *file, uint32_t line) {
    if (status != WICK_OK) wk_message_prepend(cx, "%s, line %u: ", file, (unsigned)line);
    return status;
}

/* ---- Finding by name ---- */

wk_span wk_split_name(wk_span name, wk_span *last) {
    size_t length = name.length;
    while (length > 0 && name.start[length - 1] != '.') length--;
    *last = wk_span_after(name, length);
    return (wk_span){name.start, length ? length - 1 : 0};
}

wk_unit_class *wk_unit_class_named(const wk_unit *unit, wk_span name) {
    return wk_unit_class_of(unit, wk_program_class(unit->program, name.start, name.length));
}

wk_unit_function *wk_unit_function_named(const wk_unit *unit, wk_span name) {
    wk_unit_function *function = wk_map_get(&unit->functions, name.start, name.length);
    if (function) return function;
    wk_span last;
    const wk_unit_class *owner = wk_unit_class_named(unit, wk_split_name(name, &last));
    if (!owner || owner->cls->kind == WK_CLASS_INTERFACE) return NULL;
    return wk_unit_method(owner, last);
}

const wk_seq *wk_unit_enum_member(const wk_unit *unit, wk_span name) {
    wk_span last;
    const wk_unit_class *owner = wk_unit_class_named(unit, wk_split_name(name, &last));
    return owner ? wk_map_get(&owner->members, last.start, last.length) : NULL;
}

/* ---- Naming ---- */

static wick_status qualify(wick_ctx *cx, wk_unit *unit, wk_span qualifier, wk_span name,
                           wk_span *out) {
    char *text;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, qualifier.length + name.length + 2, &text));
    memcpy(text, qualifier.start, qualifier.length);
    for (size_t i = 0; i < qualifier.length; i++)
        if (text[i] == '/') text[i] = '.';
    text[qualifier.length] = '.';
    memcpy(text + qualifier.length + 1, name.start, name.length);
    *out = (wk_span){text, qualifier.length + name.length + 1};
    return WICK_OK;
}

static wick_status register_function(wick_ctx *cx, wk_unit *unit, wk_span name,
                                     wk_unit_function entry) {
    wk_map *names = entry.owner ? &entry.owner->methods : &unit->functions;
    WK_REQUIRE(!wk_map_get(names, name.start, name.length), WICK_EFORMAT, "%.*s is defined twice",
               WK_SPAN_TEXT(name));
    WK_CHECK(wk_arena_copy(cx, &unit->arena, &entry, 1, sizeof entry, unit->function_tail));
    wk_unit_function *added = *unit->function_tail;
    unit->function_tail = &added->next;
    return wk_map_set(cx, names, name.start, name.length, added);
}

static wick_status add_method(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner,
                              const wk_statement *definition, bool is_hook) {
    wk_unit_function entry = {.definition = definition, .file = owner->file, .owner = owner};
    wk_span name = definition->target->text, full;
    if (owner->cls->kind == WK_CLASS_INTERFACE) { /* only its signature matters */
        WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, 1, &entry.function));
        WK_CHECK(qualify(cx, unit, wk_span_of(owner->cls->name), name, &full));
        entry.function->name = entry.function->full_name = full.start;
        entry.lowering_begun = true;
    } else if (is_hook) { /* which users can't call */
        WK_CHECK(qualify(cx, unit, wk_span_of(owner->cls->name), name, &full));
        WK_CHECK(wk_program_add_function(cx, unit->program, NULL, full.start, full.length,
                                         &entry.function));
    } else {
        WK_CHECK(wk_program_add_function(cx, unit->program, owner->cls, name.start, name.length,
                                         &entry.function));
    }
    return register_function(cx, unit, name, entry);
}

/* The first item of `name = ["a", "b", ]`; NULL for another statement, or an empty list. */
static const wk_expression *listed_names(const wk_statement *statement, const char *name) {
    if (statement->kind != WK_STATEMENT_ASSIGN || !wk_is_name(statement->target, name) ||
        !statement->value || statement->value->kind != WK_EXPRESSION_LIST)
        return NULL;
    for (const wk_expression *item = statement->value->items; item; item = item->next)
        if (item->kind != WK_EXPRESSION_STRING) return NULL;
    return statement->value->items;
}

static wick_status note_hooks(wick_ctx *cx, const wk_expression *names, wk_map *all,
                              const wk_expression **out) {
    if (names) *out = names;
    for (; names; names = names->next)
        WK_CHECK(wk_map_set(cx, all, names->text.start, names->text.length, names));
    return WICK_OK;
}

static wick_status add_methods(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner) {
    wk_map hooks = {.arena = &unit->arena};
    for (const wk_statement *line = owner->definition->body; line; line = line->next) {
        WK_CHECK(
            note_hooks(cx, listed_names(line, "__forward_pre_hooks__"), &hooks, &owner->pre_hooks));
        WK_CHECK(note_hooks(cx, listed_names(line, "__forward_hooks__"), &hooks, &owner->hooks));
        if (line->kind != WK_STATEMENT_DEF) continue;
        wk_span name = line->target->text;
        WK_CHECK(add_method(cx, unit, owner, line, wk_map_get(&hooks, name.start, name.length)));
    }
    return WICK_OK;
}

static wick_status class_kind(wick_ctx *cx, const wk_expression *base, wk_class_kind *out) {
    if (!base)
        *out = WK_CLASS_PLAIN;
    else if (wk_is_name(base, "Module"))
        *out = WK_CLASS_MODULE;
    else if (wk_is_name(base, "NamedTuple"))
        *out = WK_CLASS_NAMED_TUPLE;
    else if (wk_is_name(base, "Enum"))
        *out = WK_CLASS_ENUM;
    else if (wk_is_name(base, "Interface") || wk_is_name(base, "ModuleInterface"))
        *out = WK_CLASS_INTERFACE;
    else
        return wk_errorf(cx, WICK_EFORMAT, "a class can't derive from %.*s",
                         WK_SPAN_TEXT(base->text));
    return WICK_OK;
}

static wick_status add_class(wick_ctx *cx, wk_unit *unit, const char *file, wk_span name,
                             const wk_statement *definition) {
    wk_class_kind kind = WK_CLASS_PLAIN;
    wk_unit_class *added;
    WK_CHECK(class_kind(cx, definition->value, &kind));
    WK_REQUIRE(!wk_unit_class_named(unit, name), WICK_EFORMAT, "%.*s is defined twice",
               WK_SPAN_TEXT(name));
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, 1, &added));
    WK_CHECK(wk_program_add_class(cx, unit->program, kind, name.start, name.length, &added->cls));
    added->definition = definition;
    added->file = file;
    added->slots.arena = added->methods.arena = added->members.arena = &unit->arena;
    *unit->class_tail = added;
    unit->class_tail = &added->next;
    WK_CHECK(wk_map_set(cx, &unit->classes, added->cls, WK_BY_ADDRESS, added));
    return add_methods(cx, unit, added);
}

static wick_status add_definition(wick_ctx *cx, wk_unit *unit, const char *file, wk_span qualifier,
                                  const wk_statement *line) {
    if (line->kind == WK_STATEMENT_ASSIGN && wk_is_name(line->target, "op_version_set"))
        return WICK_OK;
    WK_REQUIRE(line->kind == WK_STATEMENT_CLASS || line->kind == WK_STATEMENT_DEF, WICK_EFORMAT,
               "expected a class or a function, but found '%.*s'", WK_SPAN_TEXT(line->text));
    wk_span name;
    WK_CHECK(qualify(cx, unit, qualifier, line->target->text, &name));
    if (line->kind == WK_STATEMENT_CLASS) return add_class(cx, unit, file, name, line);
    wk_unit_function entry = {.definition = line, .file = file};
    WK_CHECK(
        wk_program_add_function(cx, unit->program, NULL, name.start, name.length, &entry.function));
    return register_function(cx, unit, name, entry);
}

wick_status wk_unit_add_file(wick_ctx *cx, wk_unit *unit, const char *file, wk_span source) {
    WK_CHECK(wk_arena_text(cx, &unit->program->arena, file, strlen(file), &file));
    wk_span qualifier = wk_span_after(wk_span_of(file), strlen("code/"));
    qualifier.length -= strlen(".py");
    wk_parser parser = {cx, &unit->arena, wk_lexer_start(source)};
    wk_statement *line;
    wick_status st = wk_parse_statements(&parser, &line);
    if (st == WICK_OK && parser.lexer.kind != WK_TOKEN_END)
        st = wk_parser_expected(&parser, "the indentation of the first line");
    WK_CHECK(at_line(cx, st, file, parser.lexer.line));
    for (; line; line = line->next)
        WK_CHECK(at_line(cx, add_definition(cx, unit, file, qualifier, line), file, line->line));
    return WICK_OK;
}

/* ---- Attributes ---- */

static wick_status reserve_attributes(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner,
                                      size_t capacity) {
    wk_class *cls = owner->cls;
    wk_attribute *larger;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->program->arena, capacity, &larger));
    if (cls->attribute_count)
        memcpy(larger, cls->attributes, cls->attribute_count * sizeof *larger);
    cls->attributes = larger;
    owner->attribute_capacity = capacity;
    return WICK_OK;
}

static wick_status name_slot(wick_ctx *cx, wk_unit_class *owner, wk_span name, size_t slot) {
    return wk_map_set(cx, &owner->slots, name.start, name.length, (void *)(uintptr_t)(slot + 1));
}

wick_status wk_unit_add_attribute(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner, wk_span name,
                                  const wk_type *type) {
    wk_class *cls = owner->cls;
    size_t slot = cls->attribute_count;
    WK_REQUIRE(wk_unit_slot(owner, name) < 0, WICK_EFORMAT,
               "the attribute '%.*s' is declared twice", WK_SPAN_TEXT(name));
    WK_REQUIRE(slot < WK_MAX_ATTRIBUTES, WICK_ELIMIT, "%s has more than %d attributes", cls->name,
               WK_MAX_ATTRIBUTES);
    if (slot == owner->attribute_capacity)
        WK_CHECK(reserve_attributes(cx, unit, owner, 2 * slot + 4));
    wk_attribute *attribute = &cls->attributes[slot];
    WK_CHECK(wk_arena_text(cx, &unit->program->arena, name.start, name.length, &attribute->name));
    attribute->type = type;
    cls->attribute_count++;
    return name_slot(cx, owner, (wk_span){attribute->name, name.length}, slot);
}

/* Up to 1.5, PyTorch's quantized layers declared their packed weights as tensors. */
static wick_status correct_packed_type(wick_ctx *cx, wk_unit *unit, const wk_class *cls,
                                       const wk_type **type) {
    if ((*type)->kind != WK_TYPE_TENSOR ||
        !wk_span_starts_with(wk_span_of(cls->name), "__torch__.torch.nn.") ||
        !strstr(cls->name, ".quantized."))
        return WICK_OK;
    const char *name = WK_NATIVE_PREFIX "quantized.LinearPackedParamsBase";
    if (strstr(cls->name, ".Conv"))
        name = strstr(cls->name, "3d") ? WK_NATIVE_PREFIX "quantized.Conv3dPackedParamsBase"
                                       : WK_NATIVE_PREFIX "quantized.Conv2dPackedParamsBase";
    return wk_type_named(cx, &unit->program->arena, WK_TYPE_NATIVE, name, strlen(name), type);
}

/* `name : Type`, or `__annotations__["name"] = Type`. What else is assigned is a list of names, or
 * a constant whose uses were replaced by its value. */
static wick_status declare_attribute(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner,
                                     const wk_statement *line) {
    const wk_expression *name = line->target, *annotation = line->annotation;
    if (name->kind == WK_EXPRESSION_INDEX && wk_is_name(name->subject, "__annotations__") &&
        name->items->kind == WK_EXPRESSION_STRING && line->value) {
        name = name->items;
        annotation = line->value;
    } else {
        WK_REQUIRE(name->kind == WK_EXPRESSION_NAME, WICK_EFORMAT, "expected an attribute's name");
        if (line->value && owner->cls->kind != WK_CLASS_NAMED_TUPLE) return WICK_OK;
        WK_REQUIRE(annotation, WICK_EFORMAT, "expected a field's type");
    }
    const wk_type *type;
    WK_CHECK(wk_unit_type(cx, unit, annotation, &type));
    if (wk_span_is(name->text, "_packed_params"))
        WK_CHECK(correct_packed_type(cx, unit, owner->cls, &type));
    return wk_unit_add_attribute(cx, unit, owner, name->text, type);
}

/* `NAME = value` */
static wick_status declare_member(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner,
                                  const wk_statement *line) {
    WK_REQUIRE(line->target->kind == WK_EXPRESSION_NAME && line->value &&
                   (line->value->kind == WK_EXPRESSION_LITERAL ||
                    line->value->kind == WK_EXPRESSION_STRING),
               WICK_EFORMAT, "expected a member's name and its number or string");
    wick_status st = WICK_OK;
    wick_value value = {0}, member;
    wk_span name = line->target->text;
    WK_TRY(wk_unit_constant(cx, unit, line->value, NULL, &value));
    WK_TRY(wk_unit_type_of(cx, unit, value, &owner->cls->attributes[WK_ENUM_VALUE].type));
    WK_TRY(wk_enum_add_member(cx, &unit->objects, owner->cls, name.start, name.length, value,
                              &member));
    WK_TRY(wk_map_set(cx, &owner->members, name.start, name.length, wk_as_seq(member)));
done:
    wk_release(cx, value);
    return st;
}

static wick_status declare_line(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner,
                                const wk_statement *line) {
    if (line->kind == WK_STATEMENT_DEF) return WICK_OK;
    WK_REQUIRE(line->kind == WK_STATEMENT_ASSIGN, WICK_EFORMAT,
               "expected an attribute or a method, but found '%.*s'", WK_SPAN_TEXT(line->text));
    if (owner->cls->kind == WK_CLASS_ENUM) return declare_member(cx, unit, owner, line);
    return declare_attribute(cx, unit, owner, line);
}

static void mark_tensors(wk_unit_class *owner, const wk_expression *names, bool as_parameters) {
    for (; names; names = names->next) {
        int64_t slot = wk_unit_slot(owner, names->text);
        if (slot < 0) continue;
        wk_attribute *attribute = &owner->cls->attributes[slot];
        *(as_parameters ? &attribute->is_parameter : &attribute->is_buffer) = true;
    }
}

static wick_status give_tuple_type(wick_ctx *cx, wk_unit *unit, wk_class *cls) {
    const wk_type **fields, *tuple;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, cls->attribute_count, &fields));
    for (size_t i = 0; i < cls->attribute_count; i++) fields[i] = cls->attributes[i].type;
    WK_CHECK(wk_type_new(cx, &unit->program->arena, WK_TYPE_TUPLE, cls->attribute_count, fields,
                         &tuple));
    cls->type = *tuple;
    cls->type.cls = cls;
    return WICK_OK;
}

static wick_status prepare_slots(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner) {
    if (owner->cls->kind == WK_CLASS_ENUM) {
        WK_CHECK(wk_enum_declare(cx, unit->program, owner->cls, wk_simple_type(WK_TYPE_ANY)));
        WK_CHECK(name_slot(cx, owner, wk_span_of("name"), WK_ENUM_NAME));
        return name_slot(cx, owner, wk_span_of("value"), WK_ENUM_VALUE);
    }
    size_t most = 0;
    for (const wk_statement *line = owner->definition->body; line; line = line->next)
        most += line->kind == WK_STATEMENT_ASSIGN &&
                (!line->value || line->target->kind == WK_EXPRESSION_INDEX);
    return reserve_attributes(cx, unit, owner, most);
}

wick_status wk_unit_declare_class(wick_ctx *cx, wk_unit *unit, wk_unit_class *declared) {
    if (declared->progress == WK_CLASS_DECLARED) return WICK_OK;
    WK_REQUIRE(declared->progress == WK_CLASS_NAMED, WICK_EFORMAT,
               "the named tuple %s contains itself", declared->cls->name);
    declared->progress = WK_CLASS_BEING_DECLARED;
    WK_CHECK(prepare_slots(cx, unit, declared));
    const wk_statement *body = declared->definition->body;
    for (const wk_statement *line = body; line; line = line->next)
        WK_CHECK(at_line(cx, declare_line(cx, unit, declared, line), declared->file, line->line));
    for (const wk_statement *line = body; line; line = line->next) {
        mark_tensors(declared, listed_names(line, "__parameters__"), true);
        mark_tensors(declared, listed_names(line, "__buffers__"), false);
    }
    if (declared->cls->kind == WK_CLASS_NAMED_TUPLE)
        WK_CHECK(give_tuple_type(cx, unit, declared->cls));
    declared->progress = WK_CLASS_DECLARED;
    return WICK_OK;
}

/* ---- Signatures ---- */

static wick_status declare_argument(wick_ctx *cx, wk_unit *unit, const wk_expression *parameter,
                                    wk_argument *argument) {
    if (parameter->subject) WK_CHECK(wk_unit_type(cx, unit, parameter->subject, &argument->type));
    if (!parameter->items) return WICK_OK;
    wick_value value;
    WK_CHECK(wk_unit_constant(cx, unit, parameter->items, argument->type, &value));
    argument->default_index = wk_count(unit->import->constants);
    WK_CHECK(wk_list_append_owned(cx, unit->import->constants, value));
    argument->has_default = true;
    return WICK_OK;
}

static wick_status declare_types(wick_ctx *cx, wk_unit *unit, const wk_statement *definition,
                                 wk_function *function) {
    wk_argument *argument = function->arguments;
    for (const wk_expression *item = definition->value->items; item; item = item->next)
        WK_CHECK(declare_argument(cx, unit, item, argument++));
    WK_REQUIRE(definition->annotation, WICK_EFORMAT, "expected the type of the result");
    return wk_unit_type(cx, unit, definition->annotation, &function->result);
}

/* Names come first, so that a function whose types fail can still be listed and called. */
wick_status wk_unit_declare_signature(wick_ctx *cx, wk_unit *unit, wk_unit_function *declared) {
    wk_function *function = declared->function;
    const wk_expression *parameters = declared->definition->value;
    wk_arena *arena = &unit->program->arena;
    WK_CHECK(WK_ARENA_NEW(cx, arena, parameters->count, &function->arguments));
    for (const wk_expression *item = parameters->items; item; item = item->next) {
        bool is_self = declared->owner && function->argument_count == 0;
        wk_argument *argument = &function->arguments[function->argument_count++];
        WK_CHECK(wk_arena_text(cx, arena, item->text.start, item->text.length, &argument->name));
        argument->type = is_self ? &declared->owner->cls->type : wk_simple_type(WK_TYPE_TENSOR);
    }
    function->result = wk_simple_type(WK_TYPE_UNKNOWN);
    wick_status st = declare_types(cx, unit, declared->definition, function);
    if (st == WICK_OK) return st;
    declared->lowering_begun = true;
    st = at_line(cx, st, declared->file, declared->definition->line);
    return wk_function_defer_failure(cx, unit->program, function, st);
}
