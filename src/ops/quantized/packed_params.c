#include "ops/quantized/packed_params.h"

#include "ops/records.h"

/* A tensor that later writes to `tensor` don't reach, or the other way. Bytes that are shared
 * stay so, and with them their packed form. */
static wick_status snapshot(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out) {
    if (wk_storage_is_shared(tensor->storage)) {
        wick_value storage;
        WK_CHECK(wk_storage_slice(cx, wk_value_of(tensor->storage), 0, tensor->storage->size, 1,
                                  &storage));
        WK_CHECK(wk_temporary(cx, storage));
        WK_CHECK(wk_tensor_over(cx, wk_as_storage(storage), tensor->dtype, tensor->rank,
                                tensor->sizes, tensor->strides, tensor->offset, out));
    } else {
        WK_CHECK(wk_copy_as(cx, tensor, tensor->dtype, out));
    }
    wk_assign(cx, &(*out)->quantizer, tensor->quantizer);
    return WICK_OK;
}

/* ---- quantized.LinearPackedParamsBase ---- */

/* A temporary tuple. The weight is copied and the bias is not, as in PyTorch. */
static wick_status new_linear_state(wick_ctx *cx, const wick_value *weight_and_bias,
                                    wick_value *out) {
    wk_linear_params params;
    wk_tensor *weight;
    WK_CHECK(wk_tuple_new(cx, 2, weight_and_bias, out));
    WK_CHECK(wk_temporary(cx, *out));
    WK_CHECK(wk_read_linear_state(cx, *out, &params));
    WK_CHECK(snapshot(cx, params.weight, &weight));
    wk_assign(cx, &wk_items(*out)[0], wk_value_of(weight));
    return WICK_OK;
}

/* The variant is the weight's dtype. */
static wick_status prepack(WK_OP_PARAMETERS) {
    wick_value state;
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[0]), "weight", site->op->variant));
    WK_CHECK(new_linear_state(cx, arg, &state));
    return wk_record_new(cx, WK_LINEAR_PARAMS, state, out);
}

#define PREPACK_OP(id, name, dtype)                                                                \
    WK_OP_AS(id, name "(Tensor W, Tensor(a -> *)? B=None) -> " WK_LINEAR_PARAMS " W_prepack",      \
             prepack, .variant = (dtype))
PREPACK_OP(linear_prepack, "quantized::linear_prepack", WICK_QI8);
PREPACK_OP(linear_prepack_private, "_quantized::linear_prepack", WICK_QI8);
PREPACK_OP(linear_prepack_fp16, "quantized::linear_prepack_fp16", WICK_F32);
PREPACK_OP(linear_prepack_fp16_private, "_quantized::linear_prepack_fp16", WICK_F32);

static wick_status unpack(WK_OP_PARAMETERS) {
    wk_linear_params params;
    wk_tensor *weight;
    WK_CHECK(wk_read_linear_params(cx, arg[0], &params));
    if (params.weight->dtype == WICK_F32) {
        WK_CHECK(wk_half_weight(cx, params.weight, &weight));
        WK_CHECK(wk_copy_as(cx, weight, WICK_F32, &weight));
    } else {
        WK_CHECK(snapshot(cx, params.weight, &weight));
    }
    if (params.bias) wk_return(&out[1], params.bias);
    return wk_return(&out[0], weight);
}

#define UNPACK_OP(id)                                                                              \
    WK_OP_AS(id,                                                                                   \
             "quantized::" #id "(" WK_LINEAR_PARAMS                                                \
             " W_prepack) -> (Tensor W_origin, Tensor(*)? B_origin)",                              \
             unpack)
UNPACK_OP(linear_unpack);
UNPACK_OP(linear_unpack_fp16);

static wick_status unpack_to_tuple(WK_OP_PARAMETERS) {
    WK_CHECK(wk_tuple_new(cx, 2, NULL, out));
    return unpack(cx, site, arg, wk_items(*out));
}

#define LINEAR_METHOD(name) "quantized.LinearPackedParamsBase::" name "(" WK_LINEAR_PARAMS

WK_OP_AS(linear_params_unpack, LINEAR_METHOD("unpack") "(a) _0) -> ((Tensor, Tensor?) _0)",
         unpack_to_tuple);
WK_OP_AS(linear_params_get_state, LINEAR_METHOD("__getstate__") "(a) _0) -> ((Tensor, Tensor?) _0)",
         unpack_to_tuple);

WK_OP(linear_params_bias, LINEAR_METHOD("bias") " _0) -> Tensor(*)? _0") {
    wk_linear_params params;
    WK_CHECK(wk_read_linear_params(cx, arg[0], &params));
    return params.bias ? wk_return(out, params.bias) : WICK_OK;
}

static wick_status set_state(wick_ctx *cx, wick_value record, const char *name, wick_value state) {
    wick_value old;
    WK_CHECK(wk_record_state(cx, record, name, &old));
    wk_assign(cx, &wk_items(record)[WK_RECORD_STATE], state);
    wk_as_cell(record)->flags |= WK_RECORD_HAS_STATE;
    return WICK_OK;
}

