/* Runs a model that calls two operators of its own, torch.ops.acme.warp and torch.ops.acme.fold.
 *
 *     build/examples/custom_operator tests/data/custom.pt */
#include <math.h>
#include <stdio.h>
#include <wick.h>

typedef struct formula {
    float (*apply)(float);
} formula;

/* Applies a function to each element. wick has checked that the argument is a tensor. */
static wick_status map_elements(wick_ctx *cx, void *user, size_t count, const wick_value *arguments,
                                wick_value *results) {
    const formula *each = user;
    wick_value dense = wick_none();
    wick_view input;
    void *output;
    (void)count;
    wick_status st = wick_tensor_convert(cx, arguments[0], WICK_F32, &dense);
    if (!st) st = wick_tensor_read(cx, dense, WICK_F32, &input);
    if (!st) st = wick_tensor_new(cx, NULL, WICK_F32, input.rank, input.sizes, &results[0]);
    if (!st) st = wick_tensor_write(cx, results[0], WICK_F32, &output);
    for (size_t i = 0; !st && i < input.count; i++)
        ((float *)output)[i] = each->apply(((const float *)input.data)[i]);
    wick_release(cx, dense);
    return st;
}

int main(int count, char **arguments) {
    static formula warp = {floorf}, fold = {sqrtf};
    if (count != 2) {
        fprintf(stderr, "usage: %s MODEL\n", arguments[0]);
        return 2;
    }
    wick_ctx *cx = wick_ctx_new(NULL);
    wick_value model, x, y;
    wick_view view;
    wick_status st = cx ? WICK_OK : WICK_ENOMEM;
    /* Before loading, which is when a model's operators are looked up. */
    if (!st) st = wick_register_operator(cx, "acme::warp(Tensor x) -> Tensor", map_elements, &warp);
    if (!st) st = wick_register_operator(cx, "acme::fold(Tensor x) -> Tensor", map_elements, &fold);
    if (!st) st = wick_load(cx, arguments[1], &model);
    if (!st) st = wick_tensor_new(cx, (float[]){9.5f, -0.5f}, WICK_F32, 1, (int64_t[]){2}, &x);
    if (!st) st = wick_call(cx, model, "forward", 1, &x, &y);
    if (!st) st = wick_tensor_read(cx, y, WICK_F32, &view);
    for (size_t i = 0; !st && i < view.count; i++) printf("%g\n", ((const float *)view.data)[i]);
    if (st) fprintf(stderr, "%s\n", wick_error(cx));
    wick_ctx_free(cx);
    return st != WICK_OK;
}
