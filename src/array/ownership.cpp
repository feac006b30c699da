#include "array/ownership.hpp"

#include <mutex>
#include <utility>

namespace viewbridge::core {

std::atomic<const Bindings*> bindings{nullptr};

std::string label_of(const vb_array& array) {
  std::string label;
  if (array.allocation != nullptr) {
    const auto read = [](void* into, const char* text, std::size_t length) {
      static_cast<std::string*>(into)->assign(text, length);
    };
    array.runtime->label(array.allocation, read, &label);
  } else if (array.owner != nullptr && bindings != nullptr) {
    label = bindings.load()->label_of(array.owner);
  }
  const bool has_other = array.keeper != nullptr && array.keeper->label != nullptr;
  return label.empty() && has_other ? array.keeper->label : label;
}

void with_counts_locked(void (*action)(void*), void* context) {
  // Python's arrays count under the GIL, so that has to be the lock once there are any.
  if (const Bindings* python = bindings) return python->with_gil(action, context);
  static auto& counts = *new std::recursive_mutex;  // a release may destroy other Views
  const std::lock_guard lock(counts);
  action(context);
}

Holder::Holder(const vb_array& array)
    : runtime_(array.runtime), allocation_(array.allocation), keeper_(Kept::share(array.keeper)) {
  if (array.owner != nullptr && bindings != nullptr) owner_ = bindings.load()->keep(array.owner);
  count(1);
}

Holder& Holder::operator=(Holder&& other) noexcept {
  std::swap(runtime_, other.runtime_);
  std::swap(allocation_, other.allocation_);
  std::swap(owner_, other.owner_);
  std::swap(keeper_, other.keeper_);
  return *this;
}

void Holder::count(int change) {
  if (allocation_ == nullptr) return;
  const auto action = change > 0 ? runtime_->retain : runtime_->release;
  runtime_->needs_count_lock != 0 ? with_counts_locked(action, allocation_) : action(allocation_);
}

}  // namespace viewbridge::core
