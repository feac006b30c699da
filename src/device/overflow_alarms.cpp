#include "device/overflow_alarms.hpp"

#include <algorithm>
#include <utility>

#include "array/array.hpp"

namespace viewbridge::core {
std::int32_t* OverflowAlarms::for_array(const vb_array& array, std::size_t number) {
  if (!belongs_to_device(array.space)) return nullptr;
  const std::int32_t pinned = pinned_space_for(array.space);
  if (flags_.memory == nullptr && is_available(pinned)) {
    Allocation made = allocate(describe_shape({VB_INT, sizeof(std::int32_t)}, 1, &count),
                               {array.runtime, pinned, array.device}, "viewbridge::overflow");
    std::fill_n(static_cast<std::int32_t*>(made.array.data), count, 0);
    if (flags_.memory == nullptr) flags_ = std::move(made);  // another thread may have been quicker
    published_ = static_cast<std::int32_t*>(flags_.array.data);
  }
  if (flags_.array.space != pinned) return nullptr;
  return static_cast<std::int32_t*>(flags_.array.data) + (number % count);
}

bool OverflowAlarms::take(std::size_t number) {
  if (flags_.memory == nullptr) return false;
  volatile std::int32_t& flag = static_cast<std::int32_t*>(flags_.array.data)[number % count];
  if (flag == 0) return false;
  flag = 0;
  return true;
}

bool OverflowAlarms::is_any_set(std::size_t arrays) const {
  const volatile std::int32_t* const flags = published_;
  return flags != nullptr && std::any_of(flags, flags + std::min<std::size_t>(arrays, count),
                                         [](std::int32_t flag) { return flag != 0; });
}

}  // namespace viewbridge::core
