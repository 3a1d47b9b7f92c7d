/* wick.h: the parts of a value that are not its items. */
#include "value/sequence.h"
#include "value/tensor.h"

wick_value wick_part_of(wick_value value, wick_part part) {
    static const int fields[] = {[WICK_PART_ARGUMENTS] = WK_RECORD_ARGUMENTS,
                                 [WICK_PART_STATE] = WK_RECORD_STATE,
                                 [WICK_PART_ITEMS] = WK_RECORD_ITEMS,
                                 [WICK_PART_ENTRIES] = WK_RECORD_ENTRIES};
    if (value.tag == WICK_RECORD && (size_t)part < WK_COUNT(fields))
        return wk_items(value)[fields[part]];
    if (value.tag == WICK_DICT && part == WICK_PART_ATTRIBUTES) return wk_as_seq(value)->extra;
    if (value.tag == WICK_TENSOR && part == WICK_PART_QUANTIZER)
        return wk_as_tensor(value)->quantizer;
    return wk_none();
}
