/* The indices and offsets of an embedding, checked and as int64. They last as temporaries do. */
#ifndef WK_LAYERS_EMBEDDING_INDICES_H
#define WK_LAYERS_EMBEDDING_INDICES_H

#include "ops/layers/support.h"

/* Each must be one of `rows` rows. */
wick_status wk_read_row_numbers(wick_ctx *cx, const wk_tensor *indices, int64_t rows,
                                const int64_t **out);
/* Where each of `*bags` bags starts among `index_count` indices. */
wick_status wk_read_bag_offsets(wick_ctx *cx, const wk_tensor *offsets, int64_t index_count,
                                bool includes_last, const int64_t **out, int64_t *bags);

#endif
