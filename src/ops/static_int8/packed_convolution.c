/* The forms of the state, where `settings` are the rank, the strides, paddings, dilations and
 * output paddings, the groups, and whether it is transposed:
 *
 *     (weight, bias, strides, paddings, dilations, groups)   each number in a tensor of its own
 *     ("2", [settings as int16, weight], [bias])             which PyTorch writes today
 *     (3, settings, [None, weight, bias]) */
#include "ops/static_int8/packed_convolution.h"

#include <string.h>

#include "ops/records.h"

enum { STRIDE, PADDING, DILATION, OUTPUT_PADDING, LISTS, MOST_SETTINGS = 3 + LISTS * WK_AXES };

static const char *class_name(int rank) {
    return rank == 3 ? WK_CONVOLUTION_PARAMS(3) : WK_CONVOLUTION_PARAMS(2);
}

static int64_t *list_of(wk_convolution *layer, int list) {
    int64_t *const lists[] = {layer->stride, layer->padding, layer->dilation, layer->extra};
    return lists[list];
}

static size_t setting_count(const wk_convolution *layer) { return 3 + LISTS * (size_t)layer->rank; }

/* ---- Reading. Each function tells whether the state is well formed ---- */

static bool is_list_of(wick_value value, size_t count) {
    return value.tag == WICK_LIST && wk_count(value) == count;
}

/* The elements of a tensor of `count` integers. */
static bool read_numbers(wick_value value, size_t count, int64_t *out) {
    if (value.tag != WICK_TENSOR) return false;
    const wk_tensor *numbers = wk_as_tensor(value);
    if (numbers->rank != 1 || numbers->numel != (int64_t)count ||
        !wk_dtype_is_integral(numbers->dtype))
        return false;
    ptrdiff_t step = count > 1 ? numbers->strides[0] * (ptrdiff_t)wk_dtype_size(numbers->dtype) : 0;
    wk_convert(out, WICK_I64, sizeof *out, wk_data(numbers), numbers->dtype, step, count);
    return true;
}

static bool take_tensors(wick_value weight, wick_value bias, wk_convolution *layer) {
    if (weight.tag != WICK_TENSOR || (bias.tag != WICK_TENSOR && !wk_is_none(bias))) return false;
    layer->weight = wk_as_tensor(weight);
    layer->bias = wk_optional_tensor(bias);
    return true;
}

static bool take_settings(const int64_t *settings, wk_convolution *layer) {
    for (int list = 0; list < LISTS; list++)
        memcpy(list_of(layer, list), settings + 1 + list * layer->rank,
               (size_t)layer->rank * sizeof *settings);
    layer->groups = settings[setting_count(layer) - 2];
    layer->transposed = settings[setting_count(layer) - 1] & 1;
    if (!layer->transposed) memset(layer->extra, 0, sizeof layer->extra);
    return settings[0] == layer->rank;
}

static bool read_first_form(const wick_value *items, wk_convolution *layer) {
    for (int list = 0; list < OUTPUT_PADDING; list++) {
        if (!is_list_of(items[2 + list], (size_t)layer->rank)) return false;
        for (int dim = 0; dim < layer->rank; dim++)
            if (!read_numbers(wk_items(items[2 + list])[dim], 1, list_of(layer, list) + dim))
                return false;
    }
    return read_numbers(items[5], 1, &layer->groups) && take_tensors(items[0], items[1], layer);
}

static bool read_second_form(const wick_value *items, wk_convolution *layer) {
    int64_t settings[MOST_SETTINGS];
    if (!is_list_of(items[1], 2) || items[2].tag != WICK_LIST || wk_count(items[2]) > 1)
        return false;
    return read_numbers(wk_items(items[1])[0], setting_count(layer), settings) &&
           take_settings(settings, layer) &&
           take_tensors(wk_items(items[1])[1],
                        wk_count(items[2]) ? wk_items(items[2])[0] : wk_none(), layer);
}

