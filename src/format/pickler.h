/* The parts of the pickle writer. Like additions to a wk_text, its steps do nothing after a
 * failure, so the status is checked once, at the end. */
#ifndef WK_PICKLER_H
#define WK_PICKLER_H

#include "format/pickle_codes.h"

typedef struct wk_pickler {
    wick_ctx *cx;
    const wk_pickling *options;
    wk_text *output; /* its status is that of the whole */
    uint32_t memo_size;
    /* To 1 + a place in the memo: cells by address, and strings and globals by their text. */
    wk_map cells, strings, globals;
    wk_map renamed;  /* from a class's name to the global that is written for it */
    wk_map storages; /* from a storage's address to how it has been written */
    wk_arena arena;
} wk_pickler;

/* Notes a step's status, and returns whether all is still well. */
static inline bool wk_pickler_ok(wk_pickler *p, wick_status status) {
    if (!p->output->status) p->output->status = status;
    return !p->output->status;
}

void wk_put_opcode(wk_pickler *p, int opcode);
/* Memoizes the top of the stack, and returns 1 + its place. */
uint32_t wk_put_memo(wk_pickler *p);
/* Pushes what wk_put_memo gave `entry` for. */
void wk_put_fetch(wk_pickler *p, uint32_t entry);
/* The text must outlive the pickler. */
void wk_put_string(wk_pickler *p, const char *text);
/* By a full name whose module ends at the last dot. It must outlive the pickler. */
void wk_put_global(wk_pickler *p, const char *name);
/* Surround a tuple's items. */
void wk_put_tuple_start(wk_pickler *p, size_t count);
void wk_put_tuple_end(wk_pickler *p, size_t count);
void wk_put_value(wk_pickler *p, wick_value value);
/* Keeps an owned value until the pickle is written, since the maps point into it. */
static inline void wk_pickler_keep(wk_pickler *p, wick_value owned) {
    wk_pickler_ok(p, wk_temporary(p->cx, owned));
}
/* The same for a string of the text, which it frees. Gives what wk_pickler_ok does. */
static inline bool wk_pickler_keep_text(wk_pickler *p, wk_text *text, wick_value *out) {
    wick_status st = wk_string_from_text(p->cx, text, out);
    return wk_pickler_ok(p, st ? st : wk_temporary(p->cx, *out));
}

/* `dtype` may be WK_UNTYPED. */
void wk_put_storage(wk_pickler *p, wk_storage *storage, int dtype);
void wk_put_tensor(wk_pickler *p, const wk_tensor *tensor);
/* Returns false if the record is no sparse tensor, or is already in the form that is wanted. */
bool wk_put_sparse(wk_pickler *p, wick_value record);

#endif
