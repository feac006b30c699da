#include "python/protocols/numpy_interface.hpp"

#include "core/array.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/interface_dict.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

[[noreturn]] void refuse_mask() {
  throw core::Refusal("expected an array without a mask, got one with. Use its filled().");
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
    refuse_mask();
  }
  PyArrayObject* source = as_ndarray(array);
  vb_array described =
      core::describe_foreign(PyArray_DATA(source), dtype_from_numpy(PyArray_DESCR(source)),
                             PyArray_NDIM(source), PyArray_DIMS(source), PyArray_STRIDES(source));
  described.readonly = static_cast<std::int32_t>(!PyArray_ISWRITEABLE(source));
  return {described, nb::borrow(array)};
}

bool has_host_interface(nb::handle object) {
  return PyObject_CheckBuffer(object.ptr()) != 0 || nb::hasattr(object, "__array_interface__") ||
         nb::hasattr(object, "__array_struct__");
}

// NumPy parses these protocols, and shares the memory in each.
Imported import_host_interface(nb::handle object) {
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    const nb::object buffer = checked(PyMemoryView_FromObject(object.ptr()));
    return import_ndarray(checked(PyArray_FromAny(buffer.ptr(), nullptr, 0, 0, 0, nullptr)));
  }
  const nb::object interface = nb::getattr(object, "__array_interface__", nb::none());
  if (!interface.is_none() && !interface.attr("get")("mask").is_none()) refuse_mask();
  PyObject* array = interface.is_none() ? PyArray_FromStructInterface(object.ptr())
                                        : PyArray_FromInterface(object.ptr());
  // Borrowed, and what a class gets in place of an instance.
  if (array == Py_NotImplemented) throw core::Refusal("expected an array, got its class.");
  return import_ndarray(checked(array));
}

Imported import_array_method(nb::handle object) {
  const nb::object array = object.attr("__array__")(nb::arg("copy") = false);
  if (!PyArray_Check(array.ptr())) {
    throw core::Refusal("expected an ndarray from __array__, got " + class_name(array) + ".");
  }
  return import_ndarray(array);
}

}  // namespace viewbridge::python
