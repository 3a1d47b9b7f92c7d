/* Storages and tensors from a pickle's description of them. */
#include "format/bytes.h"
#include "format/elements.h"
#include "format/unpickler.h"

/* ---- Storages ---- */

/* The class may be in torch or, in old files, in torch.cuda. */
static wick_status dtype_of_class(wick_ctx *cx, const wk_string *name, int *out) {
    const char *base = name->length < 64 ? strrchr(name->bytes, '.') : NULL;
    if (base && strcmp(base, ".UntypedStorage") == 0) return *out = WK_UNTYPED, WICK_OK;
    for (int dtype = 0; base && dtype < WK_DTYPE_COUNT; dtype++) {
        const char *known = wk_storage_class(dtype);
        if (known && strcmp(base, known + strlen("torch")) == 0) return *out = dtype, WICK_OK;
    }
    return wk_errorf(cx, WICK_EUNSUPPORTED, "wick has no dtype for a storage of class %s",
                     name->bytes);
}

/* Replaces an owned storage by its elements as that dtype. */
static wick_status decode(wick_ctx *cx, const wk_unpickler *reader, wick_dtype dtype,
                          wick_value *storage) {
    if (reader->options->skip_elements) return WICK_OK;
    wick_value raw = *storage;
    WK_CHECK(wk_decode_elements(cx, reader->decoded, raw, dtype, reader->big_endian, storage));
    wk_release(cx, raw);
    return WICK_OK;
}

/* Before PyTorch 0.4 a storage could be part of another: (key, offset, count). */
static wick_status narrow(wick_ctx *cx, wick_value view, size_t element_size, wick_value *storage) {
    uint64_t offset, size;
    const wk_storage *whole = wk_as_storage(*storage);
    WK_REQUIRE(wk_arguments_match(view, ".ii") &&
                   wk_checked_mul(wk_items(view)[1].as.i, element_size, &offset) &&
                   wk_checked_mul(wk_items(view)[2].as.i, element_size, &size) &&
                   wk_within(offset, size, whole->size),
               WICK_EFORMAT, "a view of a storage lies outside it");
    wick_value old = *storage;
    WK_CHECK(wk_storage_is_lent(whole) ? wk_storage_lend(cx, NULL, size, storage)
                                       : wk_storage_slice(cx, old, offset, size, 1, storage));
    wk_release(cx, old);
    return WICK_OK;
}

/* `id` is ("storage", class, key, device, count[, view]). */
static wick_status load_storage(wick_ctx *cx, wk_unpickler *reader, wick_value id,
                                wick_value *out) {
    const wick_value *part = wk_items(id);
    int dtype;
    size_t size;
    WK_CHECK(dtype_of_class(cx, wk_as_string(wk_items(part[1])[WK_RECORD_NAME]), &dtype));
    WK_REQUIRE(wk_checked_mul(part[4].as.i, wk_declared_size(dtype), &size) && size <= INT64_MAX,
               WICK_EFORMAT, "the storage '%s' claims %lld elements", wk_as_string(part[2])->bytes,
               (long long)part[4].as.i);
    WK_CHECK(wk_unpickler_spend(cx, reader, wk_as_string(part[2])->length));
    wick_status st = WICK_OK;
    wick_value storage = {0};
    WK_TRY(reader->find_storage(cx, reader, part[2], dtype, size, &storage));
    if (wk_as_storage(storage)->size < size)
        WK_FAIL(WICK_EFORMAT, "the storage '%s' should have %zu bytes, but the file holds %zu",
                wk_as_string(part[2])->bytes, size, wk_as_storage(storage)->size);
    if (dtype != WK_UNTYPED) WK_TRY(decode(cx, reader, dtype, &storage));
    if (wk_count(id) > 5 && !wk_is_none(part[5])) {
        if (dtype == WK_UNTYPED) WK_FAIL(WICK_EFORMAT, "an untyped storage can't be a view");
        WK_TRY(narrow(cx, part[5], wk_dtype_size(dtype), &storage));
    }
    wk_declare_dtype(wk_as_storage(storage), dtype);
    *out = wk_retain(storage);
done:
    wk_release(cx, storage);
    return st;
}

wick_status wk_unpickle_persistent(wick_ctx *cx, wk_unpickler *reader, wick_value id,
                                   wick_value *out) {
    /* The old format saves a module's class along with its source text. */
    if (wk_arguments_match(id, "sr") && wk_string_is(wk_items(id)[0], "module"))
        return *out = wk_retain(wk_items(id)[1]), WICK_OK;
    WK_REQUIRE(wk_arguments_match(id, "srs.i") && wk_string_is(wk_items(id)[0], "storage"),
               WICK_EFORMAT, "the pickle has a persistent id that doesn't describe a storage");
    return load_storage(cx, reader, id, out);
}

