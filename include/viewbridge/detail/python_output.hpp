// Sends what Python prints to the system at once, so that no abort or signal can lose it. The
// caller holds the GIL.
#pragma once

#include <Python.h>

#include <cstring>
#include <initializer_list>
#include <memory>

namespace viewbridge::detail {

struct DropReference {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
/// For code that `Gil` itself runs, which cannot use `Object`.
using Reference = std::unique_ptr<PyObject, DropReference>;

inline bool is_kind_of(PyObject* object, const char* type_name) {
  for (const PyTypeObject* type = Py_TYPE(object); type != nullptr; type = type->tp_base) {
    if (std::strcmp(type->tp_name, type_name) == 0) return true;
  }
  return false;
}

inline PyObject* write_and_flush(PyObject* buffer, PyObject* bytes) {
  auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(buffer));
  Reference count(PyObject_CallMethod(type, "write", "OO", buffer, bytes));
  const Reference flushed(count ? PyObject_CallMethod(buffer, "flush", nullptr) : nullptr);
  return flushed ? count.release() : nullptr;
}

/// In place, since loggers hold the stream too. Line buffering would lose an unfinished line.
/// It may leave an exception set.
inline void write_through(PyObject* stream) {
  if (!is_kind_of(stream, "_io.TextIOWrapper")) return;
  const Reference buffer(PyObject_GetAttrString(stream, "buffer"));
  if (!buffer || !(is_kind_of(buffer.get(), "_io.BufferedWriter") ||
                   is_kind_of(buffer.get(), "_io.BufferedRandom"))) {
    return;
  }
  const Reference attributes(PyObject_GenericGetDict(buffer.get(), nullptr));
  if (!attributes) return;
  if (PyDict_GetItemString(attributes.get(), "write") == nullptr) {
    static PyMethodDef definition{"write", &write_and_flush, METH_O, nullptr};
    const Reference write(PyCFunction_New(&definition, buffer.get()));
    if (!write || PyDict_SetItemString(attributes.get(), "write", write.get()) != 0) return;
  } else if (Reference(PyObject_GetAttrString(stream, "write_through")).get() != Py_False) {
    return;
  }
  const Reference reconfigure(PyObject_GetAttrString(stream, "reconfigure"));  // which flushes
  const Reference options(reconfigure ? Py_BuildValue("{sO}", "write_through", Py_True) : nullptr);
  if (options) Py_XDECREF(PyObject_VectorcallDict(reconfigure.get(), nullptr, 0, options.get()));
}

/// For those streams of `sys`.
inline void write_through(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const Reference stream(Py_XNewRef(PySys_GetObject(name)));
    if (stream) write_through(stream.get());
    PyErr_Clear();
  }
}

}  // namespace viewbridge::detail
