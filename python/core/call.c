/* A method of a model, as a callable. Modules and methods derive from it, so that no Python code
 * runs between the caller and wick_call. */
#include "core.h"

enum { USUAL_ARGUMENTS = 16 };

typedef struct py_call {
    PyObject base;
    py_handle *model;
    PyObject *path; /* bytes */
} py_call;

/* A call's arguments, of which the first `count` are converted. */
typedef struct bound {
    size_t count;
    wick_value *values;
    const char **names;
    PyObject *encoded_names; /* NULL, or the list of bytes that `names` points into */
} bound;

static bool add_argument(py_visit *visit, bound *b, const char *name, PyObject *object) {
    if (!py_to_wick(visit, object, &b->values[b->count])) return false;
    b->names[b->count++] = name;
    return true;
}

static bool add_keywords(py_visit *visit, bound *b, PyObject *keywords, size_t total) {
    PyObject *key, *object;
    if (!(b->encoded_names = PyList_New(0))) return false;
    for (Py_ssize_t at = 0; b->count < total && PyDict_Next(keywords, &at, &key, &object);) {
        PyObject *name = PyUnicode_AsUTF8String(key);
        bool kept = name && !PyList_Append(b->encoded_names, name);
        Py_XDECREF(name);
        if (!kept || !add_argument(visit, b, PyBytes_AsString(name), object)) return false;
    }
    return true;
}

static PyObject *bind_and_run(const py_call *call, PyObject *arguments, PyObject *keywords,
                              bool preparing, bound *b, size_t total) {
    py_visit visit;
    wick_value model = call->model->value, result = {0};
    wick_status st = WICK_OK;
    const char *path = PyBytes_AsString(call->path);
    if (!py_begin(&visit, call->model->context)) return NULL;
    bool ready = true;
    for (Py_ssize_t i = 0, count = PyTuple_Size(arguments); ready && i < count; i++)
        ready = add_argument(&visit, b, NULL, PyTuple_GetItem(arguments, i));
    if (ready && b->count < total) ready = add_keywords(&visit, b, keywords, total);
    if (ready && preparing)
        PY_WITHOUT_GIL(st = wick_prepare(visit.cx, model, path, b->count,
                                         b->count ? b->values : NULL, b->names));
    else if (ready)
        PY_WITHOUT_GIL(
            st = wick_call_named(visit.cx, model, path, b->count, b->values, b->names, &result));
    while (b->count) wick_release(visit.cx, b->values[--b->count]);
    Py_XDECREF(b->encoded_names);
    return py_end_with(&visit, st, result);
}

static PyObject *run(const py_call *call, PyObject *arguments, PyObject *keywords, bool preparing) {
    wick_value values[USUAL_ARGUMENTS];
    const char *names[USUAL_ARGUMENTS];
    size_t total = (size_t)(PyTuple_Size(arguments) + (keywords ? PyDict_Size(keywords) : 0));
    if (total <= USUAL_ARGUMENTS)
        return bind_and_run(call, arguments, keywords, preparing, &(bound){0, values, names},
                            total);
    bound b = {0, PyMem_Malloc(total * sizeof *values),
               (const char **)PyMem_Malloc(total * sizeof *names)};
    PyObject *result = b.values && b.names
                           ? bind_and_run(call, arguments, keywords, preparing, &b, total)
                           : PyErr_NoMemory();
    PyMem_Free((void *)b.names);
    PyMem_Free(b.values);
    return result;
}

static PyObject *call_call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    return run((py_call *)self, arguments, keywords, false);
}

PyObject *py_prepare(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *call, *given, *keywords;
    if (!PyArg_ParseTuple(arguments, "O!O!O!", py.call_type, &call, &PyTuple_Type, &given,
                          &PyDict_Type, &keywords))
        return NULL;
    return run((py_call *)call, given, keywords, true);
}

static PyObject *call_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyObject *model;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O!s", py.handle_type, &model, &path)) return NULL;
    py_call *call = (py_call *)PyType_GenericNew(type, arguments, keywords);
    if (!call) return NULL;
    Py_INCREF(model);
    call->model = (py_handle *)model;
    if (!(call->path = PyBytes_FromString(path))) Py_CLEAR(call);
    return (PyObject *)call;
}

static void call_dealloc(PyObject *self) {
    py_call *call = (py_call *)self;
    Py_XDECREF((PyObject *)call->model);
    Py_XDECREF(call->path);
    py_free_instance(self);
}

static PyType_Slot slots[] = {
    {Py_tp_new, call_new}, {Py_tp_dealloc, call_dealloc}, {Py_tp_call, call_call}, {0}};

PyType_Spec py_call_spec = {"wick._core.Call", sizeof(py_call), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
