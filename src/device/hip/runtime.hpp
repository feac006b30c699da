// The part of AMD's runtime that the library calls. It is looked up at run time, so building needs
// no ROCm. dev/ports/hip_declarations.cpp compares all of this with ROCm's own headers.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>

namespace viewbridge::hip {

using Handle = void*;  // a stream, event, module or function

/// Each returns a status, which is 0 for success.
template <class... Parameters>
struct Entry {
  Entry(void* library, const char* symbol) : name(symbol) {
    function = reinterpret_cast<decltype(function)>(dlsym(library, symbol));
  }

  const char* name;
  int (*function)(Parameters...) = nullptr;
};

inline constexpr int out_of_memory = 2;
inline constexpr int infer_direction = 4;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned managed_for_every_stream = 1;
inline constexpr unsigned pinned_for_every_device = 1;
inline constexpr int pinned_type = 1;
inline constexpr int device_type = 2;
inline constexpr int managed_type = 3;
inline constexpr int processors_attribute = 63;
inline constexpr int shared_bytes_attribute = 74;
inline constexpr int warp_threads_attribute = 87;

struct PointerAttributes {
  int type;
  int device;
  void* on_device;
  void* on_host;
  int is_managed;
  unsigned flags;
};

struct alignas(8) DeviceProperties {
  char before[1160];
  char architecture[256];
  char after[56];
};

struct Runtime {
  void* library;
  Entry<> take_last_error{library, "hipGetLastError"};
  Entry<int*> device_count{library, "hipGetDeviceCount"};
  Entry<int*> get_device{library, "hipGetDevice"};
  Entry<int> set_device{library, "hipSetDevice"};
  Entry<int*, int, int> device_attribute{library, "hipDeviceGetAttribute"};
  Entry<DeviceProperties*, int> device_properties{library, "hipGetDevicePropertiesR0600"};
  Entry<PointerAttributes*, const void*> pointer_attributes{library, "hipPointerGetAttributes"};
  Entry<void**, std::size_t> allocate{library, "hipMalloc"};
  Entry<void**, std::size_t, unsigned> allocate_managed{library, "hipMallocManaged"};
  Entry<void**, std::size_t, unsigned> allocate_pinned{library, "hipHostMalloc"};
  Entry<void*> free{library, "hipFree"};
  Entry<void*> free_pinned{library, "hipHostFree"};
  Entry<void*, const void*, std::size_t, int, Handle> queue_copy{library, "hipMemcpyAsync"};
  Entry<> wait_for_device{library, "hipDeviceSynchronize"};
  Entry<Handle> wait_for_stream{library, "hipStreamSynchronize"};
  Entry<Handle, int*> is_capturing{library, "hipStreamIsCapturing"};
  Entry<Handle*, unsigned> create_event{library, "hipEventCreateWithFlags"};
  Entry<Handle> destroy_event{library, "hipEventDestroy"};
  Entry<Handle, Handle> record_event{library, "hipEventRecord"};
  Entry<Handle, Handle, unsigned> stream_wait{library, "hipStreamWaitEvent"};
  Entry<Handle*, const void*> load_module{library, "hipModuleLoadData"};
  Entry<Handle*, Handle, const char*> find_function{library, "hipModuleGetFunction"};
  Entry<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
        void**, void**>
      launch{library, "hipModuleLaunchKernel"};
};

/// The copy that this process has, or null. ROCm before 6 does not count.
const Runtime* find_runtime();
/// The same, but it loads one from the loader's path if there is none.
const Runtime* load_runtime();
/// Once one has been found.
const Runtime& runtime();

/// Throws for a status other than 0.
void check(const char* function, int status);

template <class... Parameters, class... Arguments>
void call(const Entry<Parameters...>& entry, Arguments... arguments) {
  check(entry.name, entry.function(arguments...));
}

/// Makes a device this thread's current one for a scope, and then restores the caller's.
class OnDevice {
 public:
  explicit OnDevice(std::int32_t device);
  ~OnDevice();
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int previous_ = 0;
  bool has_changed_ = false;
};

}  // namespace viewbridge::hip