/* ---- Tensors. Each function's arguments start with storage, offset, sizes and strides ---- */

static wick_status read_ints(wick_ctx *cx, wick_value tuple, int64_t *out) {
    WK_CHECK(wk_expect_allowed_rank(cx, wk_count(tuple)));
    for (size_t i = 0; i < wk_count(tuple); i++) {
        WK_REQUIRE(wk_items(tuple)[i].tag == WICK_INT, WICK_EFORMAT,
                   "a tensor has a size or stride of type %s", wk_kind_name(wk_items(tuple)[i]));
        out[i] = wk_items(tuple)[i].as.i;
    }
    return WICK_OK;
}

wick_status wk_lay_out(wick_ctx *cx, const wick_value *argument, wick_value storage,
                       wick_dtype dtype, wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
    WK_CHECK(read_ints(cx, argument[2], sizes));
    WK_CHECK(read_ints(cx, argument[3], strides));
    WK_REQUIRE(wk_count(argument[2]) == wk_count(argument[3]), WICK_EFORMAT,
               "a tensor has %zu sizes and %zu strides", wk_count(argument[2]),
               wk_count(argument[3]));
    wick_status st = wk_tensor_over(cx, wk_as_storage(storage), dtype, (int)wk_count(argument[2]),
                                    sizes, strides, argument[1].as.i, out);
    if (st != WICK_ESHAPE && st != WICK_EVALUE) return st;
    wk_message_prepend(cx, "a tensor is damaged: ");
    return WICK_EFORMAT;
}

static wick_status lay_out_typed(wick_ctx *cx, const wick_value *argument, bool quantized,
                                 wk_tensor **out) {
    int declared = wk_declared_dtype(wk_as_storage(argument[0]));
    wick_dtype dtype = declared == WK_UNTYPED ? WICK_U8 : (wick_dtype)declared;
    WK_REQUIRE((wk_dtype_category(dtype) == WK_QUANTIZED) == quantized, WICK_EFORMAT,
               "a %s tensor has a storage of %s", quantized ? "quantized" : "plain",
               wk_dtype_name(dtype));
    return wk_lay_out(cx, argument, argument[0], dtype, out);
}

static bool is_true(const wick_value *value) {
    return value && value->tag == WICK_BOOL && value->as.i;
}

/* `signs` is absent, or a dict such as {"conj": True}. */
static wick_status apply_signs(wick_ctx *cx, const wk_unpickler *reader, wick_value arguments,
                               size_t signs_at, wk_tensor **tensor) {
    if (wk_count(arguments) <= signs_at || wk_items(arguments)[signs_at].tag != WICK_DICT)
        return WICK_OK;
    wick_value signs = wk_items(arguments)[signs_at];
    if (is_true(wk_dict_find_text(signs, "conj", 4)) && wk_dtype_is_complex((*tensor)->dtype))
        (*tensor)->cell.flags |= WK_CONJUGATED;
    if (is_true(wk_dict_find_text(signs, "neg", 3))) (*tensor)->cell.flags |= WK_NEGATED;
    return reader->options->resolve_signs ? wk_resolve_signs(cx, *tensor, tensor) : WICK_OK;
}

typedef wick_status rebuilder(wick_ctx *cx, wk_unpickler *reader, wick_value arguments,
                              wk_tensor **out);

static wick_status rebuild_typed(wick_ctx *cx, wk_unpickler *reader, wick_value arguments,
                                 wk_tensor **out) {
    WK_CHECK(lay_out_typed(cx, wk_items(arguments), false, out));
    return apply_signs(cx, reader, arguments, 6, out);
}

/* With a dtype that wick lacks, the call stays a record. */
static wick_status rebuild_untyped(wick_ctx *cx, wk_unpickler *reader, wick_value arguments,
                                   wk_tensor **out) {
    const wick_value *argument = wk_items(arguments);
    const wk_string *name = wk_as_string(wk_items(argument[6])[WK_RECORD_NAME]);
    size_t skipped = strlen("torch.");
    wick_dtype dtype;
    if (!wk_starts_with(name->bytes, name->length, "torch.") ||
        !wk_dtype_from_name(name->bytes + skipped, name->length - skipped, &dtype))
        return WICK_OK;
    int declared = wk_declared_dtype(wk_as_storage(argument[0]));
    WK_REQUIRE(wk_dtype_category(dtype) != WK_QUANTIZED &&
                   (declared == WK_UNTYPED || declared == (int)dtype),
               WICK_EFORMAT, "a tensor of %s has a storage of another dtype", wk_dtype_name(dtype));
    wick_value storage = wk_retain(argument[0]);
    wick_status st = declared == WK_UNTYPED ? decode(cx, reader, dtype, &storage) : WICK_OK;
    if (!st) st = wk_lay_out(cx, argument, storage, dtype, out);
    wk_release(cx, storage);
    return st ? st : apply_signs(cx, reader, arguments, 7, out);
}

