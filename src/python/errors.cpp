#include "python/errors.hpp"

#include <cstring>
#include <new>
#include <viewbridge/python/exit_request.hpp>

#include "array/errors.hpp"
#include "call/failure.hpp"

namespace viewbridge::python {
namespace {

PyObject* conversion_error = nullptr;

void set_error(PyObject* type, const char* text) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(text));
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text, length, "backslashreplace"));
  if (message) PyErr_SetObject(type, message.ptr());
}

}  // namespace

void add_errors(nb::module_& module) {
  // NumPy raises ValueError for a copy that it may not make, and CuPy raises TypeError.
  const nb::tuple bases = nb::make_tuple(nb::handle(PyExc_TypeError), nb::handle(PyExc_ValueError));
  const nb::object type = checked(PyErr_NewExceptionWithDoc(
      "viewbridge.ConversionError",
      "An array or an option cannot be used as it is. The message says what to do.", bases.ptr(),
      nullptr));
  module.attr("ConversionError") = type;
  conversion_error = type.inc_ref().ptr();
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (core::Refusal& refusal) {
      raise(refusal);
    } catch (core::OutOfMemory& shortage) {
      raise(shortage);
    } catch (call::Failure& failure) {
      raise(failure);
    }
  });
}

vb_status raise(std::exception& error, PyObject* refusal_type) {
  const auto* failure = dynamic_cast<call::Failure*>(&error);
  const vb_error described = failure != nullptr ? failure->described() : vb_error{};
  if (described.exit != VB_NO_EXIT) {
    detail::raise_exit(described.exit, described.exit_code, described.message);
    return VB_PYTHON_ERROR;
  }
  if (dynamic_cast<core::Refusal*>(&error) != nullptr || described.status == VB_CONVERSION_ERROR) {
    set_error(refusal_type != nullptr ? refusal_type : conversion_error, error.what());
    return VB_CONVERSION_ERROR;
  }
  if (auto* python_error = dynamic_cast<nb::python_error*>(&error)) {
    python_error->restore();
  } else if (dynamic_cast<core::OutOfMemory*>(&error) != nullptr) {
    set_error(PyExc_MemoryError, error.what());
  } else if (dynamic_cast<std::bad_alloc*>(&error) != nullptr) {
    PyErr_NoMemory();
  } else {
    set_error(PyExc_RuntimeError, error.what());
  }
  return VB_PYTHON_ERROR;
}

bool is_instance(nb::handle object, const char* module_name, const char* type) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  const nb::object found = module.is_valid() ? nb::getattr(module, type, nb::none()) : nb::none();
  return !found.is_none() && nb::isinstance(object, found);
}

std::string text_of(nb::handle object) {
  const nb::object bytes =
      checked(PyUnicode_AsEncodedString(nb::str(object).ptr(), "utf-8", "backslashreplace"));
  return PyBytes_AS_STRING(bytes.ptr());
}

nb::object decoded(std::string_view text, const char* errors) {
  return checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

}  // namespace viewbridge::python
