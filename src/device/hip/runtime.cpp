#include "device/hip/runtime.hpp"

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>

namespace viewbridge::hip {
namespace {

std::atomic<const Runtime*> known_runtime = nullptr;

/// PyTorch's wheels ask for the name with no version. It comes first, so that they get this copy.
const Runtime* open_runtime(int flags) {
  for (const char* name : {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"}) {
    if (known_runtime != nullptr) break;
    void* const library = dlopen(name, RTLD_LAZY | flags);
    if (library == nullptr) continue;
    auto found = std::make_unique<Runtime>(Runtime{library});
    if (found->device_properties.function == nullptr) return nullptr;
    const Runtime* none = nullptr;
    if (known_runtime.compare_exchange_strong(none, found.get())) return found.release();
  }
  return known_runtime;
}

}  // namespace

const Runtime* find_runtime() { return open_runtime(RTLD_NOLOAD); }

const Runtime* load_runtime() {
  return find_runtime() != nullptr ? find_runtime() : open_runtime(0);
}

const Runtime& runtime() { return *known_runtime; }

void check(const char* function, int status) {
  if (status == 0) return;
  runtime().take_last_error.function();  // or the host's next check would find it
  const auto name_of =
      reinterpret_cast<const char* (*)(int)>(dlsym(runtime().library, "hipGetErrorName"));
  throw std::runtime_error(std::string(function) + " failed with " + name_of(status) + ".");
}

OnDevice::OnDevice(std::int32_t device) {
  call(runtime().get_device, &previous_);
  if (previous_ == device) return;
  call(runtime().set_device, device);
  has_changed_ = true;
}

OnDevice::~OnDevice() {
  if (has_changed_) runtime().set_device.function(previous_);
}

}  // namespace viewbridge::hip
