#include "device/order/stream_scope.hpp"

#include <algorithm>
#include <utility>

#include "device/drivers/cuda_driver.hpp"
#include "device/order/ordering_mode.hpp"

namespace viewbridge::core {
namespace {

/// A bare stream is CUDA's.
Vendor vendor_behind(const vb_runtime* runtime, const vb_instance& instance) {
  if (runtime == nullptr || instance.handle == nullptr) return Vendor::cuda;
  return std::max(vendor_of(runtime->default_space), Vendor::cuda);
}

/// Under a ROCm that is too old, the instance is fenced instead.
bool can_drive(Vendor vendor) { return vendor == Vendor::cuda || driver_for(vendor) != nullptr; }

}  // namespace

Stream::Stream(const vb_runtime* runtime, const vb_instance& instance)
    : runtime_(runtime),
      instance_(instance),
      vendor_(vendor_behind(runtime, instance)),
      driver_(driver_for(vendor_)) {
  if (driver_ != nullptr) {
    driver_->refuse_capture(handle());
  } else {
    context_.emplace(cuda::context_of(instance.device));
    relaxed_.emplace();
  }
}

std::uint64_t Stream::name() const {
  constexpr std::uintptr_t of_each_thread = 2;
  static thread_local char this_thread = 0;
  const auto address = reinterpret_cast<std::uintptr_t>(handle());
  return address == of_each_thread ? reinterpret_cast<std::uintptr_t>(&this_thread) : address;
}

bool Stream::serves(const Place& place) const {
  return place.space == VB_HOST_SPACE ||
         (vendor_of(place.space) == vendor_ && place.device == device());
}

vb_instance Stream::instance_for(const vb_runtime* runtime) const {
  vb_instance instance = instance_;
  if (runtime != runtime_) instance.handle = nullptr;
  return instance;
}

/// A capture of the model's own must not take this stream in.
bool Stream::can_join(void* other) const {
  return driver_ != nullptr || !cuda::is_capturing(other) || is_capturing();
}

void Stream::order(void* later, void* earlier) const {
  driver_ != nullptr ? driver_->order(device(), later, earlier)
                     : cuda::order(device(), later, earlier);
}

void Stream::admit(void* other, Kept owner) {
  if (other == nullptr && driver_ == nullptr) other = cuda::legacy_stream();
  if (other == handle() || std::count(admitted_.begin(), admitted_.end(), other) != 0) return;
  if (can_join(other)) order(other, handle());
  admitted_.push_back(other);
  owners_.push_back(std::move(owner));
}

void Stream::follow_default_stream() const {
  if (driver_ != nullptr) return order(handle(), nullptr);
  if (cuda::can_use_default_stream()) order(handle(), cuda::legacy_stream());
}

void Stream::join_admitted() const {
  for (void* other : admitted_) {
    if (can_join(other)) order(handle(), other);
  }
  for (void* other : admitted_) {
    if (can_join(other)) order(other, handle());
  }
}

void Stream::exchange_with(void* other) const {
  const bool is_apart = other != handle() && can_join(other);
  if (is_apart) order(handle(), other);
  join();
  if (is_apart) order(other, handle());
}

void Stream::wait() const {
  join();
  driver_ != nullptr ? driver_->wait(device(), handle())
                     : cuda::wait_for_stream(device(), handle());
}

std::atomic<bool> StreamScope::has_had_instance = false;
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
  if (instance != nullptr && ordering_mode() == OrderingMode::events &&
      can_drive(vendor_behind(runtime, *instance))) {
    stream_.emplace(runtime, *instance);
    has_had_instance.store(true, std::memory_order_relaxed);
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
