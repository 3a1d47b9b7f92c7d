/* The target for selection files, which the build reads, and not the library. */
#include "fuzz/targets.h"
#include "selection_file.h"

static void insist_printable(const char *text) {
    for (; *text; text++)
        if (*text < ' ' || *text > '~') wk_fuzz_give_up("text is not printable", text);
}

void wk_fuzz_selection(wk_fuzz_session *session) {
    selection_file file;
    wk_bundle_unfence(session->file);
    bool is_sound = selection_file_read(session->file.data, session->file.size, &file);
    const entries *lists[] = {&file.operators, &file.kernels, &file.classes, &file.features};
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            insist_printable(lists[list]->items[i].name);
    insist_printable(file.error);
    if (!is_sound) wk_fuzz_ok(session, wick_fail(session->cx, WICK_EFORMAT, file.error));
    selection_file_free(&file);
}
