/* Makes a flat model fit a version of bytecode and a PyTorch release, and judges whether
 * it does. */
#ifndef WK_PORT_H
#define WK_PORT_H

#include "format/bytecode_flow.h"
#include "mobile/signatures.h"

/* Start from {cx, model, release}, then open it. */
typedef struct wk_port {
    wick_ctx *cx;
    wk_bytecode *model;
    wk_pytorch release;
    wk_signatures signatures;
    /* A call has more arguments than the release takes, in a version that can't record that. No
     * reader could tell what such a file means, so it must not be written. */
    bool has_surplus_arguments;
} wk_port;

static inline wick_status wk_port_open(wk_port *port) {
    return wk_signatures_open(port->cx, &port->signatures);
}
static inline void wk_port_close(wk_port *port) {
    wk_signatures_close(port->cx, &port->signatures);
}
static inline const char *wk_port_release(const wk_port *port) {
    return wk_pytorches[port->release].name;
}

/* Rewrites the model for the release, as bytecode of a version that is no newer than its own. What
 * the release still lacks afterwards is for wk_port_check to find (steps.c). */
wick_status wk_port_to(wk_port *port, int64_t version);

/* ---- Checking (check.c) ---- */

/* Adds to `reasons` why the release can't run the model as it is. */
wick_status wk_port_check(wk_port *port, wick_value reasons);
/* `reasons` is a dict from each message to its kind, such as "operator", so none is there twice. */
wick_status wk_add_reason(wick_ctx *cx, wick_value reasons, const char *kind, const char *format,
                          ...) WK_PRINTF(4);
/* The kind of an operator that is not PyTorch's own, which the app may well register. */
#define WK_CUSTOM_OPERATOR "custom operator"

/* ---- The archive's other records (records.c) ---- */

/* Lowers the file version, and drops with a warning the debug records that the release
 * can't use. */
wick_status wk_port_records(wk_port *port);
wick_status wk_check_records(wk_port *port, wick_value reasons);

#endif
