#include "python/protocols/dlpack_export.hpp"

#include <nanobind/stl/pair.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/new_view.hpp"
#include "python/view.hpp"

namespace viewbridge::python::dlpack {
namespace {

/// A consumer may call this on any thread, and after Python has finalized.
template <class Managed>
void release(Managed* managed) {
  if (Py_IsInitialized() != 0) {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(static_cast<PyObject*>(managed->context));
    PyGILState_Release(state);
  }
  delete managed;
}

template <class Managed>
Managed* make_managed(nb::handle view, Device device) {
  const vb_array& array = array_of(view);
  auto* managed = new Managed{};
  managed->tensor = {array.data,
                     device,
                     array.rank,
                     static_cast<std::uint8_t>(array.dtype.kind),
                     static_cast<std::uint8_t>(array.dtype.itemsize * 8),
                     1,
                     array.extents,
                     array.strides,
                     0};
  managed->context = view.inc_ref().ptr();
  managed->deleter = &release<Managed>;
  return managed;
}

template <class Managed>
void call_deleter(Managed* managed) {
  const nb::error_scope pending;  // the deleter may run Python code
  if (managed->deleter != nullptr) managed->deleter(managed);
}

template <class Managed>
nb::object enclose(Managed* managed) {
  // A consumer renames the capsule when it takes the tensor over.
  const auto release_if_unused = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::capsule_name) != 0) {
      call_deleter(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name)));
    }
  };
  PyObject* capsule = PyCapsule_New(managed, Managed::capsule_name, release_if_unused);
  if (capsule == nullptr) call_deleter(managed);
  return checked(capsule);
}

std::optional<std::pair<int, int>> optional_pair(nb::handle value, const char* name) {
  if (value.is_none()) return std::nullopt;
  std::pair<int, int> pair;
  if (!nb::try_cast(value, pair)) {
    throw core::Refusal(std::string(name) + " must be None or two integers, got " + text_of(value) +
                        ".");
  }
  return pair;
}

bool asks_for_no_order(const vb_array& array, nb::handle stream) {
  const core::Vendor vendor = core::space_info(array.space).vendor;
  if (stream.is_none() || vendor == core::Vendor::sycl) return false;
  std::int64_t handle = 0;
  if (!nb::try_cast(stream, handle) || handle < -1 ||
      (handle == 0 && vendor == core::Vendor::cuda)) {
    throw core::Refusal("stream must be None, -1 or a stream's handle, got " + text_of(stream) +
                        ". CUDA's default stream is 1.");
  }
  return handle == -1;
}

/// The device to export on, which differs from the View's own only if that is the host.
Device choose_device(const vb_array& array, nb::handle dl_device) {
  const Device own = device_of(array);
  const auto wanted = optional_pair(dl_device, "dl_device");
  if (!wanted || *wanted == std::pair(own.type, own.id)) return own;
  if (wanted->first == cpu) return {cpu, 0};
  throw core::Refusal(mention(array) + " is in " + core::space_info(array.space).name +
                      " on device " + std::to_string(own.id) + ", and cannot move to device " +
                      text_of(dl_device) + ". Import it first, then move it.");
}

nb::object share(nb::handle view, nb::handle stream, Device& device) {
  const vb_array& array = array_of(view);
  if (device.type == cpu) require_host_readable(array, "pass copy=True");
  if (asks_for_no_order(array, stream)) {
    mark_exported(view_of(view));
    return nb::borrow(view);
  }
  // Only a consumer on the host, such as NumPy, names no stream for managed memory.
  const bool on_host = device.type == cpu || (stream.is_none() && core::host_can_read(array.space));
  if (on_host && device.type == cuda) device.type = cuda_managed;
  return hand_over(view, on_host ? core::Side::host : core::Side::device);
}

}  // namespace

Device device_of(const vb_array& array) {
  if (!core::belongs_to_device(array.space)) return {cpu, 0};
  switch (core::space_info(array.space).vendor) {
    case core::Vendor::hip:
      return {rocm, array.device};
    case core::Vendor::sycl:
      return {one_api, array.device};
    default:
      return {cuda, array.device};
  }
}

Versioned* make_versioned(nb::handle view, Device device) {
  auto* managed = make_managed<Versioned>(view, device);
  managed->major = major_version;
  managed->minor = minor_version;
  managed->flags = array_of(view).readonly != 0 ? read_only_flag : 0;
  return managed;
}

nb::object make_legacy_capsule(nb::handle view, Device device) {
  return enclose(make_managed<Legacy>(view, device));
}

nb::object make_capsule(Versioned* managed) { return enclose(managed); }

nb::object export_capsule(nb::handle view, nb::handle stream, nb::handle max_version,
                          nb::handle dl_device, nb::handle copy) {
  const vb_array& array = array_of(view);
  const auto version = optional_pair(max_version, "max_version");
  const bool versioned = version && version->first >= static_cast<int>(major_version);
  const bool copies = static_cast<bool>(nb::bool_(copy));
  Device device = choose_device(array, dl_device);
  if (!versioned && !copies && array.readonly != 0) {
    throw core::Refusal(mention(array) +
                        " is read-only, which DLPack before 1.0 cannot say. Pass "
                        "max_version=(1, 0), or use to_numpy, to_cupy or to_torch.");
  }
  const nb::object exported =
      share(copies ? copy_view(array, device.type == cpu ? core::host_place : core::place_of(array))
                   : nb::borrow(view),
            stream, device);
  if (!versioned) return make_legacy_capsule(exported, device);
  Versioned* managed = make_versioned(exported, device);
  if (copies) managed->flags |= copied_flag;
  return make_capsule(managed);
}

}  // namespace viewbridge::python::dlpack
