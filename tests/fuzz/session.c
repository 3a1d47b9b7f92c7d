#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for mkdtemp

#include "fuzz/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/model.h"
#include "format/bytes.h"
#include "value/sequence.h"

enum { MOST_MEMORY = 32 << 20, MOST_INFLATED = 4 << 20, MOST_NODES = 20000, MOST_STEPS = 5000 };

void wk_fuzz_give_up(const char *why, const char *details) {
    fprintf(stderr, "FINDING: %s: %s\n", why, details);
    abort();
}

static void note_event(void *user, wick_event event, const char *text, size_t length) {
    static const char *const storing[] = {"aten::append",    "aten::insert",     "aten::extend",
                                          "aten::_set_item", "aten::setdefault", "aten::update",
                                          "aten::add_.t"};
    wk_fuzz_session *session = user;
    volatile char last = length ? text[length - 1] : 0; /* for a sanitizer to check */
    (void)last;
    for (size_t i = 0; event == WICK_EVENT_OPERATOR_BEGIN && i < WK_COUNT(storing); i++)
        session->has_stored |= wk_starts_with(text, length, storing[i]);
}

/* There is no limit on time, so that a finding replays the same on any machine. */
void wk_fuzz_begin(wk_fuzz_session *session, wk_fuzz_bytes input, bool watch_operators) {
    wick_ctx *cx = session->cx = wick_ctx_new(NULL);
    if (!cx || wick_set_option(cx, WICK_MAX_MEMORY, MOST_MEMORY) ||
        wick_set_option(cx, WICK_MAX_INFLATED, MOST_INFLATED) ||
        wick_set_option(cx, WICK_MAX_NODES, MOST_NODES) ||
        wick_set_option(cx, WICK_MAX_STEPS, MOST_STEPS))
        wk_fuzz_give_up("no context", wick_error(cx));
    unsigned events = 1u << WICK_EVENT_PRINT | 1u << WICK_EVENT_WARNING;
    wick_listen(cx, events | (unsigned)watch_operators << WICK_EVENT_OPERATOR_BEGIN, note_event,
                session);
    wk_bundle_split(input, &session->bundle);
    session->file = wk_bundle_pack(&session->bundle, false);
    session->calls = (wk_fuzz_bytes){0};
    session->outcome = (wk_fuzz_outcome){WICK_OK};
    session->result = wk_none();
    session->is_written = session->has_stored = false;
}

/* A model's code can make its objects contain themselves, and those go only with the context. */
static void empty_containers(wick_ctx *cx) {
    wick_set_option(cx, WICK_MAX_MEMORY, INT64_MAX);
    for (size_t i = 0; i < cx->temporaries.count; i++) {
        wick_value value = cx->temporaries.items[i];
        if (value.tag == WICK_MODEL) value = ((wk_model *)value.as.p)->root;
        if (!wk_is_seq(value)) continue;
        for (size_t at = 0; at < wk_count(value); at++)
            if (wk_is_seq(wk_items(value)[at]) && wk_temporary(cx, wk_retain(wk_items(value)[at])))
                wk_fuzz_give_up("can't empty a container", wick_error(cx));
        wk_seq_resize(cx, value, 0);
    }
}

bool wk_fuzz_end(wk_fuzz_session *session) {
    wick_ctx *cx = session->cx;
    empty_containers(cx);
    wk_temporaries_release(cx, 0);
    WK_VECTOR_FREE(cx, &cx->temporaries);
    if (cx->depth) wk_fuzz_give_up("the depth is not back at 0", wick_error(cx));
    bool is_clean = cx->pool.blocks_in_use == 0;
    wick_ctx_free(cx);
    wk_bundle_free(session->file);
    wk_bundle_free(session->calls);
    return is_clean;
}

bool wk_fuzz_ok(wk_fuzz_session *session, wick_status status) {
    if (!status) return true;
    const char *message = wick_error(session->cx);
    if (!*message) wk_fuzz_give_up("a failure has no message", "");
    if (session->outcome.status) return false;
    session->outcome.status = status;
    snprintf(session->outcome.message, sizeof session->outcome.message, "%.500s", message);
    return false;
}

bool wk_fuzz_got(wk_fuzz_session *session, wick_status status) {
    return wk_fuzz_ok(session, status ? status : wk_temporary(session->cx, session->result));
}

void wk_fuzz_insist(wk_fuzz_session *session, wick_status status, const char *promise) {
    if (status && status != WICK_ELIMIT) wk_fuzz_give_up(promise, wick_error(session->cx));
}

static char folder[256], input_path[300], output_path[300];

static void remove_folder(void) {
    unlink(input_path);
    unlink(output_path);
    rmdir(folder);
}

static void make_folder(void) {
    if (*folder) return;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/wick-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder)) wk_fuzz_give_up("no scratch folder", folder);
    snprintf(input_path, sizeof input_path, "%s/in", folder);
    snprintf(output_path, sizeof output_path, "%s/out", folder);
    atexit(remove_folder);
}

const char *wk_fuzz_input_path(wk_fuzz_session *session) {
    if (session->is_written) return input_path;
    make_folder();
    unlink(input_path);
    wk_bundle_unfence(session->file);
    FILE *file = fopen(input_path, "wb");
    if (!file || fwrite(session->file.data, 1, session->file.size, file) != session->file.size ||
        fclose(file))
        wk_fuzz_give_up("can't write", input_path);
    session->is_written = true;
    return input_path;
}

/* Replacing a file would wait for the disk. */
const char *wk_fuzz_output_path(void) {
    make_folder();
    unlink(output_path);
    return output_path;
}
