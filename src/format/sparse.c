#include "format/sparse.h"

#include "format/unpickler.h"

const char *wk_sparse_layout_name(int layout) {
    return layout == WK_SPARSE_COO ? "torch.sparse_coo" : "torch.sparse_csr";
}

static bool take_parts(int layout, const wick_value *tensors, wick_value sizes, wk_sparse *out) {
    for (size_t i = 0; i < wk_count(sizes); i++)
        if (i == WK_MAX_RANK || wk_items(sizes)[i].tag != WICK_INT) return false;
    *out = (wk_sparse){layout, sizes, .values = wk_as_tensor(tensors[layout])};
    for (int i = 0; i < layout; i++) out->indices[i] = wk_as_tensor(tensors[i]);
    return true;
}

/* (layout, sizes, requires_grad, tensors..., hooks) */
static bool read_cpp_form(wick_value arguments, wk_sparse *out) {
    int64_t layout = wk_items(arguments)[0].as.i;
    return (layout == WK_SPARSE_COO || layout == WK_SPARSE_CSR) &&
           wk_arguments_match(arguments, layout == WK_SPARSE_COO ? "itbTT" : "itbTTT") &&
           take_parts((int)layout, wk_items(arguments) + 3, wk_items(arguments)[1], out);
}

/* (_get_layout(name), (tensors..., sizes)) */
static bool read_python_form(wick_value arguments, wk_sparse *out) {
    wick_value named = wk_items(wk_items(arguments)[0])[WK_RECORD_ARGUMENTS];
    wick_value parts = wk_items(arguments)[1];
    for (int layout = WK_SPARSE_COO; layout <= WK_SPARSE_CSR; layout++)
        if (wk_arguments_match(named, "s") &&
            wk_string_is(wk_items(named)[0], wk_sparse_layout_name(layout)) &&
            wk_arguments_match(parts, layout == WK_SPARSE_COO ? "TTt" : "TTTt") &&
            take_parts(layout, wk_items(parts), wk_items(parts)[layout + 1], out))
            return out->from_python = true;
    return false;
}

bool wk_sparse_parts(wick_value value, wk_sparse *out) {
    if (!wk_record_is(value, "torch._utils._rebuild_sparse_tensor") &&
        !wk_record_is(value, "torch._utils._rebuild_sparse_csr_tensor"))
        return false;
    wick_value arguments = wk_items(value)[WK_RECORD_ARGUMENTS];
    if (wk_arguments_match(arguments, "rt")) return read_python_form(arguments, out);
    return wk_arguments_match(arguments, "i") && read_cpp_form(arguments, out);
}