static bool read_third_form(const wick_value *items, wk_convolution *layer) {
    int64_t settings[MOST_SETTINGS] = {0};
    if (!is_list_of(items[1], setting_count(layer)) || !is_list_of(items[2], 3)) return false;
    for (size_t i = 0; i < setting_count(layer); i++) {
        if (wk_items(items[1])[i].tag != WICK_INT) return false;
        settings[i] = wk_items(items[1])[i].as.i;
    }
    return take_settings(settings, layer) &&
           take_tensors(wk_items(items[2])[1], wk_items(items[2])[2], layer);
}

static bool read_state(wick_value state, wk_convolution *layer) {
    if (state.tag != WICK_TUPLE) return false;
    const wick_value *items = wk_items(state);
    if (wk_count(state) == 6) return read_first_form(items, layer);
    if (wk_count(state) != 3) return false;
    if (wk_string_is(items[0], "2")) return read_second_form(items, layer);
    return wk_identical(items[0], wk_int(3)) && read_third_form(items, layer);
}

static wick_status check_tensors(wick_ctx *cx, const wk_convolution *layer) {
    WK_CHECK(wk_expect_dtype(cx, layer->weight, "weight", WICK_QI8));
    WK_REQUIRE(wk_is_seq(layer->weight->quantizer), WICK_ETYPE, "the weight has no scale");
    WK_CHECK(wk_expect_rank(cx, layer->weight, "weight", layer->rank + 2));
    return layer->bias ? wk_expect_dtype(cx, layer->bias, "bias", WICK_F32) : WICK_OK;
}

wick_status wk_read_packed_convolution(wick_ctx *cx, wick_value record, int rank,
                                       wk_convolution *out) {
    *out = (wk_convolution){.rank = rank};
    wick_value state;
    WK_CHECK(wk_record_state(cx, record, class_name(rank), &state));
    WK_REQUIRE(read_state(state, out), WICK_EFORMAT, "the state of a %s is damaged",
               class_name(rank));
    return check_tensors(cx, out);
}

/* ---- Making ---- */

static wick_status settings_tensor(wick_ctx *cx, wk_convolution *layer, wk_tensor **out) {
    int64_t settings[MOST_SETTINGS] = {layer->rank}, count = 1;
    for (int list = 0; list < LISTS; list++)
        for (int dim = 0; dim < layer->rank; dim++) settings[count++] = list_of(layer, list)[dim];
    settings[count++] = layer->groups;
    settings[count++] = layer->transposed;
    WK_CHECK(wk_empty(cx, WICK_I16, 1, &count, out));
    for (int64_t i = 0; i < count; i++) {
        WK_REQUIRE(
            settings[i] >= 0 && settings[i] <= INT16_MAX, WICK_EVALUE,
            "strides, paddings, dilations and groups must be from 0 to %d, but one is %" PRId64,
            INT16_MAX, settings[i]);
        ((int16_t *)wk_data(*out))[i] = (int16_t)settings[i];
    }
    return WICK_OK;
}

/* A temporary, in the second form. */
static wick_status new_state(wick_ctx *cx, wk_convolution *layer, wick_value *out) {
    wk_tensor *settings;
    WK_CHECK(settings_tensor(cx, layer, &settings));
    WK_CHECK(wk_tuple_new(cx, 3, NULL, out));
    WK_CHECK(wk_temporary(cx, *out));
    wick_value *items = wk_items(*out), bias = layer->bias ? wk_value_of(layer->bias) : wk_none();
    WK_CHECK(wk_string_from(cx, "2", &items[0]));
    WK_CHECK(wk_typed_list_new(cx, "List[Tensor]", 2,
                               (wick_value[]){wk_value_of(settings), wk_value_of(layer->weight)},
                               &items[1]));
    return wk_typed_list_new(cx, "List[Optional[Tensor]]", 1, &bias, &items[2]);
}

