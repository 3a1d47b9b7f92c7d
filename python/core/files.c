/* The functions of wick.h that read and write files. Paths come as bytes. */
#include "core.h"

enum { LARGEST_PIECE = 1 << 20 };

typedef wick_status loader(wick_ctx *cx, const void *data, size_t size, wick_value *out);

static wick_status load_values_alone(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    return wick_values_load_memory(cx, data, size, wick_none(), out);
}

/* (context, content), where the context is new, and the content a memoryview that stays open. */
static PyObject *load_with(loader *load, PyObject *arguments) {
    py_visit visit;
    py_context *context;
    PyObject *content;
    Py_buffer buffer;
    wick_value loaded = {0};
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "O!O!", py.context_type, &context, &PyMemoryView_Type,
                          &content) ||
        PyObject_GetBuffer(content, &buffer, PyBUF_WRITABLE))
        return NULL;
    const void *data = buffer.buf;
    size_t size = (size_t)buffer.len;
    PyBuffer_Release(&buffer);
    PyObject *address = PyLong_FromVoidPtr(content);
    bool kept = address && !PyDict_SetItem(context->contents, address, content);
    Py_XDECREF(address);
    if (!kept || !py_begin(&visit, context)) return NULL;
    context->holds_checkpoint = load == load_values_alone;
    PY_WITHOUT_GIL(st = load(visit.cx, data, size, &loaded));
    return py_end_with(&visit, st, loaded);
}

static PyObject *load_model(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return load_with(wick_load_memory, arguments);
}

static PyObject *load_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return load_with(load_values_alone, arguments);
}

static PyObject *deserialize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return load_with(wick_deserialize, arguments);
}

static bool write_to_file(void *file, const void *bytes, size_t size) {
    PyGILState_STATE gil = PyGILState_Ensure();
    for (size_t at = 0; at < size && !PyErr_Occurred(); at += LARGEST_PIECE) {
        Py_ssize_t piece = size - at < LARGEST_PIECE ? (Py_ssize_t)(size - at) : LARGEST_PIECE;
        Py_XDECREF(PyObject_CallMethod(file, "write", "y#", (const char *)bytes + at, piece));
    }
    bool written = !PyErr_Occurred();
    PyGILState_Release(gil);
    return written;
}

/* (model, file) */
static PyObject *serialize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_handle *model;
    PyObject *file;
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "O!O", py.handle_type, &model, &file)) return NULL;
    if (!py_begin(&visit, model->context)) return NULL;
    PY_WITHOUT_GIL(st = wick_serialize(visit.cx, model->value, write_to_file, file));
    return py_end_with(&visit, st, wick_none());
}

/* (context, value, path or file, format, flags) */
static PyObject *save_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_context *context;
    PyObject *object, *target;
    int format;
    wick_saving saving = {sizeof saving};
    wick_value value;
    wick_status st;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O!OOiI", py.context_type, &context, &object, &target, &format,
                          &saving.flags) ||
        (PyBytes_Check(target) && !PyArg_Parse(target, "y", &path)) || !py_begin(&visit, context))
        return NULL;
    saving.format = (wick_file_format)format;
    saving.write = path ? NULL : write_to_file;
    saving.user = target;
    if (!py_to_wick(&visit, object, &value)) return py_end(&visit, NULL);
    PY_WITHOUT_GIL(st = wick_values_save_with(visit.cx, value, path, &saving));
    wick_release(visit.cx, value);
    return py_end_with(&visit, st, wick_none());
}

/* (context, input, output, version, pytorch) */
static PyObject *backport(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_context *context;
    const char *input, *output, *pytorch;
    int version;
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "O!yyiz", py.context_type, &context, &input, &output, &version,
                          &pytorch) ||
        !py_begin(&visit, context))
        return NULL;
    PY_WITHOUT_GIL(st = wick_backport(visit.cx, input, output, version, pytorch));
    return py_end_with(&visit, st, wick_none());
}

/* (context, input, output, pytorch) */
static PyObject *convert_model(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_context *context;
    const char *input, *output, *pytorch;
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "O!yyz", py.context_type, &context, &input, &output,
                          &pytorch) ||
        !py_begin(&visit, context))
        return NULL;
    PY_WITHOUT_GIL(st = wick_convert_model(visit.cx, input, output, pytorch));
    return py_end_with(&visit, st, wick_none());
}

/* (context, path, pytorch) */
static PyObject *check(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_visit visit;
    py_context *context;
    const char *path, *pytorch;
    wick_value reasons = {0};
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "O!yz", py.context_type, &context, &path, &pytorch) ||
        !py_begin(&visit, context))
        return NULL;
    PY_WITHOUT_GIL(st = wick_check(visit.cx, path, pytorch, &reasons));
    return py_end_with(&visit, st, reasons);
}

static PyObject *trace_paths(py_context *context, size_t count, const char *const *paths,
                             PyObject *recorded, const char *output) {
    py_visit visit;
    wick_value calls, report = {0};
    wick_status st;
    if (!py_begin(&visit, context)) return NULL;
    if (!py_to_wick(&visit, recorded, &calls)) return py_end(&visit, NULL);
    PY_WITHOUT_GIL(st = wick_trace(visit.cx, count, paths, calls, output, &report));
    wick_release(visit.cx, calls);
    return py_end_with(&visit, st, report);
}

/* (context, tuple of paths, calls, output or None) */
static PyObject *trace(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_context *context;
    PyObject *models, *calls, *target;
    const char *output = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!OO", py.context_type, &context, &PyTuple_Type, &models,
                          &calls, &target) ||
        (target != Py_None && !PyArg_Parse(target, "y", &output)))
        return NULL;
    size_t count = (size_t)PyTuple_Size(models), at = 0;
    const char **paths = (const char **)PyMem_Malloc(count * sizeof *paths);
    if (!paths) return PyErr_NoMemory();
    while (at < count && PyArg_Parse(PyTuple_GetItem(models, (Py_ssize_t)at), "y", &paths[at]))
        at++;
    PyObject *report = at == count ? trace_paths(context, count, paths, calls, output) : NULL;
    PyMem_Free((void *)paths);
    return report;
}

PyMethodDef py_file_functions[] = {{"load_model", load_model, METH_VARARGS},
                                   {"load_values", load_values, METH_VARARGS},
                                   {"deserialize", deserialize, METH_VARARGS},
                                   {"serialize", serialize, METH_VARARGS},
                                   {"save_values", save_values, METH_VARARGS},
                                   {"backport", backport, METH_VARARGS},
                                   {"convert_model", convert_model, METH_VARARGS},
                                   {"check", check, METH_VARARGS},
                                   {"trace", trace, METH_VARARGS},
                                   {0}};
