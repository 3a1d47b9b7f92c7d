/* Contexts: one thread at a time visits each, while any thread may let go of what it made. */
#include "core.h"

enum { MICROSECONDS_BETWEEN_SIGNALS = 100000 };

static void raise_error(wick_status status, PyObject *message) {
    PyObject *error = PyObject_CallMethod(py.bridge, "error", "iN", (int)status, message);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
}

bool py_fail(wick_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_error(status, PyUnicode_FromFormatV(format, arguments));
    va_end(arguments);
    return false;
}

bool py_check(const py_visit *visit, wick_status status) {
    if (PyErr_Occurred()) return false;
    return !status || py_fail(status, "%s", wick_error(visit->cx));
}

/* An exception from a signal handler, or from a warning that is made an error, ends the work. */
static void listen_to_wick(void *user, wick_event event, const char *text, size_t length) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred() && !PyErr_CheckSignals() && event != WICK_EVENT_TICK) {
        const char *handler = event == WICK_EVENT_PRINT ? "show" : "warn";
        Py_XDECREF(PyObject_CallMethod(py.bridge, handler, "y#", text, (Py_ssize_t)length));
    }
    if (PyErr_Occurred()) wick_cancel(user);
    PyGILState_Release(gil);
}

/* ---- Letting go ---- */

void py_return_loan(void *loan) {
    py_loan *returned = loan;
    returned->next_returned = returned->context->returned;
    returned->context->returned = returned;
}

/* An owner's death runs Python code, which may return more loans or let another thread visit. */
static void release_returned(py_context *context) {
    if (context->returning) return;
    context->returning = true;
    while (!context->visitor && context->returned) {
        py_loan *loan = context->returned;
        context->returned = loan->next_returned;
        Py_DECREF(loan->owner);
        PyMem_Free(loan);
    }
    context->returning = false;
}

static void give_back(const py_context *context, py_remains remains) {
    wick_unpin(context->cx, remains.pin);
    wick_release(context->cx, remains.value);
}

/* Results may outlive their model by far, and need neither its threads, its file nor its pool. */
static void tidy(py_context *context) {
    if (!context->handles && PyDict_Size(context->contents)) {
        wick_set_option(context->cx, WICK_THREADS, 1);
        wick_set_option(context->cx, WICK_MAX_MEMORY, 0);
        PyDict_Clear(context->contents);
    }
    release_returned(context);
}

void py_bury(py_context *context, py_remains remains) {
    if (!context->visitor) {
        give_back(context, remains);
        tidy(context);
        return;
    }
    if (context->remains_count == context->remains_capacity) {
        size_t capacity = 2 * context->remains_capacity + 8;
        py_remains *grown = PyMem_Realloc(context->remains, capacity * sizeof *grown);
        if (!grown) return; /* they then go with the context */
        context->remains = grown;
        context->remains_capacity = capacity;
    }
    context->remains[context->remains_count++] = remains;
}

/* ---- Visits ---- */

static bool wait_for_turn(const py_context *context) {
    if (context->visitor == PyThread_get_thread_ident())
        return py_fail(WICK_EUNSUPPORTED, "a model can't be used during one of its own calls, as "
                                          "from a signal handler; use a clone there");
    for (;;) {
        PyLockStatus status;
        PY_WITHOUT_GIL(
            status = PyThread_acquire_lock_timed(context->lock, MICROSECONDS_BETWEEN_SIGNALS, 1));
        if (status == PY_LOCK_ACQUIRED) return true;
        if (PyErr_CheckSignals()) return false;
    }
}

bool py_begin(py_visit *visit, py_context *context) {
    if (!PyThread_acquire_lock(context->lock, NOWAIT_LOCK) && !wait_for_turn(context)) return false;
    context->visitor = PyThread_get_thread_ident();
    *visit = (py_visit){context, context->cx};
    return true;
}

/* What a failed call had written stays written too, so these run in any case. */
static PyObject *write_back(PyObject *functions, PyObject *result) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    for (Py_ssize_t i = 0; i < PyList_Size(functions) && !PyErr_Occurred(); i++)
        Py_XDECREF(PyObject_CallObject(PyList_GetItem(functions, i), NULL));
    Py_DECREF(functions);
    if (type) PyErr_Restore(type, error, traceback);
    if (PyErr_Occurred()) Py_CLEAR(result);
    return result;
}

PyObject *py_end(py_visit *visit, PyObject *result) {
    py_context *context = visit->context;
    while (context->remains_count) give_back(context, context->remains[--context->remains_count]);
    context->visitor = 0;
    PyThread_release_lock(context->lock);
    tidy(context);
    return visit->write_backs ? write_back(visit->write_backs, result) : result;
}

PyObject *py_end_with(py_visit *visit, wick_status status, wick_value result) {
    PyObject *converted = py_check(visit, status) ? py_from_wick(visit, result) : NULL;
    wick_release(visit->cx, result);
    return py_end(visit, converted);
}

/* ---- The type ---- */

static PyObject *context_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    py_context *context = (py_context *)PyType_GenericNew(type, arguments, keywords);
    if (!context) return NULL;
    context->cx = wick_ctx_new(NULL);
    context->lock = PyThread_allocate_lock();
    context->tuple_classes = PyDict_New();
    context->contents = PyDict_New();
    if (!context->cx || !context->lock || !context->tuple_classes || !context->contents) {
        Py_DECREF(context);
        return PyErr_NoMemory();
    }
    unsigned events = 1U << WICK_EVENT_PRINT | 1U << WICK_EVENT_WARNING | 1U << WICK_EVENT_TICK;
    wick_listen(context->cx, events, listen_to_wick, context->cx);
    return &context->base;
}

static void context_dealloc(PyObject *self) {
    py_context *context = (py_context *)self;
    wick_ctx_free(context->cx);
    release_returned(context);
    if (context->lock) PyThread_free_lock(context->lock);
    PyMem_Free(context->remains);
    Py_XDECREF(context->contents);
    Py_XDECREF(context->tuple_classes);
    py_free_instance(self);
}

static PyObject *set_option(PyObject *self, PyObject *arguments) {
    int option;
    long long value;
    py_visit visit;
    if (!PyArg_ParseTuple(arguments, "iL", &option, &value)) return NULL;
    if (!py_begin(&visit, (py_context *)self)) return NULL;
    return py_end_with(&visit, wick_set_option(visit.cx, (wick_option)option, value), wick_none());
}

static PyObject *cancel(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    wick_cancel(((py_context *)self)->cx);
    return py_none();
}

static PyObject *isa(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return PyUnicode_FromString(wick_isa(((py_context *)self)->cx));
}

static PyMethodDef methods[] = {{"set_option", set_option, METH_VARARGS},
                                {"cancel", cancel, METH_NOARGS},
                                {"isa", isa, METH_NOARGS},
                                {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, context_new}, {Py_tp_dealloc, context_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec py_context_spec = {"wick._core.Context", sizeof(py_context), 0, Py_TPFLAGS_DEFAULT,
                               slots};
