/* wick's values as Python's. What Python has no type for, the bridge wraps. */
#include "core.h"

static PyObject *text_from(const char *text, size_t length) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "surrogateescape");
}

static PyObject *convert_content(const py_visit *visit, wick_value value) {
    const char *bytes;
    size_t size;
    wick_read_string(visit->cx, value, &bytes, &size);
    switch (wick_kind_of(value)) {
    case WICK_STRING: return text_from(bytes, size);
    case WICK_BIGINT:
        return PyObject_CallMethod(py.bridge, "big_int", "y#", bytes, (Py_ssize_t)size);
    default: return PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    }
}

static PyObject *convert_device(py_visit *visit, wick_value device) {
    wick_value text;
    if (!py_check(visit, wick_repr(visit->cx, device, &text))) return NULL;
    PyObject *name = convert_content(visit, text);
    wick_release(visit->cx, text);
    return name;
}

static PyObject *convert_number(const py_visit *visit, wick_value value) {
    bool truth;
    int64_t integer;
    double real, imaginary;
    switch (wick_kind_of(value)) {
    case WICK_BOOL: wick_read_bool(visit->cx, value, &truth); return PyBool_FromLong(truth);
    case WICK_INT: wick_read_int(visit->cx, value, &integer); return PyLong_FromLongLong(integer);
    case WICK_FLOAT: wick_read_float(visit->cx, value, &real); return PyFloat_FromDouble(real);
    default:
        wick_read_complex(visit->cx, value, &real, &imaginary);
        return PyComplex_FromDoubles(real, imaginary);
    }
}

/* For a dtype that NumPy lacks. */
static PyObject *wrap_tensor(py_visit *visit, wick_value tensor, const wick_view *view) {
    const char *name = wick_dtype_name(view->dtype);
    PyObject *dtype = PyObject_CallMethod(py.bridge, "stored_dtype", "s", name);
    PyObject *stored = dtype ? py_array_over(visit, tensor, view, dtype) : NULL;
    PyObject *quantizer =
        stored ? py_from_wick(visit, wick_part_of(tensor, WICK_PART_QUANTIZER)) : NULL;
    PyObject *handle = quantizer ? py_handle_new(visit, tensor) : NULL;
    PyObject *wrapped = handle ? PyObject_CallMethod(py.bridge, "wrap_tensor", "OsOO", stored, name,
                                                     quantizer, handle)
                               : NULL;
    Py_XDECREF(handle);
    Py_XDECREF(quantizer);
    Py_XDECREF(stored);
    Py_XDECREF(dtype);
    return wrapped;
}

static PyObject *convert_tensor(py_visit *visit, wick_value tensor) {
    wick_view view;
    wick_tensor_view(visit->cx, tensor, &view);
    PyObject *dtype = py.dtypes[view.dtype];
    return dtype == Py_None ? wrap_tensor(visit, tensor, &view)
                            : py_array_over(visit, tensor, &view, dtype);
}

static PyObject *convert_items(py_visit *visit, wick_value sequence, bool as_list) {
    Py_ssize_t count = (Py_ssize_t)wick_length(sequence);
    PyObject *made = as_list ? PyList_New(count) : PyTuple_New(count);
    for (Py_ssize_t i = 0; made && i < count; i++) {
        PyObject *item = py_from_wick(visit, wick_item(sequence, (size_t)i));
        if (!item || (as_list ? PyList_SetItem : PyTuple_SetItem)(made, i, item)) Py_CLEAR(made);
    }
    return made;
}

/* Borrowed. A program's names stay where they are, so their address tells its classes apart. */
static PyObject *class_of_tuple(const py_visit *visit, wick_value tuple) {
    PyObject *classes = visit->context->tuple_classes;
    PyObject *key = PyLong_FromVoidPtr((void *)wick_item_name(tuple, 0));
    PyObject *found = key ? PyDict_GetItemWithError(classes, key) : NULL;
    if (!found && !PyErr_Occurred()) {
        PyObject *made = PyObject_CallMethod(py.bridge, "tuple_class", "yN", wick_type_name(tuple),
                                             py_item_names(tuple));
        if (made && !PyDict_SetItem(classes, key, made)) found = made;
        Py_XDECREF(made);
    }
    Py_XDECREF(key);
    return found;
}

PyObject *py_item_names(wick_value container) {
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < wick_length(container); i++) {
        const char *name = wick_item_name(container, i);
        if (!name) continue;
        PyObject *text = text_from(name, strlen(name));
        if (!text || PyList_Append(names, text)) Py_CLEAR(names);
        Py_XDECREF(text);
    }
    return names;
}

static PyObject *convert_tuple(py_visit *visit, wick_value tuple) {
    PyObject *items = convert_items(visit, tuple, false);
    if (!items || !wick_item_name(tuple, 0)) return items;
    PyObject *cls = class_of_tuple(visit, tuple);
    PyObject *named = cls ? PyObject_CallObject(cls, items) : NULL;
    Py_DECREF(items);
    return named;
}

static PyObject *convert_dict(py_visit *visit, wick_value dict) {
    PyObject *made = PyDict_New();
    for (size_t i = 0; made && i < wick_length(dict); i++) {
        PyObject *key = py_from_wick(visit, wick_key(dict, i));
        PyObject *item = key ? py_from_wick(visit, wick_item(dict, i)) : NULL;
        if (!item || PyDict_SetItem(made, key, item)) Py_CLEAR(made);
        Py_XDECREF(item);
        Py_XDECREF(key);
    }
    return made;
}

static PyObject *convert_container(py_visit *visit, wick_value value) {
    wick_kind kind = wick_kind_of(value);
    if (PyErr_CheckSignals() || Py_EnterRecursiveCall(" while converting a value from wick"))
        return NULL;
    PyObject *made = kind == WICK_LIST    ? convert_items(visit, value, true)
                     : kind == WICK_TUPLE ? convert_tuple(visit, value)
                                          : convert_dict(visit, value);
    Py_LeaveRecursiveCall();
    return made;
}

static PyObject *wrap_handle(const py_visit *visit, wick_value value, const char *function) {
    return PyObject_CallMethod(py.bridge, function, "Ny", py_handle_new(visit, value),
                               wick_type_name(value));
}

/* A tensor with Python attributes is a record too, and of more use as an array. */
static PyObject *convert_record(py_visit *visit, wick_value record) {
    wick_value inside = {0};
    wick_values_find(visit->cx, record, "", &inside);
    PyObject *made = wick_kind_of(inside) == WICK_TENSOR
                         ? convert_tensor(visit, inside)
                         : wrap_handle(visit, record, "wrap_record");
    wick_release(visit->cx, inside);
    return made;
}

PyObject *py_from_wick(py_visit *visit, wick_value value) {
    switch (wick_kind_of(value)) {
    case WICK_NONE: return py_none();
    case WICK_BOOL:
    case WICK_INT:
    case WICK_FLOAT:
    case WICK_COMPLEX: return convert_number(visit, value);
    case WICK_DEVICE: return convert_device(visit, value);
    case WICK_STRING:
    case WICK_BYTES:
    case WICK_BIGINT:
    case WICK_STORAGE: return convert_content(visit, value);
    case WICK_TENSOR: return convert_tensor(visit, value);
    case WICK_LIST:
    case WICK_TUPLE:
    case WICK_DICT: return convert_container(visit, value);
    case WICK_OBJECT: return wrap_handle(visit, value, "wrap_object");
    case WICK_RECORD: return convert_record(visit, value);
    default: return py_handle_new(visit, value);
    }
}
