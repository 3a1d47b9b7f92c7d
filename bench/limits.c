/* Loops that do nothing but multiply-add, or nothing but read, for limits.py to time. They share no
 * code with wick's kernels. */
#include <stddef.h>

#if defined(__AVX512F__)
enum { LANES = 16, CHAINS = 12 };
#elif defined(__AVX__)
enum { LANES = 8, CHAINS = 12 };
#elif defined(__aarch64__)
enum { LANES = 4, CHAINS = 24 };
#else
enum { LANES = 4, CHAINS = 12 };
#endif
enum { STREAMS = 4, LINE = 16 /* floats */, BLOCK = 16384 /* floats */ };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
#define UNROLL _Pragma("GCC unroll 32")

size_t multiply_add(size_t turns);
size_t read_there_and_back(const float *data, size_t count, size_t turns);

static volatile float sink;

/* Returns the floating-point operations that it did. */
size_t multiply_add(size_t turns) {
    vector sums[CHAINS], zero = {0}, factor = zero + sink * 0 + 0.5f;
    UNROLL
    for (int i = 0; i < CHAINS; i++) sums[i] = zero + (float)i;
    for (size_t turn = 0; turn < turns; turn++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + factor;
    }
    UNROLL
    for (int i = 0; i < CHAINS; i++) sink = sums[i][0];
    return turns * CHAINS * LANES * 2;
}

/* Several streams at once keep more of the hardware's prefetchers busy. */
static size_t read_block(const float *data, size_t count) {
    size_t stream = count / STREAMS / LINE * LINE;
    for (const float *end = data + stream; data < end; data += LINE) {
        UNROLL
        for (size_t i = 0; i < STREAMS * LINE; i += LANES)
            (void)*(const volatile vector *)(data + i / LINE * stream + i % LINE);
    }
    return stream * STREAMS * sizeof *data;
}

/* Reads blocks of `data`, which is aligned to 64 bytes, forwards and backwards in turn: the order
 * that gets the most from a cache that can't hold it all. Returns the bytes that it read. */
size_t read_there_and_back(const float *data, size_t count, size_t turns) {
    size_t blocks = (count + BLOCK - 1) / BLOCK, bytes = 0;
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t i = 0; i < blocks; i++) {
            size_t first = (turn % 2 ? blocks - 1 - i : i) * BLOCK;
            bytes += read_block(data + first, count - first < BLOCK ? count - first : BLOCK);
        }
    }
    return bytes;
}
