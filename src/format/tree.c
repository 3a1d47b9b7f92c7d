#include "format/tree.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "format/pickle.h"
#include "format/sparse.h"
#include "value/repr.h"
#include "value/type.h"

enum { LONGEST_PATH = 60000, LONGEST_KEY = 200, NAMES_SUGGESTED = 5, RECORD_GROUPS = 4 };

/* Children that stand together: the items of a container, or with a name, one value. */
typedef struct group {
    wick_value value;
    const char *name;
} group;

static size_t group_size(group children) {
    if (children.name) return 1;
    if (children.value.tag < WICK_LIST || children.value.tag > WICK_OBJECT) return 0;
    return wk_count(children.value) >> (children.value.tag == WICK_DICT);
}

static wk_child group_child(group children, size_t index) {
    wick_value container = children.value;
    if (children.name) return (wk_child){container, children.name};
    if (container.tag == WICK_DICT)
        return (wk_child){wk_dict_value(container, index), NULL, wk_dict_key(container, index)};
    const wk_class *cls = wk_as_seq(container)->cls;
    const char *name = cls && index < cls->attribute_count ? cls->attributes[index].name : NULL;
    return (wk_child){wk_items(container)[index], name, wk_int((int64_t)index)};
}

static size_t groups_of(wick_value parent, group groups[RECORD_GROUPS]) {
    wk_sparse sparse;
    groups[0] = (group){parent};
    if (parent.tag != WICK_RECORD || wk_tensor_in(parent) || wk_sparse_parts(parent, &sparse))
        return 1;
    const wick_value *field = wk_items(parent);
    wick_value arguments = field[WK_RECORD_ARGUMENTS], state = field[WK_RECORD_STATE];
    size_t count = 0;
    if (arguments.tag == WICK_TUPLE ? wk_count(arguments) > 0 : !wk_is_none(arguments))
        groups[count++] = (group){arguments, "arguments"};
    if (!wk_is_none(state))
        groups[count++] = (group){state, state.tag == WICK_DICT ? NULL : "state"};
    groups[count++] = (group){field[WK_RECORD_ITEMS]};
    groups[count++] = (group){field[WK_RECORD_ENTRIES]};
    return count;
}

size_t wk_child_count(wick_value parent) {
    group groups[RECORD_GROUPS];
    size_t count = 0;
    for (size_t i = groups_of(parent, groups); i-- > 0;) count += group_size(groups[i]);
    return count;
}

wk_child wk_child_at(wick_value parent, size_t index) {
    group groups[RECORD_GROUPS];
    size_t count = groups_of(parent, groups), at = 0;
    for (; at + 1 < count && index >= group_size(groups[at]); at++) index -= group_size(groups[at]);
    return group_child(groups[at], index);
}

wick_status wk_path_add(wick_ctx *cx, wk_text *path, bool first, wk_child child) {
    wk_text_puts(cx, path, first ? "" : ".");
    if (child.name)
        wk_text_puts(cx, path, child.name);
    else if (child.key.tag == WICK_STRING)
        wk_text_add(cx, path, wk_as_string(child.key)->bytes, wk_as_string(child.key)->length);
    else
        wk_text_repr(cx, path, child.key, LONGEST_KEY);
    WK_CHECK(path->status);
    WK_REQUIRE(path->length <= LONGEST_PATH, WICK_ELIMIT,
               "the name '%.60s...' is over the limit of %d bytes", path->bytes, LONGEST_PATH);
    return WICK_OK;
}

void wk_path_cut(wk_text *path, size_t length) {
    path->length = length;
    if (path->bytes) path->bytes[length] = '\0';
}

typedef struct census {
    uint32_t kinds;
    wk_map sizes; /* from each container that has been counted to its size, which is in `arena` */
    wk_arena arena;
    int64_t met, repeated;
} census;

