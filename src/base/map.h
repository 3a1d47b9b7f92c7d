/* A hash table from names, or from addresses, to pointers. It doesn't copy its keys. */
#ifndef WK_MAP_H
#define WK_MAP_H

#include "base/arena.h"

/* All zeros is an empty map in the context's pool. */
typedef struct wk_map {
    struct wk_map_entry *entries;
    size_t count, capacity;
    wk_arena *arena; /* set before first use: the map lives there, and needs no freeing */
} wk_map;

/* As a length: the key is the address itself, not the bytes there. */
#define WK_BY_ADDRESS SIZE_MAX

/* It differs between processes where addresses do, so that a file can't hold keys made
 * to collide. */
uint64_t wk_hash_seed(void);
/* With that seed. */
uint64_t wk_hash_bytes(const void *bytes, size_t length);
/* Without it. */
uint64_t wk_hash_word(uint64_t word);

/* NULL if the key is absent. */
void *wk_map_get(const wk_map *map, const void *key, size_t length);
/* Adds or replaces. The key is not NULL. */
wick_status wk_map_set(wick_ctx *cx, wk_map *map, const void *key, size_t length,
                       const void *value);
void wk_map_free(wick_ctx *cx, wk_map *map);

#endif
