/* Handles, whose methods are the functions of wick.h that take a model, an object or a record. */
#include "core.h"

PyObject *py_handle_new(const py_visit *visit, wick_value value) {
    py_handle *handle = (py_handle *)PyType_GenericAlloc(py.handle_type, 0);
    if (!handle) return NULL;
    Py_INCREF(&visit->context->base);
    handle->context = visit->context;
    handle->value = wick_retain(value);
    handle->context->handles++;
    return &handle->base;
}

static void handle_dealloc(PyObject *self) {
    py_handle *handle = (py_handle *)self;
    handle->context->handles--;
    py_bury(handle->context, (py_remains){handle->value});
    Py_DECREF(&handle->context->base);
    py_free_instance(self);
}

bool py_clone(const py_visit *visit, const py_handle *handle, wick_value *out) {
    py_visit source;
    if (PyDict_Update(visit->context->contents, handle->context->contents) ||
        !py_begin(&source, handle->context))
        return false;
    wick_status st = wick_clone(visit->cx, source.cx, handle->value, out);
    py_end(&source, NULL);
    return !st || py_check(visit, st);
}

static bool begin(py_visit *visit, PyObject *self) {
    return py_begin(visit, ((py_handle *)self)->context);
}

static wick_value value_of(PyObject *self) { return ((py_handle *)self)->value; }

/* ---- Those that give a value ---- */

static PyObject *ask(PyObject *self,
                     wick_status (*function)(wick_ctx *, wick_value, wick_value *)) {
    py_visit visit;
    wick_value result = {0};
    wick_status st;
    if (!begin(&visit, self)) return NULL;
    PY_WITHOUT_GIL(st = function(visit.cx, value_of(self), &result));
    return py_end_with(&visit, st, result);
}

static PyObject *ask_about(PyObject *self, PyObject *arguments,
                           wick_status (*function)(wick_ctx *, wick_value, const char *,
                                                   wick_value *)) {
    py_visit visit;
    const char *name;
    wick_value result = {0};
    if (!PyArg_ParseTuple(arguments, "s", &name) || !begin(&visit, self)) return NULL;
    wick_status st = function(visit.cx, value_of(self), name, &result);
    return py_end_with(&visit, st, result);
}

#define ASKS(name, function)                                                                       \
    static PyObject *name(PyObject *self, PyObject *Py_UNUSED(nothing)) {                          \
        return ask(self, function);                                                                \
    }
#define ASKS_ABOUT(name, function)                                                                 \
    static PyObject *name(PyObject *self, PyObject *arguments) {                                   \
        return ask_about(self, arguments, function);                                               \
    }

ASKS(methods, wick_methods)
ASKS(describe, wick_describe)
ASKS(bundled_inputs, wick_bundled_inputs)
ASKS(state_dict, wick_state_dict)
ASKS(save_state, wick_state_save)
ASKS_ABOUT(submodule_methods, wick_submodule_methods)
ASKS_ABOUT(extra_file, wick_extra_file)
ASKS_ABOUT(get, wick_get_attribute)

/* A list of (name, whether it is an object), which converts none of the attributes. */
static PyObject *list_attributes(wick_value owner) {
    PyObject *list = py_item_names(owner);
    for (size_t i = 0, at = 0; list && i < wick_length(owner); i++) {
        if (!wick_item_name(owner, i)) continue;
        bool is_object = wick_kind_of(wick_item(owner, i)) == WICK_OBJECT;
        PyObject *pair =
            PyTuple_Pack(2, PyList_GetItem(list, (Py_ssize_t)at), is_object ? Py_True : Py_False);
        if (!pair || PyList_SetItem(list, (Py_ssize_t)at++, pair)) Py_CLEAR(list);
    }
    return list;
}

static PyObject *attributes(PyObject *self, PyObject *arguments) {
    py_visit visit;
    const char *path;
    wick_value owner = {0};
    if (!PyArg_ParseTuple(arguments, "s", &path) || !begin(&visit, self)) return NULL;
    wick_status st = *path ? wick_get_attribute(visit.cx, value_of(self), path, &owner) : WICK_OK;
    PyObject *list = py_check(&visit, st) ? list_attributes(*path ? owner : value_of(self)) : NULL;
    wick_release(visit.cx, owner);
    return py_end(&visit, list);
}

