// What the arguments of every kind of callback are made from.
#pragma once

#include <string_view>

#include "python/errors.hpp"

namespace viewbridge::python {

/// The module `viewbridge.tools._arguments`.
inline nb::handle argument_classes;

/// Labels are any bytes.
inline nb::object label_text(std::string_view label) {
  return checked(PyUnicode_DecodeUTF8(label.data(), static_cast<Py_ssize_t>(label.size()),
                                      "backslashreplace"));
}

}  // namespace viewbridge::python
