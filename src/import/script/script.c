#include "import/script/script.h"

#include <inttypes.h>

#include "import/script/unit.h"
#include "import/upgrade.h"

static wick_status read_version(wick_ctx *cx, wk_zip *zip, int64_t *out) {
    const char *record = wk_zip_find(zip, ".data/version") ? ".data/version" : "version";
    WK_CHECK(wk_zip_read_number(cx, zip, record, out));
    WK_REQUIRE(*out >= 1, WICK_EFORMAT, "%" PRId64 " is no file-format version", *out);
    return wk_check_file_version(cx, *out);
}

static bool is_source(const char *entry) {
    wk_span name = wk_span_of(entry), suffix;
    wk_split_name(name, &suffix);
    return wk_span_starts_with(name, "code/") && wk_span_is(suffix, "py");
}

/* The zip keeps what has been read from it, so the sources outlive the unit. */
static wick_status add_sources(wick_ctx *cx, wk_unit *unit, wk_zip *zip) {
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        if (!is_source(name)) continue;
        wick_value content;
        WK_CHECK(wk_zip_read(cx, zip, name, &content));
        wk_span source = {wk_as_storage(content)->data, wk_as_storage(content)->size};
        wk_release(cx, content);
        WK_CHECK(wk_unit_add_file(cx, unit, name, source));
    }
    return WICK_OK;
}

static wick_status read_pickle(wick_ctx *cx, wk_unit *unit, wk_zip *zip, const char *name,
                               const char *folder, wick_kind kind, wick_value *out) {
    wk_unpickling options = wk_objects_unpickling(&unit->objects, folder);
    WK_CHECK(wk_pickle_read(cx, zip, name, &options, out));
    WK_REQUIRE(out->tag == kind, WICK_EFORMAT, "%s should hold %s, but holds %s", name,
               kind == WICK_OBJECT ? "a module" : "a tuple", wk_kind_name(*out));
    return WICK_OK;
}

/* Each step needs the one before: constants may be objects, defaults may be constants, calls need
 * signatures, and an old file's constructors declare the attributes that its objects have. */
static wick_status import_unit(wick_ctx *cx, wk_unit *unit, wk_zip *zip) {
    WK_CHECK(read_version(cx, zip, &unit->program->file_version));
    WK_CHECK(add_sources(cx, unit, zip));
    for (wk_unit_class *each = unit->first_class; each; each = each->next)
        WK_CHECK(wk_unit_declare_class(cx, unit, each));
    WK_CHECK(
        read_pickle(cx, unit, zip, "constants.pkl", "constants/", WICK_TUPLE, &unit->constants));
    for (wk_unit_function *each = unit->first_function; each; each = each->next)
        WK_CHECK(wk_unit_declare_signature(cx, unit, each));
    for (wk_unit_function *each = unit->first_function; each; each = each->next)
        WK_CHECK(wk_unit_lower(cx, unit, each));
    for (const wk_unit_class *each = unit->first_class; each; each = each->next)
        WK_CHECK(wk_unit_lower_hooks(cx, unit, each));
    return read_pickle(cx, unit, zip, "data.pkl", "data/", WICK_OBJECT, &unit->import->root);
}

/* The saved class does nothing itself: PyTorch's optimiser recognises it, and adds the casts. */
static void warn_of_autocast(wick_ctx *cx, const wk_program *program) {
    static const char *const classes[] = {"__torch__.torch.amp.autocast_mode.autocast",
                                          "__torch__.torch.autocast_mode.autocast",
                                          "__torch__.torch.cpu.amp.autocast_mode.autocast"};
    for (size_t i = 0; i < WK_COUNT(classes); i++)
        if (wk_program_class(program, classes[i], strlen(classes[i])))
            wk_warnf(cx,
                     "the model has a torch.autocast block, in which wick casts nothing; if it is "
                     "for the CPU, export the model with torch.export to get PyTorch's dtypes");
}

wick_status wk_import_script(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    wk_unit unit = {.import = import, .program = import->program, .objects = {import}};
    unit.classes.arena = unit.functions.arena = unit.constant_types.arena = &unit.arena;
    unit.class_tail = &unit.first_class;
    unit.function_tail = &unit.first_function;
    import->program->format = "torchscript";
    wick_status st = import_unit(cx, &unit, zip);
    if (!st) warn_of_autocast(cx, import->program);
    wk_release(cx, unit.constants);
    wk_release(cx, unit.objects.enums);
    wk_arena_free(cx, &unit.arena);
    return st;
}
