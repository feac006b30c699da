#include "python/protocols/numpy_interface.hpp"

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/interface_dict.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

/// Takes the array that NumPy made of another's memory. For a null pointer, it allocates.
Imported import_parsed(nb::handle array) {
  Imported imported = import_ndarray(array);
  if (PyArray_CHKFLAGS(as_ndarray(array), NPY_ARRAY_OWNDATA) != 0 &&
      core::element_count(imported.array) != 0) {
    throw core::Refusal("expected memory for shape " + text_of(shape_of(imported.array)) +
                        ", got a null pointer.");
  }
  return imported;
}

Imported import_buffer(nb::handle object) {
  nb::object buffer = checked(PyMemoryView_FromObject(object.ptr()));
  // NumPy crashes on a wrong item size in a buffer that has no owner. This gives it one.
  if (PyMemoryView_GET_BASE(buffer.ptr()) == nullptr) {
    buffer =
        checked(PyMemoryView_FromObject(checked(PyPickleBuffer_FromObject(buffer.ptr())).ptr()));
  }
  if (PyMemoryView_GET_BUFFER(buffer.ptr())->suboffsets != nullptr) {
    throw core::Refusal("expected one block of memory, got a buffer with suboffsets. Copy it.");
  }
  return import_parsed(checked(PyArray_FromAny(buffer.ptr(), nullptr, 0, 0, 0, nullptr)));
}

/// As a buffer, one whose type has no format would be an array of its bytes.
Imported import_scalar(nb::handle scalar) {
  Imported imported = import_ndarray(checked(PyArray_FromScalar(scalar.ptr(), nullptr)));
  imported.array.readonly = 1;
  return imported;
}

}  // namespace

nb::object export_numpy_interface(nb::handle view) {
  const vb_array& array = array_of(view);
  // The interface would call bfloat16 two raw bytes. Without it, NumPy goes on to `__array__`.
  if (!core::host_can_read(array.space) || array.dtype.kind == VB_BFLOAT) {
    deny_interface("__array_interface__", array);
  }
  core::order_after_queued(core::place_of(array), core::Side::host);
  // The reader holds the View itself.
  if (view_of(view).role == Role::shared) set_role(view_of(view), Role::read_on_host);
  mark_exported(view_of(view));
  return write_interface(array, 3, readable_address(array));
}

Imported import_ndarray(nb::handle array) {
  if (!PyArray_CheckExact(array.ptr()) && is_instance(array, "numpy.ma", "MaskedArray")) {
    throw core::Refusal("expected an array without a mask, got one with. Use its filled().");
  }
  PyArrayObject* source = as_ndarray(array);
  vb_array described =
      core::describe_foreign(PyArray_DATA(source), dtype_from_numpy(PyArray_DESCR(source)),
                             PyArray_NDIM(source), PyArray_DIMS(source), PyArray_STRIDES(source));
  core::require_addressable(described);
  described.readonly = static_cast<std::int32_t>(!PyArray_ISWRITEABLE(source));
  return {described, nb::borrow(array)};
}

bool has_host_interface(nb::handle object) {
  return PyObject_CheckBuffer(object.ptr()) != 0 || nb::hasattr(object, "__array_interface__") ||
         nb::hasattr(object, "__array_struct__");
}

Imported import_host_interface(nb::handle object) {
  if (PyArray_IsScalar(object.ptr(), Generic) && !PyBytes_Check(object.ptr())) {
    return import_scalar(object);
  }
  if (PyObject_CheckBuffer(object.ptr()) != 0) return import_buffer(object);
  const nb::object interface = nb::getattr(object, "__array_interface__", nb::none());
  if (!interface.is_none()) return read_numpy_interface(object, interface);
  PyObject* array = PyArray_FromStructInterface(object.ptr());
  // Borrowed, and what a class gets in place of an instance.
  if (array == Py_NotImplemented) throw core::Refusal("expected an array, got its class.");
  return import_parsed(checked(array));
}

Imported import_array_method(nb::handle object) {
  const nb::object array = object.attr("__array__")(nb::arg("copy") = false);
  if (!PyArray_Check(array.ptr())) {
    throw core::Refusal("expected an ndarray from __array__, got " + class_name(array) + ".");
  }
  return import_ndarray(array);
}

}  // namespace viewbridge::python
