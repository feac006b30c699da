#include "python/import_array.hpp"

#include <string>

#include "core/array.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/exported_views.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/cuda_array_interface.hpp"
#include "python/protocols/dlpack_import.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// Imports nothing: while a library is not loaded, no array of its making exists.
bool is_instance(nb::handle object, const char* module_name, const char* type) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  const nb::object found = module.is_valid() ? nb::getattr(module, type, nb::none()) : nb::none();
  return !found.is_none() && nb::isinstance(object, found);
}

Imported import_ndarray(nb::handle object) {
  if (!PyArray_CheckExact(object.ptr()) && is_instance(object, "numpy.ma", "MaskedArray")) {
    throw core::Refusal("expected an array without a mask, got a MaskedArray. Use its filled().");
  }
  PyArrayObject* source = as_ndarray(object);
  vb_array array =
      core::describe_foreign(PyArray_DATA(source), dtype_from_numpy(PyArray_DESCR(source)),
                             PyArray_NDIM(source), PyArray_DIMS(source), PyArray_STRIDES(source));
  array.readonly = static_cast<std::int32_t>(!PyArray_ISWRITEABLE(source));
  return {array, nb::borrow(object)};
}

/// DLPack has no word for a tensor's lazy bits, so its values would arrive with the wrong sign.
void require_resolved(nb::handle tensor, const std::string& bit) {
  if (!tensor.attr(("is_" + bit).c_str())().is(Py_True)) return;
  throw core::Refusal("expected a tensor whose memory holds its values, got one with the lazy " +
                      bit + " bit. Call resolve_" + bit + "() on it.");
}

Imported import_tensor(nb::handle tensor) {
  require_resolved(tensor, "conj");
  require_resolved(tensor, "neg");
  return dlpack::import_object(tensor.attr("detach")());
}

/// Growing a tensor frees its memory, whoever holds it. Making a NumPy array of it is the one way
/// to turn that into an error, and works on the CPU only.
void forbid_resizing(nb::handle tensor) {
  if (!tensor.attr("is_cpu").is(Py_True)) return;
  const nb::module_ torch = nb::module_::import_("torch");
  const bool numpy_lacks_type = tensor.attr("dtype").is(torch.attr("bfloat16"));
  const nb::object detached = tensor.attr("detach")();
  (numpy_lacks_type ? detached.attr("view")(torch.attr("int16")) : detached).attr("numpy")();
}

Imported import_foreign(nb::handle object) {
  if (PyCapsule_CheckExact(object.ptr())) return dlpack::import_capsule(object);
  if (is_instance(object, "torch", "Tensor")) return import_tensor(object);
  if (nb::hasattr(object, "__dlpack__")) {
    Imported imported = dlpack::import_object(object);
    // JAX's arrays are immutable, but its capsules do not say so.
    if (is_instance(object, "jax", "Array")) imported.array.readonly = 1;
    return imported;
  }
  if (nb::hasattr(object, "__cuda_array_interface__")) {
    return import_cuda_array_interface(object, object.attr("__cuda_array_interface__"));
  }
  // NumPy parses these two protocols, and shares the memory in both.
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    const nb::object buffer = checked(PyMemoryView_FromObject(object.ptr()));
    return import_ndarray(checked(PyArray_FromAny(buffer.ptr(), nullptr, 0, 0, 0, nullptr)));
  }
  if (nb::hasattr(object, "__array_interface__")) {
    return import_ndarray(checked(PyArray_FromInterface(object.ptr())));
  }
  throw core::Refusal("expected an array, got " + class_name(object) +
                      ". Pass an object with DLPack, an array interface or the buffer protocol.");
}

}  // namespace

bool is_array(nb::handle object) {
  if (PyArray_IsScalar(object.ptr(), Generic)) return false;
  return PyObject_CheckBuffer(object.ptr()) != 0 || PyCapsule_CheckExact(object.ptr()) ||
         nb::hasattr(object, "__dlpack__") || nb::hasattr(object, "__cuda_array_interface__") ||
         nb::hasattr(object, "__array_interface__");
}

Imported import_array(nb::handle object) {
  if (!object.is_valid()) throw core::Refusal("expected an array, got a null pointer.");
  if (is_view(object)) return {array_of(object), nb::borrow(object)};
  if (PyArray_Check(object.ptr())) return import_ndarray(object);
  try {
    return import_foreign(object);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    throw core::Refusal("this " + class_name(object) + " did not share its memory: " +
                        class_name(error.value()) + ": " + text_of(error.value()));
  }
}

Imported import_to_keep(nb::handle object) {
  Imported imported = import_array(object);
  const vb_array* origin = is_view(object) ? &array_of(object) : find_exported(imported.array);
  if (origin == nullptr) {
    if (is_instance(object, "torch", "Tensor")) forbid_resizing(object);
    return imported;
  }
  // A View of its own keeps both alive, whatever becomes of the exported one.
  imported.array.runtime = origin->runtime;
  imported.array.allocation = origin->allocation;
  imported.array.owner = origin->owner;
  imported.owner = make_view(imported.array, Role::lent);
  return imported;
}

nb::object as_view(nb::handle object) {
  if (is_view(object)) return nb::borrow(object);
  const Imported imported = import_to_keep(object);
  const core::SpaceInfo& space = core::space_info(imported.array.space);
  if (space.vendor == core::Vendor::hip || space.vendor == core::Vendor::sycl) {
    throw core::Refusal(std::string("only Kokkos can order work in ") + space.name +
                        ". Convert the array in C++, with from_python.");
  }
  return make_view(imported.array, Role::shared);
}

}  // namespace viewbridge::python
