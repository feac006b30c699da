// NumPy's basic indexing, as slots of the View type.
#pragma once

#include <Python.h>

namespace viewbridge::python {

PyObject* get_item(PyObject* view, PyObject* key);
int set_item(PyObject* view, PyObject* key, PyObject* values);
Py_ssize_t length(PyObject* view);
PyObject* iterate(PyObject* view);
int is_true(PyObject* view);

}  // namespace viewbridge::python
