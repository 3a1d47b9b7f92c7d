/* The module itself. */
#include "numpy_abi.h"

struct py_globals py;

void py_free_instance(PyObject *instance) {
    PyTypeObject *type = Py_TYPE(instance);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(instance);
    Py_DECREF((PyObject *)type);
}

PyObject *py_refuse_new(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                        PyObject *Py_UNUSED(keywords)) {
    return PyErr_Format(PyExc_TypeError, "only wick makes instances of %R", type);
}

/* widen(context, tensor, dtype): a copy of the tensor in that dtype. */
static PyObject *widen(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_context *context;
    PyObject *object;
    int dtype;
    wick_value tensor, wide = {0};
    if (!PyArg_ParseTuple(arguments, "O!Oi", py.context_type, &context, &object, &dtype) ||
        !py_begin(&visit, context))
        return NULL;
    if (!py_to_wick(&visit, object, &tensor)) return py_end(&visit, NULL);
    wick_status st = wick_tensor_convert(visit.cx, tensor, (wick_dtype)dtype, &wide);
    wick_release(visit.cx, tensor);
    return py_end_with(&visit, st, wide);
}

/* A tuple with the name of each wick_dtype, and None in the gaps. */
static PyObject *dtype_names(void) {
    PyObject *names = PyTuple_New(PY_DTYPE_COUNT);
    for (int dtype = 0; names && dtype < PY_DTYPE_COUNT; dtype++) {
        PyObject *name = Py_BuildValue("z", wick_dtype_name((wick_dtype)dtype));
        if (!name || PyTuple_SetItem(names, dtype, name)) Py_CLEAR(names);
    }
    return names;
}

/* connect(bridge): the bridge imports this module, so it hands itself over once it is complete. */
static PyObject *connect_bridge(PyObject *Py_UNUSED(module), PyObject *bridge) {
    Py_INCREF(bridge);
    py.bridge = bridge;
    PyObject *table, *dtypes;
    if (!(py.ndarray = PyObject_GetAttrString(bridge, "NDARRAY")) ||
        !(py.dtype_codes = PyObject_GetAttrString(bridge, "DTYPE_CODES")) ||
        !(dtypes = PyObject_GetAttrString(bridge, "DTYPES")) ||
        !(table = PyObject_GetAttrString(bridge, "NUMPY_API")) ||
        !(py.numpy = (void **)PyCapsule_GetPointer(table, NULL)))
        return NULL;
    if (numpy_abi_version() > NUMPY_LATEST_ABI)
        return PyErr_Format(PyExc_ImportError, "this wick needs NumPy 1 or 2; install a later one");
    for (int code = 0; code < PY_DTYPE_COUNT; code++)
        if (!(py.dtypes[code] = PyTuple_GetItem(dtypes, code))) return NULL;
    return py_none();
}

static PyMethodDef functions[] = {{"connect", connect_bridge, METH_O},
                                  {"prepare", py_prepare, METH_VARARGS},
                                  {"retype", py_dlpack_retype, METH_VARARGS},
                                  {"widen", widen, METH_VARARGS},
                                  {0}};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "wick._core", NULL, -1, functions};

/* Takes over the value, which may be NULL. */
static bool add(PyObject *module, const char *name, PyObject *value) {
    bool added = value && !PyObject_SetAttrString(module, name, value);
    Py_XDECREF(value);
    return added;
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type &&
           !PyObject_SetAttrString(module, strrchr(spec->name, '.') + 1, (PyObject *)*type);
}

PyMODINIT_FUNC PyInit__core(void); // NOLINT(bugprone-reserved-identifier)

PyMODINIT_FUNC PyInit__core(void) { // NOLINT(bugprone-reserved-identifier)
    PyObject *module = PyModule_Create(&definition);
    if (module && !PyModule_AddFunctions(module, py_file_functions) &&
        add(module, "VERSION", PyUnicode_FromString(wick_version())) &&
        add(module, "DTYPE_NAMES", dtype_names()) &&
        add_type(module, &py_context_spec, &py.context_type) &&
        add_type(module, &py_handle_spec, &py.handle_type) &&
        add_type(module, &py_call_spec, &py.call_type) &&
        add_type(module, &py_memory_spec, &py.memory_type))
        return module;
    Py_XDECREF(module);
    return NULL;
}
