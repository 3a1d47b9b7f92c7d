/* Many small allocations that die together, such as a program's nodes. */
#ifndef WK_ARENA_H
#define WK_ARENA_H

#include "wick.h"

/* All zeros is an empty arena that draws on the context's pool. */
typedef struct wk_arena {
    struct wk_arena_page *pages;
    char *next, *end;
    size_t size;  /* of all pages */
    bool lasting; /* set before first use: pages come from the allocator, and outlive the context */
} wk_arena;

/* `count` cleared elements. `out` is the address of any pointer. */
wick_status wk_arena_alloc(wick_ctx *cx, wk_arena *arena, size_t count, size_t size, void *out);
#define WK_ARENA_NEW(cx, arena, count, out) wk_arena_alloc(cx, arena, count, sizeof **(out), out)
/* A copy of `count` elements. */
wick_status wk_arena_copy(wick_ctx *cx, wk_arena *arena, const void *items, size_t count,
                          size_t size, void *out);
/* A copy with a terminating NUL. */
wick_status wk_arena_text(wick_ctx *cx, wk_arena *arena, const char *text, size_t length,
                          const char **out);

/* Both leave the arena empty. */
void wk_arena_free(wick_ctx *cx, wk_arena *arena);
void wk_arena_free_lasting(const wick_allocator *allocator, wk_arena *arena);

#endif
