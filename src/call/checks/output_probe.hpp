// Tells whether a function wrote to an array, even if it wrote the values that were there.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "device/memory/allocation.hpp"

namespace viewbridge::call {

class OutputProbe {
 public:
  /// Marks every element, for a function that reads none. False if the type has no spare bits.
  bool poison(const vb_array& array);
  /// Negates the zeros of an array that has nothing else, which changes no value.
  bool negate_zeros(const vb_array& array);

  bool is_set() const { return before_.memory != nullptr; }
  /// Takes away the marks that are left, and gives whether any had gone.
  bool remove();

 private:
  /// Marks the words of `size` bytes, but for the last `spared`.
  void set(const vb_array& array, core::Allocation before, std::size_t size, std::uint64_t mark,
           std::size_t spared);

  vb_array array_{};
  core::Allocation before_{};
  std::size_t size_ = 0;
  std::uint64_t mark_ = 0;
  std::size_t marked_bytes_ = 0;
};

}  // namespace viewbridge::call
