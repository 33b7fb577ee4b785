/* The floor for a zone: a context manager in C whose methods do nothing. */
#include <Python.h>

static PyObject *enter(PyObject *self, PyObject *unused) { return Py_NewRef(self); }

static PyObject *leave(PyObject *self, PyObject *const *args, Py_ssize_t count) { Py_RETURN_NONE; }

static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS},
    {"__exit__", (PyCFunction)(void (*)(void))leave, METH_FASTCALL},
    {NULL},
};

static PyTypeObject Empty = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "empty_context.Empty",
    .tp_basicsize = sizeof(PyObject),
    .tp_methods = methods,
    .tp_new = PyType_GenericNew,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "empty_context"};

PyMODINIT_FUNC PyInit_empty_context(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, &Empty) < 0) Py_CLEAR(module);
    return module;
}
