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

/* If it is a large range of a large mapped file, lets the system drop it from memory. */
void wk_done_reading(const wk_storage *storage, size_t offset, size_t size);
/* Writes a range of a storage, and is done reading it as it goes. */
wick_status wk_write_stored(wick_ctx *cx, const wk_storage *storage, size_t offset, size_t size,
                            wk_sink sink);
/* The bytes of its elements as that dtype, or INT64_MAX for an expanded tensor with more. */
int64_t wk_elements_size(const wk_tensor *tensor, wick_dtype dtype);
/* For totals of such sizes. */
static inline void wk_add_saturating(int64_t *total, int64_t size) {
    if (!wk_checked_add(*total, size, total)) *total = INT64_MAX;
}
/* Writes the elements as that dtype, in row-major order and with conj and neg applied. It needs
 * little memory, and the tensor need not be aligned. */
wick_status wk_write_elements(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                              wk_sink sink);

#endif
