// Turns the pending Python exception into a C++ one. The caller holds the GIL.
#pragma once

#include <Python.h>
#include <viewbridge/abi.h>

#include <string>
#include <utility>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/process/launcher.hpp>
#include <viewbridge/python/exit_request.hpp>
#include <viewbridge/python/libpython.hpp>
#include <viewbridge/python/object.hpp>
#include <viewbridge/python/python_end.hpp>

namespace viewbridge::detail {

/// `str(object)`, or nothing when `object` is empty or that fails.
inline std::string text_of(const Object& object) {
  // PyObject_Str runs signal handlers, so a pending Ctrl-C would be cleared below.
  const Object text = !object || PyUnicode_CheckExact(object.get())
                          ? object
                          : Object::steal(PyObject_Str(object.get()));
  const Object bytes = Object::steal(
      text ? PyUnicode_AsEncodedString(text.get(), "utf-8", "backslashreplace") : nullptr);
  if (!bytes) {
    PyErr_Clear();
    return {};
  }
  return {PyBytes_AS_STRING(bytes.get()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.get()))};
}

inline void flush_python_output() noexcept {
  const auto flush = [](void* /*nothing*/) {
    const WithoutTraps without_traps;
    for (const char* name : {"stdout", "stderr"}) {
      PyObject* stream = PySys_GetObject(name);
      if (stream != nullptr) Py_XDECREF(PyObject_CallMethod(stream, "flush", nullptr));
      PyErr_Clear();
    }
  };
  PythonEnd::unless_too_late(flush, nullptr);
}

VIEWBRIDGE_COLD inline Object take_exception() {
#if PY_VERSION_HEX >= 0x030C0000
  return Object::steal(PyErr_GetRaisedException());
#else
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Object::steal(value);
#endif
}

VIEWBRIDGE_COLD inline std::string traceback_of(const Object& exception) {
  if (!Object::steal(PyException_GetTraceback(exception.get()))) return {};
  const Object formatter = Object::steal(PyImport_ImportModule("traceback"));
  const Object lines = Object::steal(
      formatter ? PyObject_CallMethod(formatter.get(), "format_exception", "O", exception.get())
                : nullptr);
  const Object nothing = Object::steal(lines ? PyUnicode_FromString("") : nullptr);
  return text_of(Object::steal(nothing ? PyUnicode_Join(nothing.get(), lines.get()) : nullptr));
}

VIEWBRIDGE_COLD inline std::string module_search_path() {
  return ". " + text_of(Object::borrow(PySys_GetObject("executable"))) + " looked in " +
         text_of(Object::borrow(PySys_GetObject("path"))) +
         ". Install the module there, or add its folder to PYTHONPATH.";
}

/// A sentence for an error that a libpython from elsewhere may have caused, or nothing.
VIEWBRIDGE_COLD inline std::string foreign_libpython_note(bool is_from_import) {
  const std::string prefix = text_of(Object::borrow(PySys_GetObject("base_prefix")));
  const Libpython libpython;
  if (!libpython.is_foreign_to(prefix)) return {};
  if (!is_from_import && !libpython.standard_library().empty()) return {};
  return "\nThe program has loaded " + libpython.description() +
         ", but its environment is made for the Python in " + prefix +
         ". If that is the cause, put the folder of its libpython first in LD_LIBRARY_PATH.";
}

/// The output of a thousand ranks ends up in one log.
VIEWBRIDGE_COLD inline std::string with_rank(const std::string& text) {
  const char* const rank = launcher_rank();
  return rank != nullptr ? std::string("rank ").append(rank).append(": ").append(text) : text;
}

[[noreturn]] VIEWBRIDGE_COLD inline void throw_python_error(const std::string& context) {
  const Object exception = take_exception();
  std::string message = text_of(exception);
  if (PyErr_GivenExceptionMatches(exception.get(), PyExc_ModuleNotFoundError) != 0) {
    message += module_search_path();
  }
  message +=
      foreign_libpython_note(PyErr_GivenExceptionMatches(exception.get(), PyExc_ImportError) != 0);
  // Many hosts abort on an error, and a model's own kind of stream may hold what it printed.
  flush_python_output();
  PythonError error(with_rank(context), Py_TYPE(exception.get())->tp_name, message,
                    traceback_of(exception));
  throw_if_exit_request(error, exception);
  throw std::move(error);
}

/// Owns the result of a C API function that returns a new reference.
inline Object checked(PyObject* result, const char* context) {
  if (result == nullptr) throw_python_error(context);
  return Object::steal(result);
}

inline void check(int32_t status, const char* context) {
  if (status == VB_OK) return;
  if (status == VB_CONVERSION_ERROR) throw ConversionError(with_rank(text_of(take_exception())));
  throw_python_error(context);
}

}  // namespace viewbridge::detail
