/* Tensors' elements on their way between a file and memory. */
#ifndef WK_ELEMENTS_H
#define WK_ELEMENTS_H

#include "format/sink.h"
#include "value/tensor.h"

/* Enough for any dtype. */
enum { WK_ELEMENT_ALIGNMENT = 8 };

/* Gives the storage `raw` as elements that operators can use: with each one's bytes reversed if
 * `swapped`, and with bools of 0 and 1. That is `raw` itself unless something has to change.
 * `cache` starts as None and is the caller's to release; it keeps a storage shared among tensors
 * shared. It may be NULL. */
wick_status wk_decode_elements(wick_ctx *cx, wick_value *cache, wick_value raw, wick_dtype dtype,
                               bool swapped, wick_value *out);

/* Writes a range of a storage. A large mapped file is dropped from memory as it goes. */
wick_status wk_write_stored(wick_ctx *cx, const wk_storage *storage, size_t offset, size_t size,
                            wk_sink sink);
/* The bytes that wk_write_elements writes. An expanded tensor may have too many to count. */
wick_status wk_elements_size(wick_ctx *cx, const wk_tensor *tensor, uint64_t *out);
/* Writes the elements in row-major order with conj and neg applied, through a small buffer. */
wick_status wk_write_elements(wick_ctx *cx, const wk_tensor *tensor, wk_sink sink);

#endif
