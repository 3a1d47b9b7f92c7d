/* Sparse tensors are records, in the form that Python's pickler or C++'s gave them. */
#ifndef WK_SPARSE_H
#define WK_SPARSE_H

#include "value/tensor.h"

/* The numbers are those of PyTorch's Layout, and also how many index tensors each has. */
enum { WK_SPARSE_COO = 1, WK_SPARSE_CSR = 2 };

/* All borrowed from the record. Nothing but their kinds has been checked. */
typedef struct wk_sparse {
    int layout;
    wick_value sizes;      /* a tuple of ints */
    wk_tensor *indices[2]; /* COO: the indices. CSR: the rows' starts, and the columns */
    wk_tensor *values;
    bool from_python;
} wk_sparse;

/* False for any other value. */
bool wk_sparse_parts(wick_value value, wk_sparse *out);
/* "torch.sparse_coo" or "torch.sparse_csr". */
const char *wk_sparse_layout_name(int layout);

#endif
