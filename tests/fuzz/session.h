/* What a target has while it tries one input: a context with tight limits, and the file. */
#ifndef WK_FUZZ_SESSION_H
#define WK_FUZZ_SESSION_H

#include "fuzz/bundle.h"
#include "value/value.h"

/* The first failure. */
typedef struct wk_fuzz_outcome {
    wick_status status;
    char message[512];
} wk_fuzz_outcome;

typedef struct wk_fuzz_session {
    wick_ctx *cx;
    wk_bundle bundle;
    wk_fuzz_bytes file, calls;
    wk_fuzz_outcome outcome;
    wick_value result; /* for WK_FUZZ_GET */
    bool is_written;
    bool has_stored; /* an operator put a value in a container; known only if they are watched */
} wk_fuzz_session;

void wk_fuzz_begin(wk_fuzz_session *session, wk_fuzz_bytes input, bool watch_operators);
/* False if anything but temporaries was still allocated. */
bool wk_fuzz_end(wk_fuzz_session *session);

_Noreturn void wk_fuzz_give_up(const char *why, const char *details);

/* Whether a step succeeded. Aborts if it failed with no message. */
bool wk_fuzz_ok(wk_fuzz_session *session, wick_status status);
/* The same for a call that writes to `&session->result`, which lasts until the session ends. */
bool wk_fuzz_got(wk_fuzz_session *session, wick_status status);
/* Aborts unless a step succeeded or reached a limit. */
void wk_fuzz_insist(wk_fuzz_session *session, wick_status status, const char *promise);

/* For the functions that take only paths: that of a copy of the file, and one to write to. */
const char *wk_fuzz_input_path(wk_fuzz_session *session);
const char *wk_fuzz_output_path(void);

#endif
