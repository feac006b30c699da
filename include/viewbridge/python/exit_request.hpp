// `sys.exit` and Ctrl-C, which stay what they are when they cross C++ back into Python.
#pragma once

#include <Python.h>

#include <exception>
#include <utility>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge::detail {

class ExitRequest final : public PythonError {
 public:
  ExitRequest(const PythonError& error, Object exception)
      : PythonError(error), exception_(std::move(exception)) {}

  /// The caller holds the GIL.
  void raise_again() const {
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(exception_.get())), exception_.get());
  }

 private:
  Object exception_;
};

/// An exception translator for pybind11 and nanobind.
inline void translate_exit_request(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const ExitRequest& request) {
    request.raise_again();
  }
}

/// Their headers set this. They cannot register anything while their library is being loaded.
VIEWBRIDGE_LOCAL inline void (*register_translator)() = nullptr;

VIEWBRIDGE_LOCAL inline bool translate_with(void (*registration)()) noexcept {
  register_translator = registration;
  return true;
}

/// Returns unless `exception` is such a request. The caller holds the GIL.
VIEWBRIDGE_COLD inline void throw_if_exit_request(const PythonError& error,
                                                  const Object& exception) {
  for (PyObject* type : {PyExc_SystemExit, PyExc_KeyboardInterrupt}) {
    if (PyErr_GivenExceptionMatches(exception.get(), type) == 0) continue;
    // A copy, since the traceback would keep the call's arguments alive.
    const Object arguments = Object::steal(PyObject_GetAttrString(exception.get(), "args"));
    Object copy = Object::steal(arguments ? PyObject_CallObject(type, arguments.get()) : nullptr);
    if (!copy) return PyErr_Clear();
    const bool is_inside_python = PyEval_GetFrame() != nullptr;
    if (is_inside_python && register_translator != nullptr) {
      std::exchange(register_translator, nullptr)();
    }
    throw ExitRequest(error, std::move(copy));
  }
}

}  // namespace viewbridge::detail
