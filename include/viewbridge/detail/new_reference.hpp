// Numbers, strings and handles as Python objects. The caller holds the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <string_view>
#include <type_traits>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/python/owner.hpp>
#include <viewbridge/kokkos/view_traits.hpp>

namespace viewbridge::detail {

/// A new reference, or null with an exception set.
template <class T>
PyObject* new_reference(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return PyBool_FromLong(value ? 1 : 0);
  } else if constexpr (kind_of<T>() == VB_INT) {
    return PyLong_FromLongLong(value);
  } else if constexpr (kind_of<T>() == VB_UINT) {
    return PyLong_FromUnsignedLongLong(value);
  } else if constexpr (kind_of<T>() == VB_FLOAT || kind_of<T>() == VB_BFLOAT) {
    return PyFloat_FromDouble(static_cast<double>(value));
  } else if constexpr (is_complex<T>) {
    return PyComplex_FromDoubles(value.real(), value.imag());
  } else if constexpr (std::is_null_pointer_v<T>) {
    return Py_NewRef(Py_None);
  } else if constexpr (is_python_object<T>) {
    return Py_NewRef(pointer_of(value) != nullptr ? pointer_of(value) : Py_None);
  } else if constexpr (is_text<T>) {
    if constexpr (std::is_pointer_v<T>) {
      if (value == nullptr) return Py_NewRef(Py_None);
    }
    const std::string_view text = value;
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  } else {
    static_assert(
        always_false<T>,
        "viewbridge: an argument must be a View, a number, a string, a Python object, a "
        "callable with one signature, or a list or dict; for an array of numbers, use a View");
    return nullptr;
  }
}

}  // namespace viewbridge::detail
