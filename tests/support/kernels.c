#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "support/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

/* Stands at the start of each mapping. */
typedef struct mapping {
    struct mapping *next;
    size_t size;
} mapping;

static mapping *mappings;

uint32_t wk_test_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static void *before_guard_page(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t usable = (sizeof(mapping) + size + page - 1) / page * page;
    mapping *m =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(m != MAP_FAILED);
    char *guard = (char *)m + usable;
    assert_int_equal(mprotect(guard, page, PROT_NONE), 0);
    *m = (mapping){mappings, usable + page};
    mappings = m;
    return guard - size;
}

void *wk_test_bytes(size_t size) {
    uint8_t *bytes = before_guard_page(size);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)wk_test_random();
    return bytes;
}

float *wk_test_floats(size_t count) {
    float *values = before_guard_page(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)(wk_test_random() * 0x1p-31 - 1);
    return values;
}

void wk_test_free_buffers(void) {
    while (mappings) {
        mapping *m = mappings;
        mappings = m->next;
        munmap(m, m->size);
    }
}

bool wk_test_near(double got, double want, double tolerance) {
    if (!isfinite(want)) return isnan(want) ? isnan(got) : got == want;
    return fabs(got - want) <= tolerance;
}
