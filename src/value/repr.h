/* Values as text for people: in messages, listings and the terminal. */
#ifndef WK_REPR_H
#define WK_REPR_H

#include "value/value.h"

/* As Python would write it, with a tensor as "float32[2, 3]". Once about `limit` bytes have been
 * added, the rest becomes "...". */
void wk_text_repr(wick_ctx *cx, wk_text *text, wick_value value, size_t limit);

#endif
