/* The fuzz targets. They need no libFuzzer, so the tests replay their findings in any build. */
#ifndef WK_FUZZ_TARGETS_H
#define WK_FUZZ_TARGETS_H

#include "fuzz/session.h"

typedef struct wk_fuzz_target {
    const char *name;
    void (*exercise)(wk_fuzz_session *session);
    /* The end of the names of the records that get most of the damage; "" for all alike. */
    const char *focus;
} wk_fuzz_target;

/* Up to one with no name. */
extern const wk_fuzz_target wk_fuzz_targets[];
/* NULL if there is none. */
const wk_fuzz_target *wk_fuzz_target_named(const char *name);

/* Aborts if the input makes wick leak or break a promise. */
wk_fuzz_outcome wk_fuzz_one(const wk_fuzz_target *target, wk_fuzz_bytes input);

/* files.c */
void wk_fuzz_zip(wk_fuzz_session *session);
void wk_fuzz_values(wk_fuzz_session *session);
/* selection.c */
void wk_fuzz_selection(wk_fuzz_session *session);
/* models.c */
void wk_fuzz_model(wk_fuzz_session *session);
void wk_fuzz_mobile_model(wk_fuzz_session *session);
void wk_fuzz_expressions(wk_fuzz_session *session);
void wk_fuzz_everything(wk_fuzz_session *session);

#endif