WK_OP(linear_params_set_state,
      LINEAR_METHOD("__setstate__") "(a!) _0, (Tensor, Tensor?) _1) -> NoneType _0") {
    wk_linear_params params;
    wick_value state;
    WK_CHECK(wk_read_linear_state(cx, arg[1], &params));
    WK_CHECK(new_linear_state(cx, wk_items(arg[1]), &state));
    return set_state(cx, arg[0], WK_LINEAR_PARAMS, state);
}

/* ---- rnn.CellParamsBase ---- */

wick_status wk_cell_params_new(wick_ctx *cx, const char *kind, const wk_cell_list *lists,
                               wick_value *out) {
    static const char *const tags[WK_CELL_FIELDS] = {[WK_CELL_TENSORS] = "List[Tensor]",
                                                     [WK_CELL_FLOATS] = "List[float]",
                                                     [WK_CELL_INTS] = "List[int]",
                                                     [WK_CELL_LINEARS] =
                                                         ("List[" WK_LINEAR_PARAMS "]")};
    wick_value state;
    WK_CHECK(wk_tuple_new(cx, WK_CELL_FIELDS, NULL, &state));
    WK_CHECK(wk_temporary(cx, state));
    wick_value *fields = wk_items(state);
    WK_CHECK(wk_string_from(cx, kind, &fields[WK_CELL_KIND]));
    for (int i = WK_CELL_TENSORS; i < WK_CELL_FIELDS; i++)
        WK_CHECK(wk_typed_list_new(cx, tags[i], lists[i].count, lists[i].items, &fields[i]));
    return wk_record_new(cx, WK_CELL_PARAMS, state, out);
}

static wick_status check_linear_pair(wick_ctx *cx, const wick_value *records) {
    wk_linear_params params;
    WK_CHECK(wk_read_linear_params(cx, records[0], &params));
    return wk_read_linear_params(cx, records[1], &params);
}

#define LINEAR_PAIR WK_LINEAR_PARAMS "(a -> *) w_ih, " WK_LINEAR_PARAMS "(b -> *) w_hh"

WK_OP(cell_params_dynamic,
      "quantized::make_quantized_cell_params_dynamic(" LINEAR_PAIR
      ", Tensor bias_ih, Tensor bias_hh, bool reduce_range=False) -> " WK_CELL_PARAMS) {
    wick_value reduce_range = wk_int(arg[4].as.i);
    wk_cell_list lists[WK_CELL_FIELDS] = {[WK_CELL_TENSORS] = {2, arg + 2},
                                          [WK_CELL_INTS] = {1, &reduce_range},
                                          [WK_CELL_LINEARS] = {2, arg}};
    WK_CHECK(check_linear_pair(cx, arg));
    return wk_cell_params_new(cx, "quantized_dynamic", lists, out);
}

WK_OP(cell_params_fp16,
      "quantized::make_quantized_cell_params_fp16(" LINEAR_PAIR ") -> " WK_CELL_PARAMS) {
    wk_cell_list lists[WK_CELL_FIELDS] = {[WK_CELL_LINEARS] = {2, arg}};
    WK_CHECK(check_linear_pair(cx, arg));
    return wk_cell_params_new(cx, "quantized_fp16", lists, out);
}

#define CELL_METHOD(name) "rnn.CellParamsBase::" name "(" WK_CELL_PARAMS
#define CELL_STATE "(str, Tensor[], float[], int[], " WK_LINEAR_PARAMS "[])"

/* The lists are copied, so that the model can't change the instance through them. */
static wick_status copy_cell_state(wick_ctx *cx, wick_value state, wick_value *out) {
    WK_CHECK(wk_check_cell_state(cx, state));
    WK_CHECK(wk_tuple_new(cx, WK_CELL_FIELDS, NULL, out));
    WK_CHECK(wk_temporary(cx, *out));
    wk_items(*out)[WK_CELL_KIND] = wk_retain(wk_items(state)[WK_CELL_KIND]);
    for (int i = WK_CELL_TENSORS; i < WK_CELL_FIELDS; i++)
        WK_CHECK(wk_seq_copy(cx, wk_items(state)[i], &wk_items(*out)[i]));
    return WICK_OK;
}

WK_OP(cell_params_get_state, CELL_METHOD("__getstate__") "(a) _0) -> (" CELL_STATE " _0)") {
    wick_value state;
    WK_CHECK(wk_record_state(cx, arg[0], WK_CELL_PARAMS, &state));
    WK_CHECK(copy_cell_state(cx, state, &state));
    return wk_return_value(out, state);
}

WK_OP(cell_params_set_state,
      CELL_METHOD("__setstate__") "(a!) _0, " CELL_STATE " _1) -> NoneType _0") {
    wick_value state;
    WK_CHECK(copy_cell_state(cx, arg[1], &state));
    return set_state(cx, arg[0], WK_CELL_PARAMS, state);
}

wick_status wk_check_cell_state(wick_ctx *cx, wick_value state) {
    bool valid = state.tag == WICK_TUPLE && wk_count(state) == WK_CELL_FIELDS &&
                 wk_items(state)[WK_CELL_KIND].tag == WICK_STRING;
    for (int i = WK_CELL_TENSORS; valid && i < WK_CELL_FIELDS; i++)
        valid = wk_items(state)[i].tag == WICK_LIST;
    WK_REQUIRE(valid, WICK_ETYPE, "the state of a CellParamsBase must be a string and four lists");
    return WICK_OK;
}
