/* Damage that keeps a bundle's records apart, and mostly respects what is in them. */
#ifndef WK_FUZZ_MUTATE_H
#define WK_FUZZ_MUTATE_H

#include "fuzz/targets.h"

typedef struct wk_mutator {
    const wk_fuzz_target *target;
    wk_fuzz_bytes words; /* one on each line: names that the target's parser knows */
} wk_mutator;

/* Changes `size` bytes at `data`, which has room for `room`, and gives the new size. What it adds
 * may come from `donor`. */
size_t wk_fuzz_mutate(const wk_mutator *mutator, char *data, size_t size, size_t room,
                      wk_fuzz_bytes donor, unsigned seed);

#endif
