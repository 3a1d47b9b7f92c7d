/* Prints what a checkpoint holds, with the largest magnitude in each tensor. It takes the files of
 * torch.save, safetensors and NumPy, and executes nothing in them.
 *
 *     build/examples/read_checkpoint tests/docs/samples/checkpoint.pt */
#include <math.h>
#include <stdio.h>
#include <wick.h>

/* As Python would write it, so that control characters in a string come escaped. */
static wick_status print_repr(wick_ctx *cx, wick_value value) {
    wick_value repr = wick_none();
    const char *text;
    wick_status st = wick_repr(cx, value, &repr);
    if (!st) st = wick_read_string(cx, repr, &text, NULL);
    if (!st) fputs(text, stdout);
    wick_release(cx, repr);
    return st;
}

static wick_status print_largest(wick_ctx *cx, wick_value tensor) {
    wick_value dense = wick_none();
    wick_view view;
    float largest = 0;
    /* No copy is made of a tensor that is row-major float32 already. */
    wick_status st = wick_tensor_convert(cx, tensor, WICK_F32, &dense);
    if (st == WICK_ETYPE) return WICK_OK; /* a quantized tensor doesn't convert to floats */
    if (!st) st = wick_tensor_read(cx, dense, WICK_F32, &view);
    for (size_t i = 0; !st && i < view.count; i++)
        largest = fmaxf(largest, fabsf(((const float *)view.data)[i]));
    if (!st) printf(", up to %.4f", largest);
    wick_release(cx, dense);
    return st;
}

/* Keys and items are borrowed from their dict, so they need no releasing. */
static wick_status print_tree(wick_ctx *cx, wick_value value, int depth) {
    wick_status st = WICK_OK;
    if (wick_kind_of(value) != WICK_DICT) {
        st = print_repr(cx, value);
        return st || wick_kind_of(value) != WICK_TENSOR ? st : print_largest(cx, value);
    }
    printf("%zu entries", wick_length(value));
    for (size_t i = 0; !st && i < wick_length(value); i++) {
        printf("\n%*s", 2 * depth + 2, "");
        st = print_repr(cx, wick_key(value, i));
        printf(": ");
        if (!st) st = print_tree(cx, wick_item(value, i), depth + 1);
    }
    return st;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: %s CHECKPOINT\n", arguments[0]);
        return 2;
    }
    wick_ctx *cx = wick_ctx_new(NULL);
    wick_value checkpoint;
    wick_status st = cx ? wick_values_load(cx, arguments[1], &checkpoint) : WICK_ENOMEM;
    if (!st) st = print_tree(cx, checkpoint, 0);
    if (st)
        fprintf(stderr, "%s\n", wick_error(cx));
    else
        printf("\n");
    wick_ctx_free(cx);
    return st != WICK_OK;
}
