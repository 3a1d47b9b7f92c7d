/* What an archive holds beside code and values: its file version, and debug records. */
#include <inttypes.h>
#include <string.h>

#include "format/bytes.h"
#include "format/pickle.h"
#include "mobile/port.h"

#define CALL_STACKS "callstack_debug_map.pkl"
#define SOURCE_RANGES ".debug_pkl"
/* Of PyTorch 1.8, in the order of the operator table. */
#define OPERATOR_PLACES "mobile_debug.pkl"

enum { FIRST_VERSION_IN_DATA_FOLDER = 6 };

static const char *entry_name(wick_value entries, size_t at) {
    return wk_as_string(wk_dict_key(entries, at))->bytes;
}

static bool is_source_ranges(const char *name) {
    return wk_ends_with(name, SOURCE_RANGES) &&
           !wk_starts_with(name, strlen(name), WK_EXTRA_FOLDER);
}

/* The pickle of the newer layout starts with this string. */
static bool has_string_table(wick_value content) {
    static const char mark[] = "FORMAT_WITH_STRING_TABLE";
    enum { LATEST_START = 16 };
    const wk_storage *pickle = wk_as_storage(content);
    for (size_t at = 0; at < WK_MIN(pickle->size, (size_t)LATEST_START); at++)
        if (wk_starts_with((const char *)pickle->data + at, pickle->size - at, mark)) return true;
    return false;
}

static bool has_unreadable_ranges(const wk_port *port) {
    wick_value entries = port->model->entries;
    if (wk_is_none(entries) || port->release >= WK_PYTORCH_STRING_TABLE) return false;
    for (size_t i = 0; i < wk_dict_count(entries); i++)
        if (is_source_ranges(entry_name(entries, i)) && has_string_table(wk_dict_value(entries, i)))
            return true;
    return false;
}

/* A row of the newer layout has the name of its node as a fourth part. */
static wick_status has_unreadable_call_stacks(const wk_port *port, bool *out) {
    wick_value entries = port->model->entries, rows = {0};
    const wick_value *content =
        wk_is_none(entries) ? NULL : wk_dict_find_text(entries, CALL_STACKS, strlen(CALL_STACKS));
    *out = false;
    if (!content || port->release >= WK_PYTORCH_NAMED_FRAMES) return WICK_OK;
    wick_status st = wk_torch_load(port->cx, *content, NULL, &rows);
    *out = rows.tag != WICK_TUPLE || (wk_count(rows) && (wk_items(rows)[0].tag != WICK_TUPLE ||
                                                         wk_count(wk_items(rows)[0]) != 3));
    wk_release(port->cx, rows);
    return st == WICK_ENOMEM ? st : WICK_OK;
}

wick_status wk_check_records(wk_port *port, wick_value reasons) {
    wick_ctx *cx = port->cx;
    const wk_bytecode *model = port->model;
    const wk_pytorch_facts *release = &wk_pytorches[port->release];
    bool has_newer_stacks;
    if (model->file_version > release->newest_file_version)
        WK_CHECK(wk_add_reason(cx, reasons, "version",
                               "the file format is version %" PRId64
                               ", and PyTorch %s reads up to %d",
                               model->file_version, release->name, release->newest_file_version));
    else if (model->version_in_data_folder && port->release < WK_PYTORCH_DATA_FOLDER)
        WK_CHECK(wk_add_reason(cx, reasons, "version",
                               "the file's version is in .data/version, where PyTorch %s doesn't "
                               "look",
                               release->name));
    if (port->release < WK_PYTORCH_DEBUG_HANDLES) return WICK_OK;
    WK_CHECK(has_unreadable_call_stacks(port, &has_newer_stacks));
    if (!has_newer_stacks && !has_unreadable_ranges(port)) return WICK_OK;
    return wk_add_reason(cx, reasons, "debug records",
                         "the debug records are in a newer layout, on which PyTorch %s fails "
                         "while loading",
                         release->name);
}

/* ---- Porting ---- */

typedef struct losses {
    bool ranges, call_stacks;
} losses;

/* Debug handles that are still an entry could not be read, and so not kept in step with
 * the code. */
static bool is_lost(const char *name, losses lost) {
    if (is_source_ranges(name)) return lost.ranges;
    if (strcmp(name, CALL_STACKS) == 0) return lost.call_stacks;
    return strcmp(name, OPERATOR_PLACES) == 0 || strcmp(name, WK_DEBUG_HANDLES) == 0;
}

static void add_to_notice(wick_ctx *cx, wk_text *notice, const char *name) {
    wk_text_printf(cx, notice, "%s%s", notice->length ? ", " : "", name);
}

static wick_status drop_entries(wk_port *port, losses lost, wk_text *notice) {
    wick_ctx *cx = port->cx;
    wick_value entries = port->model->entries, kept;
    if (wk_is_none(entries)) return WICK_OK;
    WK_CHECK(wk_dict_new(cx, &kept));
    port->model->entries = kept;
    wick_status st = WICK_OK;
    if (lost.ranges) add_to_notice(cx, notice, "*" SOURCE_RANGES);
    for (size_t i = 0; !st && i < wk_dict_count(entries); i++) {
        const char *name = entry_name(entries, i);
        if (!is_lost(name, lost))
            st = wk_dict_set(cx, kept, wk_dict_key(entries, i), wk_dict_value(entries, i));
        else if (!is_source_ranges(name))
            add_to_notice(cx, notice, name);
    }
    wk_release(cx, entries);
    return st;
}

static wick_status drop_debug_records(wk_port *port, wk_text *notice) {
    wk_bytecode *model = port->model;
    bool reads_none = port->release < WK_PYTORCH_DEBUG_HANDLES;
    losses lost = {has_unreadable_ranges(port)};
    WK_CHECK(has_unreadable_call_stacks(port, &lost.call_stacks));
    lost.call_stacks |= lost.ranges || reads_none; /* they refer to the ranges */
    WK_CHECK(drop_entries(port, lost, notice));
    if (reads_none && model->has_debug_handles) add_to_notice(port->cx, notice, WK_DEBUG_HANDLES);
    model->has_debug_handles &= !reads_none;
    return notice->status;
}

/* No release's limit is below 5, so `div` and `full` keep their meaning. The later changes only
 * took away ways to call an operator, so a lower number changes no result. */
wick_status wk_port_records(wk_port *port) {
    wk_bytecode *model = port->model;
    wk_text notice = {0};
    model->file_version =
        WK_MIN(model->file_version, wk_pytorches[port->release].newest_file_version);
    model->version_in_data_folder = model->file_version >= FIRST_VERSION_IN_DATA_FOLDER;
    wick_status st = drop_debug_records(port, &notice);
    if (!st && notice.length)
        wk_warnf(port->cx, "left out debug records that PyTorch %s can't use: %s",
                 wk_port_release(port), notice.bytes);
    wk_text_free(port->cx, &notice);
    return st;
}
