#pragma once

#include <Python.h>

namespace viewbridge::python {

/// A View's `repr`: its description, then its values as NumPy prints them.
PyObject* represent(PyObject* view);

}  // namespace viewbridge::python
