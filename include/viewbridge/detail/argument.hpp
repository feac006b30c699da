// One argument of a call, in the form that the ABI takes. It lives under the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <string_view>
#include <type_traits>
#include <viewbridge/detail/export_view.hpp>
#include <viewbridge/detail/owner.hpp>
#include <viewbridge/detail/python_error.hpp>
#include <viewbridge/intent.hpp>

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
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    if constexpr (std::is_pointer_v<T>) {
      if (value == nullptr) return Py_NewRef(Py_None);
    }
    const std::string_view text = value;
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  } else {
    static_assert(always_false<T>,
                  "viewbridge: an argument must be a View, a number, a string or a Python object");
    return nullptr;
  }
}

template <class T, bool IsArray = is_view<T> || is_in<T> || is_out<T>>
class Argument {
 public:
  explicit Argument(const T& value) : object_(new_reference(value)) {
    if (object_ == nullptr) throw_python_error("viewbridge::Function");
  }
  ~Argument() { Py_DECREF(object_); }
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;

  vb_argument get() { return {VB_OBJECT_ARGUMENT, object_}; }

 private:
  PyObject* object_;
};

template <class T>
class Argument<T, true> {
 public:
  explicit Argument(const T& value) {
    if constexpr (is_out<T>) {
      describe(value.view, array_);
    } else {
      describe(value, array_);
    }
  }

  vb_argument get() { return {is_out<T> ? VB_OUT_ARGUMENT : VB_ARRAY_ARGUMENT, &array_}; }

 private:
  vb_array array_;
};

}  // namespace viewbridge::detail
