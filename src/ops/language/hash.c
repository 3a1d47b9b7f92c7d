/* hash() and id(). Models pick embedding rows by hashing strings, so the numbers have to be those
 * of PyTorch on Linux, which are those of GNU's C++ library. */
#include "ops/language/language.h"

static uint64_t little_endian(const unsigned char *bytes, size_t count) {
    uint64_t word = 0;
    while (count--) word = word << 8 | bytes[count];
    return word;
}

static uint64_t folded(uint64_t word) { return word ^ word >> 47; }

/* MurmurHash64A. */
static uint64_t hash_bytes(const void *data, size_t length) {
    const uint64_t factor = 0xc6a4a7935bd1e995, seed = 0xc70f6907;
    const unsigned char *bytes = data;
    uint64_t hash = seed ^ length * factor;
    for (; length >= 8; bytes += 8, length -= 8)
        hash = (hash ^ folded(little_endian(bytes, 8) * factor) * factor) * factor;
    if (length > 0) hash = (hash ^ little_endian(bytes, length)) * factor;
    return folded(folded(hash) * factor);
}

static uint64_t hash_double(double number) {
    return number == 0 ? 0 : hash_bytes(&number, sizeof number);
}

static uint64_t combined(uint64_t hash, uint64_t next) {
    return hash ^ (next + 0x9e3779b9 + (hash << 6) + (hash >> 2));
}

static wick_status hash_value(wick_ctx *cx, wick_value value, uint64_t *out);

static wick_status hash_tuple(wick_ctx *cx, wick_value tuple, uint64_t *out) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "tuples"));
    *out = 0;
    for (size_t i = 0; i < wk_count(tuple); i++) {
        uint64_t next;
        WK_TRY(wk_step(cx)); /* shared tuples can stand for any number of items */
        WK_TRY(hash_value(cx, wk_items(tuple)[i], &next));
        *out = combined(*out, next);
    }
done:
    wk_ascend(cx);
    return st;
}

static wick_status hash_value(wick_ctx *cx, wick_value value, uint64_t *out) {
    switch (value.tag) {
    case WICK_NONE:
    case WICK_BOOL:
    case WICK_INT:
    case WICK_TENSOR: *out = (uint64_t)value.as.i; break;
    case WICK_FLOAT: *out = hash_double(value.as.f); break;
    case WICK_COMPLEX:
        *out = combined(hash_double(wk_as_complex(value)->real),
                        hash_double(wk_as_complex(value)->imaginary));
        break;
    case WICK_DEVICE: *out = (uint8_t)wk_device_index(value); break;
    case WICK_STRING:
        WK_CHECK(wk_spend(cx, (int64_t)wk_as_string(value)->length));
        *out = hash_bytes(wk_as_string(value)->bytes, wk_as_string(value)->length);
        break;
    case WICK_TUPLE: return hash_tuple(cx, value, out);
    default: return wk_errorf(cx, WICK_ETYPE, "unhashable type: '%s'", wk_kind_name(value));
    }
    return WICK_OK;
}

/* Both are effects, since an address in one context is not a constant for its clones. */
WK_OP_WITH(value_hash, "aten::hash.generic(t value) -> int", WK_OP_EFFECT) {
    uint64_t hash;
    WK_CHECK(hash_value(cx, arg[0], &hash));
    return wk_return_value(out, wk_int((int64_t)hash));
}

WK_OP_WITH(value_id, "prim::id(AnyClassType? x) -> int", WK_OP_EFFECT) {
    return wk_return_value(out, wk_int(arg[0].as.i));
}
