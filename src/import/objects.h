/* Reads a model's pickles, turning the globals under `__torch__.` into instances of its classes.
 * Instances of PyTorch's C++ classes stay records. */
#ifndef WK_OBJECTS_H
#define WK_OBJECTS_H

#include "format/pickle.h"
#include "import/import.h"

/* How the full name of each of PyTorch's C++ classes starts. */
#define WK_NATIVE_PREFIX "__torch__.torch.classes."

typedef struct wk_objects {
    wk_import *import;
    /* Finds or makes the class of that full name, or fails. `called` is as in wk_unpickling: the
     * class is then an enum or a named tuple. With NULL, it must be one of the program's. */
    wick_status (*find_class)(wick_ctx *cx, void *user, const char *name, bool called,
                              wk_class **out);
    void *user;
    /* The classes have no source. One with no attributes takes them from the keys of its first
     * instance's state, and an enum takes any value, as a member with an empty name. */
    bool sourceless;
    /* None, or a dict from an enum's name to a dict from value to member. The caller
     * releases it. */
    wick_value enums;
} wk_objects;

/* The options for wk_pickle_read. An object whose class has `__setstate__` is left with Nones for
 * attributes, and added to the import's `unrestored`; so declare the methods first. */
wk_unpickling wk_objects_unpickling(wk_objects *objects, const char *folder);

/* Gives an enum its two attributes. */
wick_status wk_enum_declare(wick_ctx *cx, wk_program *program, wk_class *cls,
                            const wk_type *value_type);
/* `*out` is borrowed from `objects`. */
wick_status wk_enum_add_member(wick_ctx *cx, wk_objects *objects, const wk_class *cls,
                               const char *name, size_t length, wick_value value, wick_value *out);

#endif
