#include "device/drivers/cuda_driver.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <viewbridge/abi.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <stdexcept>
#include <string>

#include "array/errors.hpp"
#include "device/drivers/cuda_library.hpp"
#include "device/drivers/cuda_streams.hpp"

namespace viewbridge::core::cuda {
namespace {

struct Driver {
  void* library;
  Entry<unsigned> initialize{library, "cuInit"};
  Entry<int, const char**> error_name{library, "cuGetErrorName"};
  Entry<unsigned, const int*, void* const*, const void*> pointer_attributes{
      library, "cuPointerGetAttributes"};
  Entry<Handle*, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Entry<int*> device_count{library, "cuDeviceGetCount"};
  Entry<Handle*> current_context{library, "cuCtxGetCurrent"};
  Entry<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  Entry<Handle*> pop_context{library, "cuCtxPopCurrent_v2"};
  Entry<> synchronize{library, "cuCtxSynchronize"};
  Entry<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Entry<Handle, Handle> record_stream{library, "cuEventRecord"};
  Entry<Handle, Handle, unsigned> stream_wait{library, "cuStreamWaitEvent"};
  Entry<Handle, Handle> record_context{library, "cuCtxRecordEvent"};
  Entry<Handle, Handle> context_wait{library, "cuCtxWaitEvent"};
  Entry<int, unsigned*, int*> context_state{library, "cuDevicePrimaryCtxGetState"};
};

/// Grows whenever the process loads a library.
unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  const auto read = [](dl_phdr_info* first, std::size_t /*size*/, void* result) {
    *static_cast<unsigned long long*>(result) = first->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

/// Null until something else loads the driver.
const Driver* find_driver() {
  static std::atomic<bool> found = false;
  static std::atomic<unsigned long long> searched_at = 0;
  void* library = nullptr;
  if (!found) {
    // A failing `dlopen` searches the disk, so try only when there is something new to find.
    const unsigned long long loaded = libraries_loaded();
    if (loaded == searched_at) return nullptr;
    library = dlopen(driver_library, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) {
      searched_at = loaded;
      return nullptr;
    }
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

struct Device {
  std::mutex mutex;
  Handle context = nullptr;
  Handle event = nullptr;  // one is enough, since a wait takes the event's state at that moment
};

[[noreturn]] void refuse_device(std::int32_t ordinal) {
  int count = 0;
  call(driver().device_count, &count);
  throw Refusal("expected a CUDA device below " + std::to_string(count) + ", got " +
                std::to_string(ordinal) + ". Check the array's source, and CUDA_VISIBLE_DEVICES.");
}

Device& device_at(std::int32_t ordinal) {
  static auto& devices = *new std::array<Device, 64>;  // never destroyed: arrays may die at exit
  if (ordinal < 0 || ordinal >= static_cast<std::int32_t>(devices.size())) {
    refuse_device(ordinal);
  }
  return devices[ordinal];
}

const pid_t loading_process = getpid();

/// In the child of a fork, every call into the driver fails.
void print_earlier_error() try {
  if (getpid() == loading_process) report_earlier_error();
} catch (const std::exception& error) {
  std::fprintf(stderr, "viewbridge: %s\n", error.what());
}

/// The caller holds the device's mutex.
Handle retained_context(Device& device, std::int32_t ordinal) {
  constexpr int invalid_device = 101;
  if (device.context != nullptr) return device.context;
  call(driver().initialize, 0U);  // a library may have loaded the driver, and not yet used it
  const int status = driver().retain_context.function(&device.context, ordinal);
  if (status == invalid_device) refuse_device(ordinal);
  check("cuDevicePrimaryCtxRetain", status);
  // It runs before CUDA's own end, after which every release fails.
  [[maybe_unused]] static const int once = std::atexit(&print_earlier_error);
  return device.context;
}

std::atomic<std::exception_ptr*> earlier_error = nullptr;

}  // namespace

void check(const char* function, int status) {
  if (status == 0) return;
  const char* name = nullptr;
  driver().error_name.function(status, &name);
  throw std::runtime_error(std::string(function) + " failed with " +
                           (name != nullptr ? name : std::to_string(status)) + ".");
}

void note_error() noexcept {
  auto* const error = new (std::nothrow) std::exception_ptr(std::current_exception());
  std::exception_ptr* none = nullptr;
  if (!earlier_error.compare_exchange_strong(none, error)) delete error;
}

void report_earlier_error() {
  if (earlier_error.load(std::memory_order_relaxed) == nullptr) return;
  const std::unique_ptr<std::exception_ptr> error(earlier_error.exchange(nullptr));
  try {
    if (error != nullptr) std::rethrow_exception(*error);
  } catch (const std::exception& cause) {
    throw std::runtime_error(std::string("An earlier release on the GPU failed: ") + cause.what());
  }
}

Handle context_of(std::int32_t ordinal) {
  Device& device = device_at(ordinal);
  const std::lock_guard lock(device.mutex);
  return retained_context(device, ordinal);
}

InContext::InContext(Handle context) {
  const Driver& cuda = driver();
  Handle current = nullptr;
  call(cuda.current_context, &current);
  if (current == context) return;
  call(cuda.push_context, context);
  pop_ = cuda.pop_context.function;
}

InContext::~InContext() {
  Handle popped = nullptr;
  if (pop_ != nullptr) or_report_later([&] { check("cuCtxPopCurrent", pop_(&popped)); });
}

bool is_loaded() { return find_driver() != nullptr; }

bool can_order() { return is_loaded() && driver().record_context.function != nullptr; }

bool has_one_device() {
  static std::atomic<int> known = 0;
  int count = known;
  if (count == 0 && is_loaded() && driver().device_count.function(&count) == 0) known = count;
  return count == 1;
}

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
  std::shared_lock<std::shared_mutex> no_capture;
  if (later == every_stream || earlier == every_stream) no_capture = OwnCapture::exclude();
  Device& state = device_at(device);
  const std::lock_guard lock(state.mutex);
  const InContext scope(retained_context(state, device));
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
  const auto no_capture = OwnCapture::exclude();
  const InContext scope(context_of(device));
  call(driver().synchronize);
}

std::vector<std::int32_t> active_devices() {
  std::vector<std::int32_t> devices;
  int count = 0;
  if (!is_loaded() || driver().device_count.function(&count) != 0) return devices;
  for (int device = 0; device < count; ++device) {
    unsigned flags = 0;
    int active = 0;
    call(driver().context_state, device, &flags, &active);
    if (active != 0) devices.push_back(device);
  }
  return devices;
}

}  // namespace viewbridge::core::cuda
