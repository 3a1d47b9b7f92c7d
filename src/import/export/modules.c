#include "import/export/modules.h"

#include <stdio.h>

#include "import/export/fields.h"

static wick_status find_or_add(wick_ctx *cx, wk_module_tree *tree, wk_member *owner,
                               const char *name, size_t length, wk_member **out) {
    owner->members.arena = tree->arena;
    *out = wk_map_get(&owner->members, name, length);
    if (*out) return WICK_OK;
    if ((int64_t)owner->depth >= cx->options[WICK_MAX_NESTING]) return wk_too_deep(cx, "modules");
    WK_REQUIRE(owner->member_count < WK_MAX_ATTRIBUTES, WICK_ELIMIT,
               "a module has more than %d attributes", WK_MAX_ATTRIBUTES);
    WK_CHECK(WK_ARENA_NEW(cx, tree->arena, 1, out));
    **out = (wk_member){.owner = owner, .slot = owner->member_count++, .depth = owner->depth + 1};
    WK_CHECK(wk_arena_text(cx, tree->arena, name, length, &(*out)->attribute.name));
    (tree->last ? tree->last : &tree->root)->next = *out;
    tree->last = *out;
    return wk_map_set(cx, &owner->members, name, length, *out);
}

wick_status wk_module_tree_add(wick_ctx *cx, wk_module_tree *tree, const char *name,
                               wick_value value, wk_member **out) {
    wk_member *member = &tree->root;
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, ".");
        WK_EXPORT_REQUIRE(length > 0 && wk_is_none(member->value),
                          "'%s' can't be the name of an attribute", name);
        WK_CHECK(find_or_add(cx, tree, member, part, length, &member));
        part += length;
        if (!*part) break;
    }
    WK_EXPORT_REQUIRE(member->member_count == 0, "'%s' names both a module and a value", name);
    if (wk_is_none(member->value)) member->value = value;
    *out = member;
    return WICK_OK;
}

/* Its value becomes a temporary object. */
static wick_status make_module(wick_ctx *cx, wk_import *import, wk_member *module, size_t number) {
    char name[64] = "__torch__.ExportedModule";
    if (module->owner) snprintf(name, sizeof name, "__torch__.ExportedSubmodule_%zu", number);
    WK_CHECK(wk_program_add_class(cx, import->program, WK_CLASS_MODULE, name, strlen(name),
                                  &module->cls));
    WK_CHECK(
        WK_ARENA_NEW(cx, &import->program->arena, module->member_count, &module->cls->attributes));
    module->cls->attribute_count = module->member_count;
    WK_CHECK(wk_import_object(cx, import, module->cls, &module->value));
    return wk_temporary(cx, module->value);
}

static wick_status attach(wick_ctx *cx, wk_arena *arena, const wk_member *member) {
    wk_attribute *attribute = &member->owner->cls->attributes[member->slot];
    const char *name = member->attribute.name;
    *attribute = member->attribute;
    WK_CHECK(wk_arena_text(cx, arena, name, strlen(name), &attribute->name));
    wk_items(member->owner->value)[member->slot] = wk_retain(member->value);
    attribute->type = member->cls ? &member->cls->type : wk_simple_type(WK_TYPE_TENSOR);
    if (member->value.tag != WICK_RECORD) return WICK_OK;
    name = wk_record_name(member->value);
    return wk_type_named(cx, arena, WK_TYPE_NATIVE, name, strlen(name), &attribute->type);
}

wick_status wk_module_tree_build(wick_ctx *cx, wk_module_tree *tree, wk_import *import) {
    size_t modules = 0;
    for (wk_member *member = &tree->root; member; member = member->next) {
        if (wk_is_none(member->value)) WK_CHECK(make_module(cx, import, member, modules++));
        if (member->owner) WK_CHECK(attach(cx, &import->program->arena, member));
    }
    import->root = wk_retain(tree->root.value);
    return WICK_OK;
}
