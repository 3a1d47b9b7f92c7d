/* TorchScript archives around source that a test writes. */
#ifndef WK_TEST_SCRIPTS_H
#define WK_TEST_SCRIPTS_H

#include "support/context.h"

typedef struct wk_test_script {
    const char *source;  /* code/__torch__.py */
    const char *version; /* "3\n" if NULL */
    /* The pickle of the module. If it is NULL, an M whose `count` is 7. */
    const wk_text *module;
} wk_test_script;

/* Adds the archive to `out`. Its constants are (5, "five"). */
wick_status wk_test_script_archive(wick_ctx *cx, wk_test_script script, wk_text *out);
/* Loads that archive. It and the model are temporaries. */
wick_status wk_test_script_load(wick_ctx *cx, wk_test_script script, wick_value *out);

void wk_test_repeat(wick_ctx *cx, wk_text *text, const char *piece, size_t count);

#endif
