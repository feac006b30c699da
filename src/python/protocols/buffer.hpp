// The buffer protocol, for memory that the host can read.
#pragma once

#include <Python.h>

namespace viewbridge::python {

int get_buffer(PyObject* view, Py_buffer* buffer, int flags);
void release_buffer(PyObject* view, Py_buffer* buffer);

}  // namespace viewbridge::python
