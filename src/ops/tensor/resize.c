/* Giving an existing tensor other sizes or another storage. */
#include "ops/tensor/support.h"

/* The storage grows as needed, by zeros. */
static wick_status set_growing(wick_ctx *cx, wk_tensor *self, wk_storage *storage,
                               const wk_ints *sizes, const int64_t *strides, int64_t offset) {
    size_t span, old_size = storage->size;
    WK_CHECK(wk_layout_span(cx, self->dtype, sizes->count, sizes->items, strides, offset, &span));
    if (span > old_size) {
        WK_CHECK(wk_storage_resize(cx, storage, span));
        memset((char *)storage->data + old_size, 0, span - old_size);
    }
    return wk_set_layout(cx, self, storage, sizes->count, sizes->items, strides, offset);
}

static wick_status resize(wick_ctx *cx, wk_tensor *self, const wk_ints *sizes,
                          wk_memory_format format, bool restride) {
    for (int axis = 0; !restride && axis < sizes->count; axis++)
        restride = axis >= self->rank || self->sizes[axis] != sizes->items[axis];
    if (!restride && sizes->count == self->rank) return WICK_OK;
    int64_t strides[WK_MAX_RANK];
    WK_CHECK(wk_format_strides(cx, sizes->count, sizes->items, format, strides));
    return set_growing(cx, self, self->storage, sizes, strides, self->offset);
}

WK_UPDATE(resize, "resize", "", WK_PRESERVE_FORMAT, ", SymInt[] size, *, " WK_FORMAT_OPTION) {
    wk_ints sizes;
    wk_memory_format format;
    WK_CHECK(wk_read_ints(cx, arg[1], &sizes));
    WK_CHECK(wk_read_format(cx, arg[2], WK_ROW_MAJOR, &format));
    WK_CHECK(resize(cx, wk_as_tensor(arg[0]), &sizes, format, !wk_is_none(arg[2])));
    return wk_return_value(out, arg[0]);
}

WK_UPDATE(resize_as, "resize_as", "", WK_PRESERVE_FORMAT,
          ", Tensor the_template, *, " WK_FORMAT_OPTION) {
    const wk_tensor *model = wk_as_tensor(arg[1]);
    wk_ints sizes = {model->rank};
    wk_memory_format format;
    memcpy(sizes.items, model->sizes, (size_t)model->rank * sizeof *model->sizes);
    WK_CHECK(wk_read_format(cx, arg[2], WK_ROW_MAJOR, &format));
    if (format == WK_PRESERVE_FORMAT) format = wk_suggested_format(model);
    WK_CHECK(resize(cx, wk_as_tensor(arg[0]), &sizes, format, !wk_is_none(arg[2])));
    return wk_return_value(out, arg[0]);
}

WK_OP(set_tensor, "aten::set_.source_Tensor(Tensor(a!) self, Tensor(a) source) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    const wk_tensor *source = wk_as_tensor(arg[1]);
    WK_CHECK(wk_expect_dtype(cx, source, "source", self->dtype));
    WK_CHECK(wk_set_layout(cx, self, source->storage, source->rank, source->sizes, source->strides,
                           source->offset));
    wk_assign(cx, &self->quantizer, source->quantizer);
    return wk_return(out, self);
}

WK_OP(set_data, "aten::set_data(Tensor(a!) self, Tensor(a) new_data) -> ()") {
    wick_value self;
    WK_CHECK(op_set_tensor(cx, site, arg, &self));
    return wk_temporary(cx, self);
}

WK_OP(set_tensor_layout,
      "aten::set_.source_Tensor_storage_offset(Tensor(a!) self, Tensor(a) source, SymInt "
      "storage_offset, SymInt[] size, SymInt[] stride=[]) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    const wk_tensor *source = wk_as_tensor(arg[1]);
    bool has_strides = wk_count(arg[4]) > 0;
    wk_ints sizes, strides;
    int64_t offset;
    WK_CHECK(wk_expect_dtype(cx, source, "source", self->dtype));
    WK_REQUIRE(wk_is_contiguous(source), WICK_EVALUE, "source must be contiguous");
    WK_REQUIRE(wk_checked_add(source->offset, arg[2].as.i, &offset), WICK_EVALUE,
               "the offset %" PRId64 " is too large", arg[2].as.i);
    WK_CHECK(wk_read_layout(cx, arg[3], has_strides ? arg[4] : arg[3], &sizes, &strides));
    WK_CHECK(
        set_growing(cx, self, source->storage, &sizes, has_strides ? strides.items : NULL, offset));
    return wk_return(out, self);
}

WK_OP(set_nothing, "aten::set_(Tensor(a!) self) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]), *nothing;
    WK_CHECK(wk_empty(cx, self->dtype, 1, (int64_t[]){0}, &nothing));
    WK_CHECK(wk_set_layout(cx, self, nothing->storage, 1, nothing->sizes, NULL, 0));
    return wk_return(out, self);
}
