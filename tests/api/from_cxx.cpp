// wick.h compiles as C++, and the shared library exports what it declares.
#include <wick.h>

#include <cstdio>

int main() {
    wick_ctx *cx = wick_ctx_new(nullptr);
    wick_value model{}, turns = wick_int(5), result{};
    int64_t sum = 0;
    if (!cx || wick_load(cx, "data/tools.pt", &model) ||
        wick_call(cx, model, "spin", 1, &turns, &result) || wick_read_int(cx, result, &sum))
        std::fprintf(stderr, "%s\n", wick_error(cx));
    wick_ctx_free(cx);
    return sum == 10 ? 0 : 1;
}
