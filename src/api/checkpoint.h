/* What the functions of wick.h's checkpoint section share. */
#ifndef WK_CHECKPOINT_H
#define WK_CHECKPOINT_H

#include "format/pickle.h"

/* Reads an open file of any of the value formats. With `partial`, what wick can't hold may be left
 * out with a warning. It makes temporaries. */
wick_status wk_values_read(wick_ctx *cx, wk_source *source, const wk_unpickling *options,
                           bool partial, wick_value *out);

#endif
