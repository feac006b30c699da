#include "python/protocols/import_array.hpp"

#include "array/errors.hpp"
#include "device/backend.hpp"
#include "device/order/ordering.hpp"
#include "device/runtimes.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/cuda_array_interface.hpp"
#include "python/protocols/dlpack_import.hpp"
#include "python/protocols/numpy_interface.hpp"
#include "python/protocols/sycl_interface.hpp"
#include "python/protocols/tensor_import.hpp"
#include "python/view/exported_views.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

constexpr const char* sycl_interface = "__sycl_usm_array_interface__";
constexpr const char* cuda_interface = "__cuda_array_interface__";

Imported import_foreign(nb::handle object, bool to_keep) {
  if (PyCapsule_CheckExact(object.ptr())) return dlpack::import_capsule(object);
  if (is_tensor(object)) return import_tensor(object, to_keep);
  // Unlike DLPack, this names the array's queue.
  if (nb::hasattr(object, sycl_interface)) {
    return import_sycl_interface(object, object.attr(sycl_interface));
  }
  if (has_dlpack(object)) {
    Imported imported = dlpack::import_object(object);
    // JAX's arrays are immutable, but its capsules do not say so.
    if (is_instance(object, "jax", "Array")) imported.array.readonly = 1;
    return imported;
  }
  if (nb::hasattr(object, cuda_interface)) {
    return import_cuda_array_interface(object, object.attr(cuda_interface));
  }
  if (has_host_interface(object)) return import_host_interface(object);
  if (nb::hasattr(object, "__array__")) return import_array_method(object);
  throw core::Refusal("expected an array, got " + class_name(object) +
                      ". Pass an object with DLPack, an array interface or the buffer protocol.");
}

Imported import_any(nb::handle object, bool to_keep) {
  if (!object.is_valid()) throw core::Refusal("expected an array, got a null pointer.");
  if (PyArray_Check(object.ptr())) return import_ndarray(object);
  if (is_view(object)) return {array_of(object), nb::borrow(object)};
  try {
    return import_foreign(object, to_keep);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    throw core::Refusal("this " + class_name(object) + " did not share its memory: " +
                        class_name(error.value()) + ": " + text_of(error.value()));
  }
}

/// Refuses memory whose work nothing here could order.
void find_backend(vb_array& array) {
  const core::Vendor vendor = core::space_info(array.space).vendor;
  if (vendor == core::Vendor::none || vendor == core::Vendor::cuda) return;
  const vb_runtime* const kokkos =
      array.runtime == nullptr ? core::runtime_with(array.space) : nullptr;
  if (kokkos != nullptr &&
      ((kokkos->device() == array.device && core::locate(vendor, array.data)) ||
       core::native_backend(vendor)->device_count() == 0)) {
    array.runtime = kokkos;
  }
  core::backend_for(core::place_of(array));
}

}  // namespace

bool has_dlpack(nb::handle object) {
  return nb::hasattr(object, "__dlpack__") || dlpack::find_exchange_api(object.type()) != nullptr;
}

bool is_array(nb::handle object) {
  if (PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()) ||
      PyArray_IsScalar(object.ptr(), Generic)) {
    return false;
  }
  return PyObject_CheckBuffer(object.ptr()) != 0 || PyCapsule_CheckExact(object.ptr()) ||
         has_dlpack(object) || nb::hasattr(object, cuda_interface) ||
         nb::hasattr(object, sycl_interface) || has_host_interface(object) ||
         nb::hasattr(object, "__array__");
}

bool is_freed_in_stream_order(nb::handle object) {
  return is_view(object) || is_tensor(object) || is_instance(object, "cupy", "ndarray");
}

Imported import_array(nb::handle object) { return import_any(object, false); }

Imported import_to_copy(nb::handle object) {
  Imported imported = import_array(object);
  find_backend(imported.array);
  return imported;
}

Imported import_to_keep(nb::handle object) {
  Imported imported = import_any(object, true);
  const vb_array* origin = is_view(object) ? &array_of(object) : find_exported(imported.array);
  if (origin == nullptr) return imported;
  // A View of its own keeps both alive, whatever becomes of the exported one.
  imported.array.runtime = origin->runtime;
  imported.array.allocation = origin->allocation;
  imported.array.owner = origin->owner;
  imported.array.keeper = origin->keeper;
  imported.owner = make_view(imported.array, Role::lent);
  return imported;
}

nb::object as_view(nb::handle object) {
  if (Py_IS_TYPE(object.ptr(), view_type)) return nb::borrow(object);
  Imported imported = import_to_keep(object);
  find_backend(imported.array);
  return make_view(imported.array, Role::shared);
}

}  // namespace viewbridge::python