/* The variant is the number of dimensions. A transposed one has `output_padding` as well. */
static wick_status prepack(WK_OP_PARAMETERS) {
    wk_tensor *weight = wk_as_tensor(arg[0]);
    bool transposed = site->argument_count == 7;
    wk_convolution layer = {site->op->variant, weight, wk_optional_tensor(arg[1]),
                            .groups = arg[5 + transposed].as.i, .transposed = transposed};
    wick_value state;
    WK_CHECK(wk_convolution_read(cx, arg[2], arg[3], arg[4 + transposed], &layer));
    if (transposed)
        WK_CHECK(wk_read_repeated(cx, arg[4], "output_padding", layer.rank, layer.extra));
    if (layer.rank == 1) {
        for (int list = 0; list < LISTS; list++) {
            list_of(&layer, list)[1] = list_of(&layer, list)[0];
            list_of(&layer, list)[0] = list == STRIDE || list == DILATION;
        }
        if (weight->rank == 3) WK_CHECK(wk_unsqueeze(cx, weight, 2, &weight));
        layer.weight = weight;
        layer.rank = 2;
    }
    WK_CHECK(check_tensors(cx, &layer));
    WK_CHECK(new_state(cx, &layer, &state));
    return wk_record_new(cx, class_name(layer.rank), state, out);
}

/* ---- Taking apart ---- */

static wick_status unpack(WK_OP_PARAMETERS) {
    wk_convolution layer;
    WK_CHECK(wk_read_packed_convolution(cx, arg[0], WK_MAX(site->op->variant, 2), &layer));
    wk_tensor *weight = (wk_tensor *)layer.weight;
    if (site->op->variant == 1) WK_CHECK(wk_squeeze(cx, weight, 2, &weight));
    if (layer.bias) wk_return(out + 1, layer.bias);
    return wk_return(out, weight);
}

static wick_status unpack_to_tuple(WK_OP_PARAMETERS) {
    WK_CHECK(wk_tuple_new(cx, 2, NULL, out));
    return unpack(cx, site, arg, wk_items(*out));
}

static wick_status get_state(WK_OP_PARAMETERS) {
    wk_convolution layer;
    wick_value state;
    WK_CHECK(wk_read_packed_convolution(cx, arg[0], site->op->variant, &layer));
    WK_CHECK(new_state(cx, &layer, &state));
    return wk_return_value(out, state);
}

#define WEIGHTS "(Tensor(*) weight, Tensor(*)? bias, int[] stride, int[] padding, "
#define PACKING(name, rank, held, more)                                                            \
    WK_OP_AS(int8_##name##_prepack,                                                                \
             "quantized::" #name "_prepack" WEIGHTS more                                           \
             "int[] dilation, int groups) -> " WK_CONVOLUTION_PARAMS(held),                        \
             prepack, .variant = (rank));                                                          \
    WK_OP_AS(int8_##name##_unpack,                                                                 \
             "quantized::" #name "_unpack(" WK_CONVOLUTION_PARAMS(                                 \
                 held) " packed_weights) -> "                                                      \
                       "(Tensor(*) unpacked_weights, Tensor(*)? B_origin)",                        \
             unpack, .variant = (rank))
PACKING(conv, 2, 2, "");
PACKING(conv1d, 1, 2, "");
PACKING(conv2d, 2, 2, "");
PACKING(conv3d, 3, 3, "");
PACKING(conv_transpose1d, 1, 2, "int[] output_padding, ");
PACKING(conv_transpose2d, 2, 2, "int[] output_padding, ");
PACKING(conv_transpose3d, 3, 3, "int[] output_padding, ");

#define METHOD(rank, name)                                                                         \
    "quantized.Conv" #rank "dPackedParamsBase::" name "(" WK_CONVOLUTION_PARAMS(rank) "(a) _0) "   \
                                                                                      "-> "
#define METHODS(rank)                                                                              \
    WK_OP_AS(conv##rank##d_params_unpack, METHOD(rank, "unpack") "((Tensor, Tensor?) _0)",         \
             unpack_to_tuple, .variant = (rank));                                                  \
    WK_OP_AS(conv##rank##d_params_get_state,                                                       \
             METHOD(rank, "__getstate__") "((str, Tensor[], Tensor?[]) _0)", get_state,            \
             .variant = (rank))
METHODS(2);
METHODS(3);
