#include "fuzz/targets.h"

#include <string.h>

const wk_fuzz_target wk_fuzz_targets[] = {
    {"zip", wk_fuzz_zip, ""},
    {"pickle", wk_fuzz_values, ".pkl"},
    {"npy", wk_fuzz_values, ".npy"},
    {"safetensors", wk_fuzz_values, ""},
    {"flatbuffer", wk_fuzz_mobile_model, ""},
    {"bytecode", wk_fuzz_mobile_model, "bytecode.pkl"},
    {"script", wk_fuzz_model, ".py"},
    {"export", wk_fuzz_model, ".json"},
    {"expression", wk_fuzz_expressions, ""},
    {"selection", wk_fuzz_selection, ""},
    {"run", wk_fuzz_everything, ""},
    {NULL},
};

const wk_fuzz_target *wk_fuzz_target_named(const char *name) {
    for (const wk_fuzz_target *each = wk_fuzz_targets; each->name; each++)
        if (strcmp(name, each->name) == 0) return each;
    return NULL;
}

static bool runs_without_leak(const wk_fuzz_target *target, wk_fuzz_bytes input,
                              bool watch_operators, wk_fuzz_session *session) {
    wk_fuzz_begin(session, input, watch_operators);
    target->exercise(session);
    return wk_fuzz_end(session);
}

/* Code may append a list to itself and drop it, which can't be told from a leak. Watching for that
 * takes another path through the VM, so it is only done when there is something to explain. */
wk_fuzz_outcome wk_fuzz_one(const wk_fuzz_target *target, wk_fuzz_bytes input) {
    wk_fuzz_session session;
    if (runs_without_leak(target, input, false, &session)) return session.outcome;
    runs_without_leak(target, input, true, &session);
    if (!session.has_stored) wk_fuzz_give_up("blocks leaked", session.outcome.message);
    return session.outcome;
}
