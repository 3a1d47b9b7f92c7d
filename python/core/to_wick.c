/* Python's values as wick's. The common ones are converted here; for any other, the bridge gives a
 * stand-in that is one of those. */
#include "core.h"

static bool convert_int(PyObject *number, wick_value *out) {
    int overflow;
    *out = wick_int(PyLong_AsLongLongAndOverflow(number, &overflow));
    return !overflow || py_fail(WICK_EVALUE, "expected an int of 64 bits, but got a larger one");
}

static bool convert_text(const py_visit *visit, PyObject *text, wick_value *out) {
    PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    if (!bytes) return false;
    wick_status st = wick_string(visit->cx, PyBytes_AsString(bytes), PyBytes_Size(bytes), out);
    Py_DECREF(bytes);
    return py_check(visit, st);
}

static bool convert_sequence(py_visit *visit, PyObject *sequence, wick_value *out) {
    /* Converting an item may run Python code, which must not change the list under us. */
    PyObject *tuple = PySequence_Tuple(sequence);
    if (!tuple) return false;
    size_t count = (size_t)PyTuple_Size(tuple), done = 0;
    wick_value *items = PyMem_Malloc(count * sizeof *items);
    if (!items) PyErr_NoMemory();
    while (items && done < count &&
           py_to_wick(visit, PyTuple_GetItem(tuple, (Py_ssize_t)done), &items[done]))
        done++;
    bool converted =
        items && done == count &&
        py_check(visit,
                 (PyList_Check(sequence) ? wick_list : wick_tuple)(visit->cx, count, items, out));
    while (done) wick_release(visit->cx, items[--done]);
    PyMem_Free(items);
    Py_DECREF(tuple);
    return converted;
}

static bool add_entry(py_visit *visit, wick_value dict, PyObject *pair) {
    wick_value entry;
    if (!convert_sequence(visit, pair, &entry)) return false;
    wick_status st = wick_dict_set(visit->cx, dict, wick_item(entry, 0), wick_item(entry, 1));
    wick_release(visit->cx, entry);
    return py_check(visit, st);
}

static bool convert_dict(py_visit *visit, PyObject *dict, wick_value *out) {
    wick_value made = {0};
    PyObject *pairs = PyMapping_Items(dict);
    bool converted = pairs && py_check(visit, wick_dict(visit->cx, &made));
    for (Py_ssize_t i = 0; converted && i < PyList_Size(pairs); i++)
        converted = add_entry(visit, made, PyList_GetItem(pairs, i));
    Py_XDECREF(pairs);
    if (converted)
        *out = made;
    else
        wick_release(visit->cx, made);
    return converted;
}

static bool convert_handle(const py_visit *visit, const py_handle *handle, wick_value *out) {
    if (handle->context->holds_checkpoint) return py_clone(visit, handle, out);
    if (handle->context != visit->context)
        return py_fail(WICK_ETYPE, "an object, state or quantized tensor can only be given back "
                                   "to the model that it came from");
    *out = wick_retain(handle->value);
    return true;
}

/* These two are not inlined, so that their py_tensor is no part of each level of nesting. */
__attribute__((noinline)) static bool convert_capsule(py_visit *visit, PyObject *capsule,
                                                      wick_value *out) {
    py_tensor tensor;
    PyObject *owner = py_dlpack_take(capsule, &tensor);
    bool converted = owner && py_lend(visit, &tensor, owner, out);
    Py_XDECREF(owner);
    return converted;
}

__attribute__((noinline)) static bool convert_array(py_visit *visit, PyObject *array, bool *fits,
                                                    wick_value *out) {
    py_tensor tensor;
    *fits = py_describe_array(array, &tensor);
    return !*fits || py_lend(visit, &tensor, array, out);
}

static bool convert_stand_in(py_visit *visit, PyObject *object, wick_value *out) {
    if (!visit->write_backs && !(visit->write_backs = PyList_New(0))) return false;
    PyObject *stand_in =
        PyObject_CallMethod(py.bridge, "stand_in", "OO", object, visit->write_backs);
    bool converted = stand_in && py_to_wick(visit, stand_in, out);
    Py_XDECREF(stand_in);
    return converted;
}

static bool convert_nested(py_visit *visit, PyObject *object, wick_value *out) {
    if (PyList_Check(object) || PyTuple_Check(object)) return convert_sequence(visit, object, out);
    if (PyDict_Check(object)) return convert_dict(visit, object, out);
    return convert_stand_in(visit, object, out);
}

static bool convert_plain(const py_visit *visit, PyObject *object, wick_value *out) {
    if (PyBytes_Check(object))
        return py_check(visit, wick_bytes(visit->cx, PyBytes_AsString(object),
                                          (size_t)PyBytes_Size(object), out));
    if (PyComplex_Check(object))
        return py_check(visit, wick_complex(visit->cx, PyComplex_RealAsDouble(object),
                                            PyComplex_ImagAsDouble(object), out));
    *out = object == Py_None      ? wick_none()
           : PyBool_Check(object) ? wick_bool(object == Py_True)
                                  : wick_float(PyFloat_AsDouble(object));
    return true;
}

bool py_to_wick(py_visit *visit, PyObject *object, wick_value *out) {
    if ((PyObject *)Py_TYPE(object) == py.ndarray) {
        bool fits;
        if (!convert_array(visit, object, &fits, out)) return false;
        if (fits) return true;
    }
    if (PyLong_Check(object) && !PyBool_Check(object)) return convert_int(object, out);
    if (object == Py_None || PyBool_Check(object) || PyFloat_Check(object) ||
        PyBytes_Check(object) || PyComplex_Check(object))
        return convert_plain(visit, object, out);
    if (PyUnicode_Check(object)) return convert_text(visit, object, out);
    if (Py_TYPE(object) == py.handle_type) return convert_handle(visit, (py_handle *)object, out);
    if (PyCapsule_CheckExact(object)) return convert_capsule(visit, object, out);
    if (PyErr_CheckSignals() || Py_EnterRecursiveCall(" while converting a value for wick"))
        return false;
    bool converted = convert_nested(visit, object, out);
    Py_LeaveRecursiveCall();
    return converted;
}
