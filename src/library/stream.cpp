#include "library/stream.hpp"

#include "array/space.hpp"
#include "call/arguments.hpp"
#include "device/backend.hpp"
#include "device/drivers/cuda_driver.hpp"

namespace viewbridge::library {
namespace {

std::int32_t device_of(const vb_call& call) {
  if (core::cuda::has_one_device()) return 0;
  const call::Arguments arguments(call);
  for (std::size_t number = 0; number < arguments.array_count(); ++number) {
    const vb_array& array = *arguments.array(number).array;
    if (array.space == VB_CUDA_SPACE && array.data != nullptr) return array.device;
  }
  return core::native_backend(core::Vendor::cuda)->default_device();
}

}  // namespace

std::optional<vb_instance> instance_for(void* stream, const vb_call& call) {
  if (stream == nullptr || !core::cuda::is_loaded()) return std::nullopt;
  return vb_instance{device_of(call), 0, stream, nullptr, nullptr};
}

}  // namespace viewbridge::library
