#include "import/lite/lite.h"

#include <string.h>

#include "import/lite/parts.h"
#include "import/upgrade.h"

wick_status wk_lite_class(wick_ctx *cx, wk_program *program, wk_class_kind kind, const char *name,
                          size_t length, wk_class **out) {
    *out = wk_program_class(program, name, length);
    return *out ? WICK_OK : wk_program_add_class(cx, program, kind, name, length, out);
}

/* Every function is a method: its name is its class's, a dot, and its own. */
static wick_status declare_method(wick_ctx *cx, wk_program *program, const char *full_name) {
    const char *dot = strrchr(full_name, '.');
    wk_class *cls;
    wk_function *method;
    WK_REQUIRE(dot, WICK_EFORMAT, "bad bytecode: the function '%s' belongs to no class", full_name);
    WK_CHECK(
        wk_lite_class(cx, program, WK_CLASS_MODULE, full_name, (size_t)(dot - full_name), &cls));
    return wk_program_add_function(cx, program, cls, dot + 1, strlen(dot + 1), &method);
}

wick_status wk_lite_import(wick_ctx *cx, wk_bytecode *model, wk_import *import) {
    wk_program *program = import->program;
    WK_CHECK(wk_check_file_version(cx, model->file_version));
    program->bytecode_version = model->version;
    program->file_version = model->file_version;
    for (size_t i = 0; i < model->functions.count; i++)
        WK_CHECK(declare_method(cx, program, model->functions.items[i]->name));
    WK_CHECK(wk_lite_make_instances(cx, model, import));
    wk_function *function = program->functions;
    for (size_t i = 0; i < model->functions.count; i++, function = function->next)
        WK_CHECK(wk_lite_lift(cx, model, model->functions.items[i], import, function));
    return wk_lite_confirm_attribute_classes(cx, program);
}
