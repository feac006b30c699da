#include "core/cuda_driver.hpp"

#include <dlfcn.h>
#include <viewbridge/abi.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

namespace viewbridge::core::cuda {
namespace {

using Handle = void*;  // a context, a stream or an event

/// One function of the driver. Each returns a status, which is 0 for success.
template <class... Parameters>
struct Entry {
  Entry(void* library, const char* symbol)
      : name(symbol), function(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, symbol))) {}

  const char* name;
  int (*function)(Parameters...);
};

struct Driver {
  void* library;
  Entry<int, const char**> error_name{library, "cuGetErrorName"};
  Entry<unsigned, const int*, void* const*, const void*> pointer_attributes{
      library, "cuPointerGetAttributes"};
  Entry<Handle*, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Entry<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  Entry<Handle*> pop_context{library, "cuCtxPopCurrent_v2"};
  Entry<> synchronize{library, "cuCtxSynchronize"};
  Entry<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Entry<Handle, Handle> record_stream{library, "cuEventRecord"};
  Entry<Handle, Handle, unsigned> stream_wait{library, "cuStreamWaitEvent"};
  Entry<Handle, Handle> record_context{library, "cuCtxRecordEvent"};
  Entry<Handle, Handle> context_wait{library, "cuCtxWaitEvent"};
  Entry<void*, const void*, std::size_t> copy_to_host{library, "cuMemcpyDtoH_v2"};
};

/// Null until something else loads the driver.
const Driver* find_driver() {
  static std::atomic<bool> found = false;
  void* library = nullptr;
  if (!found) {
    library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return nullptr;
  }
  static const Driver driver{library};
  found = true;
  return &driver;
}

const Driver& driver() {
  const Driver* found = find_driver();
  if (found == nullptr) throw std::runtime_error("CUDA memory came, but no CUDA driver is loaded.");
  return *found;
}

template <class... Parameters, class... Arguments>
void call(const Entry<Parameters...>& entry, Arguments... arguments) {
  const int status = entry.function(arguments...);
  if (status == 0) return;
  const char* name = nullptr;
  driver().error_name.function(status, &name);
  throw std::runtime_error(std::string(entry.name) + " failed with " +
                           (name != nullptr ? name : std::to_string(status)) + ".");
}

struct Device {
  Handle context = nullptr;
  Handle event = nullptr;  // one is enough, since a wait takes the event's state at that moment
  std::mutex event_mutex;
};

/// Makes a device's context current for a scope, and then restores the caller's.
class OnDevice {
 public:
  explicit OnDevice(std::int32_t ordinal) : driver_(driver()), device_(find(ordinal)) {
    call(driver_.push_context, device_.context);
  }
  ~OnDevice() {
    Handle popped = nullptr;
    driver_.pop_context.function(&popped);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

  Device& device() const { return device_; }

 private:
  static Device& find(std::int32_t ordinal) {
    static std::mutex mutex;
    static auto& devices = *new std::map<std::int32_t, Device>;  // arrays may die during exit
    const std::lock_guard lock(mutex);
    Device& device = devices[ordinal];
    if (device.context == nullptr) call(driver().retain_context, &device.context, ordinal);
    return device;
  }

  const Driver& driver_;
  Device& device_;
};

}  // namespace

bool is_loaded() { return find_driver() != nullptr; }

bool can_order() { return is_loaded() && driver().record_context.function != nullptr; }

std::optional<Location> locate(const void* data) {
  if (data == nullptr || !is_loaded()) return std::nullopt;
  constexpr int memory_type = 2;
  constexpr int is_managed = 8;
  constexpr int device_ordinal = 9;
  constexpr unsigned host_memory = 1;
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  const std::array<int, 3> names{memory_type, is_managed, device_ordinal};
  const std::array<void*, 3> values{&type, &managed, &device};
  const int status =
      driver().pointer_attributes.function(names.size(), names.data(), values.data(), data);
  if (status != 0 || type == 0) return std::nullopt;
  if (managed != 0) return Location{VB_CUDA_UVM_SPACE, device};
  return Location{type == host_memory ? VB_CUDA_HOST_PINNED_SPACE : VB_CUDA_SPACE, device};
}

void order(std::int32_t device, void* later, void* earlier) {
  const Driver& cuda = driver();
  const OnDevice scope(device);
  Device& state = scope.device();
  const std::lock_guard lock(state.event_mutex);
  constexpr unsigned without_timing = 2;
  if (state.event == nullptr) call(cuda.create_event, &state.event, without_timing);
  if (earlier == every_stream) {
    call(cuda.record_context, state.context, state.event);
  } else {
    call(cuda.record_stream, state.event, earlier);
  }
  if (later == every_stream) {
    call(cuda.context_wait, state.context, state.event);
  } else {
    call(cuda.stream_wait, later, state.event, 0U);
  }
}

void synchronize(std::int32_t device) {
  const OnDevice scope(device);
  call(driver().synchronize);
}

void copy_to_host(std::int32_t device, void* host, const void* data, std::size_t bytes) {
  const OnDevice scope(device);
  call(driver().copy_to_host, host, data, bytes);
}

}  // namespace viewbridge::core::cuda
