#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace viewbridge::core {

/// A list of plain values that allocates only past `Capacity`. A call makes several, and one
/// allocation is a tenth of its cost.
template <class T, std::size_t Capacity>
class SmallVector {
  static_assert(std::is_trivial_v<T>);

 public:
  void push_back(const T& value) {
    if (size_ < Capacity) {
      first_[size_] = value;
    } else {
      spill(value);
    }
    ++size_;
  }

  T pop_back() {
    const T last = end()[-1];
    if (--size_ >= Capacity) spilled_.pop_back();
    return last;
  }

  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  T* begin() { return size_ <= Capacity ? first_.data() : spilled_.data(); }
  const T* begin() const { return size_ <= Capacity ? first_.data() : spilled_.data(); }
  T* end() { return begin() + size_; }
  const T* end() const { return begin() + size_; }

 private:
  [[gnu::noinline]] void spill(T value) {
    if (size_ == Capacity) spilled_.assign(first_.begin(), first_.end());
    spilled_.push_back(value);
  }

  std::array<T, Capacity> first_;
  std::vector<T> spilled_;
  std::size_t size_ = 0;
};

}  // namespace viewbridge::core
