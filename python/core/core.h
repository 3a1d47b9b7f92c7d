/* wick._core: the part of the Python package that needs C. It uses wick.h alone, and no header of
 * NumPy, so one build serves every NumPy and, from 3.11 on, every Python.
 *
 * A function that returns bool or a pointer fails with false or NULL, and a Python exception. */
#ifndef WICK_PYTHON_CORE_H
#define WICK_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#include "wick.h"

enum { PY_MAX_RANK = 64 }; /* NumPy's; wick's is lower, and it says so itself */

enum { PY_DTYPE_COUNT = 64 }; /* more than any wick_dtype */

/* Set once, on import. */
extern struct py_globals {
    PyObject *bridge; /* the module wick._bridge */
    PyObject *ndarray;
    void **numpy;                     /* the table of its C functions */
    PyObject *dtypes[PY_DTYPE_COUNT]; /* for each wick_dtype, NumPy's, or None if it has none */
    PyObject *dtype_codes;            /* a dict from NumPy's dtype to wick's */
    PyTypeObject *context_type, *handle_type, *call_type, *memory_type;
} py;

/* Py_RETURN_NONE would not do: the headers of 3.12 leave out the reference that 3.11 needs. */
static inline PyObject *py_none(void) {
    Py_INCREF(Py_None);
    return Py_None;
}

/* Ends the `dealloc` of one of those types. */
void py_free_instance(PyObject *instance);
/* The `new` of one that Python code may not make. */
PyObject *py_refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);

/* ---- Contexts (context.c) ---- */

/* A buffer that wick has borrowed. */
typedef struct py_loan {
    struct py_context *context;
    PyObject *owner;
    char *data;
    size_t size;
    struct py_loan *next_returned;
    struct py_loan *next_in_visit; /* among the writable ones */
} py_loan;

/* What a handle or an array gives back when it dies. */
typedef struct py_remains {
    wick_value value;
    wick_pin *pin;
} py_remains;

/* A wick_ctx, with what lets any thread use it. The GIL guards every field but `returned`, which
 * belongs to the visitor while there is one. */
typedef struct py_context {
    PyObject base;
    wick_ctx *cx;
    PyThread_type_lock lock;
    unsigned long visitor; /* the thread that holds the lock, or 0 */
    py_remains *remains;   /* of what died during the visit */
    size_t remains_count, remains_capacity;
    py_loan *returned; /* wick is done with these, but may have said so without the GIL */
    bool returning;
    size_t handles;
    PyObject *contents;      /* a dict by address: the memory that its values were loaded from */
    bool holds_checkpoint;   /* then nothing but Python touches its tensors, which need no pins */
    PyObject *tuple_classes; /* a dict from the address of a first field's name to its class */
} py_context;

/* One use of a context, which has it to itself. */
typedef struct py_visit {
    py_context *context;
    wick_ctx *cx;
    py_loan *loans;
    PyObject *write_backs; /* NULL, or a list of functions to call at the end */
} py_visit;

extern PyType_Spec py_context_spec;

/* Waits for other threads, with the GIL released. */
bool py_begin(py_visit *visit, py_context *context);
/* Gives `result`, which may be NULL, unless ending fails. */
PyObject *py_end(py_visit *visit, PyObject *result);
/* The same for what a function of wick.h gave: converts and releases `result`, or raises. */
PyObject *py_end_with(py_visit *visit, wick_status status, wick_value result);
/* Raises for a failure. It is false too if a listener has raised. */
bool py_check(const py_visit *visit, wick_status status);
/* Raises an error of the package's own. It takes PyUnicode_FromFormat's format. */
bool py_fail(wick_status status, const char *format, ...);
/* Gives these back now, or when the present visit ends. */
void py_bury(py_context *context, py_remains remains);
/* wick_tensor_lend's `release`, for a py_loan. */
void py_return_loan(void *loan);

#define PY_WITHOUT_GIL(statement)                                                                  \
    do {                                                                                           \
        PyThreadState *thread_ = PyEval_SaveThread();                                              \
        statement;                                                                                 \
        PyEval_RestoreThread(thread_);                                                             \
    } while (0)

/* ---- Handles (handle.c), and calls (call.c) ---- */

/* A value that stays wick's: a model, a state, an object, a record. */
typedef struct py_handle {
    PyObject base;
    py_context *context;
    wick_value value;
} py_handle;

extern PyType_Spec py_handle_spec, py_call_spec;

/* Retains the value. */
PyObject *py_handle_new(const py_visit *visit, wick_value value);
/* Copies a value from another context. Whoever visits that one must never wait for this one. */
bool py_clone(const py_visit *visit, const py_handle *handle, wick_value *out);
/* prepare(call, args, kwargs) */
PyObject *py_prepare(PyObject *module, PyObject *arguments);

/* ---- Converting (to_wick.c, to_python.c) ---- */

/* `*out` is owned. */
bool py_to_wick(py_visit *visit, PyObject *object, wick_value *out);
/* `value` is borrowed. */
PyObject *py_from_wick(py_visit *visit, wick_value value);
/* A list of the names of its attributes or fields. */
PyObject *py_item_names(wick_value container);

/* ---- Tensors (arrays.c, dlpack.c) ---- */

/* Somebody else's elements. Strides are in elements, and not negative. */
typedef struct py_tensor {
    void *data;
    wick_dtype dtype;
    size_t rank;
    int64_t sizes[PY_MAX_RANK], strides[PY_MAX_RANK];
    bool read_only;
} py_tensor;

extern PyType_Spec py_memory_spec;

/* False, with no exception, for an ndarray that wick can't use where it lies. */
bool py_describe_array(PyObject *object, py_tensor *out);
/* `owner` is kept for as long as wick uses the elements. */
bool py_lend(py_visit *visit, const py_tensor *tensor, PyObject *owner, wick_value *out);
/* An ndarray over the tensor's elements, which it reads as `dtype`. */
PyObject *py_array_over(py_visit *visit, wick_value tensor, const wick_view *view, PyObject *dtype);

/* Consumes a DLPack capsule, and gives the object that owns its elements from now on. */
PyObject *py_dlpack_take(PyObject *capsule, py_tensor *out);
/* retype(capsule, dtype): changes the dtype that an unused capsule states. */
PyObject *py_dlpack_retype(PyObject *module, PyObject *arguments);

/* ---- Files (files.c) ---- */

/* The functions that load and save, and the tools. */
extern PyMethodDef py_file_functions[];

#endif
