// Python's operators on a View, which an array library computes over the same memory.
#pragma once

#include <Python.h>

#include <vector>

namespace viewbridge::python {

std::vector<PyType_Slot> operator_slots();

}  // namespace viewbridge::python
