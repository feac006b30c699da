#include "python/protocols/dlpack_import.hpp"

#include <cstdint>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/protocols/sycl_interface.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/view/arguments.hpp"

namespace viewbridge::python::dlpack {
namespace {

/// False if it overflows.
bool scale_stride(std::int64_t stride, std::int64_t itemsize, std::int64_t& bytes) {
  if (!__builtin_mul_overflow(stride, itemsize, &bytes)) return true;
  // CuPy divides a negative stride as an unsigned number, which wrapping around once undoes.
  std::uint64_t as_unsigned = 0;
  return !__builtin_mul_overflow(stride, itemsize, &as_unsigned);
}

vb_array geometry_of(const Tensor& tensor) {
  const vb_dtype dtype = dtype_of(tensor);
  core::require_supported_rank(tensor.rank);
  core::Axes strides{};
  bool overflows = false;
  const bool is_strided = tensor.strides != nullptr && tensor.extents != nullptr;
  for (int axis = 0; is_strided && axis < tensor.rank; ++axis) {
    if (scale_stride(tensor.strides[axis], dtype.itemsize, strides[axis])) continue;
    strides[axis] = 0;
    overflows = overflows || tensor.extents[axis] > 1;
  }
  void* data = core::displaced(tensor.data, static_cast<std::int64_t>(tensor.byte_offset));
  const vb_array array = core::describe_foreign(data, dtype, tensor.rank, tensor.extents,
                                                is_strided ? strides.data() : nullptr);
  if (overflows && core::element_count(array) != 0) {
    throw core::Refusal("expected strides that stay inside the address space, got " +
                        core::tuple_text(tensor.strides, tensor.rank) +
                        " elements. Copy the array.");
  }
  core::require_addressable(array);
  return array;
}

}  // namespace

std::int32_t space_of(std::int32_t device_type) {
  switch (device_type) {
    case cpu:
      return VB_HOST_SPACE;
    case cuda:
      return VB_CUDA_SPACE;
    case cuda_host:
      return VB_CUDA_HOST_PINNED_SPACE;
    case cuda_managed:
      return VB_CUDA_UVM_SPACE;
    case rocm:
      return VB_HIP_SPACE;
    case rocm_host:
      return VB_HIP_HOST_PINNED_SPACE;
    case one_api:
      return VB_SYCL_DEVICE_USM_SPACE;
    default:
      throw core::Refusal("expected host, CUDA, ROCm or oneAPI memory, got DLPack device type " +
                          std::to_string(device_type) + ". Move the array.");
  }
}

vb_dtype dtype_of(const Tensor& tensor) {
  const vb_dtype dtype{tensor.kind, static_cast<std::uint16_t>(tensor.bits / 8)};
  if (tensor.lanes == 1 && tensor.bits % 8 == 0 && core::is_supported(dtype)) return dtype;
  throw core::Refusal(core::unsupported_dtype_text("DLPack type " + std::to_string(tensor.kind) +
                                                   " of " + std::to_string(tensor.lanes) + " x " +
                                                   std::to_string(tensor.bits) + " bits"));
}

void refine_cuda_space(vb_array& array) {
  const auto location = core::cuda::locate(array.data);
  if (!location || location->space == VB_CUDA_SPACE) return;
  array.space = location->space;
  array.device = location->device;
}

vb_array describe(const Tensor& tensor) {
  vb_array array = geometry_of(tensor);
  array.space = space_of(tensor.device.type);
  array.device = tensor.device.type == cpu ? 0 : tensor.device.id;
  if (array.device < 0) {
    throw core::Refusal("expected a device from 0, got " + std::to_string(array.device) +
                        ". Correct the array's description.");
  }
  if (tensor.device.type == cuda || tensor.device.type == cuda_managed) refine_cuda_space(array);
  if (tensor.device.type == rocm) {  // DLPack has no code for its managed memory
    if (const auto location = core::locate(core::Vendor::hip, array.data))
      array.space = location->space;
  }
  if (tensor.device.type == one_api) refine_sycl_space(array);
  return array;
}

const ExchangeApi* find_exchange_api(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), ExchangeApi::capsule_name) == 0) return nullptr;
  const auto* api =
      static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), ExchangeApi::capsule_name));
  return api->major == major_version && api->export_object != nullptr ? api : nullptr;
}

namespace {

template <class Managed>
Managed* peek(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::capsule_name) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::capsule_name));
}

