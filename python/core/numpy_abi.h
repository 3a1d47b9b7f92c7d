/* The little of NumPy's C interface that a quick call needs. It is the same in NumPy 1 and 2, and
 * stating it here lets one build serve both, with no NumPy at hand. Going through Python's
 * interfaces in its place would nearly double what the package adds to a call. */
#ifndef WICK_PYTHON_NUMPY_ABI_H
#define WICK_PYTHON_NUMPY_ABI_H

#include "core.h"

/* The start of PyArrayObject. Strides are in bytes. */
typedef struct numpy_array {
    PyObject head;
    char *data;
    int rank;
    Py_ssize_t *sizes, *strides;
    PyObject *base, *dtype;
    unsigned flags;
} numpy_array;

#define NUMPY_WRITEABLE 0x400U
#define NUMPY_WARN_ON_WRITE 0x80000000U
#define NUMPY_LATEST_ABI 0x02000000U

/* PyArray_GetNDArrayCVersion */
static inline unsigned numpy_abi_version(void) { return ((unsigned (*)(void))py.numpy[0])(); }

/* PyArray_NewFromDescr. With NULL `data`, NumPy allocates. */
static inline PyObject *numpy_new_array(PyObject *dtype, int rank, const Py_ssize_t *sizes,
                                        const Py_ssize_t *strides, void *data) {
    typedef PyObject *function(PyObject *, PyObject *, int, const Py_ssize_t *, const Py_ssize_t *,
                               void *, int, PyObject *);
    Py_INCREF(dtype);
    return ((function *)py.numpy[94])(py.ndarray, dtype, rank, sizes, strides, data,
                                      data ? NUMPY_WRITEABLE : 0, NULL);
}

/* PyArray_SetBaseObject. It takes over `base`, also on failure. */
static inline bool numpy_set_base(PyObject *array, PyObject *base) {
    return !((int (*)(PyObject *, PyObject *))py.numpy[282])(array, base);
}

#endif
