#include "mobile/signatures.h"

#include <stdlib.h>
#include <string.h>

#include "format/zip.h"

/* A zip of signatures.txt. Each line of that is NAME(ARGUMENTS) RESULTS RELEASES, and the lines of
 * one name stand together. */
static const unsigned char archive[] = {
#include "signatures.inc"
};

static wick_status inflate_text(wick_ctx *cx, wk_arena *arena, const char **out) {
    wick_status st;
    wick_value file = {0}, text = {0};
    wk_zip zip = {0};
    wk_blob *blob;
    WK_TRY(wk_blob_borrow(cx, archive, sizeof archive, &blob));
    WK_TRY(wk_storage_of_blob(cx, blob, &file));
    WK_TRY(wk_zip_open(cx, file, &zip));
    WK_TRY(wk_zip_read(cx, &zip, "signatures.txt", &text));
    WK_TRY(wk_arena_text(cx, arena, wk_as_storage(text)->data, wk_as_storage(text)->size, out));
done:
    wk_release(cx, text);
    wk_zip_close(cx, &zip);
    wk_release(cx, file);
    return st;
}

wick_status wk_signatures_open(wick_ctx *cx, wk_signatures *signatures) {
    const char *text;
    signatures->lines.arena = signatures->histories.arena = &signatures->arena;
    WK_CHECK(inflate_text(cx, &signatures->arena, &text));
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        size_t length = strcspn(line, "(");
        if (!wk_map_get(&signatures->lines, line, length))
            WK_CHECK(wk_map_set(cx, &signatures->lines, line, length, line));
    }
    return WICK_OK;
}

void wk_signatures_close(wick_ctx *cx, wk_signatures *signatures) {
    wk_arena_free(cx, &signatures->arena);
    *signatures = (wk_signatures){0};
}

static wick_status add_line(wick_ctx *cx, wk_arena *arena, const char *line, wk_history *history) {
    static const char no_results[] = " -> ()";
    const char *tail = strchr(line, '\n');
    while (tail[-1] != ')') tail--;
    size_t length = (size_t)(tail - line);
    char *text;
    wk_schema *schema;
    WK_CHECK(WK_ARENA_NEW(cx, arena, length + sizeof no_results, &text));
    memcpy(text, line, length);
    memcpy(text + length, no_results, sizeof no_results);
    WK_CHECK(wk_schema_parse(cx, arena, text, &schema));
    unsigned long releases = strtoul(strchr(tail + 1, ' '), NULL, 16);
    for (int i = 0; i < WK_PYTORCH_COUNT; i++)
        if (releases >> i & 1) history->in[i] = schema;
    history->result_count = tail[1] == '.' ? -1 : (int32_t)strtol(tail, NULL, 10);
    return WICK_OK;
}

wick_status wk_signatures_find(wick_ctx *cx, wk_signatures *signatures, const char *full_name,
                               const wk_history **out) {
    size_t length = strlen(full_name);
    const char *first = wk_map_get(&signatures->lines, full_name, length);
    wk_history *history;
    *out = wk_map_get(&signatures->histories, full_name, length);
    if (*out || !first) return WICK_OK;
    WK_CHECK(WK_ARENA_NEW(cx, &signatures->arena, 1, &history));
    for (const char *line = first; strncmp(line, first, length + 1) == 0;
         line = strchr(line, '\n') + 1)
        WK_CHECK(add_line(cx, &signatures->arena, line, history));
    for (int i = 0; i < WK_PYTORCH_COUNT; i++)
        if (history->in[i]) history->newest = history->in[i];
    *out = history;
    return wk_map_set(cx, &signatures->histories, first, length, history);
}

const wk_schema *wk_history_nearest(const wk_history *history, wk_pytorch release) {
    for (int i = release; i < WK_PYTORCH_COUNT; i++)
        if (history->in[i]) return history->in[i];
    return history->newest;
}