template <class Managed>
nb::object take_over(nb::handle capsule, Managed* managed) {
  nb::object owner = checked(PyCapsule_New(managed, nullptr, [](PyObject* self) {
    auto* held = static_cast<Managed*>(PyCapsule_GetPointer(self, nullptr));
    const nb::error_scope pending;  // the deleter may run Python code
    if (held->deleter != nullptr) held->deleter(held);
  }));
  PyCapsule_SetName(capsule.ptr(), Managed::used_capsule_name);
  return owner;
}

Device claimed_device(nb::handle object) {
  const nb::object claimed = object.attr("__dlpack_device__")();
  try {
    // Only SYCL's number is needed before the capsule gives it.
    Device device{};
    if (nb::try_cast(checked(PyNumber_Long(claimed[0].ptr())), device.type) &&
        (device.type != one_api ||
         nb::try_cast(checked(PyNumber_Long(claimed[1].ptr())), device.id))) {
      return device;
    }
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
  throw core::Refusal("expected two integers from __dlpack_device__, got " + shown(claimed) + ".");
}

/// The producer orders the call's stream, or else the default one, after which a later hand-over
/// orders all.
nb::object stream_for(nb::handle object, Device device) {
  const core::Stream* const stream = core::StreamScope::current();
  if (device.type == cuda || device.type == cuda_managed) {
    return nb::int_(reinterpret_cast<std::uintptr_t>(
        stream != nullptr && stream->vendor() == core::Vendor::cuda ? stream->handle()
                                                                    : core::cuda::legacy_stream()));
  }
  if (device.type == rocm && stream != nullptr && stream->vendor() == core::Vendor::hip) {
    return nb::int_(reinterpret_cast<std::uintptr_t>(stream->handle()));
  }
  // PyTorch takes no queue, and its own are waited for.
  if (device.type == one_api && !is_instance(object, "torch", "Tensor") &&
      sycl::device_count() > 0) {
    return sycl::default_queue(device.id);
  }
  return nb::none();
}

nb::object request_capsule(nb::handle object, Device device) {
  const nb::object stream = stream_for(object, device);
  const nb::object method = object.attr("__dlpack__");
  try {
    return method(nb::arg("stream") = stream, nb::arg("copy") = false,
                  nb::arg("max_version") = nb::make_tuple(major_version, minor_version));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return stream.is_none() ? method() : method(nb::arg("stream") = stream);
}

nb::object request_through_table(nb::handle object) {
  const ExchangeApi* api = find_exchange_api(object.type());
  Versioned* managed = nullptr;
  if (api != nullptr && api->export_object(object.ptr(), &managed) == 0 && managed != nullptr) {
    return make_capsule(managed);
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  throw core::Refusal("the DLPack functions of " + class_name(object) + " gave no tensor.");
}

/// Writes to a copy would never reach the array that the caller named.
Imported import_original(nb::handle capsule) {
  const auto* managed = peek<Versioned>(capsule);
  if (managed != nullptr && managed->major == major_version &&
      (managed->flags & copied_flag) != 0) {
    throw core::Refusal(
        "expected the array's own memory, but it gave a copy. If a copy will do, pass the capsule "
        "from its __dlpack__().");
  }
  return import_capsule(capsule);
}

}  // namespace

Imported import_capsule(nb::handle capsule) {
  if (auto* legacy = peek<Legacy>(capsule)) {
    const vb_array array = describe(legacy->tensor);
    return {array, take_over(capsule, legacy)};
  }
  auto* managed = peek<Versioned>(capsule);
  if (managed == nullptr) {
    throw core::Refusal("expected an unused DLPack capsule, got " + shown(capsule) +
                        ". Export the array again.");
  }
  if (managed->major != major_version) {
    throw core::Refusal("expected DLPack 1, got version " + std::to_string(managed->major) +
                        ". Upgrade viewbridge.");
  }
  vb_array array = describe(managed->tensor);
  array.readonly = static_cast<std::int32_t>((managed->flags & read_only_flag) != 0);
  return {array, take_over(capsule, managed)};
}

Imported import_object(nb::handle object) {
  // The C functions order no stream, which is why they come second.
  if (!nb::hasattr(object, "__dlpack__")) return import_original(request_through_table(object));
  const Device device = claimed_device(object);
  const std::int32_t space = space_of(device.type);
  Imported imported = import_original(request_capsule(object, device));
  // PyTorch says that a tensor is pinned only here, and not in the capsule.
  if (space == VB_CUDA_HOST_PINNED_SPACE) refine_cuda_space(imported.array);
  return imported;
}

}  // namespace viewbridge::python::dlpack
