/* Tensors as NumPy's arrays and the reverse, over the same memory. */
#include "numpy_abi.h"

/* The `base` of a result: bytes that stay where they are for as long as it lives. */
typedef struct memory {
    PyObject base;
    char *data;
    size_t size;
    PyObject *owner; /* of the bytes; with a pin, the context */
    wick_pin *pin;
} memory;

static void memory_dealloc(PyObject *self) {
    memory *bytes = (memory *)self;
    if (bytes->pin) py_bury((py_context *)bytes->owner, (py_remains){.pin = bytes->pin});
    Py_XDECREF(bytes->owner);
    py_free_instance(self);
}

static int memory_get_buffer(PyObject *self, Py_buffer *buffer, int flags) {
    const memory *bytes = (memory *)self;
    return PyBuffer_FillInfo(buffer, self, bytes->data, (Py_ssize_t)bytes->size, 0, flags);
}

static PyType_Slot slots[] = {{Py_tp_new, py_refuse_new},
                              {Py_tp_dealloc, memory_dealloc},
                              {Py_bf_getbuffer, memory_get_buffer},
                              {0}};

PyType_Spec py_memory_spec = {"wick._core.Memory", sizeof(memory), 0, Py_TPFLAGS_DEFAULT, slots};

static memory *memory_new(PyObject *owner, const void *data, size_t size) {
    memory *bytes = (memory *)PyType_GenericAlloc(py.memory_type, 0);
    if (!bytes) return NULL;
    Py_INCREF(owner);
    bytes->owner = owner;
    bytes->data = (char *)data;
    bytes->size = size;
    return bytes;
}

/* The bytes from a tensor's first element to the end of its last. */
static size_t span_of(const wick_view *view) {
    size_t last = 0;
    for (size_t axis = 0; axis < view->rank; axis++)
        last += (size_t)(view->sizes[axis] - 1) * (size_t)view->strides[axis];
    return view->count ? (last + 1) * wick_dtype_size(view->dtype) : 0;
}

/* ---- In ---- */

/* -1 for one that wick lacks. An array nearly always has NumPy's own instance of its dtype. */
static int dtype_code(PyObject *dtype) {
    for (int code = 0; code < PY_DTYPE_COUNT; code++)
        if (py.dtypes[code] == dtype) return code;
    PyObject *code = PyDict_GetItem(py.dtype_codes, dtype);
    return code ? (int)PyLong_AsLong(code) : -1;
}

bool py_describe_array(PyObject *object, py_tensor *out) {
    const numpy_array *array = (numpy_array *)object;
    int code = dtype_code(array->dtype);
    if (code < 0) return false;
    out->data = array->data;
    out->dtype = (wick_dtype)code;
    out->rank = (size_t)array->rank;
    out->read_only = (array->flags & (NUMPY_WRITEABLE | NUMPY_WARN_ON_WRITE)) != NUMPY_WRITEABLE;
    Py_ssize_t size = (Py_ssize_t)wick_dtype_size(out->dtype);
    bool is_complex = out->dtype == WICK_C64 || out->dtype == WICK_C128;
    bool fits = (uintptr_t)array->data % (size_t)(size >> is_complex) == 0;
    for (int axis = 0; axis < array->rank; axis++) {
        fits &= array->strides[axis] >= 0 && array->strides[axis] % size == 0;
        out->sizes[axis] = array->sizes[axis];
        out->strides[axis] = array->strides[axis] / size;
    }
    return fits;
}

bool py_lend(py_visit *visit, const py_tensor *tensor, PyObject *owner, wick_value *out) {
    wick_view view;
    py_loan *loan = PyMem_Malloc(sizeof *loan);
    if (!loan) return PyErr_NoMemory();
    wick_status st = wick_tensor_lend(
        visit->cx, tensor->data, tensor->dtype, tensor->rank, tensor->sizes, tensor->strides,
        tensor->read_only ? WICK_LEND_READ_ONLY : 0, py_return_loan, loan, out);
    if (st) {
        PyMem_Free(loan);
        return py_check(visit, st);
    }
    wick_tensor_view(visit->cx, *out, &view);
    Py_INCREF(owner);
    *loan = (py_loan){visit->context, owner, tensor->data, span_of(&view), NULL, visit->loans};
    if (!tensor->read_only) visit->loans = loan;
    return true;
}

/* ---- Out ---- */

/* Memory for a result that lies in an argument. If that was a result itself, they share its
 * Memory: `state = model(state)` must not make a chain of every state so far. */
static memory *memory_of_loan(const py_loan *loan) {
    PyObject *root = loan->owner;
    while (root && (PyObject *)Py_TYPE(root) == py.ndarray) root = ((numpy_array *)root)->base;
    if (!root || Py_TYPE(root) != py.memory_type)
        return memory_new(loan->owner, loan->data, loan->size);
    Py_INCREF(root);
    return (memory *)root;
}

static memory *pinned_memory(const py_visit *visit, wick_value tensor, size_t size, void **data) {
    memory *bytes = memory_new(&visit->context->base, NULL, size);
    if (!bytes) return NULL;
    wick_status st = wick_tensor_pin(visit->cx, tensor, data, &bytes->pin);
    bytes->data = *data;
    if (st && !py_check(visit, st)) Py_CLEAR(bytes);
    return bytes;
}

/* `*data` is where the tensor starts in it. */
static memory *memory_under(const py_visit *visit, wick_value tensor, const wick_view *view,
                            void **data) {
    size_t size = span_of(view);
    *data = (void *)view->data;
    for (const py_loan *loan = visit->loans; loan; loan = loan->next_in_visit) {
        uintptr_t into = (uintptr_t)view->data - (uintptr_t)loan->data;
        if (into <= loan->size && size <= loan->size - into) return memory_of_loan(loan);
    }
    if (!visit->context->holds_checkpoint) return pinned_memory(visit, tensor, size, data);
    PyObject *handle = py_handle_new(visit, tensor);
    memory *bytes = handle ? memory_new(handle, view->data, size) : NULL;
    Py_XDECREF(handle);
    return bytes;
}

PyObject *py_array_over(py_visit *visit, wick_value tensor, const wick_view *view,
                        PyObject *dtype) {
    Py_ssize_t sizes[PY_MAX_RANK], strides[PY_MAX_RANK];
    size_t size = wick_dtype_size(view->dtype);
    void *data;
    for (size_t axis = 0; axis < view->rank; axis++) {
        sizes[axis] = (Py_ssize_t)view->sizes[axis];
        /* It may wrap, but only for an axis that is never stepped along. */
        strides[axis] = (Py_ssize_t)((size_t)view->strides[axis] * size);
    }
    if (!view->count) return numpy_new_array(dtype, (int)view->rank, sizes, NULL, NULL);
    PyObject *bytes = (PyObject *)memory_under(visit, tensor, view, &data);
    PyObject *array = bytes ? numpy_new_array(dtype, (int)view->rank, sizes, strides, data) : NULL;
    if (!array)
        Py_XDECREF(bytes);
    else if (!numpy_set_base(array, bytes))
        Py_CLEAR(array);
    return array;
}
