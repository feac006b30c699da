// Compiles only if what the library assumes of AMD's runtime agrees with ROCm's own headers.
#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <type_traits>

#include "device/hip/runtime.hpp"

namespace hip = viewbridge::hip;

static_assert(hip::out_of_memory == hipErrorOutOfMemory);
static_assert(hip::infer_direction == hipMemcpyDefault);
static_assert(hip::event_without_timing == hipEventDisableTiming);
static_assert(hip::managed_for_every_stream == hipMemAttachGlobal);
static_assert(hip::pinned_for_every_device == hipHostMallocPortable);
static_assert(hip::pinned_type == hipMemoryTypeHost);
static_assert(hip::device_type == hipMemoryTypeDevice);
static_assert(hip::managed_type == hipMemoryTypeManaged);
static_assert(hip::processors_attribute == hipDeviceAttributeMultiprocessorCount);
static_assert(hip::shared_bytes_attribute == hipDeviceAttributeMaxSharedMemoryPerBlock);
static_assert(hip::warp_threads_attribute == hipDeviceAttributeWarpSize);
static_assert(hipStreamCaptureStatusNone == 0);

static_assert(sizeof(hip::PointerAttributes) == sizeof(hipPointerAttribute_t));
static_assert(offsetof(hip::PointerAttributes, device) == offsetof(hipPointerAttribute_t, device));
static_assert(offsetof(hip::PointerAttributes, is_managed) ==
              offsetof(hipPointerAttribute_t, isManaged));
static_assert(sizeof(hip::DeviceProperties) == sizeof(hipDeviceProp_tR0600));
static_assert(offsetof(hip::DeviceProperties, architecture) ==
              offsetof(hipDeviceProp_tR0600, gcnArchName));

template <class... Ours, class... Theirs>
constexpr bool is_passed_alike(hip::Entry<Ours...> hip::Runtime::* /*entry*/,
                               hipError_t (* /*function*/)(Theirs...)) {
  return (
      (sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>) &&
      ...);
}

using Runtime = hip::Runtime;
static_assert(is_passed_alike(&Runtime::take_last_error, &hipGetLastError));
static_assert(is_passed_alike(&Runtime::device_count, &hipGetDeviceCount));
static_assert(is_passed_alike(&Runtime::get_device, &hipGetDevice));
static_assert(is_passed_alike(&Runtime::set_device, &hipSetDevice));
static_assert(is_passed_alike(&Runtime::device_attribute, &hipDeviceGetAttribute));
static_assert(is_passed_alike(&Runtime::device_properties, &hipGetDevicePropertiesR0600));
static_assert(is_passed_alike(&Runtime::pointer_attributes, &hipPointerGetAttributes));
static_assert(is_passed_alike(&Runtime::allocate, &hipMalloc));
static_assert(is_passed_alike(&Runtime::allocate_managed, &hipMallocManaged));
static_assert(is_passed_alike(&Runtime::allocate_pinned, &hipHostMalloc));
static_assert(is_passed_alike(&Runtime::free, &hipFree));
static_assert(is_passed_alike(&Runtime::free_pinned, &hipHostFree));
static_assert(is_passed_alike(&Runtime::queue_copy, &hipMemcpyAsync));
static_assert(is_passed_alike(&Runtime::wait_for_device, &hipDeviceSynchronize));
static_assert(is_passed_alike(&Runtime::wait_for_stream, &hipStreamSynchronize));
static_assert(is_passed_alike(&Runtime::is_capturing, &hipStreamIsCapturing));
static_assert(is_passed_alike(&Runtime::create_event, &hipEventCreateWithFlags));
static_assert(is_passed_alike(&Runtime::destroy_event, &hipEventDestroy));
static_assert(is_passed_alike(&Runtime::record_event, &hipEventRecord));
static_assert(is_passed_alike(&Runtime::stream_wait, &hipStreamWaitEvent));
static_assert(is_passed_alike(&Runtime::load_module, &hipModuleLoadData));
static_assert(is_passed_alike(&Runtime::find_function, &hipModuleGetFunction));
static_assert(is_passed_alike(&Runtime::launch, &hipModuleLaunchKernel));