static bool is_channel_vector(wick_value value, int64_t channels) {
    if (value.tag != WICK_TENSOR) return false;
    const wk_tensor *vector = wk_as_tensor(value);
    wk_category category = wk_dtype_category(vector->dtype);
    return vector->rank == 1 && vector->numel == channels &&
           (category == WK_FLOATING || category == WK_INTEGRAL) &&
           !(vector->cell.flags & WK_NEGATED);
}

bool wk_quantizer_fits(size_t count, const wick_value *part, const wk_tensor *tensor) {
    if (count == 2) return part[0].tag == WICK_FLOAT && part[1].tag == WICK_INT;
    if (count != 3 || part[2].tag != WICK_INT) return false;
    int64_t axis = part[2].as.i;
    return axis >= 0 && axis < tensor->rank && is_channel_vector(part[0], tensor->sizes[axis]) &&
           is_channel_vector(part[1], tensor->sizes[axis]);
}

static bool scheme_fits(wick_value scheme, const wk_tensor *tensor) {
    const wick_value *part = wk_items(scheme);
    if (!wk_count(scheme) || !wk_quantizer_fits(wk_count(scheme) - 1, part + 1, tensor))
        return false;
    if (wk_count(scheme) == 3) return wk_record_is(part[0], "torch.per_tensor_affine");
    return wk_record_is(part[0], "torch.per_channel_affine") ||
           wk_record_is(part[0], "torch.per_channel_affine_float_qparams");
}

static wick_status rebuild_quantized(wick_ctx *cx, wk_unpickler *reader, wick_value arguments,
                                     wk_tensor **out) {
    (void)reader;
    WK_CHECK(lay_out_typed(cx, wk_items(arguments), true, out));
    wick_value scheme = wk_items(arguments)[4];
    WK_REQUIRE(scheme_fits(scheme, *out), WICK_EFORMAT,
               "a quantized tensor of sizes %s has neither one scale and zero point, nor one of "
               "each for every channel",
               wk_shape(*out).text);
    return wk_tuple_new(cx, wk_count(scheme) - 1, wk_items(scheme) + 1, &(*out)->quantizer);
}

static wick_status rebuild_parameter(wick_ctx *cx, wk_unpickler *reader, wick_value arguments,
                                     wk_tensor **out) {
    (void)reader;
    const wk_tensor *data = wk_tensor_in(wk_items(arguments)[0]);
    if (!data) return WICK_OK; /* a sparse parameter */
    WK_CHECK(wk_view(cx, data, data->rank, data->sizes, data->strides, data->offset, out));
    (*out)->cell.flags |= WK_PARAMETER | (data->cell.flags & (WK_CONJUGATED | WK_NEGATED));
    return WICK_OK;
}

wick_status wk_unpickle_tensor(wick_ctx *cx, wk_unpickler *reader, const char *name,
                               wick_value arguments, wick_value *out) {
    static const struct {
        const char *name, *kinds; /* the bool among the kinds is requires_grad */
        rebuilder *rebuild;
    } functions[] = {
        {"torch._utils._rebuild_tensor_v2", "Sittb", rebuild_typed},
        {"torch._utils._rebuild_parameter", ".b", rebuild_parameter},
        {"torch._utils._rebuild_tensor_v3", "Sittb.r", rebuild_untyped},
        {"torch._utils._rebuild_qtensor", "Sitttb", rebuild_quantized},
        {"torch._utils._rebuild_tensor", "Sitt", rebuild_typed},
        {"torch.nn.parameter.Parameter", ".b", rebuild_parameter},
    };
    for (size_t i = 0; i < WK_COUNT(functions); i++) {
        if (strcmp(name, functions[i].name) != 0) continue;
        const char *kinds = functions[i].kinds, *requires_grad = strchr(kinds, 'b');
        WK_REQUIRE(wk_arguments_match(arguments, kinds), WICK_EFORMAT,
                   "the pickle is damaged: %s has arguments of the wrong types", name);
        wk_tensor *tensor = NULL;
        WK_CHECK(functions[i].rebuild(cx, reader, arguments, &tensor));
        if (!tensor) break;
        if (requires_grad && wk_items(arguments)[requires_grad - kinds].as.i)
            tensor->cell.flags |= WK_REQUIRES_GRAD;
        *out = wk_retain(wk_value_of(tensor));
        break;
    }
    return WICK_OK;
}
