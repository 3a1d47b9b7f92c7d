#include "kernels/lookahead.h"

#include <string.h>

#include "base/checked.h"

/* Elements are `size` bytes each. `rows` are those of the panel's units, in one gate. */
static inline __attribute__((always_inline)) void
pack_side(const char *rows, size_t hidden, size_t unit, bool above, size_t size, char *packed) {
    size_t width = WK_MIN(hidden - unit, WK_PANEL), count = above ? hidden - unit : unit + width;
    memset(packed, 0, count * WK_PANEL * size);
    for (size_t term = 0; term < count; term++, packed += WK_PANEL * size) {
        size_t from = above || term < width ? unit + term : count - 1 - term;
        for (size_t i = 0; i < width; i++)
            memcpy(packed + i * size, rows + (i * hidden + from) * size, size);
    }
}

static inline __attribute__((always_inline)) void pack(const void *weights, size_t gates,
                                                       size_t hidden, size_t size, void *packed) {
    for (size_t gate = 0; gate < gates; gate++) {
        for (size_t unit = 0; unit < hidden; unit += WK_PANEL) {
            const char *rows = (const char *)weights + (gate * hidden + unit) * hidden * size;
            for (int above = 0; above < 2; above++) {
                size_t at =
                    wk_lookahead_count(gate, hidden) + wk_lookahead_offset(hidden, unit, above);
                pack_side(rows, hidden, unit, above, size, (char *)packed + at * size);
            }
        }
    }
}

void wk_pack_lookahead_f32(const float *weights, size_t gates, size_t hidden, float *packed) {
    pack(weights, gates, hidden, sizeof *weights, packed);
}

void wk_pack_lookahead_f16(const uint16_t *weights, size_t gates, size_t hidden, uint16_t *packed) {
    pack(weights, gates, hidden, sizeof *weights, packed);
}