static wick_status count_values(wick_ctx *cx, census *c, wick_value value) {
    int64_t before = c->met++, *size;
    size_t count = c->kinds >> value.tag & 1 ? wk_child_count(value) : 0;
    if (!count) return WICK_OK;
    if ((size = wk_map_get(&c->sizes, value.as.p, WK_BY_ADDRESS))) {
        c->met += *size - 1;
        c->repeated += *size;
        if (c->repeated <= cx->options[WICK_MAX_NODES]) return WICK_OK;
        return wk_past_limit(
            cx, WICK_MAX_NODES,
            "under all their names, shared values would come to more than %" PRId64,
            cx->options[WICK_MAX_NODES]);
    }
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "the values"));
    for (size_t i = 0; i < count && !st; i++) st = count_values(cx, c, wk_child_at(value, i).value);
    wk_ascend(cx);
    WK_CHECK(st);
    WK_CHECK(WK_ARENA_NEW(cx, &c->arena, 1, &size));
    *size = c->met - before;
    return wk_map_set(cx, &c->sizes, value.as.p, WK_BY_ADDRESS, size);
}

wick_status wk_tree_check_sharing(wick_ctx *cx, wick_value root, uint32_t kinds) {
    census c = {kinds, {.arena = &c.arena}};
    wick_status st = count_values(cx, &c, root);
    wk_arena_free(cx, &c.arena);
    return st;
}

typedef struct search {
    wk_text name;
    const char *furthest; /* the shortest rest of the path that was looked for, and where */
    wick_value parent;
    bool found;
    wick_value result;
} search;

static wick_status search_in(wick_ctx *cx, search *s, wick_value parent, const char *path) {
    const wick_value *entry =
        parent.tag == WICK_DICT ? wk_dict_find_text(parent, path, strlen(path)) : NULL;
    if (entry) return s->found = true, s->result = *entry, WICK_OK;
    if (path > s->furthest) s->furthest = path, s->parent = parent;
    for (size_t i = 0, count = wk_child_count(parent); i < count && !s->found; i++) {
        wk_child child = wk_child_at(parent, i);
        wk_path_cut(&s->name, 0);
        WK_CHECK(wk_path_add(cx, &s->name, true, child));
        size_t length = s->name.length;
        if (strlen(path) < length || memcmp(path, wk_text_string(&s->name), length) != 0) continue;
        if (!path[length]) return s->found = true, s->result = child.value, WICK_OK;
        if (path[length] != '.') continue;
        WK_CHECK(wk_descend(cx, "the values"));
        wick_status st = search_in(cx, s, child.value, path + length + 1);
        wk_ascend(cx);
        WK_CHECK(st);
    }
    return WICK_OK;
}

static wick_status report_absence(wick_ctx *cx, search *s, const char *path) {
    size_t count = wk_child_count(s->parent);
    wk_path_cut(&s->name, 0);
    for (size_t i = 0; i < count && i < NAMES_SUGGESTED; i++) {
        wk_text_puts(cx, &s->name, i ? ", " : "");
        WK_CHECK(wk_path_add(cx, &s->name, true, wk_child_at(s->parent, i)));
    }
    return wk_errorf(cx, WICK_ENOTFOUND, "there is no '%s': the %s%s%.*s has %s%s", path,
                     wk_kind_name(s->parent), s->furthest > path ? " at " : "",
                     (int)WK_MAX(s->furthest - path - 1, 0), path,
                     count ? wk_text_string(&s->name) : "no parts",
                     count > NAMES_SUGGESTED ? " and more" : "");
}

wick_status wk_tree_find(wick_ctx *cx, wick_value root, const char *path, wick_value *out) {
    if (!*path) return *out = root, WICK_OK;
    search s = {.furthest = path, .parent = root};
    wick_status st = search_in(cx, &s, root, path);
    if (!st && !s.found) st = report_absence(cx, &s, path);
    if (!st) *out = s.result;
    wk_text_free(cx, &s.name);
    return st;
}