static PyObject *part(PyObject *self, PyObject *arguments) {
    py_visit visit;
    int which;
    if (!PyArg_ParseTuple(arguments, "i", &which) || !begin(&visit, self)) return NULL;
    return py_end(&visit, py_from_wick(&visit, wick_part_of(value_of(self), (wick_part)which)));
}

/* ---- Those that change a model ---- */

static PyObject *set(PyObject *self, PyObject *arguments) {
    py_visit visit;
    const char *path;
    PyObject *object;
    wick_value value;
    if (!PyArg_ParseTuple(arguments, "sO", &path, &object) || !begin(&visit, self)) return NULL;
    if (!py_to_wick(&visit, object, &value)) return py_end(&visit, NULL);
    wick_status st = wick_set_attribute(visit.cx, value_of(self), path, value);
    wick_release(visit.cx, value);
    return py_end_with(&visit, st, wick_none());
}

static PyObject *load_state_dict(PyObject *self, PyObject *arguments) {
    py_visit visit;
    PyObject *object;
    int strict;
    wick_value tensors, report = {0};
    wick_status st;
    if (!PyArg_ParseTuple(arguments, "Op", &object, &strict) || !begin(&visit, self)) return NULL;
    if (!py_to_wick(&visit, object, &tensors)) return py_end(&visit, NULL);
    PY_WITHOUT_GIL(
        st = wick_load_state_dict(visit.cx, value_of(self), tensors, strict ? NULL : &report));
    wick_release(visit.cx, tensors);
    return py_end_with(&visit, st, report);
}

static PyObject *restore_state(PyObject *self, PyObject *object) {
    py_visit visit;
    wick_value state;
    if (!begin(&visit, self)) return NULL;
    if (!py_to_wick(&visit, object, &state)) return py_end(&visit, NULL);
    wick_status st = wick_state_restore(visit.cx, value_of(self), state);
    wick_release(visit.cx, state);
    return py_end_with(&visit, st, wick_none());
}

static PyObject *reset(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    py_visit visit;
    if (!begin(&visit, self)) return NULL;
    return py_end_with(&visit, wick_reset(visit.cx, value_of(self)), wick_none());
}

static PyObject *clone_into(PyObject *self, PyObject *arguments) {
    py_visit visit;
    py_context *context;
    wick_value clone;
    if (!PyArg_ParseTuple(arguments, "O!", py.context_type, &context) || !py_begin(&visit, context))
        return NULL;
    if (!py_clone(&visit, (py_handle *)self, &clone)) return py_end(&visit, NULL);
    return py_end_with(&visit, WICK_OK, clone);
}

static PyObject *context_of(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    PyObject *context = &((py_handle *)self)->context->base;
    Py_INCREF(context);
    return context;
}

static PyMethodDef handle_methods[] = {{"context", context_of, METH_NOARGS},
                                       {"methods", methods, METH_NOARGS},
                                       {"describe", describe, METH_NOARGS},
                                       {"bundled_inputs", bundled_inputs, METH_NOARGS},
                                       {"state_dict", state_dict, METH_NOARGS},
                                       {"save_state", save_state, METH_NOARGS},
                                       {"submodule_methods", submodule_methods, METH_VARARGS},
                                       {"extra_file", extra_file, METH_VARARGS},
                                       {"get", get, METH_VARARGS},
                                       {"attributes", attributes, METH_VARARGS},
                                       {"part", part, METH_VARARGS},
                                       {"set", set, METH_VARARGS},
                                       {"load_state_dict", load_state_dict, METH_VARARGS},
                                       {"restore_state", restore_state, METH_O},
                                       {"reset", reset, METH_NOARGS},
                                       {"clone_into", clone_into, METH_VARARGS},
                                       {0}};

static PyType_Slot slots[] = {{Py_tp_new, py_refuse_new},
                              {Py_tp_dealloc, handle_dealloc},
                              {Py_tp_methods, handle_methods},
                              {0}};

PyType_Spec py_handle_spec = {"wick._core.Handle", sizeof(py_handle), 0, Py_TPFLAGS_DEFAULT, slots};
