/* How a model differs from another of the same file, as plain values. This is part of a stored
 * format, so it speaks in the file's terms, and a later release must read what is described here.
 *
 * Changes are a list of entries, each a dict about one container, object, tensor or storage. An
 * entry has either
 * - "at": the steps that lead to something in the earlier model; or
 * - "new": "list", "tuple", "dict", "object", "record", "tensor" or "storage", with the "class" of
 *   an object, record or named tuple, and the "type" of a list or dict where that is known.
 *
 * What it is to hold follows, as far as that is new:
 * - "length", of a list or tuple, or twice the entries of a dict, whose keys and values alternate;
 * - "parts", a dict from step to value. A tuple (n,) there stands for what entry n is about;
 * - "layout", of a tensor: (dtype's name, offset, sizes, strides, quantizer, requires_grad,
 *   is a Parameter);
 * - "bytes", of a storage, as a uint8 tensor.
 *
 * A step is an attribute's name, or else a position. A tensor's one part is its storage, and that
 * of an instance of a C++ class is its state. Steps start at the module, unless the first is
 * (dtype's name, sizes, n): the n-th such tensor among the constants that the code uses. */
#ifndef WK_CHANGES_H
#define WK_CHANGES_H

#include "api/model.h"

/* `*out` is a temporary. */
wick_status wk_changes_find(wick_ctx *cx, const wk_model *before, const wk_model *after,
                            wick_value *out);
/* The changes are untrusted. The model has compiled nothing yet, and is useless after a failure. */
wick_status wk_changes_apply(wick_ctx *cx, wk_model *model, wick_value changes);

/* ---- What those two share ---- */

/* What "new" calls such a value; NULL for one that has no entry, and is written as it is. */
const char *wk_entry_kind(wick_value value);
size_t wk_part_count(wick_value value);
/* Borrowed. */
wick_value wk_part_at(wick_value value, size_t at);
/* Tuples and the members of enums are replaced, never changed. */
bool wk_is_fixed(wick_value value);

/* A temporary dict from the first step of each constant tensor to that tensor. */
wick_status wk_constant_tensors(wick_ctx *cx, const wk_model *model, wick_value *out);
/* A temporary tuple. */
wick_status wk_int_tuple(wick_ctx *cx, int count, const int64_t *numbers, wick_value *out);

/* A temporary uint8 tensor over a whole storage, which is how bytes are stored. */
wick_status wk_bytes_as_tensor(wick_ctx *cx, wick_value storage, wick_value *out);
/* The reverse: a temporary storage, aligned to WK_ALIGNMENT. */
wick_status wk_bytes_of_tensor(wick_ctx *cx, wick_value tensor, wick_value *out);

#define WK_REQUIRE_INTACT(condition, what)                                                         \
    WK_REQUIRE(condition, WICK_EFORMAT, "the serialized model is damaged: %s", what)

#endif
