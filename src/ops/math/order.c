#include "ops/math/order.h"

#include <math.h>
#include <string.h>

#define SIGN_BIT ((uint64_t)1 << 63)

uint64_t wk_key_of_real(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    if (isnan(number)) return WK_HIGHEST_KEY;
    return number < 0 ? ~bits : bits | SIGN_BIT;
}

void wk_line_keys(const wk_lines *lines, size_t line, uint64_t *keys) {
    bool is_real = wk_dtype_is_floating(lines->dtype);
    uint64_t bias = lines->dtype == WICK_U64 ? 0 : SIGN_BIT;
    wk_line_read(lines, line, is_real ? WICK_F64 : WICK_I64, keys);
    for (size_t i = 0; i < lines->length; i++) {
        double real;
        memcpy(&real, &keys[i], sizeof real);
        keys[i] = is_real ? wk_key_of_real(real) : keys[i] ^ bias;
    }
}

wick_status wk_tensor_keys(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                           uint64_t **out) {
    wk_tensor *converted;
    wk_lines whole;
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_ORDERED | WK_LONG_UNSIGNED));
    WK_CHECK(wk_dense(cx, tensor, dtype, &converted));
    WK_CHECK(wk_lines_of(cx, converted, WK_ALL_AXES, false, &whole));
    WK_CHECK(wk_line_buffer(cx, &whole, WICK_I64, out));
    wk_line_keys(&whole, 0, *out);
    return WICK_OK;
}

static void sort_by_insertion(wk_ranked *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        wk_ranked moving = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > moving.key; place--)
            items[place] = items[place - 1];
        items[place] = moving;
    }
}

wick_status wk_sort_ranked(wick_ctx *cx, wk_ranked *items, wk_ranked *spare, size_t count) {
    enum { FEW = 16, WORK_PER_ITEM = 4 };
    if (count <= FEW) {
        sort_by_insertion(items, count);
        return WICK_OK;
    }
    size_t half = count / 2, left = 0, right = half;
    WK_CHECK(wk_sort_ranked(cx, items, spare, half));
    WK_CHECK(wk_sort_ranked(cx, items + half, spare, count - half));
    WK_CHECK(wk_spend(cx, (int64_t)count * WORK_PER_ITEM));
    memcpy(spare, items, half * sizeof *items);
    for (wk_ranked *next = items; left < half; next++) {
        bool from_right = right < count && items[right].key < spare[left].key;
        *next = *(from_right ? &items[right] : &spare[left]);
        right += from_right;
        left += !from_right;
    }
    return WICK_OK;
}
