#include "base/map.h"

#include <string.h>

#include "base/context.h"

typedef struct wk_map_entry {
    const void *key;
    size_t length;
    const void *value;
} wk_map_entry;

uint64_t wk_hash_word(uint64_t word) {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15u;
    word = (word ^ word >> 29) * 0xbf58476d1ce4e5b9u;
    return word ^ word >> 32;
}

uint64_t wk_hash_seed(void) {
    static const char anchor = 0;
    return (uintptr_t)&anchor * 0x9e3779b97f4a7c15u;
}

uint64_t wk_hash_bytes(const void *bytes, size_t length) {
    const unsigned char *next = bytes;
    uint64_t hash = length + wk_hash_seed(), word;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = wk_hash_word(hash ^ word);
    }
    for (word = 0; length; length--) word = word << 8 | *next++;
    return wk_hash_word(hash ^ word);
}

/* The key's entry, or the empty one where it belongs. */
static wk_map_entry *find(const wk_map *map, const void *key, size_t length) {
    bool by_address = length == WK_BY_ADDRESS;
    size_t at = by_address ? wk_hash_word((uintptr_t)key) : wk_hash_bytes(key, length);
    for (;; at++) {
        wk_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key) return entry;
        if (entry->length != length) continue;
        if (entry->key == key || (!by_address && memcmp(entry->key, key, length) == 0))
            return entry;
    }
}

void *wk_map_get(const wk_map *map, const void *key, size_t length) {
    return map->count ? (void *)find(map, key, length)->value : NULL;
}

static wick_status enlarge(wick_ctx *cx, wk_map *map) {
    wk_map larger = {NULL, map->count, map->capacity ? 2 * map->capacity : 8, map->arena};
    WK_CHECK(map->arena
                 ? WK_ARENA_NEW(cx, map->arena, larger.capacity, &larger.entries)
                 : wk_alloc_zeroed(cx, larger.capacity, sizeof(wk_map_entry), &larger.entries));
    for (size_t i = 0; i < map->capacity; i++) {
        const wk_map_entry *entry = &map->entries[i];
        if (entry->key) *find(&larger, entry->key, entry->length) = *entry;
    }
    wk_map_free(cx, map);
    *map = larger;
    return WICK_OK;
}

wick_status wk_map_set(wick_ctx *cx, wk_map *map, const void *key, size_t length,
                       const void *value) {
    if (4 * (map->count + 1) > 3 * map->capacity) WK_CHECK(enlarge(cx, map));
    wk_map_entry *entry = find(map, key, length);
    map->count += !entry->key;
    *entry = (wk_map_entry){key, length, value};
    return WICK_OK;
}

void wk_map_free(wick_ctx *cx, wk_map *map) {
    if (!map->arena) wk_free(cx, map->entries, map->capacity * sizeof(wk_map_entry));
    *map = (wk_map){.arena = map->arena};
}
