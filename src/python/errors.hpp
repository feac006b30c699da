// Where C++ exceptions become Python's: none may cross a type slot or the C ABI.
#pragma once

#include <nanobind/nanobind.h>
#include <viewbridge/abi.h>

#include <exception>
#include <string>
#include <string_view>

namespace viewbridge::python {

namespace nb = nanobind;

void add_errors(nb::module_& module);

/// Sets the Python exception for `error`. A refusal becomes `refusal_type`, or ConversionError.
vb_status raise(std::exception& error, PyObject* refusal_type = nullptr);

/// Runs `action` for the C ABI.
template <class Action>
vb_status status_of(const Action& action, PyObject* refusal_type = nullptr) {
  try {
    action();
    return VB_OK;
  } catch (std::exception& error) {
    return raise(error, refusal_type);
  }
}

/// Runs `action`, which returns an object, for a type slot.
template <class Action>
PyObject* result_of(const Action& action) {
  PyObject* result = nullptr;
  status_of([&] { result = action().release().ptr(); });
  return result;
}

/// Owns the result of a C API function that returns a new reference.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline std::string class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Imports nothing: while a library is not loaded, no object of its making exists.
bool is_instance(nb::handle object, const char* module_name, const char* type);

std::string text_of(nb::handle object);

/// Labels and the names in files are any bytes. `errors` is Python's rule for what is not UTF-8.
nb::object decoded(std::string_view text, const char* errors = "backslashreplace");

}  // namespace viewbridge::python
