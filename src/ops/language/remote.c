/* An RRef, a reference to a value in another process, is kept as a record that can't be used. */
#include "ops/op.h"

static wick_status refuse(WK_OP_PARAMETERS) {
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "an RRef only has meaning inside RPC (torch.distributed.rpc); give the model "
                     "the value that it refers to");
}

#define RREF(name, rest)                                                                           \
    WK_OP_AS(rref_##name, "aten::" #name "(RRef(t) self" rest, refuse, .flags = WK_OP_EFFECT)

RREF(to_here, ", float timeout=60.) -> t(*)");
RREF(local_value, ") -> t(*)");
RREF(is_owner, ") -> bool");
RREF(confirmed_by_owner, ") -> bool");
RREF(owner, ") -> __torch__.torch.classes.dist_rpc.WorkerInfo");
RREF(owner_name, ") -> str");
