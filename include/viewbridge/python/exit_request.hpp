// `sys.exit` and Ctrl-C, which stay what they are when they cross C++ back into Python. The caller
// holds the GIL.
#pragma once

#include <Python.h>

#include <exception>
#include <utility>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge::detail {

inline void raise_exit(std::int32_t exit, std::int64_t code, const char* message) {
  if (exit == VB_INTERRUPT) return PyErr_SetNone(PyExc_KeyboardInterrupt);
  if (exit == VB_EXIT_WITH_MESSAGE) return PyErr_SetString(PyExc_SystemExit, message);
  PyErr_SetObject(PyExc_SystemExit, Object::steal(PyLong_FromLongLong(code)).get());
}

/// An exception translator for pybind11 and nanobind.
inline void translate_exit_request(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const ExitRequest& request) {
    raise_exit(request.exit, request.code, request.message().c_str());
  }
}

/// Their headers set this. They cannot register anything while their library is being loaded.
VIEWBRIDGE_LOCAL inline void (*register_translator)() = nullptr;

VIEWBRIDGE_LOCAL inline bool translate_with(void (*registration)()) noexcept {
  register_translator = registration;
  before_exit_request = [] {
    const Gil gil;
    const bool is_inside_python = PyEval_GetFrame() != nullptr;
    if (is_inside_python && register_translator != nullptr) {
      std::exchange(register_translator, nullptr)();
    }
  };
  return true;
}

/// Returns unless `exception` is such a request.
VIEWBRIDGE_COLD inline void throw_if_exit_request(const PythonError& error,
                                                  const Object& exception) {
  vb_exit exit = VB_INTERRUPT;
  std::int64_t number = 0;
  if (PyErr_GivenExceptionMatches(exception.get(), PyExc_SystemExit) != 0) {
    const Object code = Object::steal(PyObject_GetAttrString(exception.get(), "code"));
    const bool is_number = code && PyLong_Check(code.get());
    if (is_number) number = PyLong_AsLongLong(code.get());
    exit = is_number || code.get() == Py_None ? VB_EXIT_WITH_CODE : VB_EXIT_WITH_MESSAGE;
    PyErr_Clear();
  } else if (PyErr_GivenExceptionMatches(exception.get(), PyExc_KeyboardInterrupt) == 0) {
    return;
  }
  if (before_exit_request != nullptr) before_exit_request();
  throw ExitRequest(error, exit, number);
}

}  // namespace viewbridge::detail
