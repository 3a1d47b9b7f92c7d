#include "base/arena.h"

#include <string.h>

#include "base/context.h"
#include "base/fences.h"

enum { FIRST_PAGE = 4096, LARGEST_PAGE = 256 * 1024, GRAIN = 8 };

typedef struct wk_arena_page {
    struct wk_arena_page *next;
    size_t size;
} wk_arena_page;

static wick_status add_page(wick_ctx *cx, wk_arena *arena, size_t needed) {
    size_t usual = WK_MIN(WK_MAX(arena->size / 2, FIRST_PAGE), LARGEST_PAGE);
    size_t size = WK_MAX(usual, needed + sizeof(wk_arena_page));
    wk_arena_page *page;
    if (arena->lasting) {
        WK_CHECK(wk_alloc_lasting(cx, size, &page));
        cx->pool.held += size;
    } else {
        WK_CHECK(wk_alloc(cx, size, &page));
    }
    *page = (wk_arena_page){arena->pages, size};
    arena->pages = page;
    arena->next = (char *)(page + 1);
    arena->end = (char *)page + size;
    arena->size += size;
    WK_FORBID(page + 1, size - sizeof *page);
    return WICK_OK;
}

wick_status wk_arena_alloc(wick_ctx *cx, wk_arena *arena, size_t count, size_t size, void *out) {
    size_t needed;
    WK_REQUIRE(wk_checked_mul(count, size, &needed) && needed <= PTRDIFF_MAX / 2, WICK_ENOMEM,
               "out of memory: %zu items of %zu bytes are needed", count, size);
    needed = wk_round_up(needed, GRAIN) + WK_FENCE;
    if (!arena->next || (size_t)(arena->end - arena->next) < needed)
        WK_CHECK(add_page(cx, arena, needed));
    WK_ALLOW(arena->next, count * size);
    memset(arena->next, 0, count * size);
    memcpy(out, &arena->next, sizeof(void *));
    arena->next += needed;
    return WICK_OK;
}

wick_status wk_arena_copy(wick_ctx *cx, wk_arena *arena, const void *items, size_t count,
                          size_t size, void *out) {
    void *copy;
    WK_CHECK(wk_arena_alloc(cx, arena, count, size, &copy));
    if (count) memcpy(copy, items, count * size);
    memcpy(out, &copy, sizeof copy);
    return WICK_OK;
}

wick_status wk_arena_text(wick_ctx *cx, wk_arena *arena, const char *text, size_t length,
                          const char **out) {
    char *copy;
    WK_CHECK(wk_arena_alloc(cx, arena, length + 1, 1, &copy));
    if (length) memcpy(copy, text, length);
    *out = copy;
    return WICK_OK;
}

void wk_arena_free(wick_ctx *cx, wk_arena *arena) {
    for (wk_arena_page *page = arena->pages, *next; page; page = next) {
        next = page->next;
        wk_free(cx, page, page->size);
    }
    *arena = (wk_arena){0};
}

void wk_arena_free_lasting(const wick_allocator *allocator, wk_arena *arena) {
    for (wk_arena_page *page = arena->pages, *next; page; page = next) {
        next = page->next;
        WK_ALLOW(page, page->size);
        allocator->release(allocator->user, page, page->size);
    }
    *arena = (wk_arena){.lasting = true};
}
