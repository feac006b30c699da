
#include "array/errors.hpp"
#include "python/frameworks/framework.hpp"
#include "python/parts.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

nb::object convert(const char* operation, Library library, nb::handle object, bool copy) {
  return core::in_operation(operation, [&] {
    const nb::object view = as_view(object);
    Framework& framework = framework_for(library, array_of(view));
    return copy ? framework.copy(view) : framework.share(view);
  });
}

/// NumPy calls this only when the buffer protocol has refused.
nb::object to_ndarray(nb::handle self, nb::handle dtype, nb::handle copy) {
  nb::object array = convert("__array__", Library::numpy, self, copy.is(Py_True));
  if (dtype.is_none() || array.attr("dtype").equal(dtype)) return array;
  if (copy.is(Py_False)) {
    throw core::Refusal("__array__: a cast to " + text_of(dtype) + " copies. Pass copy=True.");
  }
  return array.attr("astype")(dtype);
}

nb::tuple dlpack_device(nb::handle self) {
  const dlpack::Device device = dlpack::device_of(array_of(as_view(self)));
  return nb::make_tuple(device.type, device.id);
}

nb::object from_dlpack(nb::handle object) {
  return core::in_operation("from_dlpack", [&] {
    if (PyCapsule_CheckExact(object.ptr()) || has_dlpack(object)) return as_view(object);
    throw core::Refusal("expected an object with __dlpack__, got " + class_name(object) +
                        ". Use asview, which reads every protocol.");
  });
}

void add_conversion(nb::module_& module, const char* name, Library library, const char* doc) {
  const auto function = [name, library](nb::handle object, bool copy) {
    return convert(name, library, object, copy);
  };
  module.def(name, function, "array"_a.none(), nb::kw_only(), "copy"_a = false, doc);
  add_method(name, function, nb::kw_only(), "copy"_a = false, doc);
}

}  // namespace

void add_conversions(nb::module_& module) {
  add_method("__array__", &to_ndarray, "dtype"_a = nb::none(), "copy"_a = nb::none());
  add_method("__dlpack_device__", &dlpack_device);
  add_conversion(module, "to_numpy", Library::numpy,
                 "A NumPy array over the same memory, or with `copy` a new one on the host.");
  add_conversion(module, "to_cupy", Library::cupy,
                 "A CuPy array over the same memory, or with `copy` a new one on the GPU.");
  add_conversion(module, "to_torch", Library::torch,
                 "A tensor over the same memory, or with `copy` a new one on the same device.\n\n"
                 "Negative strides are refused, since PyTorch has none.");
  add_conversion(
      module, "to_jax", Library::jax,
      "A JAX array over the same memory, or with `copy` a new one on the same device.\n\n"
      "It refuses what JAX would silently copy or narrow: gaps between elements, an address that "
      "is not aligned to 64 bytes (16 on a GPU), and 64-bit types while `jax_enable_x64` is off. "
      "JAX assumes that an array never changes, so convert again after a write, and write only "
      "once JAX's results are ready.");
  add_conversion(module, "to_dpnp", Library::dpnp,
                 "A dpnp array over the same memory, or with `copy` a new one on a SYCL device.");
  add_conversion(module, "to_xp", Library::xp,
                 "`to_numpy` for host and pinned memory, and `to_cupy` or `to_dpnp` for device and "
                 "managed memory.");
  module.def("from_dlpack", &from_dlpack, "array"_a.none(),
             "A View over the memory of a DLPack producer or capsule.");
  module.def(
      "asview",
      [](nb::handle object) {
        return core::in_operation("asview", [&] { return as_view(object); });
      },
      "array"_a.none(),
      "A View over the memory of any array, which it keeps alive. It never copies.\n\n"
      "It reads DLPack, the CUDA and SYCL array interfaces, the buffer protocol, "
      "`__array_interface__`, `__array_struct__` and `__array__`.");
}

}  // namespace viewbridge::python
