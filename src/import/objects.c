#include "import/objects.h"

#include "format/bytes.h"

wick_status wk_enum_declare(wick_ctx *cx, wk_program *program, wk_class *cls,
                            const wk_type *value_type) {
    WK_CHECK(WK_ARENA_NEW(cx, &program->arena, 2, &cls->attributes));
    cls->attributes[WK_ENUM_NAME] = (wk_attribute){"name", wk_simple_type(WK_TYPE_STRING)};
    cls->attributes[WK_ENUM_VALUE] = (wk_attribute){"value", value_type};
    cls->attribute_count = 2;
    return WICK_OK;
}

/* The enum's dict from value to member, borrowed. */
static wick_status members_of(wick_ctx *cx, wk_objects *objects, const wk_class *cls,
                              wick_value *out) {
    if (wk_is_none(objects->enums)) WK_CHECK(wk_dict_new(cx, &objects->enums));
    const wick_value *known = wk_dict_find_text(objects->enums, cls->name, strlen(cls->name));
    if (known) {
        *out = *known;
        return WICK_OK;
    }
    WK_CHECK(wk_dict_new(cx, out));
    return wk_dict_put(cx, objects->enums, cls->name, *out);
}

wick_status wk_enum_add_member(wick_ctx *cx, wk_objects *objects, const wk_class *cls,
                               const char *name, size_t length, wick_value value, wick_value *out) {
    wick_status st = WICK_OK;
    wick_value members, member = {0};
    WK_CHECK(members_of(cx, objects, cls, &members));
    if (!wk_dict_find(members, value)) { /* a second name for a value is only an alias */
        WK_TRY(wk_seq_new(cx, WICK_OBJECT, 2, NULL, &member));
        wk_seq_set_class(cx, member, cls, objects->import->hold);
        WK_TRY(wk_string_new(cx, name, length, &wk_items(member)[WK_ENUM_NAME]));
        wk_items(member)[WK_ENUM_VALUE] = wk_retain(value);
        WK_TRY(wk_dict_set(cx, members, value, member));
    }
    const wick_value *found = wk_dict_find(members, value);
    if (!found) WK_FAIL(WICK_EFORMAT, "the enum %s has a value that equals nothing", cls->name);
    *out = *found;
done:
    wk_release(cx, member);
    return st;
}

static wick_status enum_member(wick_ctx *cx, wk_objects *objects, const wk_class *cls,
                               wick_value value, wick_value *out) {
    wick_value members, member;
    WK_CHECK(members_of(cx, objects, cls, &members));
    WK_REQUIRE(objects->sourceless || wk_dict_find(members, value), WICK_EFORMAT,
               "a saved value is no member of the enum %s", cls->name);
    WK_CHECK(wk_enum_add_member(cx, objects, cls, "", 0, value, &member));
    *out = wk_retain(member);
    return WICK_OK;
}

static wick_status named_tuple(wick_ctx *cx, const wk_objects *objects, const wk_class *cls,
                               wick_value fields, wick_value *out) {
    WK_REQUIRE(fields.tag == WICK_TUPLE && wk_count(fields) == cls->attribute_count, WICK_EFORMAT,
               "a saved %s lacks its %zu fields", cls->name, cls->attribute_count);
    WK_CHECK(wk_tuple_new(cx, wk_count(fields), wk_items(fields), out));
    wk_seq_set_class(cx, *out, cls, objects->import->hold);
    return WICK_OK;
}

static wick_status instantiate(wick_ctx *cx, void *user, const char *name, bool called,
                               wick_value arguments, wick_value *out) {
    wk_objects *objects = user;
    if (wk_after_prefix(name, WK_NATIVE_PREFIX)) return WICK_OK;
    wk_class *cls = NULL;
    if (objects->find_class)
        WK_CHECK(objects->find_class(cx, objects->user, name, called, &cls));
    else
        cls = wk_program_class(objects->import->program, name, strlen(name));
    WK_REQUIRE(cls, WICK_EFORMAT, "the file holds an instance of %s, but no code for that class",
               name);
    if (cls->kind == WK_CLASS_NAMED_TUPLE) return named_tuple(cx, objects, cls, arguments, out);
    WK_REQUIRE(cls->kind != WK_CLASS_INTERFACE && called == (cls->kind == WK_CLASS_ENUM),
               WICK_EFORMAT, "an instance of %s is not saved as its kind of class requires", name);
    if (called) return enum_member(cx, objects, cls, arguments, out);
    return wk_import_object(cx, objects->import, cls, out);
}

static wick_status learn_attributes(wick_ctx *cx, wk_program *program, wk_class *cls,
                                    wick_value state) {
    size_t count = wk_dict_count(state);
    WK_REQUIRE(count <= WK_MAX_ATTRIBUTES, WICK_ELIMIT, "%s has %zu attributes; the most is %d",
               cls->name, count, WK_MAX_ATTRIBUTES);
    WK_CHECK(WK_ARENA_NEW(cx, &program->arena, count, &cls->attributes));
    for (size_t slot = 0; slot < count; slot++) {
        wick_value key = wk_dict_key(state, slot);
        WK_REQUIRE(key.tag == WICK_STRING, WICK_EFORMAT,
                   "an attribute of %s is named by %s, not by a string", cls->name,
                   wk_kind_name(key));
        WK_CHECK(wk_arena_text(cx, &program->arena, wk_as_string(key)->bytes,
                               wk_as_string(key)->length, &cls->attributes[slot].name));
        cls->attributes[slot].type = wk_simple_type(WK_TYPE_ANY);
    }
    cls->attribute_count = count;
    return WICK_OK;
}

static bool has_method(const wk_class *cls, const char *name) {
    return wk_class_method(cls, name, strlen(name)) != NULL;
}

static wick_status build(wick_ctx *cx, void *user, wick_value object, wick_value state) {
    wk_objects *objects = user;
    wk_import *import = objects->import;
    const wk_class *cls = wk_as_seq(object)->cls;
    WK_REQUIRE(cls->kind != WK_CLASS_ENUM, WICK_EFORMAT, "a member of the enum %s has a state",
               cls->name);
    if (has_method(cls, "__setstate__") &&
        (objects->sourceless || has_method(cls, "__getstate__"))) {
        WK_CHECK(wk_list_append(cx, import->unrestored, object));
        return wk_list_append(cx, import->unrestored, state);
    }
    WK_REQUIRE(state.tag == WICK_DICT, WICK_EFORMAT,
               "the state of a saved %s is %s, not a dict of its attributes", cls->name,
               wk_kind_name(state));
    if (objects->sourceless && cls->attribute_count == 0)
        WK_CHECK(learn_attributes(cx, import->program, (wk_class *)cls, state));
    WK_CHECK(wk_seq_resize(cx, object, cls->attribute_count));
    for (size_t slot = 0; slot < cls->attribute_count; slot++) {
        const char *name = cls->attributes[slot].name;
        const wick_value *value = wk_dict_find_text(state, name, strlen(name));
        WK_REQUIRE(value, WICK_EFORMAT, "a saved %s lacks its attribute '%s'", cls->name, name);
        wk_assign(cx, &wk_items(object)[slot], *value);
    }
    return WICK_OK;
}

wk_unpickling wk_objects_unpickling(wk_objects *objects, const char *folder) {
    return (wk_unpickling){.folder = folder,
                           .resolve_signs = true,
                           .instantiate = instantiate,
                           .build = build,
                           .user = objects};
}
