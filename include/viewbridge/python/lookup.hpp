// Finds and names Python callables. The caller holds the GIL.
#pragma once

#include <Python.h>

#include <algorithm>
#include <string>
#include <viewbridge/python/python_error.hpp>

namespace viewbridge::detail {

[[noreturn]] VIEWBRIDGE_COLD inline void refuse_callable(const std::string& context,
                                                         PyObject* object) {
  // A null pointer is usually the result of a failed lookup, whose error says more.
  if (object != nullptr || PyErr_Occurred() == nullptr) {
    PyErr_Format(PyExc_TypeError, "expected a callable, got %s",
                 object != nullptr ? Py_TYPE(object)->tp_name : "a null pointer");
  }
  throw_python_error(context);
}

inline void require_callable(const std::string& context, PyObject* object) {
  if (object == nullptr || PyCallable_Check(object) == 0) refuse_callable(context, object);
}

inline Object find_callable(const std::string& context, Object found,
                            const std::string& attribute) {
  if (!found) refuse_callable(context, nullptr);
  for (size_t begin = 0; begin <= attribute.size();) {
    const size_t end = std::min(attribute.find('.', begin), attribute.size());
    const std::string name = attribute.substr(begin, end - begin);
    found = checked(PyObject_GetAttrString(found.get(), name.c_str()), context.c_str());
    begin = end + 1;
  }
  require_callable(context, found.get());
  return found;
}

inline std::string name_of(PyObject* callable) {
  const std::string name = text_of(Object::steal(PyObject_GetAttrString(callable, "__qualname__")));
  return name.empty() ? Py_TYPE(callable)->tp_name : name;
}

}  // namespace viewbridge::detail
