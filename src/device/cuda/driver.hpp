// The part of NVIDIA's driver that allocating, copying and launching need.
#pragma once

#include <cstddef>

#include "device/drivers/cuda_library.hpp"

namespace viewbridge::cuda {

using core::cuda::call;
using core::cuda::Entry;
using core::cuda::Handle;

/// The legacy default stream, for work that is ordered against the whole device.
inline constexpr Handle work_stream = nullptr;

struct Driver {
  void* library;
  Entry<unsigned> initialize{library, "cuInit"};
  Entry<int*> device_count{library, "cuDeviceGetCount"};
  Entry<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
  Entry<std::size_t*, int> total_memory{library, "cuDeviceTotalMem_v2"};
  Entry<std::size_t*, std::size_t*> memory_info{library, "cuMemGetInfo_v2"};
  Entry<Handle*> current_context{library, "cuCtxGetCurrent"};
  Entry<int*> current_device{library, "cuCtxGetDevice"};
  Entry<void**, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Entry<void**, std::size_t, unsigned> allocate_managed{library, "cuMemAllocManaged"};
  Entry<void**, std::size_t, unsigned> allocate_pinned{library, "cuMemHostAlloc"};
  Entry<void*> free{library, "cuMemFree_v2"};
  Entry<void*> free_pinned{library, "cuMemFreeHost"};
  Entry<void*, unsigned char, std::size_t, Handle> set_bytes{library, "cuMemsetD8Async"};
  Entry<void*, const void*, std::size_t, Handle> queue_copy{library, "cuMemcpyAsync"};
  Entry<Handle*, const void*> create_pool{library, "cuMemPoolCreate"};
  Entry<Handle, int, void*> get_pool_attribute{library, "cuMemPoolGetAttribute"};
  Entry<Handle, int, void*> set_pool_attribute{library, "cuMemPoolSetAttribute"};
  Entry<void**, std::size_t, Handle, Handle> allocate_from_pool{library, "cuMemAllocFromPoolAsync"};
  Entry<void*, Handle> free_to_pool{library, "cuMemFreeAsync"};
  Entry<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Entry<Handle, Handle> record_event{library, "cuEventRecord"};
  Entry<Handle, Handle, unsigned> stream_wait{library, "cuStreamWaitEvent"};
  Entry<Handle> wait_for_stream{library, "cuStreamSynchronize"};
  Entry<Handle*, const void*> load_module{library, "cuModuleLoadData"};
  Entry<Handle*, Handle, const char*> find_function{library, "cuModuleGetFunction"};
  Entry<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
        void**, void**>
      launch{library, "cuLaunchKernel"};
};

/// Loads and starts the driver. Its `library` is null where that fails.
inline const Driver& driver() {
  static const Driver loaded = [] {
    Driver found{dlopen(core::cuda::driver_library, RTLD_LAZY)};
    if (found.library != nullptr && found.initialize.function(0) != 0) found.library = nullptr;
    return found;
  }();
  return loaded;
}

}  // namespace viewbridge::cuda
