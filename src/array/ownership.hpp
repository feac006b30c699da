// Whatever keeps an array's memory alive: a Kokkos allocation, a Python object or a keeper.
#pragma once

#include <viewbridge/abi.h>

#include <string>

#include "array/bindings.hpp"

namespace viewbridge::core {

inline bool is_borrowed(const vb_array& array) {
  return array.allocation == nullptr && array.owner == nullptr && array.keeper == nullptr;
}

inline void disown(vb_array& array) {
  array.allocation = nullptr;
  array.owner = nullptr;
  array.keeper = nullptr;
}

/// Any bytes, or none.
std::string label_of(const vb_array& array);

/// Runs `action` while no other thread changes the counts of a Kokkos that has no atomic ones.
void with_counts_locked(void (*action)(void*), void* context);

/// Holds the memory of an array.
class Holder {
 public:
  Holder() = default;
  explicit Holder(const vb_array& array);
  Holder(Holder&& other) noexcept { *this = std::move(other); }
  Holder& operator=(Holder&& other) noexcept;
  ~Holder() { count(-1); }

 private:
  void count(int change);

  const vb_runtime* runtime_ = nullptr;
  void* allocation_ = nullptr;
  Kept owner_;
  Kept keeper_;
};

}  // namespace viewbridge::core
