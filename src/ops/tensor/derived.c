/* The operators that follow from a view, or from an operator that works in place. */
#include "ops/tensor/support.h"

enum { MOST_ARGUMENTS = 8 };

/* Runs the operator in `.data` on `self` and the arguments from `rest` on. Its result becomes a
 * temporary. */
static wick_status run_base(wick_ctx *cx, const wk_site *site, const wk_tensor *self,
                            const wick_value *arg, size_t rest, wick_value *out) {
    wick_value arguments[MOST_ARGUMENTS] = {wk_value_of(self)};
    wk_site base = {.op = site->op->data, .argument_count = 1};
    for (size_t i = rest; i < site->argument_count; i++) arguments[base.argument_count++] = arg[i];
    *out = wk_none();
    wick_status status = base.op->run(cx, &base, arguments, out);
    if (status == WICK_OK) return wk_temporary(cx, *out);
    wk_release(cx, *out);
    return status;
}

static wick_status row_major_copy(wick_ctx *cx, wick_value tensor, wk_tensor **out) {
    const wk_tensor *view = wk_as_tensor(tensor);
    return wk_clone_tensor(cx, view, view->dtype, WK_ROW_MAJOR, out);
}

wick_status wk_view_copied(WK_OP_PARAMETERS) {
    wick_value views;
    WK_CHECK(run_base(cx, site, wk_as_tensor(arg[0]), arg, 1, &views));
    if (views.tag == WICK_TENSOR) WK_RETURN_RESULT(row_major_copy(cx, views, &result));
    for (size_t i = 0; i < wk_count(views); i++) {
        wk_tensor *copy;
        WK_CHECK(row_major_copy(cx, wk_items(views)[i], &copy));
        wk_assign(cx, &wk_items(views)[i], wk_value_of(copy));
    }
    return wk_return_value(out, views);
}

wick_status wk_view_in_place(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]);
    wick_value made;
    WK_CHECK(run_base(cx, site, self, arg, 1, &made));
    const wk_tensor *view = wk_as_tensor(made);
    WK_CHECK(wk_set_layout(cx, self, self->storage, view->rank, view->sizes, view->strides,
                           view->offset));
    return wk_return(out, self);
}

/* as_strided counts from the start of the storage, so the copy has the whole of it, unless the
 * tensor repeats elements and so can't be written to. */
static wick_status copy_with_storage(wick_ctx *cx, const wk_tensor *self, wk_tensor **out) {
    for (int axis = 0; axis < self->rank; axis++)
        if (self->sizes[axis] > 1 && self->strides[axis] == 0)
            return wk_clone_tensor(cx, self, self->dtype, WK_PRESERVE_FORMAT, out);
    int64_t length = (int64_t)(self->storage->size / wk_dtype_size(self->dtype));
    wk_tensor *whole;
    WK_CHECK(wk_view(cx, self, 1, &length, NULL, 0, &whole));
    WK_CHECK(wk_clone_tensor(cx, whole, whole->dtype, WK_ROW_MAJOR, &whole));
    return wk_view(cx, whole, self->rank, self->sizes, self->strides, self->offset, out);
}

wick_status wk_view_overwritten(WK_OP_PARAMETERS) {
    const wk_tensor *source = wk_as_tensor(arg[1]);
    wk_tensor *copy;
    wick_value view;
    WK_CHECK(copy_with_storage(cx, wk_as_tensor(arg[0]), &copy));
    WK_CHECK(run_base(cx, site, copy, arg, 2, &view));
    wk_tensor *target = wk_as_tensor(view);
    WK_CHECK(wk_expect_sizes(cx, source, "src", target->rank, target->sizes));
    WK_CHECK(wk_copy_into(cx, target, source));
    return wk_return(out, copy);
}

wick_status wk_on_copy(WK_OP_PARAMETERS) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_tensor *copy;
    wick_value changed;
    WK_CHECK(wk_clone_tensor(cx, self, self->dtype, site->op->variant, &copy));
    WK_CHECK(run_base(cx, site, copy, arg, 1, &changed));
    return wk_return(out, copy);
}
