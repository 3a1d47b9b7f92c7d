/* Dynamic values: 16 bytes, passed by value. From WICK_COMPLEX on, one points to a counted cell in
 * its context's pool.
 *
 * Two conventions hold throughout wick, told apart by the type of the result:
 * - `wick_value *out` is owned by the caller, who releases it.
 * - `wk_tensor **out`, and scratch memory, is a temporary. The context owns it until the running
 *   operator or API function returns, so the code in between needs no clean-up on any path. */
#ifndef WK_VALUE_H
#define WK_VALUE_H

#include "base/context.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/vector.h"

/* Kinds that never reach a user. */
enum { WK_HOLD = WICK_STATE + 1, WK_BOX };

typedef struct wk_cell {
    uint32_t references;
    uint8_t kind;
    uint8_t flags; /* WK_CHANGING, and those of the kind */
    uint16_t spare;
} wk_cell;

/* The cell changed after a compiled method had relied on it, so none will again. */
enum { WK_CHANGING = 0x80 };

typedef WK_VECTOR(wick_value) wk_values;

static inline wick_value wk_none(void) { return (wick_value){0}; }
static inline wick_value wk_bool(bool value) { return (wick_value){WICK_BOOL, {.i = value}}; }
static inline wick_value wk_int(int64_t value) { return (wick_value){WICK_INT, {.i = value}}; }
static inline wick_value wk_float(double value) { return (wick_value){WICK_FLOAT, {.f = value}}; }
/* The value of any cell (a wk_tensor, a wk_seq...), borrowed. */
static inline wick_value wk_value_of(const void *cell) {
    return (wick_value){((const wk_cell *)cell)->kind, {.p = (void *)cell}};
}

static inline bool wk_is_none(wick_value value) { return value.tag == WICK_NONE; }
static inline bool wk_is_cell(wick_value value) { return value.tag >= WICK_COMPLEX; }
static inline wk_cell *wk_as_cell(wick_value value) { return value.as.p; }
/* What a schema calls a Scalar. */
static inline bool wk_is_number(wick_value value) {
    return (value.tag >= WICK_BOOL && value.tag <= WICK_FLOAT) || value.tag == WICK_COMPLEX;
}
/* The same bits, or the same cell. */
static inline bool wk_identical(wick_value a, wick_value b) {
    return a.tag == b.tag && a.as.i == b.as.i;
}

static inline wick_value wk_retain(wick_value value) {
    if (wk_is_cell(value)) wk_as_cell(value)->references++;
    return value;
}

void wk_destroy(wick_ctx *cx, wk_cell *cell);

static inline void wk_release(wick_ctx *cx, wick_value value) {
    if (wk_is_cell(value) && --wk_as_cell(value)->references == 0) wk_destroy(cx, value.as.p);
}

/* Stores a reference to `value` in a place that owns what it holds. */
static inline void wk_assign(wick_ctx *cx, wick_value *place, wick_value value) {
    wick_value old = *place;
    *place = wk_retain(value);
    wk_release(cx, old);
}

/* Releases each, and the vector. */
void wk_values_free(wick_ctx *cx, wk_values *values);

/* As wick_type_name. */
const char *wk_kind_name(wick_value value);

/* ---- Temporaries ---- */

/* Hands an owned value to the context. On failure it is released. */
static inline wick_status wk_temporary(wick_ctx *cx, wick_value value) {
    wick_status st = WK_PUSH(cx, &cx->temporaries, value);
    if (WK_UNLIKELY(st)) wk_release(cx, value);
    return st;
}

/* A loop that makes many temporaries releases them as it goes, back to a mark. */
static inline size_t wk_temporaries_mark(const wick_ctx *cx) { return cx->temporaries.count; }
static inline void wk_temporaries_release(wick_ctx *cx, size_t mark) {
    while (cx->temporaries.count > mark)
        wk_release(cx, cx->temporaries.items[--cx->temporaries.count]);
}

/* Temporary memory for `count` elements, not cleared, aligned to WK_ALIGNMENT. `out` is the address
 * of any pointer. */
wick_status wk_scratch(wick_ctx *cx, size_t count, size_t size, void *out);
#define WK_SCRATCH(cx, count, out) wk_scratch(cx, count, sizeof **(out), out)

/* ---- Numbers and devices ---- */

typedef struct wk_complex {
    wk_cell cell;
    double real, imaginary;
} wk_complex;

static inline const wk_complex *wk_as_complex(wick_value value) { return value.as.p; }
wick_status wk_complex_new(wick_ctx *cx, double real, double imaginary, wick_value *out);

/* Any number as a double; of a complex one, the real part. */
static inline double wk_to_double(wick_value number) {
    if (number.tag == WICK_COMPLEX) return wk_as_complex(number)->real;
    return number.tag == WICK_FLOAT ? number.as.f : (double)number.as.i;
}

static inline wick_value wk_cpu_device(void) { return (wick_value){WICK_DEVICE, {0}}; }
/* From "cpu", "cuda:1" and so on. */
wick_status wk_device_parse(wick_ctx *cx, const char *name, size_t length, wick_value *out);
const char *wk_device_type(wick_value device);
/* -1 where it has none. */
int wk_device_index(wick_value device);
void wk_text_device(wick_ctx *cx, wk_text *text, wick_value device);

/* ---- Strings: the cell of WICK_STRING, WICK_BYTES and WICK_BIGINT ---- */

typedef struct wk_string {
    wk_cell cell;
    size_t length;
    char bytes[]; /* followed by a NUL */
} wk_string;

static inline wk_string *wk_as_string(wick_value value) { return value.as.p; }
/* With NULL `bytes`, the caller fills it in. */
wick_status wk_bytes_new(wick_ctx *cx, wick_kind kind, const void *bytes, size_t length,
                         wick_value *out);
wick_status wk_string_new(wick_ctx *cx, const char *bytes, size_t length, wick_value *out);
wick_status wk_string_from(wick_ctx *cx, const char *terminated, wick_value *out);
/* Fails if building the text did. Frees the text either way. */
wick_status wk_string_from_text(wick_ctx *cx, wk_text *text, wick_value *out);
/* False for other kinds. */
bool wk_string_is(wick_value value, const char *terminated);

/* ---- Holds and boxes ---- */

/* A context's reference to something shared. Values count the hold, so they need no atomics. */
typedef struct wk_hold {
    wk_cell cell;
    wk_shared *shared;
    size_t charged; /* its part of the pool's `held` */
    struct wk_hold *previous, *next;
} wk_hold;

/* Takes over one reference, which is released on failure. */
wick_status wk_hold_new(wick_ctx *cx, wk_shared *shared, wick_value *out);
static inline void *wk_held(wick_value hold) { return ((wk_hold *)hold.as.p)->shared; }
/* For a context that is being freed. */
void wk_holds_drop_all(wick_ctx *cx);

/* The start of a cell that a later layer defines: a WICK_MODEL or a WK_BOX. It may only own values
 * and pool memory, since `finalize` doesn't run when the whole context is freed. */
typedef struct wk_box {
    wk_cell cell;
    size_t size;
    void (*finalize)(wick_ctx *cx, struct wk_box *box);
} wk_box;

/* `size` cleared bytes that start with a wk_box. */
wick_status wk_box_new(wick_ctx *cx, int kind, size_t size, void (*finalize)(wick_ctx *, wk_box *),
                       wick_value *out);

#endif
