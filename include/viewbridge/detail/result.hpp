// Converts what a function returned, or gave to a callback. The caller holds the GIL.
#pragma once

#include <Python.h>

#include <cmath>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/import_view.hpp>
#include <viewbridge/detail/python_error.hpp>

namespace viewbridge::detail {

[[noreturn]] inline void refuse_result(const std::string& context, const std::string& expected,
                                       const Object& result) {
  PyErr_Clear();
  constexpr size_t longest = 80;
  throw ConversionError(context + ": expected " + expected + ", got " +
                        Py_TYPE(result.get())->tp_name + " " + text_of(result).substr(0, longest) +
                        ". Give that type, or change the one that C++ asks for.");
}

/// A viewbridge.View of an array of any library, or else None.
inline Object view_of_array(const Object& result) {
  PyObject* const object = result.get();
  if (PyBytes_Check(object) || PyByteArray_Check(object) || api().is_array(object) == 0) {
    return Object::borrow(Py_None);
  }
  const Object package = checked(PyImport_ImportModule("viewbridge"), "viewbridge");
  const Object view = Object::steal(PyObject_CallMethod(package.get(), "asview", "(O)", object));
  PyErr_Clear();
  return view ? view : Object::borrow(Py_None);
}

/// The Python number inside a NumPy scalar or a one-element array of any library. This detaches it,
/// and keeps a complex value from passing as a real one.
inline Object plain_number(const Object& result) {
  if (PyFloat_CheckExact(result.get()) || PyLong_Check(result.get())) return result;
  // A masked value's item is a zero that means nothing.
  const Object mask = Object::steal(PyObject_GetAttrString(result.get(), "mask"));
  // The `mask` of pandas is a method.
  const bool is_masked =
      mask && PyCallable_Check(mask.get()) == 0 && PyObject_IsTrue(mask.get()) == 1;
  PyErr_Clear();
  if (is_masked) return Object::borrow(Py_None);
  Object item = Object::steal(PyObject_CallMethod(result.get(), "item", nullptr));
  if (!item) {
    PyErr_Clear();
    item = Object::steal(PyObject_CallMethod(view_of_array(result).get(), "item", nullptr));
  }
  PyErr_Clear();
  return item ? item : result;
}

template <class Integer>
Integer integer_result(const std::string& context, const Object& result) {
  using Limits = std::numeric_limits<Integer>;
  if (const Object index = Object::steal(PyNumber_Index(plain_number(result).get()))) {
    const auto value = [&] {
      if constexpr (std::is_signed_v<Integer>) {
        return PyLong_AsLongLong(index.get());
      } else {
        return PyLong_AsUnsignedLongLong(index.get());
      }
    }();
    const auto narrowed = static_cast<Integer>(value);
    if (PyErr_Occurred() == nullptr && static_cast<decltype(+value)>(narrowed) == value) {
      return narrowed;
    }
  }
  refuse_result(context,
                std::is_same_v<Integer, bool> ? "a bool"
                                              : "an integer from " + std::to_string(Limits::min()) +
                                                    " to " + std::to_string(Limits::max()),
                result);
}

template <class Real>
Real narrow_real(double value, const std::string& context, const Object& result) {
  if (std::isfinite(value) && std::abs(value) > std::numeric_limits<Real>::max()) {
    refuse_result(context, "a number in the range of float", result);
  }
  return static_cast<Real>(value);
}

template <class Real>
Real real_result(const std::string& context, const Object& result) {
  const Object number = plain_number(result);
  const double value = PyFloat_AsDouble(number.get());
  if (PyErr_Occurred() != nullptr) refuse_result(context, "a real number", result);
  // NumPy's longdouble and a Decimal become infinite without an error.
  if (std::isinf(value)) {
    const Object infinity = checked(PyFloat_FromDouble(value), context.c_str());
    if (PyObject_RichCompareBool(number.get(), infinity.get(), value > 0 ? Py_LT : Py_GT) == 1) {
      refuse_result(context, "a number in the range of double", result);
    }
    PyErr_Clear();
  }
  return narrow_real<Real>(value, context, result);
}

template <class Complex>
Complex complex_result(const std::string& context, const Object& result) {
  using Part = typename Complex::value_type;
  const Py_complex value = PyComplex_AsCComplex(plain_number(result).get());
  if (PyErr_Occurred() != nullptr) refuse_result(context, "a complex number", result);
  const Part real = narrow_real<Part>(value.real, context, result);
  return Complex(real, narrow_real<Part>(value.imag, context, result));
}

inline std::string string_result(const std::string& context, const Object& result) {
  const Object bytes =
      Object::steal(PyUnicode_AsEncodedString(result.get(), "utf-8", "surrogateescape"));
  if (!bytes) refuse_result(context, "a str", result);
  return {PyBytes_AS_STRING(bytes.get()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.get()))};
}

template <class Result>
Result convert([[maybe_unused]] const std::string& context, Object&& result,
               [[maybe_unused]] const vb_call* call) {
  if constexpr (std::is_same_v<Result, Object>) {
    return std::move(result);
  } else if constexpr (is_view<Result>) {
    return import_view<Result>(context.c_str(), result.get(), call);
  } else if constexpr (std::is_integral_v<Result>) {
    return integer_result<Result>(context, result);
  } else if constexpr (std::is_floating_point_v<Result>) {
    return real_result<Result>(context, result);
  } else if constexpr (is_complex<Result>) {
    return complex_result<Result>(context, result);
  } else {
    static_assert(
        std::is_same_v<Result, std::string>,
        "viewbridge: a result, or a callback's parameter, must be a number, a std::string, "
        "a View or an Object");
    return string_result(context, result);
  }
}

template <class Result>
Result convert_result(const vb_call& call, Object&& result) {
  if constexpr (is_view<Result>) {
    static_assert(!Result::memory_traits::is_unmanaged,
                  "viewbridge: an unmanaged View cannot keep a returned array alive");
  }
  return convert<Result>(std::string(call.name) + ", result", std::move(result), &call);
}

}  // namespace viewbridge::detail
