/* A device is an immediate value: its type in the low byte, and above that its index plus one. */
#include <string.h>

#include "value/value.h"

enum { LARGEST_INDEX = 32767 };

static const char *const types[] = {"cpu", "cuda", "mkldnn",        "opengl", "opencl", "ideep",
                                    "hip", "fpga", "maia",          "xla",    "vulkan", "metal",
                                    "xpu", "mps",  "meta",          "hpu",    "ve",     "lazy",
                                    "ipu", "mtia", "privateuseone", "npu"};

static bool parse_index(const char *digits, size_t length, int64_t *index) {
    *index = 0;
    for (size_t i = 0; i < length; i++) {
        if (digits[i] < '0' || digits[i] > '9') return false;
        *index = *index * 10 + digits[i] - '0';
        if (*index > LARGEST_INDEX) return false;
    }
    return length > 0;
}

wick_status wk_device_parse(wick_ctx *cx, const char *name, size_t length, wick_value *out) {
    const char *colon = memchr(name, ':', length);
    size_t type_length = colon ? (size_t)(colon - name) : length;
    int64_t index = -1;
    bool valid = !colon || parse_index(colon + 1, length - type_length - 1, &index);
    for (size_t type = 0; valid && type < WK_COUNT(types); type++) {
        if (strlen(types[type]) != type_length || memcmp(types[type], name, type_length) != 0)
            continue;
        *out = (wick_value){WICK_DEVICE, {.i = (index + 1) << 8 | (int64_t)type}};
        return WICK_OK;
    }
    return wk_errorf(cx, WICK_EVALUE, "expected a device such as cpu or cuda:0, but got '%.*s'",
                     (int)WK_MIN(length, 80), name);
}

const char *wk_device_type(wick_value device) { return types[device.as.i & 0xff]; }

int wk_device_index(wick_value device) { return (int)(device.as.i >> 8) - 1; }

void wk_text_device(wick_ctx *cx, wk_text *text, wick_value device) {
    wk_text_puts(cx, text, wk_device_type(device));
    if (wk_device_index(device) >= 0) wk_text_printf(cx, text, ":%d", wk_device_index(device));
}
