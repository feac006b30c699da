#include "python/sycl/sycl_backend.hpp"

#include "array/array.hpp"
#include "array/copy_plan.hpp"
#include "python/frameworks/framework.hpp"
#include "python/protocols/kokkos_import.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/sycl/torch_xpu.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python::sycl {
namespace {

using nb::literals::operator""_a;

nb::module_ memory_module() { return nb::module_::import_("dpctl.memory"); }

/// A View that holds nothing, on its device's default queue.
nb::object borrow(vb_array array) {
  core::disown(array);
  array.runtime = nullptr;
  array.readonly = 0;
  return make_view(array, Role::lent);
}

/// The queue takes any address from an object with the buffer protocol, and never reads it itself.
nb::object bytes_at(const void* data, std::size_t bytes) {
  return checked(PyMemoryView_FromMemory(static_cast<char*>(const_cast<void*>(data)),
                                         static_cast<Py_ssize_t>(bytes), PyBUF_WRITE));
}

/// Integers keep every bit, and need none of a device's optional floating-point types.
nb::object as_integers(vb_array array) {
  if (array.dtype.itemsize <= 8 && array.dtype.kind != VB_COMPLEX) array.dtype.kind = VB_UINT;
  return dpnp_framework().share(borrow(array));
}

/// The arrays of a `vb_cast` have only the destination's type, and no place.
void cast_with_dpnp(const core::Place& place, const vb_cast& cast) {
  const auto share = [&](vb_array array, const void* data, int itemsize) {
    array.data = const_cast<void*>(data);
    array.dtype = {VB_FLOAT, static_cast<std::uint16_t>(itemsize)};
    array.space = place.space;
    array.device = place.device;
    core::classify_layout(array);
    return dpnp_framework().share(borrow(array));
  };
  const int size = cast.destination.dtype.itemsize;
  const nb::object to = share(cast.destination, cast.destination.data, size);
  const nb::object from = share(cast.source, cast.source.data, size == 4 ? 8 : 4);
  const nb::module_ dpnp = nb::module_::import_("dpnp");
  const nb::object is_nan = dpnp.attr("isnan");
  const auto differs = [&](nb::handle a, nb::handle b) {
    return dpnp.attr("not_equal")(a, b) & ~(is_nan(a) & is_nan(b));
  };
  const nb::object converted = from.attr("astype")(to.attr("dtype"));
  nb::object is_written = nb::bool_(true);
  if (cast.only_changes != 0) is_written = differs(to.attr("astype")(from.attr("dtype")), from);
  if (cast.reference != nullptr) {
    is_written = differs(share(cast.destination, cast.reference, size), converted);
  }
  if (cast.overflow != nullptr) {
    const nb::object overflows = dpnp.attr("isinf")(converted) & dpnp.attr("isfinite")(from);
    if (nb::bool_(overflows.attr("any")())) *cast.overflow = 1;
  }
  dpnp.attr("copyto")(to, converted, "where"_a = is_written);
}

/// The library may call it from a thread without the GIL.
class Sycl final : public core::NativeBackend {
 public:
  std::int32_t device_count() override {
    const nb::gil_scoped_acquire gil;
    return sycl::device_count();
  }
  std::int32_t default_device() override {
    const nb::gil_scoped_acquire gil;
    return sycl::default_device();
  }
  void wait(std::int32_t device) override {
    if (Py_IsInitialized() == 0 && PyGILState_Check() == 0) return;
    const nb::gil_scoped_acquire gil;
    const nb::error_scope pending;
    wait_for_queues();
    wait_for_torch(device);
  }

  core::Memory allocate(const core::Place& place, std::size_t bytes,
                        const std::string& /*label*/) override {
    const nb::gil_scoped_acquire gil;
    const char* type = "MemoryUSMDevice";
    if (place.space == VB_SYCL_SHARED_USM_SPACE) type = "MemoryUSMShared";
    if (place.space == VB_SYCL_HOST_USM_SPACE) type = "MemoryUSMHost";
    try {
      nb::object memory =
          memory_module().attr(type)(bytes, "alignment"_a = core::allocation_alignment,
                                     "queue"_a = default_queue(place.device));
      auto* data = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(memory.attr("_pointer")));
      return {data, [held = keep_for_host(memory)](void* /*data*/) mutable { held = {}; }};
    } catch (const nb::python_error& error) {
      if (!error.matches(memory_module().attr("USMAllocationError"))) throw;
      return {};
    }
  }

  void copy_bytes(const core::Place& place, void* to, const void* from,
                  std::size_t bytes) override {
    const nb::gil_scoped_acquire gil;
    default_queue(place.device).attr("memcpy")(bytes_at(to, bytes), bytes_at(from, bytes), bytes);
  }

  void copy_elements(const core::Place& /*place*/, const vb_array& destination,
                     const vb_array& source) override {
    const nb::gil_scoped_acquire gil;
    as_integers(destination)[nb::ellipsis()] = as_integers(source);
  }

  bool has_kernels() override {
    const nb::gil_scoped_acquire gil;
    return !nb::module_::import_("importlib.util").attr("find_spec")("dpnp").is_none();
  }

  bool try_fill(const vb_array& destination, const void* element) override {
    const nb::gil_scoped_acquire gil;
    const int byte = core::memset_byte(destination, element);
    if (byte == VB_ANY) return false;
    const nb::object bytes = borrow(core::as_bytes(destination, core::byte_range(destination)));
    memory_module().attr("as_usm_memory")(bytes).attr("memset")(byte);
    return true;
  }

  /// Without dpnp, `queue_casts` says what is missing.
  bool can_cast() override { return true; }

  void queue_casts(const core::Place& place, const std::vector<vb_cast>& casts) override {
    const nb::gil_scoped_acquire gil;
    for (const vb_cast& cast : casts) cast_with_dpnp(place, cast);
  }
};

}  // namespace

core::NativeBackend& backend() { return only_instance<Sycl>(); }

}  // namespace viewbridge::python::sycl
