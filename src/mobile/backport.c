#include "mobile/backport.h"

#include <inttypes.h>

#include "import/upgrade.h"
#include "mobile/port.h"

/* Warns of each reason. With `is_strict`, all but custom operators make one failure instead. */
static wick_status report(const wk_port *port, wick_value reasons, bool is_strict) {
    wick_ctx *cx = port->cx;
    wick_status st = WICK_OK;
    for (size_t i = 0; i < wk_dict_count(reasons); i++) {
        const char *message = wk_as_string(wk_dict_key(reasons, i))->bytes;
        if (!is_strict || wk_string_is(wk_dict_value(reasons, i), WK_CUSTOM_OPERATOR)) {
            wk_warnf(cx, "%s", message);
            continue;
        }
        if (!st)
            st = wk_errorf(cx, WICK_EUNSUPPORTED,
                           "PyTorch %s couldn't run this model; choose a later release, or save "
                           "the model without what it lacks:",
                           wk_port_release(port));
        wk_message_append(cx, "\n  %s", message);
    }
    return st;
}

static wick_status port_and_report(wk_port *port, int64_t version, bool is_strict) {
    wick_ctx *cx = port->cx;
    wick_status st;
    wick_value reasons = {0};
    /* Lowering the number of a newer file could change what its operators mean. */
    WK_CHECK(wk_check_file_version(cx, port->model->file_version));
    WK_TRY(wk_port_open(port));
    WK_TRY(wk_port_to(port, version));
    WK_TRY(wk_dict_new(cx, &reasons));
    WK_TRY(wk_port_check(port, reasons));
    WK_TRY(report(port, reasons, is_strict || port->has_surplus_arguments));
done:
    wk_release(cx, reasons);
    wk_port_close(port);
    return st;
}

wick_status wk_backport_to_version(wick_ctx *cx, wk_bytecode *model, int64_t version) {
    WK_REQUIRE(model->version > WK_OLDEST_BYTECODE, WICK_EVALUE,
               "can't backport to version %" PRId64 ": the file is version %d already, which is "
               "the lowest possible",
               version, WK_OLDEST_BYTECODE);
    WK_REQUIRE(version >= WK_OLDEST_BYTECODE && version < model->version, WICK_EVALUE,
               "can't backport to version %" PRId64 ": the file is version %" PRId64
               ", so the target must be from %d to %" PRId64,
               version, model->version, WK_OLDEST_BYTECODE, model->version - 1);
    return port_and_report(&(wk_port){cx, model, wk_pytorch_reading(version)}, version, false);
}

/* A file before version 6 suits only releases with its writer's schemas, so it gains the counts. */
wick_status wk_backport_to_release(wick_ctx *cx, wk_bytecode *model, wk_pytorch release) {
    int64_t version = WK_MAX(model->version, WK_FIRST_COUNTING_BYTECODE);
    version =
        WK_MIN(version, WK_MIN(wk_pytorches[release].newest_bytecode, WK_NEWEST_ZIP_BYTECODE));
    return port_and_report(&(wk_port){cx, model, release}, version, true);
}

wick_status wk_check_for_release(wick_ctx *cx, wk_bytecode *model, wk_pytorch release,
                                 wick_value reasons) {
    wk_port port = {cx, model, release};
    wick_status st = wk_port_open(&port);
    if (!st) st = wk_port_check(&port, reasons);
    wk_port_close(&port);
    return st;
}
