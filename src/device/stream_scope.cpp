#include "device/stream_scope.hpp"

#include <algorithm>
#include <utility>

#include "device/cuda_driver.hpp"
#include "device/ordering_mode.hpp"

namespace viewbridge::core {

Stream::Stream(const vb_runtime* runtime, const vb_instance& instance)
    : runtime_(runtime), instance_(instance), context_(cuda::context_of(instance.device)) {}

std::uint64_t Stream::name() const {
  constexpr std::uintptr_t of_each_thread = 2;
  static thread_local char this_thread = 0;
  const auto address = reinterpret_cast<std::uintptr_t>(handle());
  return address == of_each_thread ? reinterpret_cast<std::uintptr_t>(&this_thread) : address;
}

bool Stream::serves(const Place& place) const {
  return place.space == VB_HOST_SPACE ||
         (space_info(place.space).vendor == Vendor::cuda && place.device == device());
}

vb_instance Stream::instance_for(const vb_runtime* runtime) const {
  vb_instance instance = instance_;
  if (runtime != runtime_) instance.handle = nullptr;
  return instance;
}

/// A capture of the model's own must not take this stream in.
bool Stream::can_join(void* other) const { return !cuda::is_capturing(other) || is_capturing(); }

void Stream::admit(void* other, Kept owner) {
  if (other == nullptr) other = cuda::legacy_stream();
  if (other == handle() || std::count(admitted_.begin(), admitted_.end(), other) != 0) return;
  if (can_join(other)) cuda::order(device(), other, handle());
  admitted_.push_back(other);
  owners_.push_back(std::move(owner));
}

void Stream::follow_default_stream() const {
  if (cuda::can_use_default_stream()) cuda::order(device(), handle(), cuda::legacy_stream());
}

void Stream::join_admitted() const {
  for (void* other : admitted_) {
    if (can_join(other)) cuda::order(device(), handle(), other);
  }
  for (void* other : admitted_) {
    if (can_join(other)) cuda::order(device(), other, handle());
  }
}

void Stream::exchange_with(void* other) const {
  const bool is_apart = other != handle() && can_join(other);
  if (is_apart) cuda::order(device(), handle(), other);
  join();
  if (is_apart) cuda::order(device(), other, handle());
}

void Stream::wait() const {
  join();
  cuda::wait_for_stream(device(), handle());
}

std::atomic<int> StreamScope::open_count = 0;

Stream*& StreamScope::innermost() {
  static thread_local Stream* stream = nullptr;
  return stream;
}

StreamScope::StreamScope(std::int32_t device, void* stream) : device_(vb_call{}) {
  const vb_instance instance{device, 0, stream != nullptr ? stream : cuda::legacy_stream(), nullptr,
                             nullptr};
  stream_.emplace(nullptr, instance);
  enter(nullptr, nullptr);
}

void StreamScope::enter(const vb_runtime* runtime, const vb_instance* instance) {
  if (instance != nullptr && ordering_mode() == OrderingMode::events) {
    stream_.emplace(runtime, *instance);
  }
  outer_ = std::exchange(innermost(), stream_ ? &*stream_ : nullptr);
  is_entered_ = true;
  ++open_count;
}

void StreamScope::leave() {
  innermost() = outer_;
  --open_count;
}

}  // namespace viewbridge::core
